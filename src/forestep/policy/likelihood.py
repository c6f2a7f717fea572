"""Prompts whose reply is never written: the model only says how likely given words are."""

from dataclasses import replace

from forestep.core.environment import Briefing
from forestep.core.graph import Step
from forestep.core.model import Request, few_shot
from forestep.core.prompts import render, transcripts
from forestep.policy.formats.text import write
from forestep.policy.review import transcript
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation


def planned_actions(briefing: Briefing, steps: list[Step]) -> Request:
    """Each step's action as the first line of a plan from the present state."""
    messages = few_shot(render("policy/prompts/next_action", rules=briefing.rules), briefing.plans, briefing.task)
    return Request(messages, "likelihood", continuations=tuple(map(action_text, steps)))


def lead_in(step: Step) -> str:
    """What a reply says before its action. The likelihood of an action is taken given this."""
    return write(step).removesuffix(write(replace(step, thought="", verdict=None)))


def good_in_state(briefing: Briefing, step: Step) -> Request:
    asked = f"{briefing.task}\nAction: {action_text(step)}"
    messages = few_shot(render("policy/prompts/good_or_bad", instructions=briefing.rules), briefing.ratings, asked)
    return Request(messages, "self-rating", continuations=("good",))


def good_on_path(setup: PromptSetup, path: list[Step], truncation: Truncation) -> Request:
    messages = few_shot(
        render("policy/prompts/good_or_bad", instructions=setup.instructions), [], transcript(truncation.apply(path))
    )
    return Request(messages, "self-rating", continuations=("good",))


def useful(path: list[Step], truncation: Truncation) -> Request:
    """The last step is shown without its result, so that its rating is the same before and after it is taken."""
    shown = [replace(step, thought="", predictions=[], verdict=None) for step in truncation.apply(path)]
    shown[-1].calls = [replace(call, observation=None) for call in shown[-1].calls]
    examples = []
    if truncation.examples:
        for example in transcripts("policy/prompts/useful_examples"):
            case, _, verdict = example.rpartition("\n")
            examples.append((case, verdict))
    messages = few_shot(render("policy/prompts/useful"), examples, transcript(shown))
    return Request(messages, "usefulness", continuations=("Yes", "No"))


def action_text(step: Step) -> str:
    return "\n".join(map(str, step.calls))
