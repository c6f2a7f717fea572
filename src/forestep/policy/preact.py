"""PreAct (Fu and colleagues, 2024): ReAct, with a prediction of what each action will bring.

After its action the model predicts the kinds of result that may come back, with a plan for each. Its next reply opens
with a verdict on them: the number of the one that came true, or none. None is a surprise, and calls for a new plan.

    Matched: 2
    Thought: There is no such column, so I look at the table.
    Action: sql({"query": "SELECT * FROM pets LIMIT 1"})
    Predictions:
    1. If a row comes back, then I use its column names.
    2. If an error comes back, then I list the tables.

Below are the policy, asking for predictions, reading them, showing them again, and deciding on a surprise.
The prompts are in `prompts/preact/`.
"""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

from pydantic import Field, NonNegativeInt

from forestep.core import jsontext
from forestep.core.errors import Unusable
from forestep.core.graph import Prediction, Step, files_of
from forestep.core.model import Abilities, Message, Reply, Request, few_shot
from forestep.core.prompts import render, transcripts
from forestep.core.schema import Schema
from forestep.core.text import shorten
from forestep.core.thinking import without_thinking
from forestep.policy.policies import Ask, Policy
from forestep.policy.watchdog import is_repeat


class PreAct(Policy):
    """A thought, an action, then the outcomes it expects with a plan for each (the paper's section 2.2).

    Attributes:
        history: How many of the latest steps keep their predictions in the prompt. `all` is the paper's permanent
            mode, and 1 its immediate mode. Its Reflexion mode is the strategy `preact+reflexion`.
        check: Whether a separate question decides on a surprise, and not the model's next reply. The paper has none.
        threshold: Where the model has log-probabilities, the check finds a surprise if no prediction is this likely.
    """

    name = "preact"
    predicts = True

    history: NonNegativeInt | Literal["all"] = "all"
    check: bool = False
    threshold: float = Field(default=0.73, gt=0, lt=1)

    def shows_predictions(self, age: int) -> bool:
        return self.history == "all" or age <= self.history

    def on_step_read(self, step: Step, parent: Step) -> None:
        """Drop a verdict on a prediction that was never made."""
        if not parent.predictions or (step.verdict or 0) > len(parent.predictions):
            step.verdict = None

    def on_step_added(self, step: Step, parent: Step) -> None:
        """Let the first reply that gives a verdict say which of its parent's predictions came true."""
        if parent.matched_prediction is None and not parent.surprise:
            _accept_verdict(step, parent)

    def on_path_chosen(self, path: list[Step]) -> None:
        """Let the chosen replies have the last word, since their siblings may have disagreed."""
        for parent, step in pairwise(path):
            _accept_verdict(step, parent)

    @property
    def checks_results(self) -> bool:
        return self.check

    async def check_result(self, trial: list[Step], ask: Ask, abilities: Abilities) -> None:
        """Decide which of the last step's predictions came true. If none did, tell the model to make a new plan."""
        step = trial[-1]
        verdict = None
        if any(call.failed for call in step.calls) or is_repeat(trial):
            verdict = 0
        elif step.predictions:
            reply = await ask(scored_question(step) if abilities.scores else written_question(step))
            step.model_calls.append(reply.key)
            verdict = scored_verdict(reply, self.threshold) if abilities.scores else written_verdict(step, reply)
        if verdict is None:
            return
        step.checked = True
        _note_outcome(step, verdict)
        if step.surprise:
            step.notice = f"{step.notice} {render('policy/prompts/preact/surprised')}".strip()


# Asking for predictions. The instructions ask, and a grammar or a schema insists where the model can be held to one.

VERDICT_ARGUMENT = {"type": "integer", "description": "Which of your last predictions came true; 0 if none."}
PREDICTIONS_ARGUMENT = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"outcome": {"type": "string"}, "plan": {"type": "string"}},
        "required": ["outcome", "plan"],
    },
    "description": "Likely outcomes, with a plan for each.",
}
"""With native tool calls, every tool takes these two beside its own arguments."""
PREDICTIONS_FIELD: Schema = {"type": "array", "items": {"type": "string"}, "minItems": 2, "maxItems": 3}
"""The predictions in a reply that is held to a JSON schema."""
PREDICTION_RULE = 'prediction: "If " PHRASE ", then " PHRASE "."'
"""One prediction in a reply that is held to a grammar."""


def ask_in_text(outcomes: Sequence[str]) -> str:
    """Return the instructions for predicting in text. `outcomes` are the kinds that the environment names, if any."""
    return render("policy/prompts/preact/ask_in_text", outcomes=outcomes)


def ask_in_calls(names: Mapping[str, str]) -> str:
    """Return the instructions for predicting in a native call, whose extra arguments have these names."""
    return render("policy/prompts/preact/ask_in_calls", names=names)


def predictions_grammar(outcomes: Sequence[str]) -> str:
    """Return the grammar of one prediction for each outcome, or of any two or three if no outcome is named."""
    if not outcomes:
        return '"\\nPredictions:" "\\n1. " prediction "\\n2. " prediction ("\\n3. " prediction)?'
    lines = ['"\\nPredictions:"']
    for number, outcome in enumerate(outcomes, 1):
        condition = json.dumps(f"\n{number}. If {outcome}, then ", ensure_ascii=False)
        lines.append(f'{condition} PHRASE "."')
    return " ".join(lines)


def allowed_verdicts(policy: Policy, last: Step) -> list[str]:
    """Return what may follow `Matched:` after a step. Once a check has found a surprise, that is only "none"."""
    if not (last.predictions and policy.shows_predictions(1)):
        return []
    if last.checked and last.surprise:
        return ["none"]
    numbers = [str(number) for number in range(1, len(last.predictions) + 1)]
    return [*numbers, "none"]


# Reading predictions and verdicts, in the many forms that models write them.

_LIST_ITEM = re.compile(r"^[ \t]*(?:\d+[.)]|[-*])[ \t]+", re.MULTILINE)
_PLAN_BEGINS = [re.compile(mark) for mark in (r"\s*(?:->|=>|\u2192)\s*", r",? then ", r"(?::|\.|;)\s+", r",\s+")]


def read_predictions(text: str) -> list[Prediction]:
    """Read the text after `Predictions:`, as a list or else as one on each line."""
    items = _LIST_ITEM.split(text)[1:] or text.splitlines()
    return [_read_prediction(item.partition("\n\n")[0]) for item in items if item.strip()]


def read_predictions_argument(written: Any) -> list[Prediction]:
    """Read the predictions of a native call: a list, a single one, JSON inside a string, or prose."""
    if isinstance(written, str):
        try:
            written = jsontext.loads(written)
        except ValueError:
            return read_predictions(written)
    if not isinstance(written, list):
        written = [written]
    return [_read_prediction(item) for item in written if item]


def _read_prediction(written: Any) -> Prediction:
    """Read an object's two fields, or split "If OUTCOME, then PLAN" at the clearest mark that it has."""
    if isinstance(written, dict):
        return Prediction(str(written.get("outcome", "")), str(written.get("plan", "")))
    text = re.sub(r"^[Ii]f |\.$", "", " ".join(str(written).split()))
    for mark in _PLAN_BEGINS:
        if found := mark.search(text):
            return Prediction(text[: found.start()], text[found.end() :])
    return Prediction(text, "")


def read_verdict(written: object) -> int | None:
    """Return the number of the prediction that came true, 0 for none, or None if that was not said."""
    if written is None:
        return None
    found = re.search(r"\b(?:(\d{1,3})|none|neither|no)\b", str(written), re.IGNORECASE)
    if found is None:
        return None
    return int(found[1] or 0)


# Showing them again, in the history. `PreAct.shows_predictions` says for which steps.


def write_verdict(verdict: int) -> str:
    return f"Matched: {verdict or 'none'}"


def write_predictions(predictions: Iterable[Prediction | str]) -> str:
    numbered = [f"{number}. {prediction}" for number, prediction in enumerate(predictions, 1)]
    return "\n".join(["Predictions:", *numbered])


# Deciding whether a result was a surprise. As in the paper, the model's next reply says so.


def reports_surprise(step: Step, parent: Step) -> bool:
    """Say whether a reply finds that none of its parent's predictions came true, and no check has overruled it."""
    return step.verdict == 0 and not parent.checked


def owes_verdict(step: Step, parent: Step) -> bool:
    """Say whether an unfinished reply has yet to give its verdict on its parent's predictions."""
    return bool(parent.predictions) and not parent.checked and step.verdict is None


def _accept_verdict(step: Step, parent: Step) -> None:
    if step.verdict is not None and not parent.checked:
        _note_outcome(parent, step.verdict)


def _note_outcome(step: Step, verdict: int) -> None:
    step.matched_prediction = verdict or None
    step.surprise = verdict == 0


# With `check`, a short question decides instead. It shows only the action, its result and the predictions.

_MAX_CHECKED_CHARACTERS = 1000


def scored_question(step: Step) -> Request:
    """Score Yes against No for each prediction, after examples of both. Without them a small model always says No."""
    examples = []
    for example in transcripts("policy/prompts/preact/check_examples"):
        case, _, reply = example.rpartition("\n")
        examples.append((case, reply))
    continuations = []
    for prediction in step.predictions:
        asked = render("policy/prompts/preact/check_question", outcome=prediction.outcome)
        continuations += [f"{asked} Yes", f"{asked} No"]
    messages = few_shot(render("policy/prompts/preact/check"), examples, _actions_and_results(step), files_of([step]))
    return Request(messages, "check", continuations=tuple(continuations))


def chances(reply: Reply) -> list[float]:
    """Return, from the reply to `scored_question`, the probability that each prediction came true."""
    pairs = zip(reply.logprobs[::2], reply.logprobs[1::2], strict=True)
    return [0.5 * (1 + math.tanh((yes - no) / 2)) for yes, no in pairs]  # The logistic function, without overflow.


def scored_verdict(reply: Reply, threshold: float) -> int:
    """Return the number of the likeliest prediction, or 0 if none reaches the threshold."""
    by_prediction = chances(reply)
    best = max(by_prediction)
    return by_prediction.index(best) + 1 if best >= threshold else 0


def written_question(step: Step) -> Request:
    """Ask a model that has no log-probabilities which prediction came true."""
    case = _actions_and_results(step)
    prompt = render("policy/prompts/preact/check_written", case=case, predictions=step.predictions)
    numbers = [f'"{number}"' for number in range(1, len(step.predictions) + 1)]
    asked = Message("user", prompt, files=files_of([step]))
    return Request((asked,), "check", grammar=f'start: "Matched: " ({" | ".join(numbers)} | "none")')


def written_verdict(step: Step, reply: Reply) -> int | None:
    """Return the verdict in the reply to `written_question`, or None if it cannot be read."""
    try:
        text = without_thinking(reply.text)
    except Unusable:
        return None
    verdict = read_verdict(text.rpartition("Matched:")[2].strip(" *"))
    return verdict if (verdict or 0) <= len(step.predictions) else None


def _actions_and_results(step: Step) -> str:
    lines = []
    for call in step.calls:
        lines.append(f"Action: {shorten(str(call), _MAX_CHECKED_CHARACTERS)}")
        lines.append(f"Result: {shorten(call.result, _MAX_CHECKED_CHARACTERS)}")
    return "\n".join(lines)
