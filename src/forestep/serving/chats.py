"""A client's chat request: what it asks, for whom, and the digests by which it is known again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from forestep.core.errors import UsageError
from forestep.core.files import ONLY_FILES, File, as_files, digests, fit_one_message
from forestep.core.graph import Step
from forestep.core.text import digest, sanitize
from forestep.serving.completions import ApiError, run_waiting_in

Role = Literal["system", "user", "assistant"]

_ROLES: dict[str, Role] = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_ATTACHMENT = "(An attachment, which you cannot read.)"


@dataclass(frozen=True)
class Said:
    """One message of a chat."""

    role: Role
    text: str
    files: tuple[File, ...] = ()


@dataclass(frozen=True)
class Chat:
    """What a request asks.

    Attributes:
        messages: None is empty. After the assistant's last one there is at least one of the user's.
        user: Who a front end says is writing. It keeps chats apart, and is not among the `deps`.
        key: The request's `Idempotency-Key`.
        is_retry: Whether the client says that it has sent this request before.
        agent: The name of the agent that is asked, since several may share a record.
    """

    messages: Sequence[Said]
    deps: Mapping[str, Any] = field(default_factory=dict)
    session: str | None = None
    user: str | None = None
    key: str | None = None
    is_retry: bool = False
    agent: str = ""

    @property
    def request(self) -> str:
        """The digest of the caller and all the messages."""
        return self._digests[-1]

    @property
    def history(self) -> str | None:
        """The digest of the chat up to the assistant's last reply, which `with_reply` gave then."""
        return self._digests[self._answered] if self._answered else None

    @property
    def requests_before(self) -> list[str]:
        """The `request` of each earlier message of the user's, back to the last that has a reply. Newest first."""
        *earlier, _ = self._users_places
        replied_to = max((place for place in earlier if place < self._answered), default=0)
        return [self._digests[place + 1] for place in reversed(earlier) if place >= replied_to]

    @property
    def is_anonymous(self) -> bool:
        return not (self.deps or self.user or self.session)

    @property
    def paused_run(self) -> str | None:
        """The run whose pause the assistant's last reply names, if it names one."""
        return run_waiting_in(self.messages[self._answered - 1].text) if self._answered else None

    @property
    def scoped_key(self) -> str | None:
        """The `key`, which means nothing to another caller."""
        return self.key and digest("key", self.agent, dict(self.deps), self.user, self.key)

    @property
    def pinned(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(said.text for said in self.messages if said.role == "system"))

    def earlier_steps(self) -> list[Step]:
        """Return the answered messages as steps. A system message counts as the user's, and never as our own."""
        steps: list[Step] = []
        for said in self.messages[: self._answered]:
            last = steps[-1] if steps else None
            if said.role != "assistant" and last and last.kind == "task":
                last.text = f"{last.text}\n\n{said.text}"
                last.files += said.files
            elif said.role != "assistant":
                steps.append(Step("task", text=said.text, files=said.files))
            elif last and last.kind == "answer":
                last.answer = f"{last.answer}\n\n{said.text}"
            elif last:  # An opening greeting is left out.
                steps.append(Step("answer", answer=said.text, ending="answered"))
        return steps

    def question(self, earlier: Sequence[Step], can_read: Callable[[File], bool], after: str | None = None) -> Said:
        """Join the messages that are still to be answered, after any system message that `earlier` lacks.

        Args:
            can_read: An earlier message's files that fail this are passed over, so that the chat goes on.
            after: One of the `requests_before`, whose messages `earlier` holds, though they may have no reply.
        """
        held = self._digests.index(after) if after else self._answered
        start = min(place for place in self._users_places if place >= held)
        systems = [said.text for said in self.messages[:start] if said.role == "system"]
        unseen = [text for text in systems if not any(text in step.text for step in earlier)]
        texts: list[str] = []
        files: tuple[File, ...] = ()
        for place, said in reversed(list(enumerate(self.messages))[start:]):
            can_send = all(map(can_read, said.files)) and fit_one_message(said.files + files)
            if can_send or place == self._users_places[-1]:
                texts.insert(0, said.text)
                files = said.files + files
            else:
                texts.insert(0, f"{said.text}\n{_ATTACHMENT}")
        return Said("user", "\n\n".join([*unseen, *texts]), files)

    @property
    def _users_places(self) -> list[int]:
        return [place for place, said in enumerate(self.messages) if said.role == "user"]

    @cached_property
    def _answered(self) -> int:
        """How many messages there are up to the assistant's last."""
        return max((place + 1 for place, said in enumerate(self.messages) if said.role == "assistant"), default=0)

    @cached_property
    def _digests(self) -> list[str]:
        """A digest for each length of the chat.

        Front ends move system messages about, and put the time in them. So only an anonymous caller's opening ones
        count, since they may be all that says who it is.
        """
        chain = [digest(self.agent, dict(self.deps), self.user, self.session)]
        for place, said in enumerate(self.messages):
            is_left_out = said.role == "system" and not (self.is_anonymous and place < self._users_places[0])
            chain.append(chain[-1] if is_left_out else digest(chain[-1], said.role, said.text, *digests(said.files)))
        return chain


def with_reply(request: str, reply: str) -> str:
    """Return the `history` of the request that follows this one and its reply."""
    return digest(request, "assistant", sanitize(reply.strip()))


class _Lenient(BaseModel):
    """A part of a request whose other fields, such as the temperature, are ignored: the agent has its own."""

    model_config = ConfigDict(extra="ignore", hide_input_in_errors=True)


class ContentPart(_Lenient):
    type: str
    text: str = ""
    image_url: Any = None
    file: Any = None

    def as_file(self) -> File:
        """Return the image or the PDF that it holds, or raise `UsageError`."""
        match self.type, self.image_url, self.file:
            case "image_url", {"url": str(url)} | str(url), _:
                return File.from_base64(url)
            case "file", _, {"file_data": str(data)}:
                return File.from_base64(data, str(self.file.get("filename") or ""))
        raise UsageError(
            f"The agent cannot read this {self.type:.40}. It reads text, and a data URL in image_url or in file_data."
        )


class ChatMessage(_Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None

    @property
    def parts(self) -> list[ContentPart]:
        return self.content if isinstance(self.content, list) else [ContentPart(type="text", text=self.content or "")]

    def said(self, role: Role, *, is_last: bool) -> Said:
        """Read the message. A part that cannot be read raises `UsageError` if it `is_last`, and is else passed over."""
        texts = []
        files: tuple[File, ...] = ()
        for part in self.parts:
            if part.type == "text":
                texts.append(part.text)
                continue
            try:
                if role != "user":
                    raise UsageError("Only the user's messages may hold files.")
                files = as_files([*files, part.as_file()])
            except UsageError:
                if is_last:
                    raise
                texts.append(_ATTACHMENT)
        text = sanitize("\n".join(texts).strip())
        return Said(role, text or (ONLY_FILES if files else ""), files)


class StreamOptions(_Lenient):
    include_usage: bool | None = None


class ResponseFormat(_Lenient):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: dict[str, Any] = {}


class ChatRequest(_Lenient):
    """The body of a chat completion. The `tools` that it offers are ignored, since the agent has its own."""

    messages: list[ChatMessage]
    model: str | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    tool_choice: Any = None
    response_format: ResponseFormat | None = None
    metadata: dict[str, Any] | None = None
    user: str | None = None
    safety_identifier: str | None = None

    @property
    def answer_schema(self) -> dict[str, Any] | None:
        """The JSON Schema that the reply must fit, or None if it may be any text."""
        if self.response_format is None or self.response_format.type == "text":
            return None
        schema: dict[str, Any] = self.response_format.json_schema.get("schema") or {"type": "object"}
        return schema

    def chat(self, headers: Mapping[str, str]) -> Chat:
        """Return what is asked, or raise `ApiError`."""
        if self.tool_choice not in (None, "auto", "none"):
            raise ApiError(400, "unsupported_parameter", "The agent calls only its own tools.", "tool_choice")
        spoken = [message for message in self.messages if message.role not in ("system", "developer")]
        not_the_users = ApiError(
            400, "invalid_messages", "The last message must be the user's, and not empty.", "messages"
        )
        if not spoken or spoken[-1].role != "user":
            raise not_the_users
        try:
            said = [
                each.said(_ROLES[each.role], is_last=each is spoken[-1])
                for each in self.messages
                if each.role in _ROLES
            ]
        except UsageError as error:
            raise ApiError(400, "unsupported_content", str(error), "messages") from None
        if not [each for each in said if each.role == "user"][-1].text:
            raise not_the_users
        deps = dict(self.metadata or {})
        session = deps.pop("session", None)
        return Chat(
            [each for each in said if each.text],
            deps,
            session,
            user=self.user or self.safety_identifier or headers.get("x-openwebui-user-id"),
            key=headers.get("idempotency-key") or None,
            is_retry=headers.get("x-stainless-retry-count", "0") != "0",
        )
