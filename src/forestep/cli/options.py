"""The flags that several commands share, and what they stand for."""

from pathlib import Path
from typing import Annotated

from typer import Option

from forestep.core.errors import UsageError
from forestep.episode import ToolCalls
from forestep.tools import delimited
from forestep.tools.calculator import calculator
from forestep.tools.database import Database
from forestep.tools.function import Tool
from forestep.tools.loading import public_functions

ModelName = Annotated[
    str | None,
    Option("--model", "-m", metavar="PROVIDER:NAME", help="By default FORESTEP_MODEL, or else the embedded model."),
]
ModelOptions = Annotated[
    list[str] | None, Option("--model-option", metavar="KEY=VALUE", help="Such as precision=float32. Repeatable.")
]
ToolFiles = Annotated[
    list[Path] | None, Option("--tools", metavar="FILE.py", help="Use this file's public functions. Repeatable.")
]
Databases = Annotated[
    list[Path] | None, Option("--db", metavar="PATH", help="A SQLite file, or CSV files or folders. Repeatable.")
]
Calculator = Annotated[
    bool, Option("--calculator", help="Add the calculator. It is there anyway when no other tool is given.")
]
ReadOnly = Annotated[bool, Option("--read-only", help="Declare that the functions in --tools change nothing.")]
Instructions = Annotated[str, Option(metavar="TEXT", show_default=False, help="Added to the built-in instructions.")]
ExampleFiles = Annotated[
    list[Path] | None, Option("--example", metavar="FILE", help="A text file with one worked example. Repeatable.")
]
ToolCallStyle = Annotated[ToolCalls, Option("--tool-calls", help="Auto is native where the model has them.")]
MaxSteps = Annotated[int, Option(metavar="N", help="The most steps in one trial.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="The most tokens for one task.")]
MaxSeconds = Annotated[float | None, Option(metavar="SECONDS", help="The most time for one task.")]
ToolTimeout = Annotated[float, Option(metavar="SECONDS", help="Give up on a tool call after this long.")]
Seed = Annotated[int, Option(metavar="N", help="Makes sampling repeatable.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value; all else goes to standard error.")]


def pairs(settings: list[str] | None, flag: str) -> dict[str, str]:
    if any("=" not in setting for setting in settings or ()):
        raise UsageError(f"Write {flag} as KEY=VALUE.")
    return {key.replace("-", "_"): value for key, _, value in (each.partition("=") for each in settings or ())}


def read_examples(files: list[Path] | None) -> list[str]:
    return [delimited.decode(delimited.read_bytes(file, max_megabytes=1), file) for file in files or ()]


def gather_tools(
    files: list[Path] | None, databases: list[Path] | None, *, with_calculator: bool, read_only: bool, writable: bool
) -> list[Tool]:
    if read_only and writable:
        raise UsageError("--read-only and --allow-writes contradict each other. Give one of them.")
    tools = [Tool.of(each, read_only=read_only) for file in files or () for each in public_functions(file).values()]
    if databases:
        tools.append(Database(*databases, writable=writable))
    if with_calculator or not tools:
        tools.append(Tool(calculator))
    return tools
