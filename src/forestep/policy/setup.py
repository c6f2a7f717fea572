"""What stays the same through one episode's prompts."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from forestep.core import jsontext
from forestep.core.environment import Environment, Rules
from forestep.core.errors import Unusable, UsageError, explain
from forestep.core.graph import Step
from forestep.core.model import ToolSpec
from forestep.core.schema import compact_schema
from forestep.core.secrets import unmask, without_tags
from forestep.policy.memory import LearnedExample, Memory
from forestep.policy.policies import Policy
from forestep.policy.rereading import ResultReader


class Output:
    """The type that the user wants the answer in."""

    def __init__(self, output_type: Any) -> None:
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(output_type)
            self.schema = compact_schema(self._adapter.json_schema())
        except (PydanticUserError, TypeError):
            raise UsageError(f"output_type={output_type!r} has no JSON form. Use a type that pydantic knows.") from None

    def parse(self, answer: str) -> Any:
        """Return the answer in the user's type, or raise `Unusable` to tell the model what is wrong."""
        problems = []
        for reading in _readings(unmask(answer)):
            try:
                return self._adapter.validate_json(reading)
            except ValueError as error:
                problems.append(error)
        schema = json.dumps(self.schema, ensure_ascii=False)
        raise Unusable(f"The answer must be JSON that fits this schema: {schema}. {explain(problems[0])}.")

    def as_json(self, answer: str) -> Any:
        """Return the JSON value that an answer stands for, or its text if no reading of it fits the type."""
        for reading in _readings(answer):
            with contextlib.suppress(ValueError):
                self._adapter.validate_json(reading)
                return json.loads(reading)
        return answer


def _readings(answer: str) -> Iterator[str]:
    """Yield the JSON texts that an answer may stand for, the most literal first."""
    text = answer.strip().removeprefix("```json").strip("`\n ")
    for written in (text, text.removesuffix(".")):
        with contextlib.suppress(ValueError):
            tidy = written
            if written.startswith(("{", "[")):
                tidy = json.dumps(jsontext.loads(jsontext.bracketed(written)))
            json.loads(tidy)
            yield tidy
        yield json.dumps(written)  # A date, a choice or a code, written without its quotes.


def _is_possible(example: LearnedExample, environment: Environment) -> bool:
    """Say whether the agent could follow an example, which may have been learned with other tools or under `cot`."""
    if not example.calls:
        return environment.takes_answer
    if environment.actions is None:
        return all(call.command is not None for call in example.calls)
    names = {tool.name for tool in environment.actions}
    return all(call.tool in names for call in example.calls)


def _is_built_in(environment: Environment) -> bool:
    return type(environment).__module__.startswith("forestep.")


@dataclass(frozen=True)
class PromptSetup:
    """The instructions, examples and actions that prompts show: the user's, and then the environment's too."""

    instructions: str = ""
    examples: Sequence[str] = ()
    tools: Sequence[ToolSpec] | None = ()
    """The named actions, or None where actions are plain-text commands."""
    takes_answer: bool = True
    output: Output | None = None
    closing_action: str | None = None
    rules: Rules = field(default_factory=Rules)
    memory: Memory | None = None
    tool_descriptions: Mapping[str, str] = field(default_factory=dict)
    """Descriptions that are shown in place of the tools' own, by the tool's name."""
    compact: bool = False
    """Whether prompts show the path alone, as a tuned model is trained."""
    abridge: Callable[[str], str] = str
    """How a compact prompt shortens the environment's texts."""
    conversational: bool = False
    """Whether prompts treat tasks as a user's messages. An environment's and a tuned model's prompts never do."""

    @property
    def may_ask(self) -> bool:
        """Whether the model may put a question to the user. An answer that must fit a type leaves no room for one."""
        return self.conversational and self.output is None

    def within(self, environment: Environment, policy: Policy) -> "PromptSetup":
        """Return this setup joined with the environment's instructions, examples, actions and rules."""
        if not policy.takes_actions:
            return self._for_whole_solutions(environment)
        memory = self.memory and self.memory.narrowed(lambda example: _is_possible(example, environment))
        return replace(
            self,
            instructions=self._after(environment.instructions),
            examples=self._examples_with(environment, environment.examples, memory),
            tools=environment.actions,
            takes_answer=environment.takes_answer,
            closing_action=environment.closing_action,
            rules=environment.rules,
            abridge=environment.abridge,
            memory=memory,
            conversational=self._is_conversation(environment),
        )

    def _for_whole_solutions(self, environment: Environment) -> "PromptSetup":
        instructions = environment.cot_instructions
        if instructions is None:
            instructions = environment.instructions
        memory = self.memory and self.memory.narrowed(lambda example: not example.calls)
        examples = self._examples_with(environment, environment.cot_examples, memory)
        return PromptSetup(
            self._after(instructions),
            examples,
            output=self.output,
            memory=memory,
            compact=self.compact,
            conversational=self._is_conversation(environment),
        )

    def _is_conversation(self, environment: Environment) -> bool:
        """Say whether answers go straight to a user. Of our own worlds, only that of the user's tools lets them."""
        return _is_built_in(environment) and not environment.may_replace_answer and not self.compact

    def _examples_with(self, environment: Environment, its_own: Sequence[str], memory: Memory | None) -> list[str]:
        """Return the written examples. A memory takes the place of our general ones, and never of the user's."""
        if memory and _is_built_in(environment):
            return list(self.examples)
        return [*its_own, *self.examples]

    def with_reader(self) -> "PromptSetup | None":
        """Return this setup with `read_result` as its last tool, or None where the model could not call that."""
        if not self.tools or self.compact:
            return None
        return replace(self, tools=[*self.tools, ResultReader(self.tools)])

    def description_of(self, tool: ToolSpec) -> str:
        return self.tool_descriptions.get(tool.name, tool.description)

    def _after(self, instructions: str) -> str:
        return "\n\n".join(filter(None, [instructions, self.instructions]))

    def result_answer(self, step: Step) -> Any:
        """Return a step's answer for the user: in the output type if the model wrote it, and with keys hidden."""
        answer = step.answer and without_tags(step.answer)
        if step.kind != "answer":
            return answer
        try:
            return self.typed(answer)
        except Unusable:  # The type only takes the key itself.
            return self.typed(step.answer)

    def typed(self, answer: str | None) -> Any:
        """Return an answer in the output type, or as it is if there is none."""
        if self.output is None or answer is None:
            return answer
        return self.output.parse(answer)
