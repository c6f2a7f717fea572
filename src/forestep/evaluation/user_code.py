"""The user's code that some functions rely on, so that an edit to a helper or a constant makes a new variant.

It is read from the source, not from values, since tools keep their state in the same variables.
"""

import ast
import dis
import functools
import importlib.util
import inspect
import logging
import re
import site
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from forestep.core.secrets import is_secret_name
from forestep.core.text import digest
from forestep.tools.signatures import is_built_in

_LISTED_APART = re.compile(r"key|token|secret|password", re.IGNORECASE)
"""Stored runs leave texts with these names out of `reached_code`, which must match theirs to the letter."""
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ELSEWHERE = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
)


def reached_code(roots: Iterable[Any], *, with_texts: bool = False) -> str:
    """Return a line for each name that the `roots` lead to, with a digest of what defines it.

    Args:
        with_texts: Count the value of each text variable too, which may be a prompt that was read from a file.
    """
    walk = _Walk(with_texts)
    for root in roots:
        walk.visit_value(root)
    lines = [f"{name} {digest(sorted(sources))[:8]}" for name, sources in walk.sources.items()]
    return "\n".join(sorted(lines))


def texts_named_like_keys(function: Any) -> str:
    """Return a digest of the text variables that `reached_code` leaves out although they are no secrets."""
    walk = _Walk(with_texts=True)
    walk.visit_value(function)
    return digest(sorted(walk.texts_apart))[:8]


def own_modules() -> list[ModuleType]:
    """Return the user's modules: those that are neither Python's, nor Forestep's, nor installed."""
    own = []
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")  # A lazy module would load if it were asked directly.
        is_own = isinstance(file, str) and file.endswith(".py") and not file.startswith(_ELSEWHERE)
        if is_own and module.__name__ == name:
            own.append(module)
    return own


@dataclass
class _Definition:
    """The top-level statements of a file that make one name what it is."""

    sources: list[str] = field(default_factory=list)
    statements: list[ast.stmt] = field(default_factory=list)
    imported_from: tuple[str, str] | None = None
    """A module, which may be relative, and the name in it."""


class _Walk:
    """Follows names through the user's modules, and gathers the source that defines each."""

    def __init__(self, with_texts: bool) -> None:
        self.sources: dict[str, set[str]] = defaultdict(set)
        self.texts_apart: set[tuple[str, str]] = set()
        self._with_texts = with_texts
        self._seen_values: dict[int, Any] = {}
        self._seen_names: set[tuple[str, str]] = set()
        self._definitions = functools.cache(_definitions)

    @functools.cached_property
    def _modules(self) -> dict[str, ModuleType]:
        modules = {module.__name__: module for module in own_modules()}
        return modules | {"__main__": sys.modules["__main__"]}  # A notebook has no file.

    def visit_value(self, value: Any) -> None:
        if value is None or id(value) in self._seen_values:
            return
        self._seen_values[id(value)] = value
        if isinstance(value, functools.partial):
            self.visit_value(value.func)
        elif inspect.ismethod(value):
            self.visit_value(value.__self__)
        elif isinstance(value, FunctionType | type):
            self._visit_code(value)
        elif isinstance(value, ModuleType):
            self._visit_module(value.__name__)
        else:
            self._visit_object(value)
        if callable(value):
            self.visit_value(getattr(value, "__wrapped__", None))

    def _visit_code(self, code: FunctionType | type) -> None:
        module = self._modules.get(code.__module__)
        if module is None:
            return
        if code.__qualname__ in self._definitions(module):
            self._visit_name(module, code.__qualname__)
            return
        with suppress(OSError, TypeError):
            self.sources[code.__name__].add(inspect.getsource(code))
        if isinstance(code, type):
            for part in [*code.__bases__, *filter(inspect.isfunction, vars(code).values())]:
                self.visit_value(part)
            return
        for name in _globals_read(code.__code__):
            self._visit_name(module, name)
        for name, cell in zip(code.__code__.co_freevars, code.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is not filled yet.
                self._visit_variable(name, cell.cell_contents)

    def _visit_object(self, value: Any) -> None:
        """Visit an object's class, and the statements that built it if a file keeps it under a name."""
        if is_built_in(type(value)):  # Such as a database, which has a fingerprint of its own.
            return
        self.visit_value(type(value))
        for module in self._modules.values():
            for name, held in list(vars(module).items()):
                if held is value:
                    self._visit_name(module, name)

    def _visit_module(self, name: str) -> None:
        """Visit all that a module and its submodules define, which is reached through it without being named."""
        for module in self._modules.values():
            if module.__name__ == name or module.__name__.startswith(f"{name}."):
                for defined in self._definitions(module):
                    self._visit_name(module, defined)

    def _visit_name(self, module: ModuleType, name: str) -> None:
        if (module.__name__, name) in self._seen_names or name not in vars(module) or name.startswith("__"):
            return
        self._seen_names.add((module.__name__, name))
        value = vars(module)[name]
        if isinstance(value, logging.Logger):  # All that a script logs would count as setting it up.
            return
        definition = self._definitions(module).get(name)
        if definition is None or isinstance(value, str):
            self._visit_variable(name, value)
        if definition is None:
            return
        if definition.imported_from:
            relative_name, original = definition.imported_from
            source = self._modules.get(importlib.util.resolve_name(relative_name, module.__package__))
            if source:
                self._visit_name(source, original)
        for text, statement in zip(definition.sources, definition.statements, strict=True):
            self.sources[name].add(text)
            for used in _globals_read(_compiled(statement)):
                self._visit_name(module, used)
        if isinstance(value, ModuleType):
            self.visit_value(value)

    def _visit_variable(self, name: str, value: Any) -> None:
        if isinstance(value, FunctionType | type | ModuleType):
            self.visit_value(value)
        elif isinstance(value, str) and self._with_texts:
            if not _LISTED_APART.search(name):
                self.sources[name].add(digest(value))
            elif not is_secret_name(name, value):
                self.texts_apart.add((name, value))


def _globals_read(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)


def _compiled(statement: ast.stmt) -> CodeType:
    """Compile a statement, only to read it. Unlike the tree, the code tells a global name from a local one."""
    return compile(ast.Module([statement], []), "<statement>", "exec", dont_inherit=True)


def _definitions(module: ModuleType) -> Mapping[str, _Definition]:
    try:
        return _definitions_in(inspect.getsource(module))
    except (OSError, TypeError, SyntaxError):
        return {}


@functools.lru_cache(maxsize=256)
def _definitions_in(source: str) -> Mapping[str, _Definition]:
    lines = source.split("\n")
    definitions: dict[str, _Definition] = defaultdict(_Definition)
    for statement in _top_level(ast.parse(source)):
        if isinstance(statement, ast.ImportFrom):
            module = "." * statement.level + (statement.module or "")
            for alias in statement.names:
                definitions[alias.asname or alias.name].imported_from = (module, alias.name)
            continue
        decorators = getattr(statement, "decorator_list", [])
        first_line = min(node.lineno for node in [statement, *decorators])
        for name in _names_changed(statement, definitions):
            definitions[name].sources.append("\n".join(lines[first_line - 1 : statement.end_lineno]))
            definitions[name].statements.append(statement)
    return dict(definitions)


def _top_level(node: ast.AST) -> Iterator[ast.stmt]:
    """Yield the statements that run when a file loads, taken out of any `if`, `try`, `with` or loop."""
    for child in ast.iter_child_nodes(node):
        is_block = hasattr(child, "body") and not isinstance(child, (*_DEFINITIONS, ast.expr))
        if is_block or isinstance(child, ast.Match):
            yield from _top_level(child)
        elif isinstance(child, ast.stmt):
            yield child


def _names_changed(statement: ast.stmt, defined: Mapping[str, _Definition]) -> list[str]:
    """Return the names that a statement defines, assigns or sets up, as `graph.add_node(...)` and `@agent.tool` do."""
    names = []
    calls: list[ast.expr] = []
    if isinstance(statement, _DEFINITIONS):
        names.append(statement.name)
        calls = statement.decorator_list
    elif isinstance(statement, ast.Expr):
        calls = [statement.value]
    elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        for node in ast.walk(statement):
            if isinstance(getattr(node, "ctx", None), ast.Store):
                names.append(_leftmost_name(node))
    for call in calls:
        callee = call.func if isinstance(call, ast.Call) else call
        owner = _leftmost_name(callee)
        if isinstance(callee, ast.Attribute) and owner in defined:
            names.append(owner)
    return list(filter(None, dict.fromkeys(names)))


def _leftmost_name(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
