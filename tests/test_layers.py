import ast
import graphlib
import re
from pathlib import Path

import pytest

from tests.support.needs import REPOSITORY

SOURCE = REPOSITORY / "src"
ROWS = [
    ["core"],
    ["runs", "tables"],
    ["models", "tools"],
    ["policy", "environments"],
    ["search"],
    ["eot"],
    ["agent"],
    ["tasks", "scoring", "agent_file"],
    ["benchmarks", "report"],
    ["evaluation"],
    ["eot/training"],
    ["learning", "serving"],
    ["cli"],
    ["__init__", "__main__"],
]
CALLS_UPWARD = {Path("agent/agent.py"): "agent_file"}  # `Agent.from_file` imports it when it is called.
HEIGHT = {name: height for height, row in enumerate(ROWS) for name in row}


def file_of(module):
    """Relative to the package. `None` for a name that is not one of our modules."""
    path = SOURCE.joinpath(*module.split("."))
    for file in (path.with_suffix(".py"), path / "__init__.py"):
        if module.startswith("forestep") and file.is_file():
            return file.relative_to(SOURCE / "forestep")
    return None


def files_imported_by(file):
    """Wherever the import stands: at the top, in a function, or only for type checking."""
    found = set()
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found.update(file_of(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            found.update(file_of(f"{node.module}.{alias.name}") or file_of(node.module) for alias in node.names)
    return found - {None}


@pytest.fixture(scope="module")
def imports():
    found = {file.relative_to(SOURCE / "forestep"): files_imported_by(file) for file in SOURCE.rglob("*.py")}
    for file, package in CALLS_UPWARD.items():
        found[file] = {used for used in found[file] if package_of(used) != package}
    return found


def package_of(file):
    return "eot/training" if file.is_relative_to("eot/training") else file.parts[0].removesuffix(".py")


def test_each_package_imports_only_from_rows_below_its_own(imports):
    pairs = {(package_of(user), package_of(used)) for user in imports for used in imports[user]}
    assert ("cli", "agent") in pairs
    assert [(user, used) for user, used in pairs if user != used and HEIGHT[used] >= HEIGHT[user]] == []


def test_no_files_import_each_other_in_a_cycle(imports):
    order = list(graphlib.TopologicalSorter(imports).static_order())  # A cycle raises, and names its files.
    assert order.index(Path("core/graph.py")) < order.index(Path("search/episode.py"))


@pytest.mark.parametrize("name", ["architecture.md", "preact.md", "encoder.md"])
def test_a_page_on_the_code_names_only_files_that_exist(name):
    page = (REPOSITORY / "docs" / name).read_text(encoding="utf-8")
    named = re.findall(r"`(\w+/[\w/]+\.(?:py|sql))`", page)
    missing = [name for name in named if not (SOURCE / "forestep" / name).exists() and not (REPOSITORY / name).exists()]
    assert named
    assert missing == []
