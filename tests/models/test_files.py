"""Images and PDFs, in each service's own form."""

import json
import re

import pytest

from forestep import Agent, File, UsageError, tool
from forestep.core.model import Message, NativeCall, Request
from tests.support.server import Response, call, error, says
from tests.support.services import VLLM, Anthropic, Chat, Gemini, Ollama, Responses

IMAGE = File(data=b"\x89PNG\r\n\x1a\nscreen")
OTHER = File(data=b"\x89PNG\r\n\x1a\nshelf")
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
    server.script = [Response({"capabilities": ["completion", "vision"]}), Ollama().says("Seen.")]
    await Ollama().model().generate(after_calls(IMAGE))
    assert [message.get("images") for message in server.requests[1]["messages"]] == [None, None, [IMAGE.base64], None]


async def test_ollama_is_not_asked_about_an_image_that_it_would_silently_drop(server):
    server.script = [Response({"capabilities": ["completion"]})]
    with pytest.raises(UsageError, match="has no vision"):
        await Agent("ollama:m").run("What is this?", files=[IMAGE])
    assert [path for path, _ in server.envelopes] == ["/api/show"]


async def test_in_chat_a_result_s_file_follows_all_the_results_and_for_mistral_a_reply(server):
    server.script = [error(400, "Unexpected role 'user' after role 'tool'"), Chat().says("Seen.")]
    await Chat().model().generate(after_calls(IMAGE))
    roles = [[message["role"] for message in body["messages"][2:]] for body in server.requests]
    assert roles == [["tool", "tool", "user"], ["tool", "tool", "assistant", "user"]]


def looking(*files):
    """Return an agent whose tool gives one of these lists of files for each call."""

    @tool(read_only=True)
    def look(number: int) -> list[File]:
        return files[number]

    return Agent("openai:m", [look], "act")


def service_that(refuses, refusal, calls):
    """Return a script that calls `look` some times, and refuses a request if `refuses` its text."""

    def script(body):
        if refuses(json.dumps(body)):
            return refusal
        made = sum(message["role"] == "tool" for message in body["messages"])
        return says(None, call("look", {"number": made}, f"c{made}")) if made < calls else says("Seen.")

    return script


def sent(server, *files):
    return [file for file in files if file.base64 in json.dumps(server.requests[-1])]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "Invalid content type. image_url is only supported by certain models."),
        (404, "No endpoints found that support image input"),
        (400, "messages[0].content must be a string"),
        (400, "m is not a multimodal model"),
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (400, "unsupported content[].type"),
        (400, "'input_file' is not supported by llamacpp at this moment"),
        (400, "image exceeds 5 MB maximum"),
    ],
)
async def test_a_refused_file_is_an_error_in_a_question_and_a_note_in_a_result(server, status, message):
    server.script = service_that(lambda text: IMAGE.base64 in text, error(status, message), calls=1)
    agent = looking([IMAGE])
    with pytest.raises(UsageError, match=f"cannot read the image file.png.*{re.escape(message)}"):
        await agent.run("What is this?", files=[IMAGE])
    assert (await agent.run("Look.")).answer == "Seen."
    assert "which you cannot see" in json.dumps(server.requests[-1])


async def test_one_bad_file_hides_no_other_in_this_run_or_the_next(server):
    server.script = service_that(lambda text: PDF.base64 in text, error(400, "Encrypted PDFs are not supported"), 2)
    agent, events = looking([IMAGE], [PDF, OTHER]), []
    result = await agent.run("Look.", on_event=events.append)
    assert sent(server, IMAGE, PDF, OTHER) == [IMAGE, OTHER]
    assert [event.text[:35] for event in events if event.kind == "notice"] == ["The model is not shown receipt.pdf."]
    good = File(data=b"%PDF-1.4 open")
    assert (await agent.run("And this?", files=[good], previous=result)).answer == "Seen."
    assert sent(server, good) == [good]


async def test_a_service_that_takes_few_images_gets_the_newest(server):
    server.script = service_that(lambda text: text.count("base64,") > 1, error(400, "At most 1 image(s)."), calls=2)
    await looking([IMAGE], [OTHER]).run("Look.")
    assert sent(server, IMAGE, OTHER) == [OTHER]


async def test_a_passing_failure_drops_no_file(server):
    server.script = [error(500, "The image worker crashed."), says("Seen.")]
    await looking().run("What is this?", files=[IMAGE])
    assert sent(server, IMAGE) == [IMAGE]
