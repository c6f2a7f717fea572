"""The one predictor, for `auto`, `lookahead` and `world=model`: from a path and an action to the expected outcome.

A tool's preview is the best source. Failing that, the model is prompted, unless `weights:predict` has tuned it.
Then it gets its policy's prompt, and goes on from the start of a reply:

    up -> you K boxes F L
    left -> Fails
    Done -> no
"""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from forestep.core.environment import Environment, Observation, action_named, checked
from forestep.core.graph import Call, Step, files_of
from forestep.core.model import Message, Reply, Request, few_shot
from forestep.core.prompts import render
from forestep.policy import review
from forestep.policy.formats.compact import CompactDialogue, restated_task
from forestep.policy.prompter import Prompter
from forestep.policy.truncation import Builder, Truncation

Preview: TypeAlias = Callable[[Call], Awaitable[Observation | None]]

FAILS = "Fails"
GOAL_CUE = "Done ->"
_FAILURE = re.compile(rf"{FAILS}(:|$)")
_MOST_TOKENS = 200


@dataclass(frozen=True)
class Forecast:
    """What an action is expected to give."""

    text: str
    failed: bool = False
    model_call: str = ""
    """The key of the model call that wrote it. A preview has none."""


class Predictor:
    """Forecasts outcomes, and says whether a path has reached its goal. It runs no action."""

    def __init__(self, prompter: Prompter, environment: Environment) -> None:
        self._prompter = prompter
        self._environment = environment

    async def forecast(self, path: list[Step], call: Call, preview: Preview | None = None) -> Forecast:
        """Return what `call` is expected to give after `path`. `preview` is tried first."""
        if preview and (previewed := await preview(call)) is not None:
            return Forecast(checked(previewed).text, previewed.failed)
        if dialogue := self._tuned_dialogue:
            cue = outcome_cue(dialogue, call)
            reply = await self._ask("imagine", path, partial(_continuing, dialogue, path, cue))
            text = reply.text.removeprefix(cue).strip()
        else:
            reply = await self._ask("imagine", path, partial(self._prompted, path, call))
            text = review.said(reply).removeprefix("Observation:").strip()
        return Forecast(text, bool(_FAILURE.match(text)), reply.key)

    async def is_done(self, path: list[Step]) -> bool:
        """Ask whether the task is done at the end of `path`. A reply that cannot be read counts as no."""
        if dialogue := self._tuned_dialogue:
            before_answer = path[:-1] if path[-1].kind == "answer" else path
            reply = await self._ask("goal", path, partial(_tuned_goal_question, dialogue, before_answer))
            yes, no = reply.logprobs
            is_done = yes > no
        else:
            reply = await self._ask("goal", path, partial(self._prompted_goal_question, path))
            is_done = bool(re.match(r"\W*yes\b", review.said(reply), re.IGNORECASE))
        path[-1].model_calls.append(reply.key)
        return is_done

    def agrees(self, forecast: str, result: str) -> bool:
        """Say whether a result has the very words of a forecast, as the policy is shown both."""
        setup = self._prompter.setup
        abridge = setup.abridge if setup.compact else str
        return abridge(forecast).split() == abridge(result).split()

    @property
    def _tuned_dialogue(self) -> CompactDialogue | None:
        dialogue = self._prompter.dialogue
        return dialogue if isinstance(dialogue, CompactDialogue) and self._prompter.abilities.forecasts else None

    async def _ask(self, purpose: str, path: list[Step], build: Builder) -> Reply:
        return await self._prompter.ask(purpose, path, build, None)

    def _prompted(self, path: list[Step], call: Call, truncation: Truncation) -> Request:
        """Show the present state and examples where the world gives a briefing, and otherwise the path."""
        briefing = self._environment.briefing()
        task = restated_task(path)
        if briefing and task:
            rules = render("policy/prompts/imagine", instructions=briefing.rules, tool="")
            messages = few_shot(rules, briefing.outcomes if truncation.examples else (), f"{task}\nAction: {call}")
            return Request(messages, "imagine", stop=("\nAction:",), max_tokens=max(_MOST_TOKENS, len(task)))
        shown = truncation.apply(path)
        setup = self._prompter.setup
        tool = action_named(self._environment, call.tool)
        rules = render(
            "policy/prompts/imagine", instructions=setup.instructions, tool=tool and setup.description_of(tool)
        )
        messages = few_shot(rules, (), f"{review.transcript(shown)}\nAction: {call}", files_of(shown))
        return Request(messages, "imagine", stop=("\nAction:",), max_tokens=_MOST_TOKENS)

    def _prompted_goal_question(self, path: list[Step], truncation: Truncation) -> Request:
        shown = truncation.apply(path)
        instructions = self._prompter.setup.instructions
        prompt = render("policy/prompts/goal", instructions=instructions, transcript=review.transcript(shown))
        return Request((Message("user", prompt, files=files_of(shown)),), "goal", grammar='start: "Yes" | "No"')


# A tuned model's form, which training shares. Adapters depend on it, so it must not change.


def tuned_prompt(dialogue: CompactDialogue, path: list[Step], truncation: Truncation) -> Request:
    """Return the policy's own prompt, so that both share its tokens. Outcomes do not depend on thoughts, which go."""
    bare = [replace(step, thought="", predictions=[], verdict=None) if step.thought else step for step in path]
    return Request(dialogue.request(bare, truncation).messages, "imagine")


def outcome_cue(dialogue: CompactDialogue, call: Call) -> str:
    """Return the start of a reply that goes on with a call's outcome."""
    return f"{dialogue.write(Step('step', calls=[call]))} ->"


def written_outcome(dialogue: CompactDialogue, call: Call) -> str:
    """Return what follows the cue of a call that has run."""
    return FAILS if call.failed else dialogue.setup.abridge(call.result)


def _continuing(dialogue: CompactDialogue, path: list[Step], cue: str, truncation: Truncation) -> Request:
    # With the space in the grammar, the whole cue is forced, and so has the tokens that it had in training.
    grammar = f"start: {json.dumps(f'{cue} ', ensure_ascii=False)} /(?s:.*)/"
    return replace(tuned_prompt(dialogue, path, truncation), grammar=grammar)


def _tuned_goal_question(dialogue: CompactDialogue, path: list[Step], truncation: Truncation) -> Request:
    verdicts = (f"{GOAL_CUE} yes", f"{GOAL_CUE} no")
    return replace(tuned_prompt(dialogue, path, truncation), purpose="goal", continuations=verdicts)
