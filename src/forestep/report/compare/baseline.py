"""Which stored variant a gated one is held against, and whether the two can be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from forestep.report.compare.differences import variant_differences
from forestep.report.compare.graders import grading_differences
from forestep.report.compare.summary import Row
from forestep.report.loading import RunData, VariantData
from forestep.report.wording import counted, listing, summarise_differences

TRAITS = ("name", "source", "model", "strategy")
"""What makes one variant the counterpart of another, the strongest first."""


@dataclass(frozen=True)
class Side:
    """One variant, with the run that holds it."""

    run: RunData
    row: Row

    @property
    def variant(self) -> VariantData:
        return self.run.variants[self.row.variant]

    @property
    def name(self) -> str:
        """As its own run calls it, whichever other runs are in the report."""
        return self.variant.name

    @property
    def traits(self) -> dict[str, str | None]:
        stored = self.variant.stored
        return {"name": stored.name, "source": stored.source, "model": stored.model, "strategy": self.row.strategy}

    def count_unfinished(self) -> int:
        """The stored episodes that a rerun tries again. A refused request is the variant's own failure."""
        own = [outcome for outcome in self.run.outcomes if outcome.variant == self.row.variant]
        return len([outcome for outcome in own if not outcome.is_final and not outcome.refused])


def choose_baseline(gated: Side, stored: Sequence[Side], traits: Sequence[str]) -> Side | None:
    """Of the variants most like it in these traits, the one that solved most; of equals, the newest.

    Without the traits, a cheap strategy would fail for trailing a dear one, as it always has.
    """
    candidates = [side for side in stored if not side.row.oracle]
    for trait in traits:
        alike = [side for side in candidates if side.traits[trait] == gated.traits[trait]]
        candidates = alike or candidates
    return max(reversed(candidates), key=lambda side: side.row.solved, default=None)


def varying_traits(sides: Sequence[Side]) -> list[str]:
    varying = []
    for trait in TRAITS:
        if len({side.traits[trait] for side in sides}) > 1:
            varying.append(trait)
    return varying


def why_unusable(side: Side) -> str | None:
    """Why its scores say too little to pass a gate, or to be a baseline."""
    row = side.row
    unfinished = side.count_unfinished()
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
    """What differs between the two, and what their comparison leaves out."""
    differences = variant_differences(baseline.variant.stored, gated.variant.stored)
    if differences:
        yield f"What changed: {summarise_differences(differences)}"
    user = gated.run.setup.get("user model")
    earlier_user = baseline.run.setup.get("user model")
    if user and earlier_user and user != earlier_user:
        yield f"The user was played by {earlier_user} then, and by {user} now. Name one --user-model for both."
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
