"""What a language model is asked, what it replies, and the class that every backend extends."""

import functools
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self

from forestep.core.errors import UsageError
from forestep.core.files import File
from forestep.core.options import Temperature
from forestep.core.text import digest
from forestep.core.usage import Usage

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SUMMARY = "summary"
"""The purpose of a request for notes on the steps that a prompt is about to lose."""


class ToolSpec:
    """A named action as the model sees it. `parameters` is the JSON Schema of its arguments."""

    read_only = False
    polls = False
    """Whether it is meant to be called again and again, until its result changes."""
    placeholders: Mapping[str, Any] = MappingProxyType({})
    """Values for the required arguments that a past call may lack, such as predictions that are no longer shown."""

    def __init__(self, name: str, description: str, parameters: dict[str, Any]) -> None:
        self.name = name
        self.description = description
        self.parameters = parameters

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments as they should be recorded. Raises `ValueError` if the action cannot take them."""
        missing = [name for name in self.parameters.get("required", ()) if name not in args]
        if missing:
            raise ValueError(f"missing {', '.join(missing)}")
        return args


@dataclass(frozen=True, slots=True)
class NativeCall:
    """A tool call as a provider carries it. `arguments` is text, since it may not be valid JSON."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Message:
    """One message of a chat. `raw` keeps the provider's own form of a reply, to be sent back with it."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[NativeCall, ...] = ()
    call_id: str | None = None
    raw: dict[str, Any] | None = field(default=None, repr=False, hash=False)
    files: tuple[File, ...] = ()
    """The images and PDFs that come with a user's or a tool's message."""

    @property
    def unsigned(self) -> "Message":
        """The message with only the text of its `raw` form, and so without the reasoning that a provider signed."""
        text = (self.raw or {}).get("content")
        return replace(self, raw={"content": text} if isinstance(text, str) else None)

    @property
    def digest(self) -> str:
        texts = [self.role, self.content, self.call_id or ""]
        for call in self.calls:
            texts += [call.id, call.name, call.arguments]
        return _digest_texts(*texts, *(file.digest for file in self.files))


@functools.lru_cache(maxsize=4096)  # Each request repeats the messages of the one before.
def _digest_texts(*texts: str) -> str:
    return digest(*texts)


class ReplyForm(Protocol):
    """The form of a usable reply, in each of the ways that servers take one."""

    def grammar(self) -> str:
        """Return the form as a grammar, in llguidance's Lark dialect."""

    def schema(self) -> dict[str, Any]:
        """Return a JSON Schema for the same content."""

    def as_text(self, fields: Any) -> str:
        """Return the reply that a value of that schema stands for."""


@dataclass(frozen=True, slots=True)
class Request:
    """One call to a model: the messages, and how to reply to them."""

    messages: tuple[Message, ...]
    purpose: str = "policy"
    """Who is asking: `policy`, `reflection`, `judge` and so on. It is recorded, and never sent."""
    tools: tuple[ToolSpec, ...] = ()
    stop: tuple[str, ...] = ()
    grammar: str | None = None
    """The form of a usable reply, in llguidance's Lark dialect, for models that can be held to one."""
    temperature: float | None = 0.0
    """The sampling temperature. None leaves it to the server, for a model whose `default_temperature` is None."""
    max_tokens: int | None = None
    """A hint of how short the reply should be. Backends whose models reason at length first may ignore it."""
    seed: int | None = None
    continuations: tuple[str, ...] = ()
    """For `Model.score`: the beginnings of a reply whose likelihood is wanted."""
    soft: tuple[bytes, ...] = field(default=(), repr=False)
    """Soft tokens as float32 vectors, one for each `SOFT` mark in the messages."""
    on_partial: "Callable[[Reply], object] | None" = field(default=None, repr=False, compare=False)
    """A model that can stream calls this, on the event loop, with all of its reply that is written so far."""
    needed_files: tuple[File, ...] = field(default=(), repr=False, compare=False)
    """Those of the messages' files without which it must not be sent. A note may stand for any other."""
    is_greedy_by_choice: bool = field(default=False, repr=False, compare=False)
    """Whether the user asked for a temperature of 0, which is otherwise only our default."""
    blank: tuple[Message, ...] = field(default=(), repr=False, compare=False)
    """The agent's prompt for an empty question. What the messages share with it may be cached across users."""
    form: ReplyForm | None = field(default=None, repr=False, compare=False)
    """The form of a step that is written as text. A backend may use it or not, so it is no part of the digest.

    It holds the episode's live tools, so it is left out of what is recorded or announced, which must be plain data.
    """

    @property
    def text(self) -> str:
        """All the messages' contents, for a scripted model to look through."""
        return "\n\n".join(message.content for message in self.messages)

    @property
    def digest(self) -> str:
        """A hash that is equal for requests that ask the same thing, whatever their seed."""
        tools = [tool.name for tool in self.tools]
        messages = [message.digest for message in self.messages]
        parts = [messages, tools, self.stop, self.grammar, self.temperature, self.max_tokens, self.continuations]
        if self.soft:
            parts.append(hashlib.sha256(b"".join(self.soft)).hexdigest())
        return digest(*parts)


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's answer to a `Request`."""

    text: str = ""
    calls: tuple[NativeCall, ...] = ()
    cut_off: bool = False
    usage: Usage = field(default_factory=lambda: Usage(calls=1))
    raw: dict[str, Any] | None = field(default=None, repr=False)
    logprobs: tuple[float, ...] = ()
    """From `Model.score`: the log-probability of each continuation."""
    seconds: float = 0.0
    key: str = ""
    """Names this call within its episode. `Step.model_calls` holds such keys."""
    fault: str = ""
    """Why the service would not pass on what the model wrote, such as a call that it could not parse."""
    fallback: str = ""
    """The name of the model that wrote it, if that was one of the agent's `fallback_models`."""


@dataclass(frozen=True, slots=True)
class Abilities:
    """What a model can do besides writing text."""

    native_tools: bool = False
    grammar: bool = False
    scores: bool = False
    soft_tokens: bool = False
    forms: bool = False
    """Whether the model is given a request's `form`."""
    images: bool = False
    pdfs: bool = False
    forecasts: bool = False
    """Whether `weights:predict` has taught the model to write an action's outcome."""

    def reads(self, file: File) -> bool:
        return self.images if file.is_image else self.pdfs


class Model(ABC):
    """A backend. It makes one attempt per call: retries, budgets and recording are wrapped around it.

    Runs use it inside `async with`, possibly many at once, which is the place to load weights or open connections.
    """

    name: str = "custom"
    abilities: Abilities = Abilities()
    settings: Mapping[str, Any] = MappingProxyType({})
    """The options that change its replies. A stored run is only resumed with the same ones."""
    address: str | None = None
    """Where it is served, without any password. A stored run is only resumed at the same one."""
    temperature: Temperature | None = None
    """The temperature for the steps of an agent that sets none, and for a simulated user."""
    default_temperature: float | None = 1.0
    """What a temperature of `default` means here."""
    privileges: Sequence[str] = ()
    """What it was tuned on that a shipped agent would not have, such as gold solutions. Reports mark it."""
    context_window: int | None = None
    """The most tokens that it reads at once, if that is known. It is asked for inside `async with`."""

    @abstractmethod
    async def generate(self, request: Request) -> Reply:
        """Reply, or raise `ServiceError` or `ContextOverflow`."""

    async def score(self, request: Request) -> Reply:
        """Return in `logprobs` how likely the reply is to begin with each of the request's continuations."""
        raise UsageError(f"{self.name} has no log-probabilities.")

    async def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """Return the mean of each text's input embeddings, a row each. Only a model with soft tokens needs it."""
        raise UsageError(f"{self.name} takes no soft tokens.")

    async def hidden_states(self, context: str, texts: Sequence[str]) -> "NDArray[np.float32]":
        """Return the mean of the last layer's hidden states over each text's tokens, read after `context`."""
        raise UsageError(f"{self.name} does not give its hidden states. Only a local: model does.")

    def with_adapter(self, folder: Path) -> "Model":
        """Return this model with the LoRA adapter in `folder`."""
        raise UsageError(f"{self.name} takes no adapter. Only a local: model does.")

    def price(self, usage: Usage) -> float | None:
        """Return the dollars that one call of this size would cost, or None if that is unknown."""
        return None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        return None


def few_shot(
    instructions: str, examples: Sequence[tuple[str, str]], asked: str, files: tuple[File, ...] = ()
) -> tuple[Message, ...]:
    """Build a chat of instructions, example questions with their replies, and then the real question."""
    messages = [Message("system", instructions)]
    for case, reply in examples:
        messages += [Message("user", case), Message("assistant", reply)]
    return (*messages, Message("user", asked, files=files))


def cut_at_stop(text: str, stop: Sequence[str]) -> str:
    """Return the text before the first stop string."""
    starts = [text.index(string) for string in stop if string in text]
    return text[: min(starts, default=len(text))]
