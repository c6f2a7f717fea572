"""Reading a request for a chat completion."""

from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from forestep.core.errors import explain
from forestep.core.graph import Step
from forestep.core.text import sanitize
from forestep.serving.errors import ApiError

Body = TypeVar("Body", bound=BaseModel)


class _Lenient(BaseModel):
    """Other fields, such as the temperature, are ignored: the agent that was measured has its own."""

    model_config = ConfigDict(extra="ignore", hide_input_in_errors=True)


class Part(_Lenient):
    type: str
    text: str = ""


class ChatMessage(_Lenient):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return (self.content or "").strip()
        for part in self.content:
            if part.type != "text":
                raise ApiError(
                    400, "unsupported_content", f"The agent reads only text, not {part.type:.40}.", "messages"
                )
        return "\n".join(part.text for part in self.content).strip()


class StreamOptions(_Lenient):
    include_usage: bool | None = None


class ChatRequest(_Lenient):
    messages: list[ChatMessage]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    tools: list[Any] | None = None

    def conversation(self) -> tuple[str, list[Step]]:
        """The question, and the earlier turns. A system message counts as the user's, and never as our own."""
        if self.tools:
            raise ApiError(400, "unsupported_parameter", "The agent has its own tools, and takes no others.", "tools")
        if not self.messages or self.messages[-1].role != "user" or not self.messages[-1].text:
            raise ApiError(400, "invalid_messages", "The last message must be the user's, and not empty.", "messages")
        steps: list[Step] = []
        for message in self.messages:
            text = sanitize(message.text)
            if text:
                _add_turn(steps, text, is_answer=message.role == "assistant")
        *earlier, question = steps
        return question.text, earlier


def parse(kind: type[Body], body: bytes) -> Body:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        raise ApiError(400, "invalid_request", f"{explain(error)}.", str(place[0]) if place else None) from None


def _add_turn(steps: list[Step], text: str, *, is_answer: bool) -> None:
    """Messages in a row from one side are joined. A greeting before the first question is left out."""
    last = steps[-1] if steps else None
    if not is_answer and last and last.kind == "task":
        last.text = f"{last.text}\n\n{text}"
    elif not is_answer:
        steps.append(Step("task", text=text))
    elif last and last.kind == "answer":
        last.answer = f"{last.answer}\n\n{text}"
    elif last:
        steps.append(Step("answer", answer=text, ending="answered"))
