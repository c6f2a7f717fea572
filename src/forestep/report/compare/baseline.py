"""Which stored variant a gated one is held against, and whether the two can be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from forestep.report.compare.summary import Comparison, ReportRow
from forestep.report.compare.variants import variant_differences
from forestep.report.compare.warnings import grading_differences
from forestep.report.loading import RunData
from forestep.report.wording import counted, listing, summarise_differences
from forestep.runs.records import StoredVariant

TRAITS = ("name", "source", "model", "strategy")
"""What makes one variant the counterpart of another, the strongest first."""


@dataclass(frozen=True)
class Side:
    """One side of a comparison: a variant's row, with the run that holds it."""

    run: RunData
    row: ReportRow

    @property
    def variant(self) -> StoredVariant:
        return self.run.variants[self.row.variant]

    @property
    def name(self) -> str:
        """The variant's name in its own run, whichever other runs are in the report."""
        return self.run.short_names[self.row.variant]

    @property
    def traits(self) -> dict[str, str | None]:
        stored = self.variant
        return {"name": stored.name, "source": stored.source, "model": stored.model, "strategy": self.row.strategy}

    @property
    def is_latest(self) -> bool:
        return self.row.variant in self.run.latest


def choose_baseline(gated: Side, stored: Sequence[Side], traits: Sequence[str]) -> Side | None:
    """Of the variants most like the gated one in these traits, choose the one that solved most, then the newest.

    Without the traits, a cheap strategy would fail for trailing a dear one, as it always has.
    """
    candidates = [side for side in stored if not side.row.oracle]
    for trait in traits:
        alike = [side for side in candidates if side.traits[trait] == gated.traits[trait]]
        candidates = alike or candidates
    return max(reversed(candidates), key=lambda side: side.row.solved, default=None)


def varying_traits(sides: Sequence[Side]) -> list[str]:
    return [trait for trait in TRAITS if len({side.traits[trait] for side in sides}) > 1]


def why_unusable(side: Side) -> str | None:
    """Return why a side's scores say too little to pass a gate or to be a baseline, or None."""
    row = side.row
    if row.spoilt:
        return (
            f"has no score for {counted(row.spoilt, 'episode')} that the simulated user spoilt. "
            "Run its evaluation again, or with a stronger --user-model"
        )
    # A rerun also tries a refused request again, but that is the variant's own failure.
    unfinished = sum(not outcome.is_final and not outcome.refused for outcome in side.run.by_variant[row.variant])
    if unfinished:
        return f"lost {counted(unfinished, 'episode')} to an outage or interruption. Run its evaluation again"
    if row.pending and side.run.stopped:
        return f"was stopped with {counted(row.pending, 'episode')} still to run. Run its evaluation again"
    if row.score is None:
        return "has no scored episode"
    if row.errors == row.episodes:
        return "ended only in errors"
    if row.unscored > row.episodes / 2:
        return f"has a score for only {row.episodes - row.unscored:,} of its {row.episodes:,} episodes"
    return None


def why_incomparable(gated: Side, baseline: Side) -> str | None:
    unusable = why_unusable(baseline)
    if unusable:
        return f"the baseline {unusable}"
    if gated.run is not baseline.run:
        differences = grading_differences([baseline.run, gated.run])
        if differences:
            return differences[0]
    new = _scored_only_by(gated, baseline)
    shared = len(gated.row.by_task) - len(new)
    if not shared:
        return "they share no scored task. Tasks are paired by id and question, with its files"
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
    """Describe what differs between the two, and what their comparison leaves out."""
    differences = variant_differences(baseline.variant, gated.variant)
    if differences:
        yield f"What changed: {summarise_differences(differences)}"
    new = list(_scored_only_by(gated, baseline))
    if new:
        yield f"Not compared: {counted(len(new), 'task')} that the baseline lacks ({listing(new)})."
    dropped = list(_scored_only_by(baseline, gated))
    if dropped:
        yield f"Not compared: {counted(len(dropped), 'task')} that only the baseline has ({listing(dropped)})."
    if not baseline.row.solved:
        yield "The baseline solved no task, so none could break."


def _scored_only_by(side: Side, other: Side) -> dict[str, float]:
    """Return a side's scores, by task id, on the tasks for which `other` has none."""
    scores = side.row.by_task.items()
    return {task_id: score for (task_id, question), score in scores if (task_id, question) not in other.row.by_task}


def reasons_for_changes(comparison: Comparison, earlier: Side, later: Side) -> dict[str, str]:
    """Return, by task id, why the later side failed each broken task, and why the earlier failed each fixed one."""
    new_reasons = later.run.reasons(later.row.variant)
    old_reasons = earlier.run.reasons(earlier.row.variant)
    broken = {task: new_reasons[task] for task in comparison.broken}
    return broken | {task: old_reasons[task] for task in comparison.fixed}
