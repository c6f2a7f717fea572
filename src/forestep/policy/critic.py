"""The model's opinion of steps that are already in the graph."""

import math
from typing import Any

from forestep.core.environment import Briefing
from forestep.core.graph import Graph, Step
from forestep.core.model import Reply, Request
from forestep.core.prompts import render
from forestep.policy import likelihood, review, surprise
from forestep.policy.context import ContextBlock
from forestep.policy.prompter import Builder, Prompter
from forestep.policy.truncation import Truncation
from forestep.policy.watchdog import is_repeat


class Critic:
    """Each question's call is added to the `model_calls` of the step that it rates or writes.

    A `block` is the graph context to show beside a question. A `briefing` restates the task from the present state,
    and is then shown in place of the path.
    """

    def __init__(self, prompter: Prompter, graph: Graph) -> None:
        self._prompter = prompter
        self._graph = graph

    @property
    def rates_itself(self) -> bool:
        """Whether the model may be asked to rate a step. A tuned one has only learned to write the next."""
        return not self._prompter.setup.compact

    async def verdict(self, leaf: Step) -> tuple[bool | None, str]:
        """Whether the answer is right, or `None` if the model did not say, and its reason."""
        reply = await self._review("verify", leaf)
        leaf.model_calls.append(reply.key)
        return review.read_judgement(reply)

    async def reflection(self, leaf: Step) -> Step:
        """A lesson from the failed trial that ends at `leaf`, not yet in the graph."""
        reply = await self._review("reflect", leaf, feedback=leaf.feedback)
        return Step("reflection", text=review.said(reply), about=leaf.id, model_calls=[reply.key])

    async def critique(self, leaf: Step) -> Step:
        """What is wrong with the answer at `leaf`, not yet in the graph."""
        reply = await self._review("critique", leaf, feedback=leaf.feedback)
        return Step("critique", text=f"{leaf.feedback} {review.said(reply)}", model_calls=[reply.key])

    async def rating(self, step: Step, block: ContextBlock | None = None) -> float | None:
        """A written mark from 0 to 10, or `None` if the model gave none."""
        reply = await self._review("rate", step, block)
        step.model_calls.append(reply.key)
        return review.read_rating(reply)

    async def imagined_outcome(self, step: Step) -> str:
        """The model's guess at what would come of a step that has not been taken."""
        reply = await self._review("imagine", step)
        step.model_calls.append(reply.key)
        return review.said(reply)

    async def check_predictions(self, step: Step, threshold: float) -> None:
        """Note on a step which of its predictions came true. If none did, the next prompt asks for a new plan."""
        if any(call.failed for call in step.calls) or is_repeat(self._graph.trial(step)):
            verdict: int | None = 0
        elif step.predictions:
            verdict = await self._matching_prediction(step, threshold)
        else:
            verdict = None
        if verdict is None:
            return
        step.checked = True
        step.matched_prediction = verdict or None
        step.surprise = verdict == 0
        if step.surprise:
            step.notice = f"{step.notice} {render('policy/prompts/preact_surprised')}".strip()

    async def _matching_prediction(self, step: Step, threshold: float) -> int | None:
        is_scored = self._prompter.abilities.scores
        request = surprise.scored_question(step) if is_scored else surprise.written_question(step)
        reply = await self._prompter.ask("check", self._graph.path(step), lambda truncation: request, None)
        step.model_calls.append(reply.key)
        return surprise.scored_verdict(reply, threshold) if is_scored else surprise.written_verdict(step, reply)

    async def action_logprobs(
        self, parent: Step, steps: list[Step], briefing: Briefing | None, block: ContextBlock | None = None
    ) -> list[float]:
        """How likely the model is to take each step's action after `parent`."""
        if briefing is None or self._prompter.setup.compact:
            return await self._prompter.likelihoods(self._graph.path(parent), steps, block)
        reply = await self._score(parent, lambda truncation: likelihood.planned_actions(briefing, steps), block)
        for step in steps:
            step.model_calls.insert(0, reply.key)
        return list(reply.logprobs)

    async def approval_logprob(self, step: Step, briefing: Briefing | None, block: ContextBlock | None = None) -> float:
        """How likely the model is to call the step "good"."""

        def build(truncation: Truncation) -> Request:
            if briefing is None:
                return likelihood.good_on_path(self._prompter.setup, self._graph.path(step), truncation)
            return likelihood.good_in_state(briefing, step)

        reply = await self._score(step, build, block)
        step.model_calls.append(reply.key)
        return reply.logprobs[0]

    async def usefulness(self, step: Step, block: ContextBlock | None = None) -> float:
        """The probability of Yes, against No, when asked whether the step is useful."""
        path = self._graph.path(step)
        reply = await self._score(step, lambda truncation: likelihood.useful(path, truncation), block)
        step.model_calls.append(reply.key)
        yes, no = reply.logprobs
        return 0.5 * (1 + math.tanh((yes - no) / 2))  # The logistic function, in a form that cannot overflow.

    async def _review(self, template: str, step: Step, block: ContextBlock | None = None, **values: Any) -> Reply:
        path = self._graph.path(step)

        def build(truncation: Truncation) -> Request:
            return review.review(template, self._prompter.setup, path, truncation, **values)

        return await self._prompter.ask(template, path, build, block)

    async def _score(self, step: Step, build: Builder, block: ContextBlock | None) -> Reply:
        return await self._prompter.ask("scoring", self._graph.path(step), build, block)
