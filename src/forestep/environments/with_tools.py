"""The user's environment and the user's tools as one world."""

import re
from dataclasses import replace
from typing import Any, Self

from forestep.core.environment import AskApproval, Environment, Observation, checked
from forestep.core.errors import UsageError
from forestep.core.graph import Call
from forestep.core.model import ToolSpec
from forestep.environments.toolbox import Toolbox

_COMMAND = ToolSpec(
    "command",
    "Carry out one command in the environment.",
    {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
)
"""The tool that carries a world's plain-text commands, which need a name once there are other tools."""
_ACTION_LINE = re.compile(r"^Action: (.+)$", re.MULTILINE)


class EnvironmentWithTools(Environment):
    """Sends a tool's calls to the toolbox, and any other to the world, which alone ends and judges an episode."""

    def __init__(self, world: Environment, toolbox: Toolbox) -> None:
        self.world = world
        self.toolbox = toolbox
        self._latest = Observation("")
        self._toolbox_state: object = None
        self._describe()

    def __getattr__(self, name: str) -> Any:
        """Offer the world's own attributes, since scorers and verifiers are written for the user's class."""
        if name == "world":
            raise AttributeError(name)
        return getattr(self.world, name)

    async def reset(self) -> Observation:
        self.world.ask = self.ask
        self._toolbox_state = (await self.toolbox.reset()).state
        self._latest = checked(await self.world.reset())
        self._describe()  # A world may write its instructions as it resets.
        return self._from_world(self._latest)

    async def step(self, action: Call) -> Observation:
        if action.tool in self.toolbox.tools:
            return self._from_tool(await self.toolbox.step(action))
        self._latest = checked(await self.world.step(self._unwrapped(action)))
        return self._from_world(self._latest)

    async def step_if_approved(self, action: Call, ask_approval: AskApproval) -> Observation:
        if action.tool in self.toolbox.tools:
            return self._from_tool(await self.toolbox.step_if_approved(action, ask_approval))
        return await super().step_if_approved(action, ask_approval)

    def on_tree_search(self) -> None:
        self.toolbox.on_tree_search()

    def is_undone_by_reset(self, action: Call) -> bool:
        return action.tool not in self.toolbox.tools

    def is_write(self, action: Call) -> bool:
        return self._world_for(action).is_write(self._unwrapped(action))

    def only_reads(self, action: Call) -> bool:
        return self._world_for(action).only_reads(self._unwrapped(action))

    async def preview(self, action: Call) -> Observation | None:
        return await self._world_for(action).preview(self._unwrapped(action))

    def _world_for(self, action: Call) -> Environment:
        return self.toolbox if action.tool in self.toolbox.tools else self.world

    def _unwrapped(self, action: Call) -> Call:
        """Turn a call to the `command` tool back into the plain-text command that the world expects."""
        if self.world.actions is None and action.tool == _COMMAND.name:
            return Call.of_command(str(action.args["text"]))
        return action

    async def submit(self, answer: str) -> Observation:
        return await self.world.submit(answer)

    async def fork(self) -> Self:
        fork = type(self)(await self.world.fork(), await self.toolbox.fork())
        fork._latest = self._latest
        fork._toolbox_state = self._toolbox_state
        return fork

    async def close(self) -> None:
        try:
            await self.world.close()
        finally:
            await self.toolbox.close()

    def _describe(self) -> None:
        """Set the attributes from which prompts are built, from those of the world and of the tools."""
        world = self.world
        own_actions = [_COMMAND] if world.actions is None else world.actions
        for action in own_actions:
            if action.name in self.toolbox.tools:
                raise UsageError(
                    f"A tool and an action of {type(world).__name__} are both called {action.name}. "
                    'Rename the tool: tool(function, name="...").'
                )
        self.actions = [*own_actions, *self.toolbox.tools.values()]
        self.instructions = "\n\n".join(filter(None, [world.instructions, self.toolbox.instructions]))
        self.examples = [*map(self._with_named_commands, world.examples), *self.toolbox.examples]
        self.cot_instructions = world.instructions if world.cot_instructions is None else world.cot_instructions
        self.resettable = world.resettable and self.toolbox.resettable
        for name in ("takes_answer", "knows_success", "closing_action", "cot_examples", "most_calls", "rules"):
            setattr(self, name, getattr(world, name))

    def _with_named_commands(self, example: str) -> str:
        if self.world.actions is not None:
            return example
        return _ACTION_LINE.sub(lambda line: f"Action: {Call(_COMMAND.name, {'text': line[1]})}", example)

    def _from_tool(self, result: Observation) -> Observation:
        """Return a tool's result, in a world that is as it was."""
        self._toolbox_state = result.state
        shown = replace(self._latest, text=result.text, failed=result.failed, refused=result.refused, warning="")
        return self._from_both(replace(shown, files=result.files, unsure=result.unsure, shell_state=result.shell_state))

    def _from_world(self, observation: Observation) -> Observation:
        if self.rules.lists_admissible and observation.admissible:
            commands = ", ".join(observation.admissible)
            observation = replace(observation, text=f"{observation.text}\nPossible commands: {commands}")
        return self._from_both(observation)

    def _from_both(self, observation: Observation) -> Observation:
        """Join the two states, and drop the admissible commands: with tools, a search may not rank them alone."""
        state = None if observation.state is None else (observation.state, self._toolbox_state)
        return replace(observation, admissible=None, state=state)


def toolbox_in(environment: Environment) -> Toolbox | None:
    """Return the toolbox that an environment is or holds, or None if it has no tools."""
    if isinstance(environment, EnvironmentWithTools):
        return environment.toolbox
    return environment if isinstance(environment, Toolbox) else None
