"""The form of a step in the text format, for a server that can hold its model to a grammar or to a schema."""

import json
from dataclasses import dataclass
from typing import Any

from forestep.core.graph import Step
from forestep.core.schema import Schema, rewrite
from forestep.policy.formats import grammar
from forestep.policy.policies import Policy
from forestep.policy.setup import PromptSetup

_TEXT = {"type": "string"}


@dataclass(frozen=True)
class StepForm:
    policy: Policy
    setup: PromptSetup
    path: list[Step]

    def grammar(self) -> str:
        return grammar.for_step(self.policy, self.setup, self.path, bounded=False)

    def schema(self) -> Schema:
        """An object with a field for each of the format's lines."""
        opening: Schema = {}
        if verdicts := grammar.verdicts(self.policy, self.path[-1]):
            opening["Matched"] = {"enum": verdicts}
        if self.policy.thinks:
            opening["Thought"] = _TEXT
        closing = {}
        if self.policy.predicts:
            closing["Predictions"] = {"type": "array", "items": _TEXT, "minItems": 2, "maxItems": 3}
        banned = grammar.banned_tools(self.setup, self.path[-1])
        definitions: Schema = {}
        forms: list[Schema] = []
        for tool in self.setup.tools or ():
            if tool.name not in banned:
                arguments = _hoisted(grammar.arguments_schema(tool), definitions, f"{len(forms)}_")
                forms.append(_object(opening | {"Action": {"const": tool.name}, "Arguments": arguments} | closing))
        if self.setup.takes_answer:
            answer = _hoisted(self.setup.output.schema, definitions, "answer_") if self.setup.output else _TEXT
            forms.append(_object(opening | {"Final Answer": answer}))
        return {"anyOf": forms, "$defs": definitions}

    def as_text(self, fields: Any) -> str:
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
            lines.append("Predictions:")
            for number, prediction in enumerate(fields["Predictions"], 1):
                lines.append(f"{number}. {_one_line(prediction)}")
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
