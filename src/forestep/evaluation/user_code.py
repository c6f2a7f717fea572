"""The user's code behind some functions: the files that it is in and imports, and the values that it holds.

Files are known by their digests. Values count too, since a file cannot show what a notebook defined, what a closure
was given, or what was read before Forestep was imported.
"""

import dataclasses
import functools
import hashlib
import logging
import os
import sqlite3
import sys
import uuid
import weakref
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from pydantic import BaseModel

from forestep.agent.bound_arguments import CONSTANTS
from forestep.core.secrets import is_secret_name
from forestep.core.text import digest
from forestep.evaluation import file_log
from forestep.evaluation.file_log import TOP_LEVEL, Caller, file_of, is_own_namespace
from forestep.evaluation.imports import code_in, files_named_in, imported_by, imports_by_name, nested, with_imports
from forestep.runs.files import TREE, contents, is_newer, name_of, size_in, storable_digest, this_process
from forestep.runs.records import VALUES
from forestep.tools.function import Tool
from forestep.tools.mcp.tool import MCPTool
from forestep.tools.shell import Shell

_DEEPEST_IN_LIBRARY = 6
_SHORTEST_KEY = 8
_marks: dict[int, tuple[str, Any]] = {}
_began_as: dict[tuple[str, str], str] = {}
"""By a variable's name and the digest that some episodes left it with, the digest that it had before them."""


class UserCode:
    """What some tools, functions or classes rely on, as far as that can be told before they run.

    Attributes:
        files: A hash of each Python file, by path. For one that is already imported, it is of what was imported.
        data: The paths that it may read or write out of the sight of `file_log`, as in another process.
        read_unseen: The paths that it may have read before `file_log` began, and the folder of a shell that only reads.
        callers: Its functions, and the top levels of its files. What they open is its own.
        builders: The files that made a library's object for it, with anything that they had read.
        imports_by_name: It may reach any module, as with `importlib.import_module`.
    """

    def __init__(self, roots: Iterable[Any]) -> None:
        self._roots = [root for root in roots if root is not None]
        self.data: set[str] = set()
        self.read_unseen: set[str] = set()
        self.callers: set[Caller] = set()
        self.builders: set[str] = set()
        self.imports_by_name = False
        self._sources: set[str] = set()
        self._servers: set[str] = set()
        self._values = self._read_values()
        paths = with_imports(self._sources | self._servers)
        running = {file_of(vars(module)) for module in file_log.own_modules().values()}
        self.files = {path: (path in running and file_log.loaded.get(path)) or contents(path) for path in paths}
        for server in self._servers & file_log.started.keys():
            edited = [path for path in with_imports([server]) if is_newer(path, file_log.started[server])]
            self.files |= dict.fromkeys(edited, this_process())
        for path in paths:
            self.callers.add((path, TOP_LEVEL))
            self.imports_by_name |= imports_by_name(code_in(path))
        for path in with_imports(self._servers):
            self.data |= files_named_in(path)
        for path in paths & file_log.loaded_unseen.keys():
            self.read_unseen |= files_named_in(path, before_line=file_log.loaded_unseen[path])

    def text(self) -> str:
        """Return a line for each file and one for the values, each with a digest. It is empty if it is all ours."""
        if not (self.files or self.callers):
            return ""
        values = sorted((name, _began_as.get((name, hashed), hashed)) for name, hashed in self._values.values())
        lines = [f"{name_of(path)} {storable_digest(hashed)}" for path, hashed in self.files.items()]
        everything = digest(values, file_log.is_full() and this_process())
        return "\n".join([*sorted(lines), f"{VALUES} {storable_digest(everything)}"])

    def edited_since_import(self) -> list[str]:
        """Return the names of its files, and of those that they read as they loaded, that have changed since."""
        edited = {path for path, hashed in self.files.items() if hashed != contents(path)}
        top_levels = {(path, TOP_LEVEL) for path in self.files}
        own = [use for use in file_log.uses if not self.callers.isdisjoint(use.callers)]
        written = {use.path for use in own if use.mode in ("write", "update")}
        read = {use.path: use for use in own if use.mode == "read" and not top_levels.isdisjoint(use.callers)}
        edited |= {path for path, use in read.items() if size_in(use.stamp) and path not in written and use.is_outdated}
        return sorted(map(name_of, edited))

    def excuse_changes(self) -> None:
        """Take any change of its values since it was read as the episodes' own doing, and not as an edit."""
        for variable, (name, after) in self._read_values().items():
            _, before = self._values.get(variable, (name, after))
            if after != before:
                _began_as[name, after] = _began_as.get((name, before), before)

    def _read_values(self) -> dict[tuple[int, str], tuple[str, str]]:
        """Return the name and hash of each variable that the roots lead to, by its owner's id and its name."""
        self._secrets = {value for name, value in os.environ.items() if _is_key(name, value)}
        self._folders = [str(folder) for folder in (Path.cwd(), *Path.cwd().parents)][:-1]
        self._waiting: list[tuple[Any, str, Any, dict[str, Any] | None]] = []
        for root in self._roots:
            self._add_root(root)
        values = {}
        while self._waiting:
            owner, name, value, namespace = self._waiting.pop()
            if (id(owner), name) not in values:
                values[id(owner), name] = name, self._hash(value, namespace)
        return values

    def _add_root(self, root: Any) -> None:
        if isinstance(root, MCPTool):
            server = root.connection.server
            for path in file_log.command_files([server.command, *server.args], server.cwd):
                (self._servers if is_script(path) else self.data).add(path)
        elif isinstance(root, Shell):
            (self.read_unseen if root.read_only else self.data).add(f"{root.folder}{TREE}")
        elif isinstance(root, Tool):
            self._add_root(root.function)
            self._add_root(root.preview_function)
        elif root is not None and not isinstance(getattr(root, "__self__", None), Tool):
            self._waiting.append((root, "", root, None))

    def _hash(self, value: Any, namespace: dict[str, Any] | None) -> str:
        """Hash a value and all that is in it. Inside a library's object, only look for the user's own code."""
        hashed = hashlib.sha256()
        seen: dict[int, Any] = {}
        stack = [(value, 0)]
        while stack:
            value, depth = stack.pop()
            text: str | bytes = ""
            parts: list[Any] | None = []
            if issubclass(type(value), CONSTANTS):
                text = self._constant(value)
            elif id(value) not in seen or type(value) in (tuple, frozenset):  # Python shares equal ones as it likes.
                seen[id(value)] = value
                try:
                    text, parts = self._describe(value, namespace)
                except Exception:  # An object may do anything when it is looked into.
                    parts = None
            if parts is None:
                text = self._library_object(value, namespace) if not depth else ""
                if depth < _DEEPEST_IN_LIBRARY:
                    stack += [(part, depth + 1) for part in _attributes(value)]
            else:
                stack += [(part, depth) for part in parts]
            if not depth:
                hashed.update(text if isinstance(text, bytes) else f"{text}\0".encode(errors="backslashreplace"))
        return hashed.hexdigest()

    def _constant(self, value: Any) -> str:
        """Return a constant as text, apart from the keys in environment variables and where the project lies."""
        if isinstance(value, str) and value in self._secrets:
            return "a key"
        text = f"{type(value).__name__} {value!r}" if not isinstance(value, int) else f"int {value:x}"
        if os.sep in text:
            for height, folder in enumerate(self._folders):
                text = text.replace(folder, f"<{height}>")
        return text

    def _describe(self, value: Any, namespace: dict[str, Any] | None) -> tuple[str | bytes, list[Any] | None]:
        """Return a text for the value itself, and its parts. A library's object has None for parts."""
        kind = type(value)
        name = kind.__name__
        if isinstance(value, dict):
            return f"{name} {len(value)}", [kind, *(part for pair in list(value.items()) for part in pair)]
        if isinstance(value, list | tuple | deque):
            return f"{name} {len(value)}", [kind, *value]
        if isinstance(value, set | frozenset):
            return str(sorted(self._hash(item, namespace) for item in list(value))), []
        if isinstance(value, CodeType):
            self.callers.add((file_of(namespace or {}), value.co_qualname))
            self.imports_by_name |= imports_by_name(value)
            return value.co_code, [value.co_consts, value.co_names]
        if isinstance(value, FunctionType):
            return value.__qualname__, self._add_function(value)
        if isinstance(value, type):
            self._add_class(value)
            return value.__qualname__ if not value.__module__.startswith("forestep.") else "", []
        if isinstance(value, ModuleType):
            self._add_file(vars(value))
            return name, []
        if isinstance(value, BuiltinFunctionType):
            return value.__qualname__, [value.__self__]
        if isinstance(value, logging.Logger):
            return name, []
        if isinstance(value, MethodType):
            return name, [value.__func__, value.__self__]
        if isinstance(value, functools.partial):
            return name, [value.func, value.args, value.keywords]
        if isinstance(value, property):
            return name, [value.fget, value.fset]
        if isinstance(value, functools.cached_property):
            return name, [value.func]
        if isinstance(value, classmethod | staticmethod) or (callable(value) and "__wrapped__" in vars(value)):
            return name, [value.__wrapped__]
        if hasattr(kind, "__array__"):
            array = value.__array__()
            return (name, [array.tolist()]) if array.dtype.hasobject else (array.tobytes(), [array.shape])
        is_record = isinstance(value, BaseModel | SimpleNamespace) or dataclasses.is_dataclass(value)
        if is_own_namespace(_namespace_of(kind)) or (is_record and not kind.__module__.startswith("forestep.")):
            return name, [kind, vars(value) if isinstance(value, BaseModel) else object.__getstate__(value)]
        return name, None

    def _add_function(self, function: FunctionType) -> list[Any]:
        """Queue the variables of one of the user's functions. Of any other, return the functions that it wraps."""
        namespace = function.__globals__
        cells = {}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is not filled yet.
                cells[name] = cell.cell_contents
        if not is_own_namespace(namespace):
            return [value for value in cells.values() if callable(value)]
        self._add_file(namespace)
        cells[function.__qualname__] = [function.__code__, function.__defaults__, function.__kwdefaults__]
        self._waiting += [(function, name, value, namespace) for name, value in cells.items()]
        self._sources |= imported_by(function.__code__, Path(file_of(namespace) or "cell").absolute().parent)
        names = {name for code in nested(function.__code__) for name in code.co_names if not name.startswith("__")}
        namespaces = [namespace]
        for each in namespaces:  # It grows by the modules through which the function reads, as in `config.RATE`.
            for name in sorted(names & each.keys()):
                value = each[name]
                self._waiting.append((each, name, value, each))
                is_module = type(value) is ModuleType and is_own_namespace(vars(value))
                if is_module and not any(vars(value) is other for other in namespaces):
                    namespaces.append(vars(value))
        return []

    def _add_class(self, kind: type) -> None:
        for base in kind.__mro__:
            namespace = _namespace_of(base)
            if not is_own_namespace(namespace):
                continue
            self._add_file(namespace)
            for name, value in vars(base).items():
                if name == "__pydantic_fields__":
                    value = {key: field.default for key, field in value.items() if not field.is_required()}
                elif name == "_abc_impl" or (name.startswith("__") and not isinstance(value, FunctionType)):
                    continue
                self._waiting.append((base, f"{base.__qualname__}.{name}", value, namespace))

    def _add_file(self, namespace: dict[str, Any]) -> None:
        """Count a module's file, unless it is the running script, whose other lines set the evaluation up."""
        if is_own_namespace(namespace) and namespace["__name__"] != "__main__":
            self._sources.add(file_of(namespace))

    def _library_object(self, value: Any, namespace: dict[str, Any] | None) -> str:
        """Count the file that built an object which cannot be read. With no file, only that very object is the same."""
        if isinstance(value, sqlite3.Connection):
            with suppress(sqlite3.Error):
                self.data.update(file for _, _, file in sqlite3.Cursor(value).execute("PRAGMA database_list") if file)
        holders = [namespace] if namespace else _namespaces_holding(value)
        for holder in holders:
            if not file_of(holder):
                self.callers.add(("", type(value).__name__))
                return _mark_of(value)
            self.builders.add(file_of(holder))
        self._sources |= self.builders
        return type(value).__name__


def is_script(path: str) -> bool:
    """Whether a file that a command names is a program, which the command will not write to."""
    return path.endswith((".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".R")) or os.access(path, os.X_OK)


def _mark_of(value: Any) -> str:
    """Return a text that no other object gets. An id would not do, since a later object may have the same one."""
    if id(value) not in _marks:
        kept = value
        with suppress(TypeError):
            kept = weakref.finalize(value, _marks.pop, id(value))
        _marks[id(value)] = uuid.uuid4().hex, kept
    return _marks[id(value)][0]


def _is_key(name: str, value: str) -> bool:
    return is_secret_name(name, value) and len(value) >= _SHORTEST_KEY and not value.startswith(os.sep)


def _namespace_of(kind: type) -> dict[str, Any]:
    return getattr(sys.modules.get(kind.__module__), "__dict__", {})


def _namespaces_holding(value: Any) -> list[dict[str, Any]]:
    namespaces = [vars(module) for module in (*file_log.own_modules().values(), sys.modules["__main__"])]
    return [each for each in namespaces if is_own_namespace(each) and id(value) in map(id, list(each.values()))]


def _attributes(value: Any) -> list[Any]:
    try:
        return list(object.__getattribute__(value, "__dict__").values())
    except (AttributeError, TypeError):
        return []
