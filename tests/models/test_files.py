"""Images and PDFs, in each service's own form."""

import json

import pytest

from forestep import File
from forestep.core.errors import FilesRefused, ServiceError
from forestep.core.model import Message, NativeCall, Request
from tests.support.server import error
from tests.support.services import SERVICES, VLLM, Anthropic, Chat, Gemini, Ollama, Responses

IMAGE = File(data=b"\x89PNG\r\n\x1a\nscreen")
PDF = File(data=b"%PDF-1.4 receipt", name="receipt.pdf")
AS_URL = {"type": "image_url", "image_url": {"url": IMAGE.data_url}}


def asking(*files):
    return Request((Message("user", "What is this?", files=files),))


def after_calls(file):
    calls = (NativeCall("c1", "look", "{}"), NativeCall("c2", "count", "{}"))
    results = [Message("tool", "A file.", call_id="c1", files=(file,)), Message("tool", "2", call_id="c2")]
    return Request((Message("user", "Look."), Message("assistant", "", calls), *results))


def source(file):
    return {"type": "base64", "media_type": file.media_type, "data": file.base64}


def values_in(body):
    found = []
    json.loads(json.dumps(body), object_hook=lambda value: found.append(value) or value)
    return [{name: item for name, item in value.items() if name != "cache_control"} for value in found]


@pytest.mark.parametrize(
    ("service", "file", "part"),
    [
        (Chat(), IMAGE, AS_URL),
        (Chat(), PDF, {"type": "file", "file": {"filename": "receipt.pdf", "file_data": PDF.data_url}}),
        (VLLM(), IMAGE, AS_URL),
        (Gemini(), PDF, {"type": "image_url", "image_url": {"url": PDF.data_url}}),
        (Responses(), IMAGE, {"type": "input_image", "image_url": IMAGE.data_url, "detail": "auto"}),
        (Responses(), PDF, {"type": "input_file", "filename": "receipt.pdf", "file_data": PDF.data_url}),
        (Anthropic(), IMAGE, {"type": "image", "source": source(IMAGE)}),
        (Anthropic(), PDF, {"type": "document", "source": source(PDF)}),
    ],
)
async def test_a_file_goes_once_in_the_service_s_form(server, service, file, part):
    server.script = lambda body: service.says("Seen.")
    for request in (asking(file), after_calls(file)):
        await service.model().generate(request)
        assert values_in(server.requests[-1]).count(part) == 1


async def test_ollama_takes_images_beside_any_message(server):
    server.script = [Ollama().says("Seen.")]
    await Ollama().model().generate(after_calls(IMAGE))
    assert [message.get("images") for message in server.requests[0]["messages"]] == [None, None, [IMAGE.base64], None]


async def test_in_chat_a_result_s_file_follows_all_the_results_and_for_mistral_a_reply(server):
    server.script = [error(400, "Unexpected role 'user' after role 'tool'"), Chat().says("Seen.")]
    await Chat().model().generate(after_calls(IMAGE))
    roles = [[message["role"] for message in body["messages"][2:]] for body in server.requests]
    assert roles == [["tool", "tool", "user"], ["tool", "tool", "assistant", "user"]]


@pytest.mark.parametrize(
    ("status", "message", "lost"),
    [
        (400, "Invalid content type. image_url is only supported by certain models.", "images"),
        (404, "No endpoints found that support image input", "images"),
        (400, "messages[0]: unknown variant `image_url`, expected `text`", "images"),
        (400, "m is not a multimodal model", "images"),
        (500, "image input is not supported - hint: you may need to provide the mmproj", "images"),
        (400, "Content blocks are expected to be either text or image_url type.", "pdfs"),
        (400, "unsupported content[].type", "pdfs"),
        (400, "Invalid value: file. Supported values are: 'text','image_url'.", "pdfs"),
    ],
)
async def test_a_model_that_cannot_see_a_kind_of_file_is_known_by_its_refusal(server, status, message, lost):
    server.script = [error(status, message)]
    model = Chat().model()
    with pytest.raises(FilesRefused):
        await model.generate(asking(IMAGE, PDF))
    assert [kind for kind in ("images", "pdfs") if not getattr(model.abilities, kind)] == [lost]


@pytest.mark.parametrize(
    "message",
    [
        "Could not process image",
        "You uploaded an unsupported image. Please make sure that it has one of these formats: png, jpeg.",
        "Model does not support images larger than 8000 pixels",
        "The PDF specified is password protected.",
    ],
)
@pytest.mark.parametrize("service", SERVICES[:3], ids=lambda service: type(service).__name__)
async def test_one_bad_file_does_not_blind_the_model(server, service, message):
    server.script = [service.error(400, message)]
    model = service.model()
    with pytest.raises(ServiceError):
        await model.generate(asking(IMAGE, PDF))
    assert model.abilities.images
    assert model.abilities.pdfs
