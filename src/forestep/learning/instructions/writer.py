"""Asking a model for a better text, and checking what it writes."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from forestep.core.errors import ContextOverflow, ServiceError, Unusable, explain
from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.core.personal import details_hider, hide_details, rewritten, texts_of
from forestep.core.prompts import render
from forestep.core.text import sanitize, scrub, shorten
from forestep.learning.instructions.quotes import QuoteFinder
from forestep.learning.instructions.texts import AgentText, AgentTexts, Version
from forestep.learning.method import Experience, Training
from forestep.policy.review import said, transcript
from forestep.policy.truncation import Truncation

CALLS_PER_REWRITE = 2
MATERIAL_CHARACTERS = 18_000
"""The most that a prompt shows of the agent and its episodes, besides the text to rewrite."""
_TEMPERATURE = 0.7  # So that a round which meets the same failures again can write something else.
_SENTENCE_CHARACTERS = 200
_NEW_TEXT = re.compile(r"^[#* ]*new (?:instructions|description)[* ]*(?::\**|$)", re.IGNORECASE | re.MULTILINE)
_FENCED = re.compile(r"```\w*\n(.*?)\n?```", re.DOTALL)


@dataclass(frozen=True)
class _Case:
    """An episode as the prompt shows it."""

    succeeded: bool
    transcript: str
    verdict: str
    solution: str


class Rewriter:
    def __init__(self, training: Training, texts: AgentTexts) -> None:
        self._training = training
        self._texts = texts
        self._quotes = QuoteFinder(training.suite.tasks, texts.already_shown)
        self._solutions = _solutions_by_task(training)
        self._own_texts = training.own_texts

    async def rewrite(
        self, text: AgentText, version: Version, failures: Sequence[Experience], success: Experience | None
    ) -> str | None:
        """Return a better `text` for these failures, or None if the model wrote nothing usable even when told why."""
        episodes = [*failures, success] if success else failures
        room = MATERIAL_CHARACTERS
        complaint = ""
        for _ in range(CALLS_PER_REWRITE):
            try:
                reply = await self._training.ask(self._request(text, version, episodes, room, complaint))
                return self._read(reply, text, version)
            except Unusable as error:
                complaint = str(error)
                self._training.report(f"Rejected a rewrite. {complaint}")
            except ContextOverflow:
                room //= 4
                self._training.report("The failed episodes were too long for the model that rewrites.")
            except ServiceError as error:
                if not error.refused:
                    raise
                self._training.report(f"The service refused to rewrite: {scrub(explain(error))}")
                break
        return None

    def _request(
        self, text: AgentText, version: Version, episodes: Sequence[Experience], room: int, complaint: str
    ) -> Request:
        """Build the prompt. Half of the `room` is for the episodes, and half for what the agent was told."""
        instructions = self._texts.instructions
        fixed_instructions = instructions.original
        if text.tool:
            fixed_instructions = instructions.whole(version[instructions.name])
        prompt = render(
            "learning/instructions/rewrite",
            background=shorten(hide_details(self._texts.background, own=self._own_texts), room // 9),
            fixed_instructions=shorten(fixed_instructions, room * 5 // 18),
            tools=shorten(self._tool_list(version, first=text), room // 9),
            cases=[self._case(episode, room // 2 // len(episodes)) for episode in episodes],
            tool=text.tool.name if text.tool else None,
            adds=bool(text.original),
            current=version[text.name],
            most_words=text.limit // 8,
            complaint=complaint,
        )
        messages = (Message("user", sanitize(prompt)),)
        return Request(messages, "rewrite", grammar=_grammar(text), temperature=_TEMPERATURE)

    def _tool_list(self, version: Version, first: AgentText) -> str:
        """List the tools. The one whose description is being added to comes `first`, since a long list is cut."""
        lines = []
        for text in sorted(self._texts.descriptions, key=lambda text: text is not first):
            if text.tool:
                arguments = ", ".join(text.tool.parameters.get("properties", ()))
                lines.append(f"- {text.tool.name}({arguments}): {text.whole(version[text.name])}")
        return "\n".join(lines)

    def _case(self, episode: Experience, room: int) -> _Case:
        """Describe an episode. Contact and payment details go first, since one that was cut in two cannot be found."""
        solution = "" if episode.succeeded else _actions(self._solutions.get(episode.task.id, []))
        verdict = "" if episode.succeeded else _verdict(episode)
        hide = details_hider([*texts_of(episode.path), verdict, solution], own=self._own_texts)
        path = [rewritten(step, hide) for step in episode.path]
        solution = shorten(hide(solution), room // 5)
        verdict = shorten(hide(verdict), room // 3)
        room -= len(solution) + len(verdict)
        brief = Truncation(results=room // 5)
        return _Case(episode.succeeded, shorten(transcript(brief.apply(path)), room), verdict, solution)

    def _read(self, reply: Reply, text: AgentText, version: Version) -> str:
        """Return the new text in a reply. Raises `Unusable`, with a complaint for the model, if it will not do."""
        if reply.cut_off:
            raise Unusable("It was cut off, so it must be shorter.")
        parts = _NEW_TEXT.split(said(reply), maxsplit=1)
        written = parts[-1].strip()
        fenced = _FENCED.fullmatch(written)
        if fenced:
            written = fenced[1].strip()
        if len(parts) < 2 or not written:
            raise Unusable(f'It had no text after "{_heading(text)}".')
        written = hide_details(scrub(_without_repeated_lines(written)), own=self._own_texts)
        if len(written) > text.limit:
            raise Unusable(f"It had {len(written):,} characters, and the limit is {text.limit:,}.")
        if written.split() in (version[text.name].split(), text.original.split()):
            raise Unusable("It changed nothing.")
        quoted = self._quotes.find(written)
        if quoted:
            raise Unusable(f"It quoted {quoted!r:.80}, which belongs to one task.")
        return written


def _solutions_by_task(training: Training) -> Mapping[str, list[Step]]:
    """Return paths that worked, such as a teacher's, but no privileged ones: a text cannot carry their label."""
    solutions: dict[str, list[Step]] = {}
    if not training.privileges:
        for experience in training.experiences:
            if experience.succeeded:
                solutions.setdefault(experience.task.id, experience.path)
    return solutions


def _actions(path: list[Step]) -> str:
    actions: list[str] = []
    for step in path:
        actions += [str(call) for call in step.calls if not call.failed]
    return "\n".join(actions)


def _verdict(failure: Experience) -> str:
    outcome = failure.outcome
    lines = [f"It scored {outcome.score:g} out of 1."]
    if outcome.status != "answered":
        lines.append(f"It was stopped: {outcome.error or outcome.status.replace('_', ' ')}")
    reason = outcome.reason or failure.path[-1].feedback
    if reason:
        lines.append(f"The reason: {reason}")
    if failure.task.answer is not None:
        lines.append(f"The right answer was {json.dumps(failure.task.answer, ensure_ascii=False)}.")
    return " ".join(lines)


def _heading(text: AgentText) -> str:
    return "New description:" if text.tool else "New instructions:"


def _without_repeated_lines(text: str) -> str:
    """Drop a line that repeats the one before, as small models do over and over."""
    return "\n".join(line for line, _ in groupby(text.splitlines()))


def _grammar(text: AgentText) -> str:
    """Return a grammar of too few sentences to pass the limit. Left free, a small model writes until it is cut off."""
    most = max(1, text.limit // _SENTENCE_CHARACTERS)
    longest = min(_SENTENCE_CHARACTERS, text.limit) - len("\n- ")
    before_each = " " if text.tool else r"\n- "
    return rf"""start: "Mistake: " SENTENCE "\n{_heading(text)}" ("{before_each}" SENTENCE){{1,{most}}}
SENTENCE: /[A-Z][^\n]{{1,{longest - 2}}}\./ & /([^.;]|\.\S)*\./"""
