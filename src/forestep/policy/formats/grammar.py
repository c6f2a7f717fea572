"""The text format as a grammar, so that a model that can be constrained always writes a usable step."""

import json
from typing import Any

from forestep.core.environment import ToolSpec
from forestep.core.graph import Step, admissible_after
from forestep.core.schema import Schema, rewrite
from forestep.policy.policies import Policy
from forestep.policy.setup import PromptSetup

MAX_STRING = 600
MAX_ITEMS = 50

# Every free part has a length limit, so that a reply ends even when a small model starts to repeat itself.
_TERMINALS = r"""
THOUGHT: /[^\s][^\n]{0,399}/
COMMAND: /[^\s][^\n]{0,299}/
ANSWER: /[^\s](.|\n){0,1999}/
PHRASE: /[^\s.,][^\n.,]{0,79}/
"""
_JSON_STYLE = {"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False, "lenient": True}


def for_step(policy: Policy, setup: PromptSetup, path: list[Step]) -> str:
    """The grammar of the reply that follows `path`."""
    last = path[-1]
    opening = []
    if policy.predicts and last.predictions and policy.shows_predictions(1):
        verdicts = [*map(str, range(1, len(last.predictions) + 1)), "none"]
        opening.append(f'"Matched: " ({_one_of(verdicts)}) "\\n"')
    if policy.thinks:
        opening.append('"Thought: " THOUGHT "\\n"')

    if setup.tools is None:
        admissible = admissible_after(path)
        actions = [_one_of(list(admissible)) if admissible else "COMMAND"]
    else:
        # A small model ignores being told that it repeats itself, so for one step it is left no way to.
        stuck_on = (
            [call.tool for call in last.calls]
            if last.notice and setup.takes_answer and not any(call.failed for call in last.calls)
            else []
        )
        actions = [
            f'{_one_of([tool.name + "("])} arguments{place} ")"'
            for place, tool in enumerate(setup.tools)
            if tool.name not in stuck_on
        ]
    predictions = ' "\\nPredictions:" "\\n1. " prediction "\\n2. " prediction ("\\n3. " prediction)?'
    if outcomes := setup.rules.outcomes:
        openings = (_one_of([f"\n{number}. If {outcome}, then "]) for number, outcome in enumerate(outcomes, 1))
        predictions = ' "\\nPredictions:" ' + " ".join(f'{opening} PHRASE "."' for opening in openings)
    endings = [f'"Action: " ({" | ".join(actions)}){predictions if policy.predicts else ""}'] if actions else []
    if setup.takes_answer:
        endings.append('"Final Answer: " answer')

    return "\n".join(
        [
            f"start: {' '.join(opening)} ({' | '.join(endings)})",
            'prediction: "If " PHRASE ", then " PHRASE "."',
            f"answer: {_json(setup.output.schema) if setup.output else 'ANSWER'}",
            *(f"arguments{place}: {_arguments(tool)}" for place, tool in enumerate(setup.tools or ())),
            _TERMINALS,
        ]
    )


def was_cut(value: Any) -> bool:
    """Whether an argument reached a limit of the grammar, which would have closed it against the model's will."""
    if isinstance(value, dict):
        return any(map(was_cut, value.values()))
    if isinstance(value, list):
        return len(value) == MAX_ITEMS or any(map(was_cut, value))
    return isinstance(value, str) and len(value) == MAX_STRING


def _one_of(texts: list[str]) -> str:
    return " | ".join(json.dumps(text, ensure_ascii=False) for text in texts)


def _arguments(tool: ToolSpec) -> str:
    return _json({"additionalProperties": False} | tool.parameters)


def _json(schema: Schema) -> str:
    return "%json " + json.dumps(rewrite(schema, _bounded) | {"x-guidance": _JSON_STYLE})


def _bounded(schema: Schema) -> Schema:
    if schema.get("type") == "string" and not schema.keys() & {"enum", "const", "format", "pattern", "minLength"}:
        return {"maxLength": MAX_STRING} | schema
    if schema.get("type") == "array" and "minItems" not in schema:
        return {"maxItems": MAX_ITEMS} | schema
    if schema.get("type") == "object" and "properties" in schema:
        return {"additionalProperties": False} | schema
    return schema
