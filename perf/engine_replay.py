"""Give recorded calls to whichever Forestep is on the path, and print the time and the replies as JSON."""

import asyncio
import json
import sys
import time
from pathlib import Path

from forestep import Request, load_model
from forestep.core.model import Message


def read_request(fields: dict) -> Request:
    messages = tuple(Message(role, content) for role, content in fields.pop("messages"))
    return Request(messages, **fields)


async def replay(source: str, precision: str, waves: list[list[Request]]) -> dict:
    replies = []
    async with load_model(f"local:{source}", precision=precision, device="cpu") as model:
        started = time.perf_counter()
        for wave in waves:
            calls = [model.score(request) if request.continuations else model.generate(request) for request in wave]
            replies += await asyncio.gather(*calls)
        seconds = time.perf_counter() - started
    return {
        "seconds": seconds,
        "texts": [reply.text for reply in replies],
        "logprobs": [logprob for reply in replies for logprob in reply.logprobs],
    }


source, precision, calls_file = sys.argv[1:]
waves = [list(map(read_request, wave)) for wave in json.loads(Path(calls_file).read_text())]
print(json.dumps(asyncio.run(replay(source, precision, waves))), flush=True)
