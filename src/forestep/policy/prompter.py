"""A policy joined to a model, for one episode."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, TypeAlias

from forestep.core.concurrency import gather
from forestep.core.environment import Environment
from forestep.core.errors import ContextOverflow, NativeToolsRefused
from forestep.core.events import Event, Listener
from forestep.core.graph import Graph, Step
from forestep.core.model import Abilities, Message, Reply, Request
from forestep.core.prompts import render
from forestep.models.session import Audience, ModelSession
from forestep.policy.context import Context, ContextBlock
from forestep.policy.formats import grammar
from forestep.policy.formats.compact import CompactDialogue, CompactSolutionDialogue
from forestep.policy.formats.dialogue import Dialogue, alternating
from forestep.policy.formats.native import NativeDialogue
from forestep.policy.formats.solution import SolutionDialogue
from forestep.policy.formats.text import TextDialogue, lead_in, write
from forestep.policy.live_answer import DraftAudience, LiveAnswer
from forestep.policy.policies import Policy
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation

ToolCalls = Literal["auto", "native", "text"]
Builder: TypeAlias = Callable[[Truncation], Request]
"""Builds a request, leaving out as much of the path as the truncation says."""
_SHORTENED = "The prompt is too long for the model, so its history is shortened."


class Prompter:
    """Asks the model, and changes how it asks until the model accepts the request."""

    def __init__(
        self,
        policy: Policy,
        context: Context | None,
        setup: PromptSetup,
        session: ModelSession,
        emit: Listener,
        tool_calls: ToolCalls,
        live: LiveAnswer | None = None,
    ) -> None:
        self._live = live
        self.setup = setup
        self.policy = policy
        self._context = context
        self._session = session
        self._emit = emit
        self._allows_native_calls = tool_calls != "text"
        self._briefed = False
        self._truncations: dict[str, Truncation] = {}
        self._opening_block: ContextBlock | None = None
        self._under_way: set[asyncio.Event] = set()

    async def prepare(self) -> None:
        """Encode what the context shows throughout. This comes before the episode's clock starts."""
        if self._context and not self.policy.takes_actions:
            self._opening_block = await self._context.opening(self._session.model)

    def enter(self, environment: Environment) -> None:
        """Take in the environment's instructions, examples and actions."""
        self.setup = self.setup.within(environment, self.policy)
        self._briefed = self.setup.compact and environment.briefing() is not None
        self.dialogue = self._choose_dialogue()

    async def next_step(
        self,
        path: list[Step],
        temperature: float,
        block: ContextBlock | None,
        *,
        closing: bool = False,
        is_final: Callable[[Step], bool] | None = None,
    ) -> Step:
        """Ask for the step after `path`, or with `closing` for an answer. An answer that `is_final` may be streamed."""
        dialogue = self.dialogue
        audience = None
        if self._live and is_final and not self.setup.output:  # An answer that does not fit its type is asked again.
            audience = DraftAudience(self._live, dialogue.read_partial, is_final)

        def build(truncation: Truncation) -> Request:
            request = replace(dialogue.request(path, truncation), temperature=temperature)
            if closing and self.setup.takes_answer:
                return self._asking_for_answer(request, path)
            return request

        try:
            reply = await self.ask("policy", path, build, block, audience)
        except NativeToolsRefused:
            if not isinstance(dialogue, NativeDialogue):
                raise
            self._allows_native_calls = False
            self.dialogue = self._choose_dialogue()
            self._emit(Event("notice", text="The server has no native tool calls, so they are written as text."))
            return await self.next_step(path, temperature, block, closing=closing, is_final=is_final)
        step = dialogue.read(reply, path[-1])
        if self._live and audience:
            self._live.check(step, reply)
        step.typed = self.setup.output is not None and step.answer is not None
        step.model_calls.append(reply.key)
        step.fallback = reply.fallback
        return step

    async def likelihoods(self, path: list[Step], steps: list[Step], block: ContextBlock | None) -> list[float]:
        """Return the log-likelihood of each step's action after `path`, given the step's own thought."""
        dialogue = self.dialogue
        if isinstance(dialogue, CompactDialogue):
            replies = [dialogue.write(step) for step in steps]
        else:
            dialogue = TextDialogue(self.policy, self.setup, constrained=self.abilities.grammar)
            replies = [write(step) for step in steps]
        lead_ins = [lead_in(step) for step in steps]
        continuations = tuple(text for text in dict.fromkeys([*lead_ins, *replies]) if text)

        def build(truncation: Truncation) -> Request:
            return Request(dialogue.request(path, truncation).messages, "likelihood", continuations=continuations)

        scored = await self.ask("policy", path, build, block)
        for step in steps:
            step.model_calls.append(scored.key)
        logprobs = dict(zip(continuations, scored.logprobs, strict=True))
        logprobs[""] = 0.0
        return [logprobs[reply] - logprobs[start] for reply, start in zip(replies, lead_ins, strict=True)]

    async def check_result(self, trial: list[Step]) -> None:
        """Let the policy ask the model about the result of the trial's last step."""

        async def ask(request: Request) -> Reply:
            return await self.ask("check", trial, lambda truncation: request, None)

        await self.policy.check_result(trial, ask, self.abilities)

    async def context_blocks(self, graph: Graph, root: Step, parents: list[Step]) -> dict[Step, ContextBlock]:
        """Return each parent's block, or nothing if the strategy has no context."""
        if self._context is None or not parents:
            return {}
        model = self._session.model
        if not self._context.marks_path:
            return dict.fromkeys(parents, await self._context.block(graph, root, parents, None, model))
        blocks = await gather(self._context.block(graph, root, parents, here, model) for here in parents)
        return dict(zip(parents, blocks, strict=True))

    @property
    def abilities(self) -> Abilities:
        return self._session.model.abilities

    async def remember(self, question: Request, work: Callable[[], Awaitable[str]]) -> str:
        """Do some work once, and on a replay return what it gave then."""
        return await self._session.remember(question, work)

    def record_prompt(self, path: list[Step], step: Step, briefed: Request | None) -> str:
        """Store the prompt for the step after `path` without sending it, and return its key."""
        if isinstance(self.dialogue, CompactDialogue):
            messages = self.dialogue.request(path, Truncation()).messages
            request = Request(messages, "likelihood", continuations=(self.dialogue.write(step),))
        elif briefed:
            request = briefed
        else:
            request = TextDialogue(self.policy, self.setup, constrained=True).request(path, Truncation())
        return self._session.record_unsent(request)

    async def ask(
        self,
        purpose: str,
        path: list[Step],
        build: Builder,
        block: ContextBlock | None,
        audience: Audience | None = None,
    ) -> Reply:
        """Send a request about `path`, shortened until it fits. Later ones of the same `purpose` start as short."""
        block = block or self._opening_block
        truncation = self._truncations.get(purpose, Truncation())
        with self._in_line() as earlier:
            while True:
                request = build(truncation.within(self.setup.rules.prompt_words, path, build))
                try:
                    return await self._send(block.on(request, path[0].text) if block else request, path, audience)
                except ContextOverflow as error:
                    tighter = _next_tighter(truncation, path, build, request)
                    if tighter is None:
                        raise ContextOverflow(f"The task is too long for the model, even alone. {error}") from None
                    for has_ended in earlier:  # Equal requests are numbered as they are sent, and a replay must agree.
                        await has_ended.wait()
                    truncation = tighter
                    self._truncations[purpose] = tighter
                    self._emit(Event("notice", text=_SHORTENED))

    @contextmanager
    def _in_line(self) -> Iterator[list[asyncio.Event]]:
        """Count a request as under way, and give the ends of those that already are."""
        earlier = list(self._under_way)
        has_ended = asyncio.Event()
        self._under_way.add(has_ended)
        try:
            yield earlier
        finally:
            self._under_way.remove(has_ended)
            has_ended.set()

    async def _send(self, request: Request, path: list[Step], audience: Audience | None) -> Reply:
        """Send a request. It needs the latest question's files, while earlier turns and tools may lose theirs."""
        if asked := next((step.files for step in reversed(path) if step.kind == "task"), ()):
            request = replace(request, needed_files=asked)
        if request.continuations:
            return await self._session.score(request)
        return await self._session.generate(request, audience)

    def _asking_for_answer(self, request: Request, path: list[Step]) -> Request:
        messages = alternating([*request.messages, Message("user", render("policy/formats/prompts/closing"))])
        answers_only = replace(self.setup, tools=())
        if request.grammar:
            request = replace(request, grammar=grammar.for_step(self.policy, answers_only, path))
        if request.form:
            request = replace(request, form=grammar.StepForm(self.policy, answers_only, path))
        return replace(request, messages=messages)

    def _choose_dialogue(self) -> Dialogue:
        native = self._allows_native_calls
        return choose_dialogue(self.policy, self.setup, self.abilities, native=native, briefed=self._briefed)


def choose_dialogue(
    policy: Policy, setup: PromptSetup, abilities: Abilities, *, native: bool, briefed: bool
) -> Dialogue:
    """Choose the format. `native` allows the provider's own tool calls; `briefed` says the world gives a briefing."""
    if setup.compact and not policy.takes_actions:
        return CompactSolutionDialogue(policy, setup)
    if setup.compact:
        return CompactDialogue(policy, setup, constrained=abilities.grammar, briefed=briefed)
    if not policy.takes_actions:
        return SolutionDialogue(policy, setup)
    if setup.tools and abilities.native_tools and native:
        return NativeDialogue(policy, setup)
    return TextDialogue(policy, setup, constrained=abilities.grammar)


def _next_tighter(truncation: Truncation, path: list[Step], build: Builder, too_long: Request) -> Truncation | None:
    """Return the first tighter truncation that changes the request, or None if nothing more can be cut."""
    for tighter in truncation.tighter(path):
        if build(tighter) != too_long:
            return tighter
    return None
