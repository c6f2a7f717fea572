import ast

from tests.support.needs import REPOSITORY

ROWS = [
    ["core"],
    ["prompts"],
    ["models", "tools"],
    ["encoder", "environments"],
    ["policy"],
    ["episode"],
    ["search"],
    ["strategy"],
    ["recipe"],
    ["agent"],
    ["evaluation"],
    ["benchmarks"],
    ["training"],
    ["report"],
    ["experiment", "judge"],
    ["cli"],
    ["__init__", "__main__"],
]
HEIGHT = {name: height for height, row in enumerate(ROWS) for name in row}


def test_each_package_imports_only_from_rows_below_its_own():
    source = REPOSITORY / "src/forestep"
    imports = {
        (file.relative_to(source).parts[0].removesuffix(".py"), node.module.split(".")[1])
        for file in source.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("forestep.")
    }
    assert ("cli", "agent") in imports
    assert [(user, used) for user, used in imports if user != used and HEIGHT[used] >= HEIGHT[user]] == []
