"""Loading the user's own Python files."""

import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from forestep.core.errors import UsageError, explain
from forestep.core.text import digest
from forestep.tools.foreign import is_foreign
from forestep.tools.function import Tool, is_marked, preview_of


def load_module(path: Path) -> ModuleType:
    """Run a file once, as a module that can import its neighbours."""
    if not path.is_file():
        raise UsageError(f"{path} is not a file.")
    file = path.resolve()
    source = file.read_bytes()
    name = f"{file.stem}_{digest(str(file), source)}"  # A file called json.py must not replace that module.
    if name in sys.modules:
        sys.audit("forestep.load", file)  # This version is the one in use again, whichever was loaded since.
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise UsageError(f"{path} is not a Python file: its name must end in .py.")
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        exec(compile(source, str(file), "exec", dont_inherit=True), vars(module))  # A `.pyc` may miss a quick edit.
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        place = f"{path}, line {lines[-1]}," if lines else path
        raise UsageError(f"{place} failed to load: {explain(error)}") from None
    return module


def public_functions(path: Path) -> dict[str, Tool | Callable[..., Any]]:
    """Return the public functions that a file itself defines, and the tools that it builds or marks, by name.

    A function that is another's preview is no tool itself.
    """
    module = load_module(path)
    previews = [preview_of(value) for value in vars(module).values() if _is_tool_of(module, value)]
    found: dict[str, Tool | Callable[..., Any]] = {}
    for name, value in vars(module).items():
        if _is_tool_of(module, value) and not name.startswith("_") and value not in [*found.values(), *previews]:
            found[name] = value
    if not found:
        raise UsageError(f"{path} defines no public function to use as a tool.")
    return found


def function_in(path: Path, name: str) -> Callable[..., Any]:
    function: Callable[..., Any] | None = getattr(load_module(path), name, None)
    if not callable(function):
        raise UsageError(f"{path} must define a function called {name}.")
    return function


def _is_tool_of(module: ModuleType, value: Any) -> bool:
    if isinstance(value, Tool) or is_foreign(value):
        return True
    is_function = callable(value) and inspect.isroutine(inspect.unwrap(value))
    if is_function and value.__module__ == module.__name__:
        return True
    return is_marked(value) and not _is_imported(value)


def _is_imported(function: Any) -> bool:
    """Tell whether the module that defines a function has this very object, and not one marked elsewhere."""
    home = sys.modules.get(getattr(function, "__module__", ""))
    return getattr(home, getattr(function, "__name__", ""), None) is function
