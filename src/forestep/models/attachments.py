"""Asking a model that may not read images or PDFs."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from forestep.core.errors import FilesRefused, UnreadableFileError, explain
from forestep.core.files import File
from forestep.core.model import Message, Model, Reply, Request


def require_can_read(model: Model, files: Iterable[File], refusal: str = "") -> None:
    """Refuse a question's files if the model cannot read one, since it could only guess the answer."""
    for file in files:
        if not model.abilities.reads(file):
            kind = "images" if file.is_image else "PDFs"
            message = f"The model {model.name} cannot read {kind}, such as {file.name}. Use one that can. {refusal}"
            raise UnreadableFileError(message.strip())


def as_readable(model: Model, request: Request) -> Request:
    """Return the request with a note in place of each file that the model cannot read."""

    def with_notes(message: Message) -> Message:
        readable = tuple(filter(model.abilities.reads, message.files))
        kinds = ["An image" if file.is_image else "A PDF" for file in message.files if file not in readable]
        notes = [f"({kind} was attached, which you cannot see.)" for kind in kinds]
        return replace(message, content="\n".join([message.content, *notes]), files=readable) if notes else message

    if not any(message.files for message in request.messages):
        return request
    return replace(request, messages=tuple(map(with_notes, request.messages)))


async def send_readable(model: Model, request: Request, send: Callable[[Request], Awaitable[Reply]]) -> Reply:
    """Send what the model can read of a request, and less if its server refuses a kind of file.

    This comes after the request has been named in the journal, so a replay finds its reply whatever was left out.
    """
    refusal = ""
    while True:
        require_can_read(model, request.needed_files, refusal)
        readable = as_readable(model, request)
        try:
            return await send(readable)
        except FilesRefused as error:
            if as_readable(model, request) == readable:
                raise
            refusal = explain(error)
