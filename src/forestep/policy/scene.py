"""What stays the same through one episode's prompts."""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
from pydantic import PydanticUserError, TypeAdapter

from forestep.core import jsontext
from forestep.core.environment import Environment, ToolSpec
from forestep.core.errors import Unusable, UsageError, explain
from forestep.core.schema import compact_schema, describe_type


class Output:
    """The type that the user wants the answer in."""

    def __init__(self, output_type: Any) -> None:
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(output_type)
            self.schema = compact_schema(self._adapter.json_schema())
        except (PydanticUserError, TypeError):
            raise UsageError(f"output_type={output_type!r} has no JSON form. Use a type that pydantic knows.") from None

    def parse(self, answer: str) -> Any:
        text = answer.strip().removeprefix("```json").strip("`\n ")
        try:
            try:
                if text.startswith(("{", "[")):
                    text = json.dumps(jsontext.loads(jsontext.bracketed(text)))
                json.loads(text)
            except ValueError:
                text = json.dumps(text)  # A date or a choice, written without its quotes.
            return self._adapter.validate_json(text)
        except ValueError as error:
            schema = json.dumps(self.schema, ensure_ascii=False)
            raise Unusable(f"The answer must be JSON that fits this schema: {schema}. {explain(error)}.") from None


@dataclass(frozen=True)
class Scene:
    instructions: str = ""
    examples: Sequence[str] = ()
    tools: Sequence[ToolSpec] | None = ()
    """`None` where actions are plain-text commands."""
    takes_answer: bool = True
    output: Output | None = None

    def within(self, environment: Environment) -> "Scene":
        """This scene, after what the environment brings."""
        instructions = "\n\n".join(filter(None, [environment.instructions, self.instructions]))
        examples = [*environment.examples, *self.examples]
        return Scene(instructions, examples, environment.actions, environment.takes_answer, self.output)


def render(template: str, **values: Any) -> str:
    """Fill in one of the prompts in `templates/`."""
    return _templates().get_template(f"{template}.jinja").render(values).strip()


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("forestep.policy"),
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
    )
    templates.filters |= {"type": describe_type, "json": functools.partial(json.dumps, ensure_ascii=False)}
    return templates
