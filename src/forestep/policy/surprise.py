"""The short question that sets a step's result against its predictions."""

import math

from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request, few_shot
from forestep.core.prompts import render, transcripts
from forestep.core.text import shorten
from forestep.policy.parsing import sections
from forestep.policy.review import said

_MAX_CHARACTERS = 1000


def scored_question(step: Step) -> Request:
    """Yes against No for each prediction, after examples of both. Without them a small model says No to everything."""
    examples = []
    for example in transcripts("policy/prompts/preact_check_examples"):
        case, _, reply = example.rpartition("\n")
        examples.append((case, reply))
    continuations = []
    for prediction in step.predictions:
        asked = render("policy/prompts/preact_check_question", outcome=prediction.outcome)
        continuations += [f"{asked} Yes", f"{asked} No"]
    return Request(
        few_shot(render("policy/prompts/preact_check"), examples, _case(step)),
        "check",
        continuations=tuple(continuations),
    )


def chances(reply: Reply) -> list[float]:
    """For each prediction, the probability that it came true."""
    pairs = zip(reply.logprobs[::2], reply.logprobs[1::2], strict=True)
    return [0.5 * (1 + math.tanh((yes - no) / 2)) for yes, no in pairs]  # The logistic function, without overflow.


def scored_verdict(reply: Reply, threshold: float) -> int:
    """The number of the likeliest prediction, or 0 if none reaches the threshold."""
    by_prediction = chances(reply)
    best = max(by_prediction)
    return by_prediction.index(best) + 1 if best >= threshold else 0


def written_question(step: Step) -> Request:
    prompt = render("policy/prompts/preact_check_written", case=_case(step), predictions=step.predictions)
    numbers = [f'"{number}"' for number in range(1, len(step.predictions) + 1)]
    return Request((Message("user", prompt),), "check", grammar=f'start: "Matched: " ({" | ".join(numbers)} | "none")')


def written_verdict(step: Step, reply: Reply) -> int | None:
    """`None` if the reply cannot be read."""
    verdict = sections.read_verdict(said(reply).rpartition("Matched:")[2].strip(" *"))
    return verdict if (verdict or 0) <= len(step.predictions) else None


def _case(step: Step) -> str:
    lines = []
    for call in step.calls:
        lines.append(f"Action: {shorten(str(call), _MAX_CHARACTERS)}")
        lines.append(f"Result: {shorten(call.result, _MAX_CHARACTERS)}")
    return "\n".join(lines)
