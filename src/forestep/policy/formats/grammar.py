"""The text format as a grammar or a JSON schema, so that a model that is held to one always writes a usable step."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from forestep.core.graph import Step, admissible_after
from forestep.core.model import ToolSpec
from forestep.core.schema import Schema, rewrite
from forestep.policy import preact
from forestep.policy.policies import Policy
from forestep.policy.setup import PromptSetup

_MAX_STRING = 600
_MAX_ITEMS = 50

# Every free part has a length limit, so that a reply ends even when a small model starts to repeat itself.
_TERMINALS = r"""
THOUGHT: /[^\s][^\n]{0,399}/
COMMAND: /[^\s][^\n]{0,299}/
ANSWER: /[^\s](.|\n){0,1999}/
PHRASE: /[^\s.,][^\n.,]{0,79}/
"""
_TEXT = {"type": "string"}
_JSON_STYLE = {"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False, "lenient": True}


def for_step(policy: Policy, setup: PromptSetup, path: list[Step], *, bounded: bool = True) -> str:
    """Return the grammar of the reply after `path`. Unless it is `bounded`, answers and arguments have any length."""
    opening = " ".join(_opening(policy, path[-1]))
    endings = " | ".join(_endings(policy, setup, path))
    answer = "ANSWER" if bounded else r"/[^\s](.|\n)*/"
    if setup.output:
        answer = _json(setup.output.schema, bounded)
    rules = [
        f"start: {opening} ({endings})",
        preact.PREDICTION_RULE,
        f"answer: {answer}",
    ]
    for index, tool in enumerate(setup.tools or ()):
        rules.append(f"arguments{index}: {_json(_arguments_schema(tool), bounded)}")
    rules.append(_TERMINALS)
    return "\n".join(rules)


def for_command(setup: PromptSetup, path: list[Step]) -> str:
    """Return the grammar of a reply that is a plain-text command and nothing else."""
    return f"start: {' | '.join(_actions(setup, path))}\n{_TERMINALS}"


def was_cut(value: Any) -> bool:
    """Say whether an argument reached a limit of the grammar, which would have closed it against the model's will."""
    if isinstance(value, dict):
        return any(map(was_cut, value.values()))
    if isinstance(value, list):
        return len(value) == _MAX_ITEMS or any(map(was_cut, value))
    return isinstance(value, str) and len(value) == _MAX_STRING


def _opening(policy: Policy, last: Step) -> list[str]:
    """Return the lines before the action or the answer: which prediction came true, then the thought."""
    lines = []
    if policy.predicts and (choices := preact.allowed_verdicts(policy, last)):
        lines.append(f'"Matched: " ({_one_of(choices)}) "\\n"')
    if policy.thinks:
        lines.append('"Thought: " THOUGHT "\\n"')
    return lines


def _endings(policy: Policy, setup: PromptSetup, path: list[Step]) -> list[str]:
    """Return the ways to finish a reply: an action with its predictions, or an answer."""
    endings = []
    actions = _actions(setup, path)
    if actions:
        ending = f'"Action: " ({" | ".join(actions)})'
        if policy.predicts:
            ending += f" {preact.predictions_grammar(setup.rules.outcomes)}"
        endings.append(ending)
    if setup.takes_answer:
        endings.append('"Final Answer: " answer')
    return endings


def _actions(setup: PromptSetup, path: list[Step]) -> list[str]:
    if setup.tools is None:
        admissible = admissible_after(path)
        return [_one_of(admissible) if admissible else "COMMAND"]
    banned = _banned_tools(setup, path[-1])
    actions = []
    for index, tool in enumerate(setup.tools):
        if tool.name not in banned:
            actions.append(f'{_literal(tool.name + "(")} arguments{index} ")"')
    return actions


def _banned_tools(setup: PromptSetup, last: Step) -> list[str]:
    """Return the tools that the model was just warned about repeating.

    A small model ignores the warning, so the grammar leaves those tools out for one step.
    """
    if not last.warned or not setup.takes_answer:
        return []
    if any(call.failed for call in last.calls):
        return []
    return [call.tool for call in last.calls]


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _one_of(texts: Iterable[str]) -> str:
    return " | ".join(map(_literal, texts))


def _arguments_schema(tool: ToolSpec) -> Schema:
    return {"additionalProperties": False} | tool.parameters


def _json(schema: Schema, bounded: bool) -> str:
    if bounded:
        schema = rewrite(schema, _bounded)
    return "%json " + json.dumps(schema | {"x-guidance": _JSON_STYLE})


def _bounded(schema: Schema) -> Schema:
    """Add limits on length and on keys to a schema that sets none of its own."""
    if schema.get("type") == "string" and not schema.keys() & {"enum", "const", "format", "pattern", "minLength"}:
        return {"maxLength": _MAX_STRING} | schema
    if schema.get("type") == "array" and "minItems" not in schema:
        return {"maxItems": _MAX_ITEMS} | schema
    if schema.get("type") == "object" and "properties" in schema:
        return {"additionalProperties": False} | schema
    return schema


@dataclass(frozen=True)
class StepForm:
    """The form of the step after `path`, for a server that can hold its model to a grammar or to a schema."""

    policy: Policy
    setup: PromptSetup
    path: list[Step]

    def grammar(self) -> str:
        return for_step(self.policy, self.setup, self.path, bounded=False)

    def schema(self) -> Schema:
        """Return the schema of an object with a field for each of the format's lines."""
        opening: Schema = {}
        if self.policy.predicts and (choices := preact.allowed_verdicts(self.policy, self.path[-1])):
            opening["Matched"] = {"enum": choices}
        if self.policy.thinks:
            opening["Thought"] = _TEXT
        closing = {}
        if self.policy.predicts:
            closing["Predictions"] = preact.PREDICTIONS_FIELD
        banned = _banned_tools(self.setup, self.path[-1])
        definitions: Schema = {}
        forms: list[Schema] = []
        for tool in self.setup.tools or ():
            if tool.name not in banned:
                arguments = _hoisted(_arguments_schema(tool), definitions, f"{len(forms)}_")
                forms.append(_object(opening | {"Action": {"const": tool.name}, "Arguments": arguments} | closing))
        if self.setup.takes_answer:
            answer = _hoisted(self.setup.output.schema, definitions, "answer_") if self.setup.output else _TEXT
            forms.append(_object(opening | {"Final Answer": answer}))
        return {"anyOf": forms, "$defs": definitions}

    def as_text(self, fields: Any) -> str:
        """Write an object that fits `schema` as the lines of the text format."""
        lines = []
        for label in ("Matched", "Thought"):
            if label in fields:
                lines.append(f"{label}: {_one_line(fields[label])}")
        if "Action" in fields:
            lines.append(f"Action: {fields['Action']}({json.dumps(fields['Arguments'], ensure_ascii=False)})")
        elif self.setup.output:
            lines.append(f"Final Answer: {json.dumps(fields['Final Answer'], ensure_ascii=False)}")
        else:
            lines.append(f"Final Answer: {fields['Final Answer']}")
        if "Predictions" in fields:
            lines.append(preact.write_predictions(map(_one_line, fields["Predictions"])))
        return "\n".join(lines)


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _hoisted(schema: Schema, definitions: Schema, prefix: str) -> Schema:
    """Move a schema's definitions into `definitions`, since references are resolved from the outermost schema."""

    def rename(subschema: Schema) -> Schema:
        if "$ref" not in subschema:
            return subschema
        return subschema | {"$ref": subschema["$ref"].replace("#/$defs/", f"#/$defs/{prefix}")}

    renamed: Schema = rewrite(schema, rename)
    for name, definition in renamed.pop("$defs", {}).items():
        definitions[prefix + name] = definition
    return renamed


def _one_line(text: str) -> str:
    return " ".join(text.split())
