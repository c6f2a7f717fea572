"""What a Python file may load, read from its code: the user's modules that it imports, and the files that it names."""

import dis
import functools
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType

from forestep.evaluation.file_log import is_own
from forestep.runs.files import absolute, contents


def with_imports(paths: Iterable[str]) -> set[str]:
    """Return these files, and all the user's files that they lead to by imports, at the top or inside a function."""
    found: set[str] = set()
    waiting = set(paths)
    while waiting:
        path = waiting.pop()
        if path not in found and Path(path).is_file():
            found.add(path)
            waiting |= imported_by(code_in(path), Path(path).parent)
    return found


def imported_by(code: CodeType, folder: Path) -> set[str]:
    """Return the user's files that the import statements of some code in a folder may load, and its packages' own."""
    folders = [folder]
    while (folders[-1] / "__init__.py").is_file() and folders[-1].name:
        folders.append(folders[-1].parent)
    paths = {package / "__init__.py" for package in folders[:-1]}
    for name in _import_names(code):
        parts = name.strip(".").split(".")
        for place in {*folders, *_own_folders_with(parts[0])}:
            for length in range(1, len(parts) + 1):
                stem = place.joinpath(*parts[:length])
                paths |= {Path(f"{stem}.py"), stem / "__init__.py"}
    return {absolute(path) for path in paths if path.is_file()}


def imports_by_name(code: CodeType) -> bool:
    return any(not {"import_module", "__import__"}.isdisjoint(each.co_names) for each in nested(code))


def files_named_in(source: str, before_line: int = sys.maxsize) -> set[str]:
    """Return the files that a Python file's texts name, from its folder, the working one, or one that it names.

    A log is left out, since it grows whenever the file is loaded.
    """
    texts = [text for text, line in _texts(code_in(source)) if line < before_line]
    folders = {Path(), Path(source).parent}
    folders |= set(filter(os.path.isdir, {folder / text for text in texts for folder in folders}))
    paths = {absolute(folder / text) for text in texts for folder in folders}
    return {path for path in filter(os.path.isfile, paths) if is_own(path) and not path.endswith(".log")}


def code_in(path: str) -> CodeType:
    """Compile a file, only to read it. One that is broken, or is not Python, is taken as empty."""
    return _compiled(path, contents(path))


def nested(code: CodeType) -> Iterator[CodeType]:
    """Yield some code, and that of each function and class in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@functools.lru_cache(maxsize=1024)
def _compiled(path: str, hashed: str) -> CodeType:
    try:
        return compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError):
        return compile("", path, "exec")


@functools.lru_cache(maxsize=1024)
def _import_names(code: CodeType) -> set[str]:
    names = set()
    for each in nested(code):
        for instruction in dis.get_instructions(each):
            if instruction.opname == "IMPORT_NAME":
                module = instruction.argval
                names.add(module)
            elif instruction.opname == "IMPORT_FROM":
                names.add(f"{module}.{instruction.argval}")
    return names


def _own_folders_with(name: str) -> list[Path]:
    """Return the folders in which Python finds a top-level module, also one that is installed as editable."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    places = map(Path, spec.submodule_search_locations or [spec.origin or ""]) if spec else ()
    return [place.parent for place in places if place.is_absolute() and is_own(str(place / "__init__.py"))]


@functools.lru_cache(maxsize=1024)
def _texts(code: CodeType) -> list[tuple[str, int]]:
    """Return each text in some code, with its line."""
    instructions = [instruction for each in nested(code) for instruction in dis.get_instructions(each)]
    texts = [each for each in instructions if each.opname == "LOAD_CONST" and isinstance(each.argval, str)]
    return [(each.argval, (each.positions and each.positions.lineno) or 0) for each in texts]
