"""Which stored variant a gated one is held against, and whether the two can be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from forestep.report.graders import grading_differences
from forestep.report.loading import RunData
from forestep.report.summary import Row
from forestep.report.wording import counted, listing


@dataclass(frozen=True)
class Side:
    """One variant, with the run that holds it."""

    run: RunData
    row: Row

    @property
    def name(self) -> str:
        """As its own run calls it, whichever other runs are in the report."""
        folder_prefix = self.row.label.removesuffix(self.row.variant)
        return self.row.name.removeprefix(folder_prefix)

    @property
    def name_with_run(self) -> str:
        return f"{self.name} in {self.run.name}"

    def count_unfinished(self) -> int:
        """The stored episodes that a rerun tries again. A refused request is the variant's own failure."""
        own = [outcome for outcome in self.run.outcomes if outcome.variant == self.row.variant]
        return len([outcome for outcome in own if not outcome.is_final and not outcome.refused])


def choose_baseline(gated: Side, stored: Sequence[Side], *, is_one_of_several: bool) -> Side | None:
    """The variant of the same name, or else the one that solved most; of equals, the newest.

    Of several gated variants, each prefers those with its own strategy and model. Otherwise a cheap strategy would
    fail for trailing a dear one, as it always has.
    """
    for side in stored:
        if side.name == gated.name:
            return side
    fair = [side for side in stored if not side.row.oracle]
    if is_one_of_several:
        alike = [side for side in fair if side.row.strategy == gated.row.strategy and side.row.model == gated.row.model]
        fair = alike or fair
    return max(reversed(fair), key=lambda side: side.row.solved, default=None)


def why_unusable(side: Side) -> str | None:
    """Why its scores say too little to pass a gate, or to be a baseline."""
    unfinished = side.count_unfinished()
    if unfinished:
        return f"lost {counted(unfinished, 'episode')} to an outage or interruption. Run the same evaluation again"
    if side.row.pending and side.run.stopped:
        return f"was stopped with {counted(side.row.pending, 'episode')} still to run. Run the same evaluation again"
    if side.row.score is None:
        return "has no scored episode"
    if side.row.errors == side.row.episodes:
        return "ended only in errors"
    return None


def why_incomparable(gated: Side, baseline: Side) -> str | None:
    unusable = why_unusable(baseline)
    if unusable:
        return f"the baseline {unusable}"
    if gated.run is not baseline.run:
        differences = grading_differences([baseline.run, gated.run])
        if differences:
            return differences[0].removeprefix("Nothing wins, because ").rstrip(".")
    new = _scored_only_by(gated, baseline)
    shared = len(gated.row.by_task) - len(new)
    if not shared:
        return "they share no scored task. Tasks are paired by id and question"
    dropped = _scored_only_by(baseline, gated)
    dropped_successes = [task_id for task_id, score in dropped.items() if score > 0]
    if dropped_successes:
        return (
            f"this run lacks, or has reworded, {counted(len(dropped_successes), 'task')} that the baseline solved "
            f"({listing(dropped_successes)}). Run both on the same tasks"
        )
    if len(new) > shared:
        return (
            f"the baseline has scored only {shared:,} of these {shared + len(new):,} tasks. Run both on the same tasks"
        )
    return None


def comparison_notes(gated: Side, baseline: Side) -> Iterator[str]:
    """What a comparison that can be made leaves out."""
    new = list(_scored_only_by(gated, baseline))
    if new:
        yield f"Not compared: {counted(len(new), 'task')} that the baseline lacks ({listing(new)})."
    dropped = list(_scored_only_by(baseline, gated))
    if dropped:
        yield f"Not compared: {counted(len(dropped), 'task')} that only the baseline has ({listing(dropped)})."
    if not baseline.row.solved:
        yield "The baseline solved no task, so none could break."


def _scored_only_by(side: Side, other: Side) -> dict[str, float]:
    """Its scores, by task id, on the tasks for which `other` has none."""
    scores = {}
    for task, score in side.row.by_task.items():
        if task not in other.row.by_task:
            task_id, _question = task
            scores[task_id] = score
    return scores
