"""Naming a Python object in text: `FILE.py:NAME`, or `MODULE:NAME` for one that is installed."""

import importlib
import inspect
import re
import sys
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any

from forestep.core.errors import UsageError, explain
from forestep.tools.loading import function_in, load_module

_REFERENCE = re.compile(r"(.+\.py|[\w.]+):([^\W\d]\w*)")
_MAIN_GUARD = re.compile(r"""^if __name__ == ["']__main__["']""", re.MULTILINE)


def split_reference(reference: str) -> tuple[str, str | None]:
    """Return the file or module, and the name in it if one is given."""
    found = _REFERENCE.fullmatch(reference)
    if not found:
        return reference, None
    return found[1], found[2]


def is_whole_file(entry: object) -> bool:
    """Whether an entry names a file alone, and nothing in it."""
    return isinstance(entry, str) and split_reference(entry)[1] is None


def load_reference(reference: str, default_name: str | None = None) -> Any:
    """Import what a reference names. `default_name` is the function to take from a file that is given alone."""
    place, name = split_reference(reference)
    if name is None and default_name:
        return function_in(Path(place), default_name)
    if name is None:
        raise UsageError(f"Say what to take from {place}: write {place}:NAME.")
    module = _load_file(Path(place)) if place.endswith(".py") else _import(place)
    if not hasattr(module, name):
        raise UsageError(f"{place} defines nothing called {name}.")
    return getattr(module, name)


def reference_to(value: Any) -> str | None:
    """Return a reference to a function or class, or None for a lambda, a closure or one from a notebook."""
    module = sys.modules.get(getattr(value, "__module__", ""))
    file = getattr(module, "__file__", None)
    if module is None or file is None:
        return None
    names = [name for name, defined in vars(module).items() if defined is value]
    if not names:
        return None
    if _is_installed(module, Path(file)):
        return f"{module.__name__}:{names[0]}"
    if not file.endswith(".py") or _would_run_again(module):
        return None
    return f"{Path(file).resolve()}:{names[0]}"


def _load_file(path: Path) -> ModuleType:
    """Import a file, as part of its package if it has one, so that its relative imports work."""
    file = path.resolve()
    root = next((folder for folder in file.parents if not (folder / "__init__.py").is_file()), file.parent)
    if root == file.parent or not file.is_file():
        return load_module(path)
    if str(root) not in sys.path:
        sys.path.append(str(root))
    name = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    module = _import(name)
    if Path(module.__file__ or "").resolve() != file:  # Another package of that name came first.
        return load_module(path)
    return module


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise UsageError(f"{name} failed to load: {explain(error)}") from None


def _is_installed(module: ModuleType, file: Path) -> bool:
    if module.__name__.startswith("forestep."):
        return True
    return "site-packages" in file.parts or file.is_relative_to(sysconfig.get_path("stdlib"))


def _would_run_again(module: ModuleType) -> bool:
    """Whether it is the running script, and loading it would do all of its work again."""
    if module.__name__ != "__main__":
        return False
    try:
        return not _MAIN_GUARD.search(inspect.getsource(module))
    except OSError:
        return True
