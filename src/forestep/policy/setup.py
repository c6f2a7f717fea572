"""What stays the same through one episode's prompts."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from forestep.core import jsontext
from forestep.core.environment import Environment, Rules, ToolSpec
from forestep.core.errors import Unusable, UsageError, explain
from forestep.core.schema import compact_schema


class Output:
    """The type that the user wants the answer in."""

    def __init__(self, output_type: Any) -> None:
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(output_type)
            self.schema = compact_schema(self._adapter.json_schema())
        except (PydanticUserError, TypeError):
            raise UsageError(f"output_type={output_type!r} has no JSON form. Use a type that pydantic knows.") from None

    def parse(self, answer: str) -> Any:
        problems = []
        for reading in _readings(answer):
            try:
                return self._adapter.validate_json(reading)
            except ValueError as error:
                problems.append(error)
        schema = json.dumps(self.schema, ensure_ascii=False)
        raise Unusable(f"The answer must be JSON that fits this schema: {schema}. {explain(problems[0])}.")


def _readings(answer: str) -> Iterator[str]:
    """The JSON that an answer may stand for, the most literal first."""
    text = answer.strip().removeprefix("```json").strip("`\n ")
    for written in (text, text.removesuffix(".")):
        with contextlib.suppress(ValueError):
            tidy = (
                json.dumps(jsontext.loads(jsontext.bracketed(written))) if written.startswith(("{", "[")) else written
            )
            json.loads(tidy)
            yield tidy
        yield json.dumps(written)  # A date, a choice or a code, written without its quotes.


@dataclass(frozen=True)
class PromptSetup:
    instructions: str = ""
    examples: Sequence[str] = ()
    tools: Sequence[ToolSpec] | None = ()
    """`None` where actions are plain-text commands."""
    takes_answer: bool = True
    output: Output | None = None
    closing_action: str | None = None
    rules: Rules = field(default_factory=Rules)

    def within(self, environment: Environment) -> "PromptSetup":
        """This scene, after what the environment brings."""
        instructions = "\n\n".join(filter(None, [environment.instructions, self.instructions]))
        examples = [*environment.examples, *self.examples]
        return PromptSetup(
            instructions,
            examples,
            environment.actions,
            environment.takes_answer,
            self.output,
            environment.closing_action,
            environment.rules,
        )

    def solving(self, environment: Environment) -> "PromptSetup":
        """The same for `cot`, which takes no actions."""
        own = environment.instructions if environment.cot_instructions is None else environment.cot_instructions
        instructions = "\n\n".join(filter(None, [own, self.instructions]))
        return PromptSetup(instructions, [*environment.cot_examples, *self.examples], output=self.output)

    def typed(self, answer: str | None) -> Any:
        return self.output.parse(answer) if self.output and answer is not None else answer
