"""What `eval` and `report` do with a report: gate it, print it, and write it for a pull request.

A command makes a `Review` from its flags first. `eval` calls `check_plan` before it runs anything. Both end with
`deliver`, and exit with `GATE_FAILED` if that returns false.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from forestep.cli.display import tables, terminal
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.report.compare.breakdowns import check_column
from forestep.report.compare.gate import Gate, verdict_beside
from forestep.report.render.junit import as_junit
from forestep.report.render.markdown import as_markdown
from forestep.report.report import Report

GATE_FAILED = 3
"""The exit status of a command whose report failed its gate."""
STANDARD_OUTPUT = Path("-")

MinScore = Annotated[
    str | None, Option("--min-score", metavar="X", help="Exit with 3 if the score is below this: 0.8, or 80%.")
]
Baseline = Annotated[
    Path | None, Option("--baseline", metavar="RUN", help="Exit with 3 if the score is significantly below this run's.")
]
MaxBroken = Annotated[
    int | None, Option("--max-broken", metavar="N", help="With --baseline: fail instead if more than N tasks broke.")
]
By = Annotated[str | None, Option("--by", metavar="COLUMN", help="Also give scores by this column of the tasks.")]
Markdown = Annotated[
    Path | None, Option("--markdown", metavar="FILE", help="Also write a summary for a pull request; - prints it.")
]
JUnit = Annotated[Path | None, Option("--junit", metavar="FILE", help="Also write JUnit XML, with a case per task.")]


@dataclass(frozen=True)
class Review:
    """What the flags ask to be done with a report."""

    gate: Gate | None
    by: str | None
    markdown: Path | None
    junit: Path | None

    @classmethod
    def from_flags(
        cls,
        *,
        min_score: str | None,
        baseline: Path | None,
        max_broken: int | None,
        by: str | None,
        markdown: Path | None,
        junit: Path | None,
        as_json: bool,
    ) -> "Review":
        """Check the flags and load the baseline. Call it first, so that a mistake in them costs no model call."""
        if markdown == STANDARD_OUTPUT and as_json:
            raise UsageError("--markdown - and --json both need standard output. Give --markdown a file.")
        if junit == STANDARD_OUTPUT:
            raise UsageError("--junit needs a file.")
        for file in (markdown, junit):
            if file and (file.is_dir() or not file.parent.is_dir()):
                raise UsageError(f"Cannot write {file}: it must be a file in a folder that exists.")
        gate = None
        if min_score is not None or baseline is not None or max_broken is not None:
            gate = Gate(min_score=_parse_score(min_score), baseline=baseline, max_broken=max_broken)
        return cls(gate, by, markdown, junit)

    def check_plan(self, folder: Path, variants: Collection[str], tasks: Sequence[Task]) -> None:
        """Refuse an evaluation of these variants, by key, into `folder`, if its report could not be reviewed."""
        if self.by is not None:
            check_column(self.by, tasks)
        if self.gate:
            self.gate.check_plan(folder, variants, tasks)

    def deliver(self, report: Report, print_json: Callable[[Any], None] | None) -> bool:
        """Print the report and write the files. Return false if there is a gate, and the report failed it."""
        breakdown = None if self.by is None else report.scores_by(self.by)
        result = self.gate.check(report) if self.gate else None
        if print_json:
            contents = report.to_dict()
            contents["gate"] = None if result is None else result.to_dict()
            contents["by"] = None if breakdown is None else asdict(breakdown)
            print_json(contents)
        elif self.markdown == STANDARD_OUTPUT:
            typer.echo(as_markdown(report, result, breakdown).encode(), nl=False)
        else:
            tables.show_report(replace(report, verdict=verdict_beside(result, report)), breakdown)
        if self.markdown and self.markdown != STANDARD_OUTPUT:
            _write(self.markdown, as_markdown(report, result, breakdown))
        if self.junit:
            _write(self.junit, as_junit(report, result))
        if result is None:
            return True
        is_stdout_taken = print_json is not None or self.markdown == STANDARD_OUTPUT
        console = terminal.err if is_stdout_taken else terminal.out
        console.print(terminal.plain(f"\n{result}", "green" if result.passed else "red"), soft_wrap=True)
        return result.passed


def _parse_score(flag: str | None) -> float | None:
    """Parse `--min-score`. A bare 80 is refused, not read as 80%, since 1 could then mean either 1% or 100%."""
    if flag is None:
        return None
    advice = f"Write --min-score from 0 to 1, such as 0.8, or with a percent sign, such as 80%. It was {flag!r}."
    try:
        score = float(flag.removesuffix("%"))
    except ValueError:
        raise UsageError(advice) from None
    if flag.endswith("%"):
        score /= 100
    if not 0 <= score <= 1:
        raise UsageError(advice)
    return score


def _write(file: Path, text: str) -> None:
    try:
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None
