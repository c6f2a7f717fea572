"""Asking a model that may not read images or PDFs, or whose service may refuse one."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from forestep.core.errors import FilesRefused, UnreadableFileError, explain
from forestep.core.files import File
from forestep.core.model import Message, Model, Reply, Request


def require_can_read(model: Model, files: Iterable[File]) -> None:
    """Refuse a question's files if the model cannot read one, since it could only guess the answer."""
    for file in files:
        if not model.abilities.reads(file):
            kind = "images" if file.is_image else "PDFs"
            raise UnreadableFileError(
                f"The model {model.name} cannot read {kind}, such as {file.name}. Use one that can."
            )


def as_readable(model: Model, request: Request, refused: set[File]) -> Request:
    """Return the request with a note in place of each file that the model cannot read, or that was refused."""
    refused = refused.difference(request.needed_files)

    def with_notes(message: Message) -> Message:
        readable = tuple(file for file in message.files if model.abilities.reads(file) and file not in refused)
        kinds = ["An image" if file.is_image else "A PDF" for file in message.files if file not in readable]
        notes = [f"({kind} was attached, which you cannot see.)" for kind in kinds]
        return replace(message, content="\n".join([message.content, *notes]), files=readable) if notes else message

    if not any(message.files for message in request.messages):
        return request
    return replace(request, messages=tuple(map(with_notes, request.messages)))


async def send_readable(
    model: Model,
    request: Request,
    send: Callable[[Request], Awaitable[Reply]],
    refused: set[File],
    notify: Callable[[str], object],
) -> Reply:
    """Send what the model can read of a request. If its service refuses files, find some that it can do without.

    Those are added to `refused`, which belongs to one run: one user's damaged file says nothing about the model.
    """
    require_can_read(model, request.needed_files)
    readable = as_readable(model, request, refused)
    try:
        return await send(readable)
    except FilesRefused as error:
        refusal = explain(error)
    for suspects in _suspects(readable):
        with suppress(FilesRefused):
            reply = await send(as_readable(model, readable, suspects))
            refused |= suspects
            notify(f"The model is not shown {', '.join(sorted(file.name for file in suspects))}. {refusal}")
            return reply
    if not request.needed_files:
        raise FilesRefused(refusal, refused=True)
    names = " or ".join(f"the {'image' if file.is_image else 'PDF'} {file.name}" for file in request.needed_files)
    raise UnreadableFileError(f"The model {model.name} cannot read {names}. Use another model or file. {refusal}")


def _suspects(request: Request) -> list[set[File]]:
    """Return the sets of files to try leaving out: the older ones, the newest PDFs, the newest ones, and all."""
    by_message = [set(message.files).difference(request.needed_files) for message in request.messages]
    *older, newest = [files for files in by_message if files] or [set()]
    everything = newest.union(*older)
    candidates = [everything - newest, {file for file in newest if not file.is_image}, newest, everything]
    return [files for place, files in enumerate(candidates) if files and files not in candidates[:place]]
