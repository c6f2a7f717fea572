"""An evaluation's progress: a bar with running scores and the time left, or plain lines in a log."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Self

import typer
from rich import progress

from forestep.cli import terminal
from forestep.core.concurrency import run_sync
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.workers import RunOptions
from forestep.report.summary import letter
from forestep.runs.reader import Outcome

_SECONDS_A_LINE = 30


def run_with_progress(evaluation: Evaluation, folder: Path, options: RunOptions) -> str | None:
    """Returns the reason if the run stopped early, having shown it."""
    try:
        with Progress(list(evaluation.agents)) as shown:
            stopped = run_sync(evaluation.run(folder, options, on_start=shown.start, on_episode=shown.advance))
    except KeyboardInterrupt:
        terminal.remark(f"Interrupted. What was finished is in {folder}; the same command resumes.")
        raise typer.Exit(130) from None
    if stopped:
        terminal.complain(stopped)
    terminal.err.print(terminal.plain(f"Saved in {folder}\n", "dim"), soft_wrap=True)
    return stopped


@contextmanager
def counting(what: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function that shows how much is done of how much."""
    columns = (progress.BarColumn(bar_width=20), progress.MofNCompleteColumn(), what, progress.TimeRemainingColumn())
    bar = progress.Progress(*columns, console=terminal.err, transient=True, disable=not terminal.err.is_terminal)
    task, logged = bar.add_task("", total=None), time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal logged
        bar.update(task, completed=done, total=total)
        if bar.disable and time.monotonic() - logged > _SECONDS_A_LINE:
            logged = time.monotonic()
            terminal.err.print(f"{done:,}/{total:,} {what}")

    with nullcontext() if bar.disable else bar:
        yield show


class Progress:
    def __init__(self, strategies: list[str]) -> None:
        self._letters = {strategy: letter(place) for place, strategy in enumerate(strategies)}
        self._scores: dict[str, float] = defaultdict(float)
        self._counts: dict[str, int] = defaultdict(int)
        self._done = self._errors = self._total = self._new = 0
        self._bar = progress.Progress(
            progress.BarColumn(bar_width=20),
            progress.TextColumn("{task.description}", markup=False),
            console=terminal.err,
            transient=True,
            disable=not terminal.err.is_terminal,
        )
        self._task = self._bar.add_task("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def start(self, finished: list[Outcome], total: int) -> None:
        self._total = total
        for strategy, name in self._letters.items():
            terminal.err.print(terminal.plain(f"{name:3}{strategy}", "dim"), soft_wrap=True)
        if finished:
            terminal.remark(f"Resuming: {len(finished):,} of {total:,} episodes are already done.")
        for outcome in finished:
            self._count(outcome)
        self._started = self._logged = time.monotonic()
        self._show()
        self._bar.start()

    def advance(self, outcome: Outcome) -> None:
        self._new += 1
        self._count(outcome)
        self._show()

    def _count(self, outcome: Outcome) -> None:
        self._done += 1
        self._counts[outcome.strategy] += outcome.score is not None
        self._scores[outcome.strategy] += outcome.score or 0
        self._errors += outcome.is_error

    def _show(self) -> None:
        done, now = self._done, time.monotonic()
        parts = [f"{done:,}/{self._total:,}"]
        parts += [
            f"{self._letters[name]} {self._scores[name] / count:.0%}" for name, count in self._counts.items() if count
        ]
        parts += [f"errors {self._errors:,}"] if self._errors else []
        if self._new:
            parts.append(f"{timedelta(seconds=round((now - self._started) / self._new * (self._total - done)))} left")
        self._bar.update(self._task, completed=done, total=self._total, description="  ".join(parts))
        if self._bar.disable and now - self._logged > _SECONDS_A_LINE:
            self._logged = now
            terminal.err.print("  ".join(parts))
