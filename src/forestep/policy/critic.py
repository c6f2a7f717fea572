"""The model's opinion of steps that are already in the graph."""

import math
from dataclasses import replace
from typing import Any

from forestep.core.environment import Briefing
from forestep.core.graph import Graph, Step, files_of
from forestep.core.model import Message, Reply, Request, few_shot
from forestep.core.prompts import render, transcripts
from forestep.policy import review
from forestep.policy.context import ContextBlock
from forestep.policy.formats.text import action_text
from forestep.policy.prompter import Prompter
from forestep.policy.truncation import Builder, Truncation

_GRAMMARS = {
    "verify": review.VERDICT_GRAMMAR,
    "reflect": r'start: "Diagnosis: " /[^\s][^\n]{0,399}/ "\nPlan: " /[^\s][^\n]{0,399}/',
    "rate": r'start: "Reason: " /[^\s][^\n]{0,199}/ "\nRating: " /10|[0-9]/',
    "critique": r"start: /[^\s][^\n]{0,499}/",
}


class Critic:
    """Asks the model about steps. Each call is added to the `model_calls` of the step that it rates or writes.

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
        """Ask whether the answer is right. Return the verdict, or None if the model gave none, and its reason."""
        reply = await self._review("verify", leaf)
        leaf.model_calls.append(reply.key)
        return review.read_judgement(reply)

    async def reflection(self, leaf: Step) -> Step:
        """Ask for a lesson from the failed trial that ends at `leaf`. The step is not yet in the graph."""
        reply = await self._review("reflect", leaf, feedback=leaf.feedback)
        return Step("reflection", text=review.said(reply), about=leaf.id, model_calls=[reply.key])

    async def critique(self, leaf: Step) -> Step:
        """Ask what is wrong with the answer at `leaf`. The step is not yet in the graph."""
        reply = await self._review("critique", leaf, feedback=leaf.feedback)
        return Step("critique", text=f"{leaf.feedback} {review.said(reply)}", model_calls=[reply.key])

    async def rating(self, step: Step, block: ContextBlock | None = None) -> float | None:
        """Ask for a mark from 0 to 10. Return None if the model gave none."""
        reply = await self._review("rate", step, block)
        step.model_calls.append(reply.key)
        return review.read_rating(reply)

    async def action_logprobs(
        self, parent: Step, steps: list[Step], briefing: Briefing | None, block: ContextBlock | None = None
    ) -> list[float]:
        """Return the log-probability that the model takes each step's action after `parent`."""
        if briefing is None or self._prompter.setup.compact:
            return await self._prompter.likelihoods(self._graph.path(parent), steps, block)
        reply = await self._score(parent, lambda truncation: planned_actions(briefing, steps), block)
        for step in steps:
            step.model_calls.insert(0, reply.key)
        return list(reply.logprobs)

    async def approval_logprob(self, step: Step, briefing: Briefing | None, block: ContextBlock | None = None) -> float:
        """Return the log-probability that the model calls the step good."""

        def build(truncation: Truncation) -> Request:
            if briefing is None:
                prompt = render("policy/prompts/good_or_bad", instructions=self._prompter.setup.instructions)
                shown = truncation.apply(self._graph.path(step))
                messages = few_shot(prompt, [], review.transcript(shown), files_of(shown))
            else:
                prompt = render("policy/prompts/good_or_bad", instructions=briefing.rules)
                messages = few_shot(prompt, briefing.ratings, f"{briefing.task}\nAction: {action_text(step)}")
            return Request(messages, "self-rating", continuations=("good",))

        reply = await self._score(step, build, block)
        step.model_calls.append(reply.key)
        return reply.logprobs[0]

    async def usefulness(self, step: Step, block: ContextBlock | None = None) -> float:
        """Ask whether the step is useful, and return the probability of Yes against No."""
        path = self._graph.path(step)
        reply = await self._score(step, lambda truncation: _usefulness_question(path, truncation), block)
        step.model_calls.append(reply.key)
        yes, no = reply.logprobs
        return 0.5 * (1 + math.tanh((yes - no) / 2))  # The logistic function, in a form that cannot overflow.

    async def _review(self, template: str, step: Step, block: ContextBlock | None = None, **values: Any) -> Reply:
        path = self._graph.path(step)

        def build(truncation: Truncation) -> Request:
            shown = truncation.apply(path)
            transcript = review.transcript(shown)
            instructions = self._prompter.setup.instructions
            prompt = render(f"policy/prompts/{template}", instructions=instructions, transcript=transcript, **values)
            return Request((Message("user", prompt, files=files_of(shown)),), template, grammar=_GRAMMARS[template])

        return await self._prompter.ask(template, path, build, block)

    async def _score(self, step: Step, build: Builder, block: ContextBlock | None) -> Reply:
        return await self._prompter.ask("scoring", self._graph.path(step), build, block)


def planned_actions(briefing: Briefing, steps: list[Step]) -> Request:
    """Score each step's action as the first line of a plan from the present state."""
    messages = few_shot(render("policy/prompts/next_action", rules=briefing.rules), briefing.plans, briefing.task)
    return Request(messages, "likelihood", continuations=tuple(map(action_text, steps)))


def _usefulness_question(path: list[Step], truncation: Truncation) -> Request:
    """Show the last step without its result, so that its rating is the same before and after it is taken."""
    shown = [replace(step, thought="", predictions=[], verdict=None) for step in truncation.apply(path)]
    shown[-1].calls = [replace(call, observation=None, files=()) for call in shown[-1].calls]
    examples = []
    if truncation.examples:
        for example in transcripts("policy/prompts/useful_examples"):
            case, _, verdict = example.rpartition("\n")
            examples.append((case, verdict))
    messages = few_shot(render("policy/prompts/useful"), examples, review.transcript(shown), files_of(shown))
    return Request(messages, "usefulness", continuations=("Yes", "No"))
