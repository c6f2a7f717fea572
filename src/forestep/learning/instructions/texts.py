"""The texts of an agent that can be added to.

The user's own words always stay, since a rule that no task tests could be dropped without lowering any score.
"""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from forestep.agent.resolve import ResolvedAgent
from forestep.core.model import ToolSpec
from forestep.core.task import Task
from forestep.policy.setup import PromptSetup
from forestep.runs.journal import Journal

Version: TypeAlias = dict[str, str]
"""What has been added to each text, by the text's name. gepa calls this a candidate."""
INSTRUCTIONS = "the instructions"


@dataclass(frozen=True)
class AgentText:
    """The instructions, or one tool's description."""

    original: str
    limit: int
    """The most characters that may be added."""
    tool: ToolSpec | None = None

    @property
    def name(self) -> str:
        return f"the description of {self.tool.name}" if self.tool else INSTRUCTIONS

    def whole(self, written: str) -> str:
        return "\n\n".join(filter(None, [self.original, written]))


class AgentTexts:
    """An agent's instructions and tool descriptions, and the options that a version of them amounts to.

    `built_in` is what the environment or the tools bring to the prompt. `own` is what the user added.
    """

    def __init__(self, built_in: PromptSetup, own: PromptSetup, length: int) -> None:
        self.background = built_in.instructions
        self.instructions = AgentText(own.instructions, length)
        self.descriptions: list[AgentText] = []
        for tool in built_in.tools or ():
            description = own.tool_descriptions.get(tool.name, tool.description)
            self.descriptions.append(AgentText(description, length // 4, tool))
        self.by_name = {text.name: text for text in [self.instructions, *self.descriptions]}
        self._own_descriptions = own.tool_descriptions

    @classmethod
    async def of(cls, agent: ResolvedAgent, task: Task, length: int) -> "AgentTexts":
        environment = agent.make_environment(task, Journal())
        try:
            built_in = PromptSetup().within(environment, agent.strategy.policy)
        finally:
            with contextlib.suppress(Exception):  # A user's `close` may count on the `reset` that never came.
                await environment.close()
        return cls(built_in, agent.prompt, length)

    @property
    def seed(self) -> Version:
        return dict.fromkeys(self.by_name, "")

    @property
    def already_shown(self) -> str:
        """All that the original agent is told of its job."""
        parts = [self.background]
        for text in self.by_name.values():
            parts.append(text.original)
            if text.tool:
                parts += [text.tool.name, json.dumps(text.tool.parameters, ensure_ascii=False)]
        return "\n".join(parts)

    def changed(self, version: Version) -> list[AgentText]:
        return [text for text in self.by_name.values() if version[text.name]]

    def options(self, version: Version) -> Mapping[str, Any]:
        """Return the arguments of `Agent` that this version changes."""
        options: dict[str, Any] = {}
        for text in self.changed(version):
            whole = text.whole(version[text.name])
            if text.tool:
                descriptions = options.setdefault("tool_descriptions", dict(self._own_descriptions))
                descriptions[text.tool.name] = whole
            else:
                options["instructions"] = whole
        return options
