"""A policy joined to a model, for one episode."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Literal

from forestep.core.environment import Environment
from forestep.core.errors import ContextOverflow, NativeToolsRefused
from forestep.core.events import Event, Listener
from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.models.caller import Caller
from forestep.policy import grammar
from forestep.policy.backdrop import Backdrop
from forestep.policy.contexts import Context
from forestep.policy.dialogue import Dialogue, alternating
from forestep.policy.history import Fit
from forestep.policy.likelihood import lead_in
from forestep.policy.native import NativeDialogue
from forestep.policy.policies import CoT, Policy
from forestep.policy.review import review
from forestep.policy.scene import Scene
from forestep.policy.solution import SolutionDialogue
from forestep.policy.text import TextDialogue, write
from forestep.prompts import render

ToolCalls = Literal["auto", "native", "text"]


class Speaker:
    """Asks the model, and changes how it asks until the model accepts the request."""

    def __init__(
        self,
        policy: Policy,
        context: Context | None,
        scene: Scene,
        caller: Caller,
        emit: Listener,
        tool_calls: ToolCalls,
    ) -> None:
        self.policy = policy
        self.scene = scene
        self.caller = caller
        self.context = context
        self.backdrop: Backdrop | None = None
        """What every prompt now shows of the graph."""
        self._emit = emit
        self._native = tool_calls != "text"
        self._fits: dict[str, Fit] = {}

    def enter(self, environment: Environment) -> None:
        """Take in the environment's instructions, examples and actions."""
        self.scene = self.scene.solving(environment) if isinstance(self.policy, CoT) else self.scene.within(environment)
        self._dialogue = self._choose_dialogue()

    def request(self, path: list[Step]) -> Request:
        """How the step after `path` would be asked for, of a model that is held to the format."""
        return TextDialogue(self.policy, self.scene, constrained=True).request(path, Fit())

    async def next_step(self, path: list[Step], temperature: float, *, closing: bool = False) -> Step:
        dialogue = self._dialogue

        def build(fit: Fit) -> Request:
            request = replace(dialogue.request(path, fit), temperature=temperature)
            return self._closing(request, path) if closing and self.scene.takes_answer else request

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
        return await self._ask(purpose, path, lambda fit: review(purpose, self.scene, path, fit, **values))

    async def score(self, path: list[Step], build: Callable[[Fit], Request]) -> Reply:
        return await self._ask("scoring", path, build, self.caller.score)

    async def likelihoods(self, path: list[Step], steps: list[Step]) -> list[float]:
        """The log-likelihood of each step's action after `path`, given the step's own thought."""
        dialogue = TextDialogue(self.policy, self.scene, constrained=self.caller.model.abilities.grammar)
        texts = (*map(lead_in, steps), *map(write, steps))
        asked = tuple(dict.fromkeys(filter(None, texts)))

        def build(fit: Fit) -> Request:
            return Request(dialogue.request(path, fit).messages, "likelihood", continuations=asked)

        scores = dict(zip(asked, (await self._ask("policy", path, build, self.caller.score)).logprobs, strict=True))
        return [scores[write(step)] - scores.get(lead_in(step), 0.0) for step in steps]

    def _closing(self, request: Request, path: list[Step]) -> Request:
        messages = alternating([*request.messages, Message("user", render("closing"))])
        only_answers = request.grammar and grammar.for_step(self.policy, replace(self.scene, tools=()), path)
        return replace(request, messages=messages, grammar=only_answers)

    def _choose_dialogue(self) -> Dialogue:
        abilities = self.caller.model.abilities
        if isinstance(self.policy, CoT):
            return SolutionDialogue(self.policy, self.scene)
        if self.scene.tools and abilities.native_tools and self._native:
            return NativeDialogue(self.policy, self.scene)
        return TextDialogue(self.policy, self.scene, constrained=abilities.grammar)

    async def _ask(
        self,
        purpose: str,
        path: list[Step],
        build: Callable[[Fit], Request],
        send: Callable[[Request], Awaitable[Reply]] | None = None,
    ) -> Reply:
        fit = self._fits.get(purpose, Fit())
        while True:
            request = build(fit.within(self.scene.rules.prompt_words, path, build))
            try:
                return await (send or self.caller.generate)(self.backdrop.on(request) if self.backdrop else request)
            except ContextOverflow as error:
                tighter = next((each for each in fit.tighter(path) if build(each) != request), None)
                if tighter is None:
                    raise ContextOverflow(f"The task is too long for the model, even alone. {error}") from None
                self._fits[purpose] = fit = tighter
                self._emit(Event("notice", text="The prompt is too long for the model, so its history is shortened."))
