"""Copying the files that an agent needs into a folder, so that the folder can move to another machine."""

import ast
import shutil
from collections.abc import Iterator
from pathlib import Path

from forestep.agent_file.paths import Kind
from forestep.agent_file.references import import_root
from forestep.core.secrets import is_secret_name, mask
from forestep.tools.database.csv_tables import SUFFIXES as CSV_SUFFIXES

MAX_DATA_MEGABYTES = 200
_SUBFOLDER = "files"
_DATA_SUFFIXES = (*CSV_SUFFIXES, ".json", ".jsonl", ".md", ".txt", ".sql", ".sqlite", ".sqlite3", ".db")
_MAX_SEARCHED_BYTES = 1_000_000


class Copier:
    """Copies an agent's files under `files/`, with one folder for each that they came from.

    Args:
        paths: All that the agent names, with their kinds.
    """

    def __init__(self, folder: Path, paths: list[tuple[Path, Kind]]) -> None:
        self.folder = folder
        self.notes: list[str] = []
        """What could not be copied."""
        self._staying = [path for path, _ in paths if path.is_relative_to(folder)]
        self._targets: dict[Path, Path] = {}
        for path, kind in paths:
            if kind == "code" and path not in self._staying:
                self._add_root(import_root(path))

    def place(self, path: Path, kind: Kind) -> Path:
        """Copy a path if that is possible, and return where the agent file should point."""
        if path.is_relative_to(self.folder):
            return path
        if kind in ("model", "working folder"):
            self.notes.append(f"The {kind} {path} was not copied.")
            return path
        files = _files_of(path, kind)
        obstacle = _obstacle(files, is_limited=kind == "database")
        if obstacle:
            self.notes.append(f"{path} was not copied: {obstacle}.")
            return path
        target = self._target(path)
        try:
            for file in files:
                self._copy(file)
            if kind == "code":
                self._copy_named_data(files)
        except OSError as error:
            self.notes.append(f"{path} was not copied: {error.strerror}.")
            return path
        return target

    def _copy_named_data(self, modules: list[Path]) -> None:
        for module in modules:
            for file in _files_named_in(module):
                obstacle = _obstacle([file], is_limited=True)
                if file.suffix.lower() not in _DATA_SUFFIXES or is_secret_name(file.stem):
                    obstacle = "it may hold a secret"
                if obstacle:
                    self.notes.append(f"{file}, which {module.name} names, was not copied: {obstacle}.")
                else:
                    self._copy(file)

    def _copy(self, file: Path) -> None:
        target = self._target(file)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)

    def _target(self, path: Path) -> Path:
        if not any(path.parent.is_relative_to(root) for root in self._targets):
            self._add_root(path.parent)
        root = next(root for root in self._targets if path.parent.is_relative_to(root))
        return self._targets[root] / path.relative_to(root)

    def _add_root(self, root: Path) -> None:
        if root in self._targets:
            return
        taken = [*self._targets.values(), *self._staying]
        target = self.folder / _SUBFOLDER / root.name
        number = 1
        while any(path.is_relative_to(target) for path in taken):
            number += 1
            target = self.folder / _SUBFOLDER / f"{root.name}-{number}"
        self._targets[root] = target


def _files_of(path: Path, kind: Kind) -> list[Path]:
    if not path.exists():
        return []
    if kind == "code":
        return _with_imports(path)
    if path.is_dir() and kind == "database":
        return [file for file in path.iterdir() if file.suffix.lower() in CSV_SUFFIXES]
    if path.is_dir():
        return [file for file in path.rglob("*") if file.is_file()]
    log = path.with_name(f"{path.name}-wal")  # SQLite keeps its latest changes there.
    return [path, log] if log.is_file() else [path]


def _obstacle(files: list[Path], *, is_limited: bool) -> str | None:
    if not files:
        return "it is gone"
    if is_limited and sum(file.stat().st_size for file in files) > MAX_DATA_MEGABYTES * 1_000_000:
        return f"it is larger than {MAX_DATA_MEGABYTES} MB"
    for file in files:
        if file.stat().st_size <= _MAX_SEARCHED_BYTES:
            text = file.read_bytes().decode(errors="replace")
            if mask(text) != text:
                return f"{file.name} holds a key"
    return None


def _with_imports(file: Path) -> list[Path]:
    """Return the file, and each module beside it or in its package that it imports, directly or not."""
    root = import_root(file)
    found = [file]
    for module in found:  # The list grows as it is read.
        for imported in _imported_files(module, [root, file.parent]):
            if imported not in found and imported.is_relative_to(root):
                found.append(imported)
    return found


def _imported_files(module: Path, roots: list[Path]) -> Iterator[Path]:
    yield from _module_files(module.parent, "__init__")
    for node in _nodes(module):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
            starts = roots
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            starts = list(module.parents[node.level - 1 : node.level]) if node.level else roots
        else:
            continue
        for start in starts:
            for name in names:
                yield from _module_files(start, name)


def _module_files(folder: Path, dotted_name: str) -> Iterator[Path]:
    """Yield the files that importing a name runs: those of the packages on the way, and its own."""
    for part in dotted_name.strip(".").split("."):
        for file in (folder / f"{part}.py", folder / part / "__init__.py"):
            if file.is_file():
                yield file
        folder = folder / part


def _files_named_in(module: Path) -> Iterator[Path]:
    """Yield the files that a module's strings name, beside it or in a folder that they name too."""
    names = set()
    for node in _nodes(module):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            names.update(node.value.split("/"))
    folders = [module.parent]
    for folder in folders:  # The list grows as it is read.
        for path in sorted(folder.iterdir()):
            if path.name not in names or path.suffix == ".py":
                continue
            if path.is_file():
                yield path
            elif path.is_dir() and not path.is_symlink():
                folders.append(path)


def _nodes(module: Path) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(module.read_bytes())))
    except (SyntaxError, ValueError):  # It is imported only in a branch that never ran, or was edited since.
        return []
