"""An evaluation's progress: a bar with running scores and the time left, or plain lines in a log."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Self

import typer
from rich import progress

from forestep.cli.display import terminal
from forestep.core.concurrency import run_sync
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.workers import RunOptions
from forestep.runs.records import Outcome

CHECKED = "tasks' expected calls checked"
_SECONDS_BETWEEN_LOG_LINES = 30


def run_with_progress(evaluation: Evaluation, folder: Path, options: RunOptions) -> str | None:
    """Run an evaluation and show its progress. If it stops early, show the reason and return it."""
    with resumable(f"What was finished is in {folder}"), Progress(evaluation.names(folder)) as display:
        running = evaluation.run(
            folder, options, on_start=display.start, on_check=display.check, on_episode=display.advance
        )
        stop_reason = run_sync(running)
    if stop_reason:
        terminal.complain(stop_reason)
    terminal.err.print(terminal.plain(f"Saved in {folder}\n", "dim"), soft_wrap=True)
    return stop_reason


@contextmanager
def resumable(what_is_saved: str) -> Iterator[None]:
    """On Ctrl-C, say what is saved, and exit with 130."""
    try:
        yield
    except KeyboardInterrupt:
        terminal.remark(f"Interrupted. {what_is_saved}; the same command resumes.")
        raise typer.Exit(130) from None


@contextmanager
def counting(what: str) -> Iterator[Callable[[int, int], None]]:
    """Show a count of `what`. The function that this gives takes the number done and the total."""
    bar = _progress_bar(progress.MofNCompleteColumn(), what, progress.TimeRemainingColumn())
    bar_task = bar.add_task("", total=None)
    logged_at = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal logged_at
        bar.update(bar_task, completed=done, total=total)
        if bar.disable and time.monotonic() - logged_at > _SECONDS_BETWEEN_LOG_LINES:
            logged_at = time.monotonic()
            terminal.err.print(f"{done:,}/{total:,} {what}")

    with nullcontext() if bar.disable else bar:
        yield show


def _progress_bar(*columns: progress.ProgressColumn | str) -> progress.Progress:
    """Make a bar, followed by `columns`. It is disabled unless standard error is a terminal."""
    return progress.Progress(
        progress.BarColumn(bar_width=20),
        *columns,
        console=terminal.err,
        transient=True,
        disable=not terminal.err.is_terminal,
    )


class Progress:
    """Shows the episodes done, the errors, the time left and each variant's mean score."""

    def __init__(self, names: dict[str, str]) -> None:
        self._names = names
        self._scored: Counter[str] = Counter()
        self._score_sums: dict[str, float] = defaultdict(float)
        self._total = 0
        self._done = 0
        self._done_since_start = 0
        self._errors = 0
        self._bar = _progress_bar(progress.TextColumn("{task.description}", markup=False))
        self._bar_task = self._bar.add_task("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def start(self, finished: list[Outcome], total: int) -> None:
        self._total = total
        separator = "; " if any(", " in name for name in self._names.values()) else ", "
        plan = f"Episodes ({total:,}) under {separator.join(self._names.values())}"
        terminal.err.print(terminal.plain(plan, "dim"), soft_wrap=True)
        if finished:
            terminal.remark(f"Resuming: {len(finished):,} of {total:,} episodes are already done.")
        for outcome in finished:
            self._count(outcome)
        self._started_at = time.monotonic()
        self._logged_at = self._started_at
        self._show()
        self._bar.start()

    def check(self, done: int, total: int) -> None:
        """Show how far the check before the first episode is. Its time does not count towards the time left."""
        self._started_at = time.monotonic()
        if done < total:
            self._show_line(f"{done:,}/{total:,} {CHECKED}", done, total)
        else:
            self._show()

    def advance(self, outcome: Outcome) -> None:
        self._done_since_start += 1
        self._count(outcome)
        self._show()

    def _count(self, outcome: Outcome) -> None:
        self._done += 1
        self._errors += outcome.is_error
        if outcome.score is not None:
            self._scored[outcome.variant] += 1
            self._score_sums[outcome.variant] += outcome.score

    def _show(self) -> None:
        self._show_line(self._status_line(time.monotonic()), self._done, self._total)

    def _show_line(self, line: str, done: int, total: int) -> None:
        now = time.monotonic()
        self._bar.update(self._bar_task, completed=done, total=total, description=line)
        if self._bar.disable and now - self._logged_at > _SECONDS_BETWEEN_LOG_LINES:
            self._logged_at = now
            terminal.err.print(line, soft_wrap=True)

    def _status_line(self, now: float) -> str:
        parts = [f"{self._done:,}/{self._total:,}"]
        if self._errors:
            parts.append(f"errors {self._errors:,}")
        if self._done_since_start:
            seconds_per_episode = (now - self._started_at) / self._done_since_start
            seconds_left = round(seconds_per_episode * (self._total - self._done))
            parts.append(f"{timedelta(seconds=seconds_left)} left")
        for key, scored in self._scored.items():  # Last, since a narrow terminal cuts the line short.
            parts.append(f"{self._names[key]} {self._score_sums[key] / scored:.0%}")
        return terminal.plain("  ".join(parts)).plain
