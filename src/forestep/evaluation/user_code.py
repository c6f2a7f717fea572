"""The user's code behind some functions: the files that it is in and imports, and the values that it holds.

Values count besides files, since a file cannot show what a notebook defined, or what a closure was given.
A file counts whole. The script that calls `evaluate` counts only by those values, so that tasks may be added to it,
unless they include a library's object. A key from an environment variable does not count.
"""

import dataclasses
import functools
import hashlib
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from forestep.agent.bound_arguments import CONSTANTS
from forestep.core.secrets import is_secret_name
from forestep.core.text import digest
from forestep.evaluation import file_log
from forestep.evaluation.file_log import TOP_LEVEL, Caller, file_of, is_own_namespace
from forestep.evaluation.imports import files_of_modules, with_imports
from forestep.runs.files import TREE, absolute, digest_of, hard_to_guess, name_of, stamp, this_process
from forestep.runs.records import VALUES
from forestep.tools.function import Tool
from forestep.tools.mcp.tool import MCPTool
from forestep.tools.shell import Shell

_PROGRAMS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb")
_SHORTEST_KEY = 8
_began_as: dict[str, str] = {}
"""By the hash of the values as some episodes left them, the hash that they had before."""
_in_notebook: dict[int, Any] = {}
"""The objects that are known by their ids. They are kept, so that no other gets the same id."""


class UserCode:
    """What some tools, functions or classes rely on, as far as that can be told before they run.

    Attributes:
        files: Its Python files.
        callers: Its functions, and the top levels of its files. What they open is its own.
        data: What it reaches in another process: a shell's folder, and the files in an MCP server's command.
        only_read: Those of `data` that it cannot write.
    """

    def __init__(self, roots: Iterable[Any]) -> None:
        file_log.begin()
        self.data: set[Path] = set()
        self.only_read: set[Path] = set()
        self.callers: set[Caller] = set()
        self._sources: set[Path] = set()
        self._outdated: set[Path] = set()
        """Its files that were edited after they were loaded."""
        self._roots = [part for root in roots for part in self._code_in(root)]
        self._values = self._hash_values()
        self.files = with_imports(self._sources)
        self.callers |= {(str(path), TOP_LEVEL) for path in self.files}
        self._outdated |= {path for path in self.files & file_log.loaded.keys() if file_log.loaded[path] != stamp(path)}

    def text(self) -> str:
        """Return a line for each file and one for the values, each with a digest. It is empty if it is all ours."""
        if not self.callers:
            return ""
        marks = dict.fromkeys(self._outdated, this_process())
        lines = [f"{name_of(path)} {digest_of(path)}{marks.get(path, '')}" for path in self.files]
        return "\n".join([*sorted(lines), f"{VALUES} {hard_to_guess(_began_as.get(self._values, self._values))}"])

    def edited_since_import(self) -> list[str]:
        """Return the names of its files, and of those that they read as they loaded, that have changed since."""
        top_levels = {(str(path), TOP_LEVEL) for path in self.files}
        uses = list(file_log.latest.items())
        written = {use.path for use, _ in uses if use.mode in ("write", "update") and self.callers & use.callers}
        read = {use.path: found for use, found in uses if use.mode == "read" and top_levels & use.callers}
        edited = {path for path, found in read.items() if path.is_file() and stamp(path) != found}
        return sorted(map(name_of, self._outdated | (edited - written)))

    def excuse_changes(self) -> None:
        """Take any change of its values since they were hashed as the episodes' own doing, and not as an edit."""
        _began_as[self._hash_values()] = _began_as.get(self._values, self._values)

    def _code_in(self, root: Any) -> list[Any]:
        """Return the user's functions in a tool, and note the files that it reaches without them."""
        if isinstance(root, MCPTool):
            server = root.connection.server
            named = with_imports(file_log.command_files([server.command, *server.args], server.cwd))
            programs = {path for path in named if path.suffix in _PROGRAMS}
            self.data |= named - programs
            self._sources |= programs
            self._outdated |= {path for path in programs if path.stat().st_ctime_ns > root.connection.made_ns}
        elif isinstance(root, Shell):
            self.data.add(absolute(root.folder) / TREE)
            self.only_read |= {absolute(root.folder) / TREE} if root.read_only else set()
        elif isinstance(root, Tool):
            return [*self._code_in(root.function), *self._code_in(root.preview_function)]
        elif root is not None and not isinstance(getattr(root, "__self__", None), Tool):
            return [root]
        return []

    def _hash_values(self) -> str:
        """Hash all that the roots lead to, and note the files and functions on the way."""
        variables = {value: name for name, value in os.environ.items() if len(value) >= _SHORTEST_KEY}
        here = str(Path.cwd())
        hashed = hashlib.sha256()
        seen: dict[int, Any] = {}
        stack: list[tuple[Any, dict[str, Any]]] = [(root, {}) for root in self._roots]
        while stack:
            value, namespace = stack.pop()
            if issubclass(type(value), Enum):
                stack += [(type(value), namespace), (value.name, namespace), (value.value, namespace)]
            elif issubclass(type(value), CONSTANTS):
                is_key = isinstance(value, str) and value in variables and is_secret_name(variables[value], value)
                text = "" if is_key else hex(value) if isinstance(value, int) else repr(value).replace(here, "")
                hashed.update(f"{text}\0".encode(errors="backslashreplace"))
            elif id(value) not in seen or type(value) in (tuple, frozenset):  # Python shares equal ones as it likes.
                seen[id(value)] = value
                if isinstance(value, FunctionType) and is_own_namespace(value.__globals__):
                    namespace = value.__globals__
                with suppress(Exception):  # An object may do anything when it is looked into.
                    stack += [(part, namespace) for part in self._parts(value, namespace)]
        return hashed.hexdigest()

    def _parts(self, value: Any, namespace: dict[str, Any]) -> list[Any]:
        """Return what a value is made of. `namespace` is that of the user's function through which it was reached."""
        kind = type(value)
        if isinstance(value, dict):
            return [len(value), *value.keys(), *value.values()]
        if isinstance(value, list | tuple):
            return [len(value), *value]
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, FunctionType):
            return self._parts_of_function(value)
        if isinstance(value, CodeType):
            return self._parts_of_code(value, namespace)
        if isinstance(value, type):
            own = [base for base in value.__mro__ if self._add_file(_namespace_of(base))]
            members = [member for base in own for member in vars(base).items()]
            if own and issubclass(value, BaseModel):  # It keeps its defaults apart.
                members += [(name, field.default) for name, field in value.model_fields.items() if _has_default(field)]
            kept = [item for name, item in members if not name.startswith(("__", "_abc")) or callable(item)]
            return [_name_of(value), *kept]
        if isinstance(value, ModuleType):
            self._add_file(vars(value))
            return []
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, classmethod | staticmethod) or (callable(value) and hasattr(value, "__wrapped__")):
            return [value.__wrapped__]
        if hasattr(kind, "__array__"):
            array = value.__array__()
            return [array.tolist() if array.dtype.hasobject else digest(array.shape, array.tobytes())]
        is_record = isinstance(value, BaseModel | SimpleNamespace) or dataclasses.is_dataclass(value)
        if is_own_namespace(_namespace_of(kind)) or (is_record and not kind.__module__.startswith("forestep.")):
            return [kind, vars(value) if isinstance(value, BaseModel) else object.__getstate__(value)]
        return self._parts_of_unreadable(value, namespace)

    def _parts_of_function(self, function: FunctionType) -> list[Any]:
        """Return the code and variables of one of the user's functions. Of any other, the functions that it wraps."""
        held = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # It is not filled yet.
                held.append(cell.cell_contents)
        if not self._add_file(function.__globals__):
            wrapped = [each for value in held for each in (value if type(value) is list else [value]) if callable(each)]
            return [_name_of(function), *wrapped]
        return [function.__code__, function.__defaults__, function.__kwdefaults__, *held]

    def _parts_of_code(self, code: CodeType, namespace: dict[str, Any]) -> list[Any]:
        """Return some code's instructions and constants, and the globals that it names, also as in `config.RATE`."""
        self.callers.add((file_of(namespace), code.co_qualname))
        if namespace["__name__"] == "__main__":  # The script's own file is not searched for imports.
            self._sources |= files_of_modules(code.co_names, absolute(file_of(namespace) or "cell").parent)
        names = [name for name in code.co_names if not name.startswith("__")]
        named = [namespace[name] for name in names if name in namespace]
        modules = [vars(each) for each in named if type(each) is ModuleType and is_own_namespace(vars(each))]
        named += [module[name] for module in modules for name in names if name in module]
        return [code.co_code, code.co_consts, code.co_names, *named]

    def _parts_of_unreadable(self, value: Any, namespace: dict[str, Any]) -> list[Any]:
        """Count the whole file that holds a library's object. In a notebook, only that very object is the same."""
        parts: list[Any] = [
            item for item in getattr(value, "__dict__", {}).values() if isinstance(item, FunctionType | MethodType)
        ]
        for holder in [namespace] if namespace else _namespaces_holding(value):
            if file_of(holder):
                self._sources.add(Path(file_of(holder)))
            else:
                _in_notebook[id(value)] = value
                self.callers.add(("", type(value).__name__))  # It is no function, but shows that there is code.
                parts.append(f"{id(value)}{this_process()}")
        return parts

    def _add_file(self, namespace: dict[str, Any]) -> bool:
        """Say whether a module is the user's, and count its file, unless it is the script that is evaluating."""
        is_own = is_own_namespace(namespace)
        if is_own and namespace["__name__"] != "__main__":
            self._sources.add(Path(file_of(namespace)))
        return is_own


def _name_of(code: type | FunctionType) -> str:
    """Return the name of a class or function, unless it is one of ours, which a release may change."""
    return "" if str(code.__module__).startswith("forestep.") else code.__qualname__


def _namespace_of(kind: type) -> dict[str, Any]:
    return getattr(sys.modules.get(kind.__module__), "__dict__", {})


def _namespaces_holding(value: Any) -> list[dict[str, Any]]:
    namespaces = [vars(module) for module in (*file_log.own_modules(), sys.modules["__main__"])]
    return [each for each in namespaces if is_own_namespace(each) and id(value) in map(id, list(each.values()))]


def _has_default(field: FieldInfo) -> bool:
    return not (field.is_required() or field.default_factory)
