"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from forestep.core.errors import UsageError
from forestep.policy.prompter import ToolCalls
from forestep.tools.loading import function_in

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
    list[str] | None,
    Option("--db", metavar="PATH|URL", help="A SQLite file, a postgresql:// or mysql:// URL, or CSV files or folders."),
]
ShellFolder = Annotated[
    Path | None, Option("--shell", metavar="DIR", help="Add bash, in a sandbox that shows this folder alone.")
]
Servers = Annotated[
    list[str] | None,
    Option("--mcp", metavar="SERVER", help="An MCP server's command or URL, or an mcpServers JSON file. Repeatable."),
]
Cluster = Annotated[
    str | None, Option("--ray", metavar="ADDRESS", help="Spread the episodes over a Ray cluster: HOST:PORT, or auto.")
]
HostModel = Annotated[
    str | None, Option(metavar="PROVIDER:NAME", help="Plays the environment's host, as in ltp. By default --model.")
]
Calculator = Annotated[
    bool, Option("--calculator", help="Add the calculator. It is there anyway when no other tool is given.")
]
ReadOnly = Annotated[
    bool,
    Option("--read-only", help="Declare that --tools and --mcp change nothing. Drops MCP tools marked as writing."),
]
Instructions = Annotated[str, Option(metavar="TEXT", show_default=False, help="Added to the built-in instructions.")]
ExampleFiles = Annotated[
    list[Path] | None, Option("--example", metavar="FILE", help="A text file with one worked example. Repeatable.")
]
ToolCallStyle = Annotated[ToolCalls, Option("--tool-calls", help="Auto is native where the model has them.")]
MaxSteps = Annotated[int | None, Option(metavar="N", help="The most steps in one trial: 20, or a benchmark's own.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="The most tokens for one task.")]
MaxSeconds = Annotated[float | None, Option(metavar="SECONDS", help="The most time for one task.")]
ToolTimeout = Annotated[float, Option(metavar="SECONDS", help="Give up on a tool call after this long.")]
EnvironmentFile = Annotated[
    Path | None, Option("--env", metavar="FILE.py", help="Your own Environment, in place of tools.")
]
EnvironmentOptions = Annotated[
    list[str] | None, Option("--env-option", metavar="KEY=VALUE", help="An option of the environment. Repeatable.")
]
VerifyFile = Annotated[
    Path | None, Option("--verify", metavar="FILE.py", help="A file with verify(), which checks an answer.")
]
EvaluatorFile = Annotated[
    Path | None, Option("--evaluator", metavar="FILE.py", help="A file with evaluate(), which values a path.")
]
EncoderFolder = Annotated[
    Path | None, Option("--encoder", metavar="DIR", help="For an eot or softprompt that names none.")
]
Tasks = Annotated[
    str,
    Argument(
        metavar="TASKS", help="A CSV, TSV, JSON, JSON Lines, YAML, xlsx or Parquet file, a PDDL folder, or a benchmark."
    ),
]
Runs = Annotated[list[Path], Argument(metavar="DIR...", help="One run, or several to compare.")]
QuestionColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the questions.")]
AnswerColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds the expected answers.")]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The column that names each task.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of an xlsx file.")]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="Of task, CSV and example files, such as cp1252. By default it is detected."),
]
Split = Annotated[str | None, Option(metavar="NAME", help="A benchmark's split.")]
Data = Annotated[Path | None, Option(metavar="DIR", help="Benchmark data. By default FORESTEP_DATA, or a cache.")]
Limit = Annotated[int | None, Option(metavar="N", help="Only the first N tasks.")]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Also write one row per episode.")]
Seed = Annotated[int, Option(metavar="N", help="Makes sampling repeatable.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value; all else goes to standard error.")]


def pairs(settings: list[str] | None, flag: str) -> dict[str, str]:
    options = {}
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise UsageError(f"Write {flag} as KEY=VALUE.")
        options[key.replace("-", "_")] = value
    return options


def scorer_from(flag: str | None) -> str | Callable[..., Any] | None:
    """What `--scorer` names: a file's `score` function, or else a built-in scorer."""
    if flag and flag.endswith(".py"):
        return function_in(Path(flag), "score")
    return flag
