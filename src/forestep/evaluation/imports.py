"""The user's Python files that a file imports, at its top or inside a function."""

import ast
import functools
import importlib.util
from collections.abc import Iterable
from pathlib import Path

from forestep.evaluation.file_log import is_own


def with_imports(paths: Iterable[Path]) -> set[Path]:
    """Return these files, and all the user's files that their import statements may lead to."""
    found: set[Path] = set()
    waiting = set(paths)
    while waiting:
        path = waiting.pop()
        found.add(path)
        if path.suffix == ".py" and path.is_file():
            waiting |= files_of_modules(_imported_names(path.read_bytes()), path.parent) - found
    return found


def files_of_modules(names: Iterable[str], folder: Path) -> set[Path]:
    """Return the user's files that code in a folder may load by importing these names, with those of its packages."""
    folders = [folder]
    while (folders[-1] / "__init__.py").is_file() and folders[-1].name:
        folders.append(folders[-1].parent)
    paths = {package / "__init__.py" for package in folders[:-1]}
    for name in names:
        parts = name.strip(".").split(".")
        for place in {*folders, *_own_folders_with(parts[0])}:
            for length in range(1, len(parts) + 1):
                stem = place.joinpath(*parts[:length])
                paths |= {Path(f"{stem}.py"), stem / "__init__.py"}
    return set(filter(Path.is_file, paths))


@functools.lru_cache(maxsize=1024)
def _imported_names(source: bytes) -> set[str]:
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return set()
    names = set()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names |= {f"{getattr(node, 'module', None) or ''}.{alias.name}" for alias in node.names}
    return names


def _own_folders_with(name: str) -> list[Path]:
    """Return the folders in which Python finds a top-level module, also one that is installed as editable."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    places = map(Path, spec.submodule_search_locations or [spec.origin or ""]) if spec else ()
    return [place.parent for place in places if place.is_absolute() and is_own(str(place / "__init__.py"))]
