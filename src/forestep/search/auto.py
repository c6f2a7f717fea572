"""One greedy path, with other steps tried only where a mistake is likely or costly."""

from collections.abc import Hashable
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import Self

from pydantic import PositiveFloat, PositiveInt

from forestep.core.concurrency import gather
from forestep.core.errors import Halt, UsageError
from forestep.core.events import Event
from forestep.core.graph import Call, Step
from forestep.core.prompts import render
from forestep.core.text import is_empty
from forestep.policy.answers.voting import ballots
from forestep.policy.preact import owes_verdict, reports_surprise
from forestep.search.base import Costs, EvaluatedSearch, SearchConstraints
from forestep.search.episode import Choice, Episode


class Setback(StrEnum):
    """How a step's results show that it went wrong."""

    FAILED = "a call failed"
    EMPTY = "a result was empty"
    SURPRISE = "the result was a surprise"


class Auto(EvaluatedSearch):
    """A search for agents that act in the real world. Only the step that it goes on from may write.

    Attributes:
        samples: The proposals that are drawn at `temperature` where it branches, beside the greedy one.
        answers: Whether it also branches before an answer.
    """

    name = "auto"

    samples: PositiveInt = 3
    temperature: PositiveFloat = 0.8
    answers: bool = False

    def resolve(self, constraints: SearchConstraints) -> Self:
        if not constraints.policy.takes_actions:
            raise UsageError("cot writes a whole solution at once, so auto has no steps to choose. Use cot+vote.")
        if self.evaluator == "reward":
            raise UsageError("auto chooses a write before it runs, when there is no reward yet. Use rating.")
        return self._with_evaluator(constraints, default="rating")

    async def search(self, episode: Episode) -> None:
        step = episode.root
        while not step.terminal:
            greedy = await episode.draft(step, 0.0, is_final=partial(self._is_final, episode, step))
            try:
                step = await self._next_step(episode, step, greedy)
            except Halt:
                if greedy.kind == "answer" and not step.branched:
                    await _commit(episode, episode.add(greedy, step))  # An answer in hand is better than none.
                raise
            await _commit(episode, step)

    def choose(self, episode: Episode) -> Step:
        kept = [step for step in episode.steps if step.kept]
        return kept[-1] if kept else episode.root

    async def _next_step(self, episode: Episode, parent: Step, greedy: Step) -> Step:
        """Choose the step to go on from, and add it to the graph."""
        spent = _spent_calls(episode, parent)
        setback = _setback_to_mend(episode, parent, greedy, spent)
        reason = setback or self._risk_of(episode, greedy)
        if reason is None:
            return episode.add(greedy, parent)

        samples = await self._sample(episode, parent, setback)
        proposals = _tally(episode, [draft for draft in [greedy, *samples] if _is_usable(draft, spent)])
        if not proposals:
            return episode.add(_turned_down(greedy), parent)
        if len(proposals) > 1:
            parent.branched = str(reason)
            episode.emit(Event("step_branched", parent))
        for proposal in proposals:
            episode.add(proposal, parent)

        chosen, why = await self._pick(episode, parent, proposals, setback)
        chosen.why_chosen = why
        episode.emit(Event("step_chosen", chosen))
        return chosen

    async def _pick(self, episode: Episode, parent: Step, proposals: list[Step], setback: Setback | None) -> Choice:
        """Pick one of the proposals. Where they differ, those that only read are run first."""
        first = proposals[0]
        if first.votes == 1 + self.samples:
            return first, f"all {first.votes} drafts agreed"
        if len(proposals) == 1:
            return first, "every other draft was unusable, or repeated a call that had just gone wrong"

        for proposal in filter(episode.only_reads, proposals):
            await episode.take(proposal)
        contenders = [step for step in proposals if not _setback_of(episode, step)]
        why_if_alone = "the others were run, and went wrong"
        if setback:
            contenders, why_if_alone = _remedies(episode, proposals)
        if len(contenders) == 1:
            return contenders[0], why_if_alone
        return await episode.decide_once(contenders, partial(self._best, episode, parent, contenders))

    def _is_final(self, episode: Episode, parent: Step, answer: Step) -> bool:
        """Say whether an answer that is still being written is sure to cause no branching."""
        if self.answers or owes_verdict(answer, parent):
            return False
        return _setback_to_mend(episode, parent, answer, spent=set()) is None

    def _risk_of(self, episode: Episode, draft: Step) -> str | None:
        if episode.writes(draft):
            return "a write was next"
        if self.answers and draft.kind == "answer":
            return "the answer was next"
        return None

    async def _sample(self, episode: Episode, parent: Step, setback: Setback | None) -> list[Step]:
        """Draw more proposals. After reads that went wrong, half are asked without them, as a model copies them."""
        starts = [parent] * self.samples
        astray = _streak(episode, parent)
        has_written = any(episode.environment.is_write(call) for step in astray for call in _made(step))
        if setback in (Setback.FAILED, Setback.EMPTY) and astray and not has_written:
            before = episode.graph.parent(astray[-1]) or episode.root
            starts[::2] = [before] * len(starts[::2])
        drafts = await gather(episode.draft(start, self.temperature) for start in starts)
        samples = []
        for start, draft in zip(starts, drafts, strict=True):
            if start is parent:
                samples.append(draft)
            elif episode.only_reads(draft):  # Only a model that has seen all the results may write or answer.
                samples.append(replace(draft, verdict=None))
        return samples

    async def _best(self, episode: Episode, parent: Step, steps: list[Step]) -> Choice:
        """Look ahead at the writes, and rate all. A tie goes to what works, then by votes, then to the first."""
        failing = set()
        for step in steps:
            if episode.writes(step) and await episode.imagine(step):
                failing.add(step)
        ratings = await self._evaluator.rate(episode, parent, steps, None)
        for step, rating in zip(steps, ratings, strict=True):
            step.value = self._evaluator.value(rating, step)
            episode.emit(Event("step_valued", step))
        best, second, *_ = sorted(steps, key=lambda step: (step.value, step not in failing, step.votes), reverse=True)
        if best.value != second.value:
            return best, f"it had the highest value, {best.value:.3g} against {second.value:.3g}"
        tie = f"it tied for the highest value, {best.value:.3g}"
        if second in failing and best not in failing:
            return best, f"{tie}, with a write whose preview failed"
        if best.votes != second.votes:
            return best, f"{tie}, and more drafts proposed it, {best.votes} against {second.votes}"
        return best, f"{tie}, and was proposed first"

    def most_calls(self, costs: Costs) -> int:
        proposals = 1 + self.samples
        to_draft_imagine_and_take = proposals * (2 + 2 * costs.world_calls)
        return costs.steps * (to_draft_imagine_and_take + self._evaluator.most_calls(proposals))


async def _commit(episode: Episode, step: Step) -> None:
    step.kept = True
    if not episode.has_taken(step):
        await episode.take(step)


def _setback_to_mend(episode: Episode, parent: Step, greedy: Step, spent: set[str]) -> Setback | None:
    """Return the setback to branch on, if any. A refusal is none, and on the last step only an answer can help."""
    if _repeats(greedy, spent):
        return _setback_of(episode, parent) or Setback.FAILED
    is_last_step = len(episode.trial(parent)) + 1 >= episode.limits.steps
    was_refused = any(call.refused for call in parent.calls)
    if was_refused or (is_last_step and greedy.kind == "answer"):
        return None
    if reports_surprise(greedy, parent):
        return _setback_of(episode, parent) or Setback.SURPRISE
    return _setback_of(episode, parent)


def _remedies(episode: Episode, proposals: list[Step]) -> tuple[list[Step], str]:
    """Return the reads that found something. If none did, return what is untried, unless it is only a guess.

    With them comes the reason to give if there is just one.
    """
    found = [step for step in proposals if episode.has_taken(step) and not _setback_of(episode, step)]
    if found:
        return found, "it was the only read that found something"
    untried = [step for step in proposals if not episode.has_taken(step)]
    if any(step.kind == "step" for step in untried):
        return untried, "the others were run, and went wrong"
    return proposals[:1], "no read found anything, and it was proposed first"


def _tally(episode: Episode, drafts: list[Step]) -> list[Step]:
    """Return the distinct drafts, with their `votes`. Drafts agree if their calls are equal, or their answers alike."""
    answers = [draft for draft in drafts if draft.kind == "answer"]
    said = ballots([draft.answer or "" for draft in answers], episode.question)
    ballot_of = dict(zip(answers, said, strict=True))
    first: dict[Hashable, Step] = {}
    for draft in drafts:
        ballot = ballot_of.get(draft, tuple(call.key for call in draft.calls))
        first.setdefault(ballot, draft).votes += 1
    return list(first.values())


def _made(step: Step) -> list[Call]:
    """Return a step's calls, unless it is a rejected reply, whose calls never run."""
    return step.calls if step.kind == "step" else []


def _repeats(draft: Step, spent: set[str]) -> bool:
    return any(call.key in spent for call in _made(draft))


def _is_usable(draft: Step, spent: set[str]) -> bool:
    return draft.kind != "rejected" and not _repeats(draft, spent)


def _turned_down(draft: Step) -> Step:
    """Turn a draft into a step that runs nothing, and tells the model why."""
    if draft.kind == "rejected":
        return draft
    actions = "\n".join(f"Action: {call}" for call in draft.calls)
    return Step("rejected", text=actions, notice=render("search/prompts/already_failed"), model_calls=draft.model_calls)


def _setback_of(episode: Episode, step: Step) -> Setback | None:
    if step.kind != "step" or not episode.has_taken(step):
        return None
    if any(call.failed for call in step.calls):
        return Setback.FAILED
    if any(_found_nothing(episode, call) for call in step.calls):
        return Setback.EMPTY
    return Setback.SURPRISE if step.surprise else None


def _streak(episode: Episode, last: Step) -> list[Step]:
    """Return the setbacks and unusable replies in a row that end at `last`, newest first.

    It stops at a write that worked, since an earlier call may give something else after it.
    """
    steps = []
    for step in reversed(episode.trial(last)):
        if step.kind != "rejected" and not _setback_of(episode, step):
            break
        steps.append(step)
        if any(episode.environment.is_write(call) for call in step.calls if not call.failed):
            break
    return steps


def _spent_calls(episode: Episode, last: Step) -> set[str]:
    """Return the keys of the calls that have just gone wrong, on the path to `last` or beside it."""
    keys: set[str] = set()
    for step in _streak(episode, last):
        for sibling in episode.graph.children(episode.graph.parent(step) or step):
            if _setback_of(episode, sibling):
                at_fault = [call for call in sibling.calls if call.failed or _found_nothing(episode, call)]
                keys.update(call.key for call in at_fault or sibling.calls if not call.polls)
    return keys


def _found_nothing(episode: Episode, call: Call) -> bool:
    """Say whether a read came back empty. A write has no need to return anything, and a poll may be early."""
    return is_empty(call.result) and not call.polls and not episode.environment.is_write(call)
