"""A policy joined to a model, for one episode."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from forestep.core.concurrency import gather
from forestep.core.environment import Environment
from forestep.core.errors import NativeToolsRefused
from forestep.core.events import Event, Listener
from forestep.core.graph import Graph, Step, current_task
from forestep.core.model import SUMMARY, Abilities, Message, Reply, Request
from forestep.core.prompts import render
from forestep.core.text import shorten
from forestep.core.usage import Limits
from forestep.models.session import Audience, ModelSession
from forestep.policy import review
from forestep.policy.context import Context, ContextBlock
from forestep.policy.fitting import Accepted, Fitter
from forestep.policy.formats import grammar
from forestep.policy.formats.compact import CompactDialogue, CompactSolutionDialogue
from forestep.policy.formats.dialogue import Dialogue, alternating
from forestep.policy.formats.native import NativeDialogue
from forestep.policy.formats.solution import SolutionDialogue
from forestep.policy.formats.text import TextDialogue, lead_in, write
from forestep.policy.live_answer import DraftAudience, LiveAnswer
from forestep.policy.policies import Policy
from forestep.policy.rereading import answer_rereads
from forestep.policy.setup import PromptSetup
from forestep.policy.summaries import Notes, Summariser
from forestep.policy.tokens import count_files, request_size
from forestep.policy.truncation import Builder, Truncation

ToolCalls = Literal["auto", "native", "text"]
_NOTES_LABEL = "Notes:"
_NOTES_GRAMMAR = rf'start: "{_NOTES_LABEL}\n- " /(?s:.+)/'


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
        limits: Limits,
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
        self._fitter = Fitter(session, limits.max_context, emit)
        self._max_observation = limits.max_observation
        self._opening_block: ContextBlock | None = None

    async def prepare(self) -> None:
        """Encode what the context shows throughout. This comes before the episode's clock starts."""
        if self._context and not self.policy.takes_actions:
            self._opening_block = await self._context.opening(self._session.model)

    def enter(self, environment: Environment) -> None:
        """Take in the environment's instructions, examples and actions."""
        self.setup = self.setup.within(environment, self.policy)
        self._briefed = self.setup.compact and environment.briefing() is not None
        self._summariser = Summariser(self._write_notes, environment.is_write, self._session, self._emit)
        self._choose_dialogue()

    async def next_step(
        self,
        path: list[Step],
        temperature: float,
        block: ContextBlock | None,
        *,
        closing: bool = False,
        is_final: Callable[[Step], bool] | None = None,
        may_summarise: bool = True,
    ) -> Step:
        """Ask for the step after `path`, or with `closing` for an answer. An answer that `is_final` may be streamed."""
        dialogue = self.dialogue  # Another branch may find meanwhile that the server has no native calls.
        is_reworded = self._session.replays_by_order
        if is_reworded and may_summarise:
            self._summariser.restore(path[-1])
        audience = None
        if self._live and is_final and not self.setup.output:  # An answer that does not fit its type is asked again.
            audience = DraftAudience(self._live, dialogue.read_partial, is_final)

        def build(truncation: Truncation) -> Request:
            request = dialogue.for_path(path, truncation.results).request(path, truncation)
            request = replace(request, temperature=temperature)
            if closing and self.setup.takes_answer:
                return self._asking_for_answer(request, path)
            return request

        try:
            truncation, request, reply = await self._ask("policy", path, build, block, audience, may_summarise)
        except NativeToolsRefused:
            if not isinstance(dialogue, NativeDialogue):
                raise
            self._allows_native_calls = False
            self._choose_dialogue()
            self._emit(Event("notice", text="The server has no native tool calls, so they are written as text."))
            return await self.next_step(
                path, temperature, block, closing=closing, is_final=is_final, may_summarise=may_summarise
            )
        # Another release may have cut a result that is whole here.
        dialogue = (is_reworded and dialogue.with_reader) or dialogue.for_path(path, truncation.results)
        step = dialogue.read(reply, path[-1])
        page_size = min(self._max_observation, self._fitter.known_budget or self._max_observation)
        answer_rereads(step, dialogue.setup.tools or (), path, page_size)
        if self._live and audience:
            self._live.check(step, reply)
        step.typed = self.setup.output is not None and step.answer is not None
        step.model_calls.append(reply.key)
        step.fallback = reply.fallback
        if reply.usage.input_tokens:
            step.prompt_size = (request_size(request), reply.usage.input_tokens, count_files(request))
        return step

    async def make_room(self, path: list[Step]) -> None:
        """Summarise now if the next prompt would be too full. It is for a search whose drafts are only imagined."""
        if self._session.replays_by_order:
            self._summariser.restore(path[-1])
        elif budget := self._fitter.known_budget:
            await self._summarise(path, lambda cut: self.dialogue.for_path(path).request(path, cut), budget)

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

        scored = await self.ask("likelihood", path, build, block)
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

    async def ask(self, purpose: str, path: list[Step], build: Builder, block: ContextBlock | None) -> Reply:
        """Send a request about `path`, cut until it fits. It shows the path's summary, and never writes one."""
        return (await self._ask(purpose, path, build, block)).reply

    async def _ask(
        self,
        purpose: str,
        path: list[Step],
        build: Builder,
        block: ContextBlock | None,
        audience: Audience | None = None,
        may_summarise: bool = False,
    ) -> Accepted:
        block = block or self._opening_block

        def build_whole(truncation: Truncation) -> Request:
            request = build(truncation.within(self.setup.rules.prompt_words, path, build))
            return block.on(request, path[0].text) if block else request

        send = partial(self._send, path=path, audience=audience)
        make_room = partial(self._summarise, path, build_whole) if may_summarise else None
        return await self._fitter.ask(purpose, path, build_whole, send, make_room)

    async def _summarise(self, path: list[Step], build: Builder, budget: float) -> None:
        await self._summariser.make_room(path, build, budget, is_learned=not self._fitter.known_budget)

    async def _write_notes(self, path: list[Step], most_tokens: int) -> Notes:
        """Ask for notes on a path.

        The request begins as the path's prompts did, so that a cache holds most of it. Only the examples are left out,
        since a model would note their facts as this task's.
        """
        if self.setup.compact:  # A tuned model has only learned to write the next step.
            return Notes()
        notes = await self._ask_for_notes(self.dialogue.for_path(path), path, most_tokens)
        if notes.text or not isinstance(self.dialogue, NativeDialogue):
            return notes
        without_tools = TextDialogue(self.policy, self.setup, constrained=False)
        again = await self._ask_for_notes(without_tools, path, most_tokens)
        return Notes(again.text, notes.model_calls + again.model_calls)

    async def _ask_for_notes(self, dialogue: Dialogue, path: list[Step], most_tokens: int) -> Notes:
        task = current_task(path).text
        asked = Message("user", render("policy/prompts/summarise", task=shorten(task, 300), words=most_tokens // 2))

        def build(truncation: Truncation) -> Request:
            request = dialogue.request(path, replace(truncation, examples=False))
            messages = alternating([*request.messages, asked])
            grammar = _NOTES_GRAMMAR if self.abilities.grammar else None
            return Request(messages, SUMMARY, request.tools, grammar=grammar, max_tokens=most_tokens)

        reply = await self.ask(SUMMARY, path, build, None)
        text = review.said(reply)
        if _NOTES_LABEL not in text:
            step = dialogue.read(reply, path[-1])
            text = "" if step.kind == "step" else text or step.answer or ""
        return Notes(text.strip().removeprefix(_NOTES_LABEL).strip(), (reply.key,))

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

    def _choose_dialogue(self) -> None:
        self.dialogue = choose_dialogue(
            self.policy, self.setup, self.abilities, native=self._allows_native_calls, briefed=self._briefed
        )


def choose_dialogue(
    policy: Policy, setup: PromptSetup, abilities: Abilities, *, native: bool, briefed: bool
) -> Dialogue:
    """Choose the format. `native` allows the provider's own tool calls; `briefed` says the world gives a briefing."""
    dialogue = _dialogue(policy, setup, abilities, native=native, briefed=briefed)
    if with_reader := setup.with_reader():
        dialogue.with_reader = _dialogue(policy, with_reader, abilities, native=native, briefed=briefed)
    return dialogue


def _dialogue(policy: Policy, setup: PromptSetup, abilities: Abilities, *, native: bool, briefed: bool) -> Dialogue:
    if setup.compact and not policy.takes_actions:
        return CompactSolutionDialogue(policy, setup)
    if setup.compact:
        return CompactDialogue(policy, setup, constrained=abilities.grammar, briefed=briefed)
    if not policy.takes_actions:
        return SolutionDialogue(policy, setup)
    if setup.tools and abilities.native_tools and native:
        return NativeDialogue(policy, setup)
    return TextDialogue(policy, setup, constrained=abilities.grammar)
