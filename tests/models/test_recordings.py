"""Replies that real services sent, served again from loopback. They come from Pydantic AI's tests.

OpenAI sent 42, Anthropic 26, OpenRouter 25, Mistral 23, Groq 19, DeepSeek 18, Azure OpenAI and Ollama 4 each,
and Gemini 2. The other 44 are from Bedrock's OpenAI endpoint, Snowflake, Hugging Face, Z.ai, Crusoe, Cerebras,
Heroku and Pydantic's gateway.
"""

import json

from forestep import load_model
from forestep.core.errors import ContextOverflow, ServiceError
from forestep.core.model import Message, Request
from tests.support.needs import shared
from tests.support.server import Response


async def reading_of(model, streamed):
    try:
        reply = await model.generate(Request((Message("user", "Hello."),), on_partial=repr if streamed else None))
    except ContextOverflow:
        return {"error": "overflow"}
    except ServiceError as error:
        return {"error": "retry" if error.transient else "stop"}
    if reply.fault:
        return {"error": "bad_generation"}
    calls = [{"name": call.name, "arguments": json.loads(call.arguments or "{}")} for call in reply.calls]
    counts = {name: getattr(reply.usage, name) for name in ("input_tokens", "output_tokens", "cached_tokens")}
    return {"text": reply.text, "calls": calls, "cut_off": reply.cut_off, **counts}


async def test_every_recorded_reply_is_read_as_its_service_meant_it(server):
    rows = [json.loads(line) for line in shared("cases/recordings/replies.jsonl").read_bytes().splitlines()]
    misread = []
    for row in rows:
        response = Response(row["body"].encode(), row["status"], {"content-type": row["content_type"]})
        server.script = lambda body, response=response: response
        model = load_model("anthropic:m") if row["api"] == "messages" else load_model("openai:m", api=row["api"])
        read = await reading_of(model, row["streamed"])
        if any(value is not None and read.get(name) != value for name, value in row["expected"].items()):
            misread.append(row["cassette"])
    assert misread == []
    assert len(rows) >= 207
