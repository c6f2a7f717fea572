"""A policy joined to a model, for one episode."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Literal

from forestep.core.environment import Environment
from forestep.core.errors import ContextOverflow, NativeToolsRefused
from forestep.core.events import Event, Listener
from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.models.session import ModelSession
from forestep.policy.contexts.block import ContextBlock
from forestep.policy.contexts.contexts import Context
from forestep.policy.formats import grammar
from forestep.policy.formats.dialogue import Dialogue, alternating
from forestep.policy.formats.native import NativeDialogue
from forestep.policy.formats.solution import SolutionDialogue
from forestep.policy.formats.text import TextDialogue, write
from forestep.policy.likelihood import lead_in
from forestep.policy.policies import CoT, Policy
from forestep.policy.review import review
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation
from forestep.prompts import render

ToolCalls = Literal["auto", "native", "text"]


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
    ) -> None:
        self.policy = policy
        self.setup = setup
        self.session = session
        self.context = context
        self.block: ContextBlock | None = None
        """What every prompt now shows of the graph."""
        self._emit = emit
        self._native = tool_calls != "text"
        self._truncations: dict[str, Truncation] = {}

    def enter(self, environment: Environment) -> None:
        """Take in the environment's instructions, examples and actions."""
        self.setup = self.setup.solving(environment) if isinstance(self.policy, CoT) else self.setup.within(environment)
        self._dialogue = self._choose_dialogue()

    def request(self, path: list[Step]) -> Request:
        """How the step after `path` would be asked for, of a model that is held to the format."""
        return TextDialogue(self.policy, self.setup, constrained=True).request(path, Truncation())

    async def next_step(self, path: list[Step], temperature: float, *, closing: bool = False) -> Step:
        dialogue = self._dialogue

        def build(truncation: Truncation) -> Request:
            request = replace(dialogue.request(path, truncation), temperature=temperature)
            return self._closing(request, path) if closing and self.setup.takes_answer else request

        try:
            reply = await self._ask("policy", path, build)
        except NativeToolsRefused:
            if not isinstance(dialogue, NativeDialogue):
                raise
            self._native = False
            self._dialogue = self._choose_dialogue()
            self._emit(Event("notice", text="The server has no native tool calls, so they are written as text."))
            return await self.next_step(path, temperature, closing=closing)
        step = dialogue.read(reply, path[-1])
        step.model_calls.append(reply.key)
        return step

    async def review(self, purpose: str, path: list[Step], **values: Any) -> Reply:
        """Show the model a path from the outside, with the template that `purpose` names."""
        return await self._ask(
            purpose, path, lambda truncation: review(purpose, self.setup, path, truncation, **values)
        )

    async def score(self, path: list[Step], build: Callable[[Truncation], Request]) -> Reply:
        return await self._ask("scoring", path, build, self.session.score)

    async def likelihoods(self, path: list[Step], steps: list[Step]) -> list[float]:
        """The log-likelihood of each step's action after `path`, given the step's own thought."""
        dialogue = TextDialogue(self.policy, self.setup, constrained=self.session.model.abilities.grammar)
        texts = (*map(lead_in, steps), *map(write, steps))
        asked = tuple(dict.fromkeys(filter(None, texts)))

        def build(truncation: Truncation) -> Request:
            return Request(dialogue.request(path, truncation).messages, "likelihood", continuations=asked)

        scores = dict(zip(asked, (await self._ask("policy", path, build, self.session.score)).logprobs, strict=True))
        return [scores[write(step)] - scores.get(lead_in(step), 0.0) for step in steps]

    def _closing(self, request: Request, path: list[Step]) -> Request:
        messages = alternating([*request.messages, Message("user", render("closing"))])
        only_answers = request.grammar and grammar.for_step(self.policy, replace(self.setup, tools=()), path)
        return replace(request, messages=messages, grammar=only_answers)

    def _choose_dialogue(self) -> Dialogue:
        abilities = self.session.model.abilities
        if isinstance(self.policy, CoT):
            return SolutionDialogue(self.policy, self.setup)
        if self.setup.tools and abilities.native_tools and self._native:
            return NativeDialogue(self.policy, self.setup)
        return TextDialogue(self.policy, self.setup, constrained=abilities.grammar)

    async def _ask(
        self,
        purpose: str,
        path: list[Step],
        build: Callable[[Truncation], Request],
        send: Callable[[Request], Awaitable[Reply]] | None = None,
    ) -> Reply:
        truncation = self._truncations.get(purpose, Truncation())
        while True:
            request = build(truncation.within(self.setup.rules.prompt_words, path, build))
            try:
                return await (send or self.session.generate)(self.block.on(request) if self.block else request)
            except ContextOverflow as error:
                tighter = next((each for each in truncation.tighter(path) if build(each) != request), None)
                if tighter is None:
                    raise ContextOverflow(f"The task is too long for the model, even alone. {error}") from None
                self._truncations[purpose] = truncation = tighter
                self._emit(Event("notice", text="The prompt is too long for the model, so its history is shortened."))
