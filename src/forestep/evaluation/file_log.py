"""A log of the files that the user's code loads, opens, lists or runs, kept by one of Python's audit hooks.

A hook cannot be removed, and slows some code down, so a program that only runs an agent never gets it.
"""

import functools
import os
import shlex
import site
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias
from urllib.parse import unquote, urlsplit

from forestep.runs import reader, record_files
from forestep.runs.files import Stamp, absolute, stamp

Mode: TypeAlias = Literal["load", "read", "update", "write", "temporary"]
"""To `update` is to read and perhaps write. A `temporary` file or folder has just been made by `tempfile`."""
Caller: TypeAlias = tuple[str, str]
"""A function's file and qualified name."""

TOP_LEVEL = "<module>"
_SYSTEM = ("/proc", "/sys", "/dev", "/bin", "/usr/bin", "/usr/lib", "/usr/share", "/etc/ssl", "~/.cache")
_INSTALLED = (sysconfig.get_path("stdlib"), sysconfig.get_path("scripts"), site.getusersitepackages())
_ELSEWHERE = tuple(
    f"{Path(folder).expanduser()}{os.sep}" for folder in (*_SYSTEM, *_INSTALLED, Path(__file__).parents[1])
)
_STORES = (reader.FILE_NAME, record_files.FILE_NAME)
_LIBRARY_FOLDERS = {"site-packages", "dist-packages", "__pycache__"}
_CALLING_FOR_USER = {"forestep.core.concurrency", "forestep.tools.foreign"}
_READING_FOR_PYTHON = ("importlib._bootstrap", "importlib.metadata", "importlib_metadata", "linecache", "inspect")
_MOST_REMEMBERED = 100_000
"""So that the log of a server, whose tools may open ever new files, does not grow without end."""


class Use(NamedTuple):
    path: Path
    mode: Mode
    callers: frozenset[Caller]
    """The user's functions on the stack. A thread that runs only a library's code has none."""


latest: dict[Use, Stamp] = {}
"""How each file stood when it was last used in this way."""
loaded: dict[Path, Stamp] = {}
"""How each module's file stood when it was last loaded."""
_listeners: list[list[tuple[Use, Stamp]]] = []
_thread = threading.local()


@functools.lru_cache(maxsize=4096)
def is_own(path: str) -> bool:
    """Whether a file is the user's: not Python's, the system's, an installed library's, or a stored run."""
    *folders, name = Path(path).parts or [path]
    return not (path.startswith(_ELSEWHERE) or _LIBRARY_FOLDERS.intersection(folders) or name.startswith(_STORES))


def is_own_namespace(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of one of the user's files, or of a notebook."""
    file = namespace.get("__file__")
    return is_own(file) if isinstance(file, str) else namespace.get("__name__") == "__main__"


def file_of(namespace: dict[str, Any]) -> str:
    """Return the file that has these globals. A notebook has none, which is an empty text."""
    file = namespace.get("__file__") or "<stdin>"
    return "" if file == "<stdin>" else os.path.abspath(file)  # noqa: PTH100 (It is quicker than a `Path`.)


def own_modules() -> list[ModuleType]:
    """Return the user's imported modules."""
    own = []
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")  # A lazy module would load if it were asked directly.
        if isinstance(file, str) and file.endswith(".py") and is_own(file) and module.__name__ == name:
            own.append(module)
    return own


@functools.cache
def begin() -> None:
    """Start the log. Call it as early as can be, since a prompt is often read long before an evaluation starts."""
    for module in own_modules():
        note(Use(Path(file_of(vars(module))), "load", frozenset()))
    sys.addaudithook(_hear)


@contextmanager
def listening() -> Iterator[list[tuple[Use, Stamp]]]:
    """Give a list to which every use in the block is added."""
    begin()
    heard: list[tuple[Use, Stamp]] = []
    _listeners.append(heard)
    try:
        yield heard
    finally:
        _listeners[:] = [other for other in _listeners if other is not heard]


def note(use: Use) -> None:
    found = stamp(use.path)
    if use.mode == "load":
        loaded[use.path] = found
    if use.callers and use.mode != "temporary" and len(latest) < _MOST_REMEMBERED:
        latest[use] = found
    for heard in _listeners:
        heard.append((use, found))


def command_files(words: Any, folder: Any = None) -> list[Path]:
    """Return the user's files that a command names, also inside a line for a shell."""
    names = [os.fsdecode(word) for word in (words if isinstance(words, list | tuple) else [words])]
    with suppress(ValueError):
        names += shlex.split(" ".join(names))
    paths = [absolute(Path(folder or "", name)) for name in names]
    paths += [absolute(Path(folder or "", f"{name.replace('.', '/')}.py")) for name in names if "-m" in names]
    return [path for path in paths if os.path.isfile(path) and is_own(str(path))]  # noqa: PTH113 (It never raises.)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or getattr(_thread, "is_busy", False):
        return
    _thread.is_busy = True
    try:
        with suppress(Exception):  # The call itself will report a bad argument.
            for name, mode in _EVENTS[event](*arguments):
                path = absolute(os.fsdecode(name))
                callers = _callers(mode) if is_own(str(path)) else None
                if callers is not None:
                    note(Use(path, mode, callers))
    finally:
        _thread.is_busy = False


def _callers(mode: Mode) -> frozenset[Caller] | None:
    """Return the user's functions on the stack, or None if Forestep or Python is using the file for itself."""
    callers: set[Caller] = set()
    is_for_user = True
    frame: FrameType | None = sys._getframe()
    while frame and (module := str(frame.f_globals.get("__name__"))) != "asyncio.events":  # A task begins there.
        if is_own_namespace(frame.f_globals):
            callers.add((file_of(frame.f_globals), frame.f_code.co_qualname))
        elif module.startswith("forestep.") and module != __name__:
            is_for_user &= module in _CALLING_FOR_USER
            if callers or module.startswith("forestep.evaluation."):
                break
        elif module.startswith(_READING_FOR_PYTHON) and not callers and mode != "load":
            return None
        frame = frame.f_back
    return frozenset(callers) if callers or is_for_user or mode in ("load", "temporary") else None


def _opened(path: Any, mode: Any, flags: int) -> list[tuple[Any, Mode]]:
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        return [(path, "write")]
    return [(path, "update" if flags & os.O_RDWR else "read")]


def _connected(database: Any) -> list[tuple[Any, Mode]]:
    name = os.fsdecode(database)
    path = unquote(urlsplit(name).path) if name.startswith("file:") else name
    return [] if path in ("", ":memory:") else [(path, "update")]


_EVENTS: dict[str, Callable[..., list[tuple[Any, Mode]]]] = {
    "open": _opened,
    "exec": lambda code: [(code.co_filename, "load")] if code.co_filename.endswith(".py") else [],
    "forestep.load": lambda path: [(path, "load")],
    "forestep.read": lambda path: [(path, "read")],
    "sqlite3.connect": _connected,
    "subprocess.Popen": lambda program, words, folder, env: [(path, "update") for path in command_files(words, folder)],
    "os.system": lambda line: [(path, "update") for path in command_files(line)],
    "os.listdir": lambda path: [(path or ".", "read")],
    "os.scandir": lambda path: [(path or ".", "read")],
    "os.mkdir": lambda path, *_: [(path, "write")],
    "os.remove": lambda path, *_: [(path, "write")],
    "os.rename": lambda old, new, *_: [(old, "write"), (new, "write")],
    "tempfile.mkdtemp": lambda path: [(path, "temporary")],
    "tempfile.mkstemp": lambda path: [(path, "temporary")],
}
