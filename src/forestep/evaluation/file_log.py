"""A log of the files that the user's code loads, opens, lists, looks for or runs, kept by one of Python's audit hooks.

It begins when Forestep is imported, since a prompt is often read long before an evaluation starts.
"""
# The hook runs at every `open` in the process, and text is quicker than `Path`.
# ruff: noqa: PTH100, PTH111, PTH113, PTH118, PTH120, PTH206

import functools
import importlib.util
import os
import shlex
import site
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from types import FrameType
from typing import Any, Literal, NamedTuple, TypeAlias
from urllib.parse import unquote, urlsplit

from forestep.runs.files import LISTING, PRESENCE, Stamp, contents, size_in, stamp
from forestep.runs.reader import FILE_NAME

Mode: TypeAlias = Literal["load", "read", "update", "write", "run"]
"""To `update` is to read and perhaps write. To `run` is to name in a subprocess's command."""
Caller: TypeAlias = tuple[str, str]
"""A function's file and qualified name."""

TOP_LEVEL = "<module>"
BEGAN_NS = time.time_ns()
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_SYSTEM = ("/proc", "/sys", "/dev", "/bin", "/usr/bin", "/usr/lib", "/usr/share", "/etc/ssl", "~/.cache")
_INSTALLED = (sysconfig.get_path("stdlib"), sysconfig.get_path("scripts"), site.getusersitepackages(), _PACKAGE)
_ELSEWHERE = tuple(os.path.join(os.path.expanduser(folder), "") for folder in (*_SYSTEM, *_INSTALLED))
_LIBRARY_FOLDERS = {"site-packages", "dist-packages", "__pycache__"}
_ACTING_FOR_USER = ("forestep.core.concurrency", "forestep.tools.foreign", "forestep.tools.mcp.connection")
_READING_FOR_PYTHON = ("importlib._bootstrap", "importlib.metadata", "importlib_metadata", "linecache", "inspect")
_MOST_USES = 100_000
_QUICKLY_HASHED_BYTES = 1_000_000


class Use(NamedTuple):
    path: str
    mode: Mode
    callers: frozenset[Caller]
    """The user's functions on the stack."""
    is_detached: bool
    """It happened in a thread or task that does not show who began it."""
    stamp: Stamp
    contents: str | None
    """A hash of what it found. An evaluation takes one at first use. Outside one, only a small file has one."""

    @property
    def is_outdated(self) -> bool:
        return self.stamp != stamp(self.path) and self.contents != contents(self.path)


uses: list[Use] = []
loaded: dict[str, str] = {}
"""By path, a hash of each module as it was when it was last loaded."""
started: dict[str, int] = {}
"""By path, when a command that names a script was last started."""
loaded_unseen: dict[str, int] = {}
"""By path, the line up to which a module had run when Forestep was imported."""
_latest: dict[tuple[Any, ...], Stamp] = {}
_hashed: set[str] = set()
_scratch: set[str] = set()
_evaluations: list[object] = []
_thread = threading.local()
_real_stat = os.stat


def is_own(path: str) -> bool:
    """Whether a file is the user's: not Python's, the system's, an installed library's, or a stored run."""
    *folders, name = path.split(os.sep)
    return not (path.startswith(_ELSEWHERE) or _LIBRARY_FOLDERS.intersection(folders) or name.startswith(FILE_NAME))


def is_own_namespace(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of one of the user's files, or of a notebook."""
    file = namespace.get("__file__")
    return is_own(file) if isinstance(file, str) else namespace.get("__name__") == "__main__"


def file_of(namespace: dict[str, Any]) -> str:
    """Return the file that has these globals. A notebook has none, which is an empty text."""
    file = namespace.get("__file__") or "<stdin>"
    return "" if file == "<stdin>" else os.path.abspath(file)


def own_modules() -> dict[str, Any]:
    """Return the user's imported modules, by name."""
    own = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")  # A lazy module would load if it were asked directly.
        if isinstance(file, str) and file.endswith(".py") and is_own(file) and module.__name__ == name:
            own[name] = module
    return own


def is_full() -> bool:
    """Whether uses outside evaluations are no longer logged, so that a server's log cannot grow for ever."""
    return len(uses) >= _MOST_USES


@contextmanager
def evaluating() -> Iterator[None]:
    """Log more closely in the block: every use anew, with its hash, and also each test of whether a file exists."""
    _latest.clear()
    _hashed.clear()
    _evaluations.append(object())
    if os.stat is _real_stat:
        os.stat = _watched_stat
    try:
        yield
    finally:
        _evaluations.pop()
        if not _evaluations and os.stat is _watched_stat:
            os.stat = _real_stat


@functools.wraps(_real_stat)
def _watched_stat(path: Any, **options: Any) -> os.stat_result:
    """`os.stat`, which is under `Path.exists` and its like, and raises no audit event of its own."""
    _hear("os.stat", (path,))
    return _real_stat(path, **options)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or getattr(_thread, "is_busy", False):
        return
    _thread.is_busy = True
    try:
        if event == "open" and _may_be_outdated_bytecode(arguments[0]):
            raise FileNotFoundError("Python compiles the source instead.")
        with suppress(Exception):  # The call itself will report a bad argument.
            for name, mode in _EVENTS[event](*arguments):
                _note(event, os.path.abspath(os.fsdecode(name)), mode)
    finally:
        _thread.is_busy = False


def _note(event: str, path: str, mode: Mode) -> None:
    if not is_own(path) or (is_full() and not _evaluations):
        return
    hashed = None
    if mode == "load":
        hashed = loaded[path] = contents(path)
    callers, ours = _stack(is_loading=mode == "load")
    if event.startswith("tempfile."):
        if ours or _evaluations:
            _scratch.add(path)
        return
    if not (callers or ours.issubset(_ACTING_FOR_USER)) or _is_scratch(path):
        return
    if mode == "run":
        started[path] = time.time_ns()
    found = stamp(path)
    if (callers or _evaluations) and _latest.get((path, mode, callers)) != found:
        _latest[path, mode, callers] = found
        is_worth_hashing = path not in _hashed if _evaluations else (size_in(found) or 0) < _QUICKLY_HASHED_BYTES
        if is_worth_hashing and mode != "write":
            _hashed.add(path)
            hashed = contents(path)
        uses.append(Use(path, mode, callers, not (ours and callers), found, hashed))


def _stack(*, is_loading: bool) -> tuple[frozenset[Caller], set[str]]:
    """Return the user's functions on the stack, down to where we called them, and the modules of ours there.

    It has no functions if Python is only reading for itself, as to import a library or to show a traceback.
    """
    callers: set[Caller] = set()
    ours: set[str] = set()
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "_keep_running":  # That is under every task of our event loops.
        module = str(frame.f_globals.get("__name__"))
        if is_own_namespace(frame.f_globals):
            callers.add((file_of(frame.f_globals), frame.f_code.co_qualname))
        elif module.startswith("forestep.") and module != __name__:
            ours.add(module)
            if callers or module.startswith("forestep.evaluation."):
                break
        elif module.startswith(_READING_FOR_PYTHON) and not callers and not is_loading:
            return frozenset(), {module}
        frame = frame.f_back
    return frozenset(callers), ours


def _is_scratch(path: str) -> bool:
    """Whether it is, or is in, a temporary file or folder that was made for an agent."""
    while path not in _scratch:
        path, name = os.path.split(path)
        if not name:
            return False
    return True


def _may_be_outdated_bytecode(path: Any) -> bool:
    """Whether Python is importing a `.pyc` that is older than its source. It only compares sizes and whole seconds."""
    if not (isinstance(path, str) and path.endswith(".pyc") and sys._getframe(2).f_code.co_name == "get_data"):
        return False
    try:
        source = importlib.util.source_from_cache(path)
        return is_own(source) and _real_stat(source).st_ctime_ns >= _real_stat(path).st_mtime_ns
    except (OSError, ValueError):
        return False


def _opened(path: Any, mode: Any, flags: int) -> list[tuple[Any, Mode]]:
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        return [(path, "write")]
    return [(path, "update" if flags & os.O_RDWR else "read")]


def _connected(database: Any) -> list[tuple[Any, Mode]]:
    name = os.fsdecode(database)
    path = unquote(urlsplit(name).path) if name.startswith("file:") else name
    if path in ("", ":memory:"):
        return []
    return [(path, "read" if "mode=ro" in name else "update")]


def command_files(words: Any, folder: Any = None) -> list[str]:
    """Return the files that a command names, also inside a line for a shell, and as the module after `-m`."""
    given = [os.fsdecode(word) for word in (words if isinstance(words, list | tuple) else [words])]
    names = list(given)
    with suppress(ValueError):
        names += shlex.split(" ".join(given))
    for flag, module in pairwise(names.copy()):
        if flag == "-m":
            names += [module.replace(".", os.sep) + ending for ending in (".py", f"{os.sep}__main__.py")]
    paths = [os.path.abspath(os.path.join(folder or "", name.rpartition("=")[2])) for name in names]
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path) and is_own(path)]


def _executed(code: Any) -> list[tuple[Any, Mode]]:
    is_module = getattr(code, "co_name", "") == TOP_LEVEL and code.co_filename.endswith(".py")
    return [(code.co_filename, "load")] if is_module else []


_EVENTS: dict[str, Any] = {
    "open": _opened,
    "exec": _executed,
    "forestep.load": lambda path: [(path, "load")],
    "forestep.read": lambda path: [(path, "read")],
    "sqlite3.connect": _connected,
    "subprocess.Popen": lambda program, words, folder, env: [(path, "run") for path in command_files(words, folder)],
    "os.system": lambda line: [(path, "run") for path in command_files(line)],
    "os.listdir": lambda path: [(os.fsdecode(path or ".") + LISTING, "read")],
    "os.scandir": lambda path: [(os.fsdecode(path or ".") + LISTING, "read")],
    "os.stat": lambda path: [(os.fsdecode(path) + PRESENCE, "read")],
    "os.mkdir": lambda path, *_: [(path, "write")],
    "os.remove": lambda path, *_: [(path, "write")],
    "os.rename": lambda old, new, *_: [(old, "write"), (new, "write")],
    "tempfile.mkdtemp": lambda path: [(path, "write")],
    "tempfile.mkstemp": lambda path: [(path, "write")],
}

loaded |= {path: contents(path) for path in (file_of(vars(module)) for module in own_modules().values())}
loaded_unseen |= dict.fromkeys(loaded, sys.maxsize)
for _frame, _line in traceback.walk_stack(sys._getframe()):
    if _frame.f_code.co_name == TOP_LEVEL and file_of(_frame.f_globals) in loaded:
        loaded_unseen[file_of(_frame.f_globals)] = _line
_script = file_of(vars(sys.modules["__main__"]))
uses += [Use(path, "load", frozenset(), True, stamp(path), loaded[path]) for path in loaded if path != _script]
for _functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):  # shutil looks it up in these.
    if _real_stat in _functions:
        _functions.add(_watched_stat)
sys.addaudithook(_hear)
