"""One attempt at one task. Searches grow its graph through it, and know nothing of prompts or providers."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, TypeAlias

from forestep.core.approval import Approver, Decision
from forestep.core.concurrency import gather
from forestep.core.environment import Environment, Observation, action_named, checked
from forestep.core.errors import Halt
from forestep.core.events import Event, Listener
from forestep.core.files import File, as_files
from forestep.core.graph import Call, Graph, Step, admissible_after, label
from forestep.core.model import Message, Request
from forestep.core.text import sanitize
from forestep.core.usage import Limits
from forestep.environments.with_tools import toolbox_in
from forestep.policy.context import ContextBlock
from forestep.policy.critic import Critic, planned_actions
from forestep.policy.predictor import Predictor
from forestep.policy.prompter import Prompter
from forestep.policy.watchdog import describe_ending, watch
from forestep.search.call_runner import CallRunner, runnable
from forestep.tools.shell import SandboxTool, shell_state_after

Oracle: TypeAlias = Callable[["Episode", Step], Awaitable[bool]]
"""Says whether a path's answer is the expected one. Only a strategy that asks for one gets it."""
Choice: TypeAlias = tuple[Step, str]
"""A step that was chosen, and why, in words that follow "because"."""
CHOICE = "choice"
"""The purpose under which a journal keeps what `remember` gave, among its model calls. No model is asked."""
_REPLAY_DIFFERED = "The chosen trial was replayed for the scorer, and its actions gave other results than before."


class Episode:
    """All that a search may use. A step is drafted, then added to the graph, then taken.

    Args:
        approve: Asked before each action that is not declared read-only.
        decisions: What has been decided so far, if the episode may pause.
        scope: What the keys of its decisions begin with, in a sub-agent.
        pinned: Parts of the conversation that no shortened prompt leaves out.

    Attributes:
        root: The step that holds the task. In a conversation it holds the latest message, after the earlier turns.
        warning: The first warning that the environment gave.
    """

    _may_summarise = True

    def __init__(
        self,
        question: str,
        environment: Environment,
        prompter: Prompter,
        limits: Limits,
        emit: Listener,
        *,
        seed: int,
        files: Sequence[File] = (),
        earlier: Sequence[Step] = (),
        pinned: tuple[str, ...] = (),
        oracle: Oracle | None = None,
        approve: Approver | None = None,
        decisions: dict[str, Decision] | None = None,
        scope: str = "",
    ) -> None:
        self.question = question
        self.environment = environment
        self.limits = limits
        self.emit = emit
        self.seed = seed
        self.oracle = oracle
        self.graph = Graph()
        parent = None
        for step in earlier:
            parent = self.graph.add(replace(step, about=None, same_as=None), parent)
        self.root = self.graph.add(Step("task", text=sanitize(question), pinned=pinned, files=tuple(files)), parent)
        self.warning: str | None = None
        self._prompter = prompter
        self._calls = CallRunner(environment, approve, decisions, limits.max_observation, scope)
        self._call_ids = {call.id for step in earlier for call in step.calls}
        """Those of every branch, so that a path is only searched for an id that is not new."""
        self._undone: set[Step] = set()
        """The steps whose effects a restart has wiped out."""
        self._worlds: dict[Step, Environment] = {}
        self._states: dict[Step, Hashable] = {}
        self._taken: set[Step] = set()
        self._forks = AsyncExitStack()

    async def begin(self) -> None:
        """Reset the environment, and add what it says to the task."""
        self.environment.on_predictor(self._predict)
        opening = checked(await self.environment.reset())
        self._prompter.enter(self.environment)
        self.root.text = f"{self.root.text}\n\n{sanitize(opening.text)}".strip()
        shown = as_files(opening.files)
        self.root.files += tuple(file for file in shown if file not in self.root.files)  # A resumed root has them.
        self._absorb(self.root, opening)
        self.emit(Event("step_added", self.root))

    async def follow_up(self, question: str, files: Sequence[File], last: Step, prompter: Prompter) -> None:
        """Begin a conversation's next turn after the answer `last`, in the world as it is now."""
        self.question = question
        self.root = self.graph.add(Step("task", text=sanitize(question), files=tuple(files)), last)
        self._prompter = prompter
        prompter.enter(self.environment)
        if opening := await self.environment.on_follow_up():
            self._absorb(self.root, opening)
        else:
            self.root.admissible = self.admissible(self.graph.parent(last) or last)
        self.emit(Event("step_added", self.root))

    async def close(self) -> None:
        """Close the forks that it made. The environment itself belongs to whoever passed it in."""
        await self._forks.aclose()

    async def restart(self, step: Step) -> None:
        """Put the environment back at its start, for a trial that follows `step`."""
        self._undone.update(earlier for earlier, world in self._worlds.items() if world is self.environment)
        self._absorb(step, checked(await self.environment.reset()))

    async def rollout(self, step: Step, temperature: float = 0.0, *, final: bool = False) -> Step:
        """Follow one path from `step` to its end. `final` promises that its answer will be the one reported."""
        is_final = (lambda draft: True) if final else None
        while not step.terminal:
            step = self.add(await self.draft(step, temperature, is_final=is_final), step)
            await self.take(step)
        return step

    async def draft(
        self,
        parent: Step,
        temperature: float,
        *,
        closing: bool = False,
        block: ContextBlock | None = None,
        is_final: Callable[[Step], bool] | None = None,
    ) -> Step:
        """Ask for a step that could follow `parent`. It is not yet in the graph.

        Args:
            closing: Ask the model to answer.
            block: The graph context to show, from `context_blocks`.
            is_final: Says of an answer that is being written whether it will be the one reported, and can be streamed.
        """
        if self.closing_action:
            is_last_step = len(self.trial(parent)) + 1 >= self.limits.steps
            if closing or is_last_step:
                return Step("step", calls=[Call.of_command(self.closing_action)], forced=True)
        if self.environment.may_replace_answer:
            is_final = None
        path = self.graph.path(parent)
        return await self._prompter.next_step(
            path, temperature, block, closing=closing, is_final=is_final, may_summarise=self._may_summarise
        )

    async def make_room(self, step: Step) -> None:
        """Summarise the oldest steps before `step` if its next prompt would be too full. `draft` does that itself."""
        await self._prompter.make_room(self.graph.path(step))

    async def drafts(
        self,
        parents: list[Step],
        temperature: float,
        *,
        closing: bool = False,
        blocks: Mapping[Step, ContextBlock] | None = None,
    ) -> list[Step]:
        """Draft one step for each parent, all at once. If a limit cuts this short, keep the answers that arrived."""
        arrived: dict[int, Step] = {}

        async def draft(index: int) -> Step:
            parent = parents[index]
            block = blocks.get(parent) if blocks else None
            arrived[index] = await self.draft(parent, temperature, closing=closing, block=block)
            return arrived[index]

        try:
            return await gather(map(draft, range(len(parents))))
        except (Halt, asyncio.CancelledError):
            for index, step in sorted(arrived.items()):
                if step.answer is not None:
                    step.ending = "answered"
                    self._taken.add(self.add(step, parents[index]))
            raise

    def add(self, step: Step, parent: Step) -> Step:
        """Put a draft in the graph."""
        self.graph.add(step, parent)
        if step.calls:
            self._make_call_ids_unique(step)
        for call in step.calls:
            action = action_named(self.environment, call.tool)
            call.polls = action.polls if action else call.polls
        self._prompter.policy.on_step_added(step, parent)
        self.emit(Event("step_added", step))
        return step

    async def take(self, step: Step, *, branch: bool = False) -> None:
        """Carry a step out in its parent's world, or on a `branch` in a fork of it."""
        self._calls.pause_if_undecided(step)
        world = self.world(self.graph.parent(step) or step)
        if branch:
            world = await self._fork(world)
        self._worlds[step] = world
        if step.answer is not None:
            verdict = checked(await world.submit(step.answer))
            self._absorb(step, replace(verdict, done=True))
            step.feedback = sanitize(verdict.text)
        for batch in self._calls.batches(step):
            runs = [self._run(call, step, world) for call in batch if call.observation is None]
            await (runs[0] if len(runs) == 1 else gather(runs))
            for call in batch:
                self.emit(Event("tool_call", step, call))
        self._taken.add(step)
        watch(self.trial(step), self.limits.steps, self._prompter.setup.rules)
        if self._prompter.policy.checks_results and step.kind == "step" and not step.terminal:
            await self._prompter.check_result(self.trial(step))
            self.emit(Event("step_checked", step))

    def writes(self, step: Step) -> bool:
        """Say whether one of a step's calls may change something."""
        return any(self.environment.is_write(call) for call in runnable(step))

    def only_reads(self, step: Step) -> bool:
        """Say whether a step can be taken and left behind: it changes nothing, and nobody is asked to approve it."""
        for call in runnable(step):
            if self._calls.needs_approval(call) or not self.environment.only_reads(call):
                return False
        return step.kind == "step"

    async def imagine(self, step: Step) -> bool:
        """Note in `step.imagined` what a step's writes would do. Return whether a preview of one failed."""
        parent = self.graph.parent(step) or step
        world = self.world(parent)
        forecasts = []
        for call in filter(world.is_write, runnable(step)):
            forecasts.append(await self.predictor.forecast(self.graph.path(parent), call, world.preview))
        step.imagined = "\n".join(self._calls.as_shown(forecast.text) for forecast in forecasts)
        step.model_calls += [forecast.model_call for forecast in forecasts if forecast.model_call]
        self.emit(Event("step_imagined", step))
        return any(forecast.failed and not forecast.model_call for forecast in forecasts)

    async def remember(self, question: str, work: Callable[[], Awaitable[str]]) -> str:
        """Do some work once, and on a replay return what it gave then, though the world may have changed since."""
        return await self._prompter.remember(Request((Message("user", question),), CHOICE), work)

    async def decide_once(self, steps: list[Step], choose: Callable[[], Awaitable[Choice]]) -> Choice:
        """Choose one of some siblings, and on a replay the same one."""

        async def id_and_reason() -> str:
            step, why = await choose()
            return f"{step.id} {why}"

        listed = "\n".join(f"{step.id}: {label(step)}" for step in steps)
        chosen_id, _, why = (await self.remember(listed, id_and_reason)).partition(" ")
        return self.graph[int(chosen_id)], why

    async def context_blocks(self, parents: list[Step]) -> dict[Step, ContextBlock]:
        """Return what the strategy's context shows of the graph to each parent, while all of them are expanded."""
        return await self._prompter.context_blocks(self.graph, self.root, parents)

    def record_prompt(self, parent: Step, step: Step) -> None:
        """Store the prompt that would have asked for a step that no model wrote, to train on."""
        briefing = self.world(parent).briefing()
        request = planned_actions(briefing, [step]) if briefing else None
        step.model_calls.append(self._prompter.record_prompt(self.graph.path(parent), step, request))

    def mark_chosen(self, last: Step) -> None:
        """Tell the policy which path is reported."""
        self._prompter.policy.on_path_chosen(self.graph.path(last))

    def world(self, step: Step) -> Environment:
        """Return the environment in which `step` was taken."""
        return self._worlds.get(step, self.environment)

    async def world_after(self, leaf: Step) -> Environment:
        """Return the environment as the trial that ends at `leaf` left it. If a restart undid that, replay it."""
        if leaf not in self._undone:
            return self.world(leaf)
        await self.restart(Step("task"))
        if not await self._calls.replay(self.trial(leaf)):
            self.warning = self.warning or _REPLAY_DIFFERED
        self._undone.discard(leaf)
        return self.environment

    def has_taken(self, step: Step) -> bool:
        return step in self._taken

    def state(self, step: Step) -> Hashable | None:
        """Return the state that the environment reported after a step, if it reports states."""
        return self._states.get(step)

    def admissible(self, step: Step) -> tuple[str, ...] | None:
        return admissible_after(self.graph.path(step))

    def trial(self, step: Step) -> list[Step]:
        return self.graph.trial(step)

    def typed_answer(self, step: Step) -> Any:
        """Return a step's answer for a verifier or scorer: in the agent's `output_type` if the model wrote it."""
        return self._prompter.setup.typed(step.answer) if step.kind == "answer" else step.answer

    def describe_ending(self, step: Step) -> str:
        """Say why the path that ends at `step` has no answer."""
        described = describe_ending(step.ending, len(self.trial(step)))  # A search's depth may be below the limit.
        toolbox = toolbox_in(self.environment)
        latest = (call for each in reversed(self.trial(step)) for call in each.calls if not call.polls)
        repeated = next(latest, None) if step.ending == "loop" else None
        tool = toolbox.tools.get(repeated.tool) if repeated and toolbox else None
        if tool and not isinstance(tool, SandboxTool):
            return f"{described} If {tool.name} is meant to be called again and again, give it polls=True."
        return described

    @property
    def critic(self) -> Critic:
        """The model's opinion of steps: verdicts, ratings, reflections and likelihoods."""
        return Critic(self._prompter, self.graph)

    @property
    def predictor(self) -> Predictor:
        """What actions are expected to give."""
        return Predictor(self._prompter, self.environment)

    @property
    def steps(self) -> list[Step]:
        """Every step that this episode has made, on any path."""
        return self.graph.after(self.root)

    @property
    def takes_answer(self) -> bool:
        """Whether the model may end a path with a final answer."""
        return self._prompter.setup.takes_answer

    @property
    def takes_commands(self) -> bool:
        """Whether actions are plain-text commands, and not calls to named tools."""
        return self._prompter.setup.tools is None

    @property
    def closing_action(self) -> str | None:
        """The command that ends a path, where there is one."""
        return self._prompter.setup.closing_action

    def _make_call_ids_unique(self, step: Step) -> None:
        """Give a call a new id where the server sent none, or one that the path already has."""
        for index, call in enumerate(step.calls):
            if not call.id or (call.id in self._call_ids and call.id in self._ids_before(step, index)):
                call.id = f"call_{step.depth}_{index}"
            self._call_ids.add(call.id)

    def _ids_before(self, step: Step, index: int) -> set[str]:
        calls = [call for earlier in self.graph.path(step)[:-1] for call in earlier.calls]
        return {call.id for call in [*calls, *step.calls[:index]]}

    async def _run(self, call: Call, step: Step, world: Environment) -> None:
        if step.terminal:
            call.observation = "Not run: the task had already ended."
            return
        if isinstance(action_named(world, call.tool), SandboxTool):
            call.shell_state = shell_state_after(self.graph.path(step))
        observation = await self._calls.run(call, step, world)
        if observation.refused:  # The world is as the step's previous call left it, or else as its parent did.
            before = step if step in self._states else self.graph.parent(step) or step
            observation = replace(observation, admissible=self.admissible(before), state=self.state(before))
        self._absorb(step, observation)

    async def _predict(self, made: Sequence[Call], call: Call) -> Observation:
        path = [self.root, *(Step("step", calls=[each]) for each in made)]
        forecast = await self.predictor.forecast(path, call)
        return Observation(forecast.text, failed=forecast.failed)

    async def _fork(self, world: Environment) -> Environment:
        try:
            fork = await world.fork()
        except TypeError as error:
            raise Halt(f"{type(world).__name__} cannot be copied ({error}). Give it a fork method.", "error") from error
        if fork is not world:
            self._forks.push_async_callback(fork.close)
        return fork

    def _absorb(self, step: Step, observation: Observation) -> None:
        """Note on a step what the environment said after it."""
        self._states[step] = observation.state
        if observation.warning:
            self.warning = self.warning or sanitize(observation.warning)
            self.emit(Event("notice", step, text=sanitize(observation.warning)))
        step.reward = None if observation.reward is None else float(observation.reward)
        step.admissible = None if observation.admissible is None else tuple(observation.admissible)
        if observation.done:
            step.ending = "answered"
            step.answer = sanitize(observation.answer or step.answer or observation.text)
            if observation.success is not None:
                step.success = bool(observation.success)
            elif step.reward is not None and self.environment.knows_success:
                step.success = step.reward > 0
