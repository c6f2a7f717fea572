"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from forestep.cli.env_file import read_env_file
from forestep.core.errors import UsageError
from forestep.scoring import scorers
from forestep.tools.loading import function_in

EnvFile = Annotated[
    Path | None,
    Option(metavar="FILE", callback=read_env_file, help="Variables, such as keys. By default .env, if there is one."),
]
ModelName = Annotated[
    str | None,
    Option("--model", "-m", metavar="PROVIDER:NAME", help="By default FORESTEP_MODEL, or else the embedded model."),
]
ModelOptions = Annotated[
    list[str] | None, Option("--model-option", metavar="KEY=VALUE", help="Such as precision=float32. Repeatable.")
]
UserModel = Annotated[
    str | None, Option(metavar="PROVIDER:NAME", help="Plays the user of conversation tasks. By default the agent's.")
]
MaxTurns = Annotated[int | None, Option(metavar="N", help="The most messages that this user sends in one task.")]
Cluster = Annotated[
    str | None, Option("--ray", metavar="ADDRESS", help="Spread the episodes over a Ray cluster: HOST:PORT, or auto.")
]
EnvironmentOptions = Annotated[
    list[str] | None, Option("--env-option", metavar="KEY=VALUE", help="An option of the environment. Repeatable.")
]
Tasks = Annotated[
    list[str],
    Argument(
        metavar="TASKS...",
        help="CSV, TSV, JSON, JSON Lines, YAML, xlsx or Parquet files, or else one PDDL folder or benchmark.",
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
Scorer = Annotated[
    list[str] | None,
    Option(
        metavar="NAME|FILE.py", help=f"{', '.join(scorers.NAMES)}, or a file with score(). Repeatable: all must pass."
    ),
]
JudgeModel = Annotated[
    str | None,
    Option(metavar="PROVIDER:NAME", help="Decides assertions and unsure answers, or all with --scorer judge."),
]
Concurrency = Annotated[int, Option(metavar="N", help="Episodes at once.")]
TokenBudget = Annotated[int | None, Option(metavar="N", help="Stop when the whole run has used this many.")]
MaxCost = Annotated[float | None, Option(metavar="DOLLARS", help="Stop when the whole run has cost this.")]
DryRun = Annotated[bool, Option("--dry-run", help="Estimate the calls and the cost; run nothing.")]
Seed = Annotated[int, Option(metavar="N", help="Makes sampling repeatable.")]
Record = Annotated[Path | None, Option(metavar="DIR", help="Store every run here, for view, diagnose and tasks.")]
Json = Annotated[bool, Option("--json", help="Print one JSON value; all else goes to standard error.")]


def pairs(settings: list[str] | None, flag: str) -> dict[str, str]:
    options = {}
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise UsageError(f"Write {flag} as KEY=VALUE.")
        options[key.replace("-", "_")] = value
    return options


def scorers_from(flags: list[str] | None) -> list[str | Callable[..., Any]]:
    """Return what each `--scorer` names: a file's `score` function, or else a built-in scorer's name."""
    return [function_in(Path(flag), "score") if flag.endswith(".py") else flag for flag in flags or ()]
