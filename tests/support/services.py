"""Each service's documented shapes: how it replies, how it reports an overflow, and what it insists on.

Every reply reads 100 tokens, 40 of them from a cache where the service has one, and writes 10. One that calls tools
carries `SEAL`, in the place where the service keeps its model's reasoning.
"""

import json

from forestep import load_model
from tests.support.server import Response, call, error, says

SEAL = "c2VhbGVk"


class Chat:
    spec, options, path = "openai:m", {}, "/v1/chat/completions"
    key_variable = "OPENAI_API_KEY"
    cached = 40
    overflow = error(400, "Your messages resulted in 9001 tokens.", code="context_length_exceeded")

    def model(self, **options):
        return load_model(self.spec, **self.options, **options)

    def says(self, text, *calls, cut=False):
        written = [call(name, args, f"c{place}") for place, (name, args) in enumerate(calls)]
        return says(text, *written, finish="length" if cut else "stop", reasoning=SEAL if calls else None)

    def error(self, status, message):
        return error(status, message)

    def results(self, body):
        """Each call that the request replays: its name, its arguments and its result."""
        outputs = {m["tool_call_id"]: m["content"] for m in body["messages"] if m["role"] == "tool"}
        calls = [each for message in body["messages"] for each in message.get("tool_calls", ())]
        return [(c["function"]["name"], self.arguments(c["function"]["arguments"]), outputs[c["id"]]) for c in calls]

    arguments = staticmethod(json.loads)

    def seal(self, body):
        return body["messages"][2]["reasoning"]

    def cap(self, body):
        return body["max_completion_tokens"]


class VLLM(Chat):
    spec, key_variable = "vllm:m", "VLLM_API_KEY"
    overflow = error(400, "This model's maximum context length is 4096 tokens.", code=400, type="BadRequestError")


class Gemini(Chat):
    spec, key_variable = "gemini:m", "GEMINI_API_KEY"

    def error(self, status, message, **fields):
        return Response([{"error": {"code": status, "message": message, **fields}}], status)

    @property
    def overflow(self):
        return self.error(400, "The input token count (9001) exceeds the maximum number of tokens allowed (8192).")

    def says(self, text, *calls, cut=False):
        response = super().says(text, *calls, cut=cut)
        message = response.body["choices"][0]["message"]
        del message["reasoning"]
        if calls:
            message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": SEAL}}
        response.body["usage"] |= {"completion_tokens": 3, "total_tokens": 110}
        return response

    def seal(self, body):
        return body["messages"][2]["tool_calls"][0]["extra_content"]["google"]["thought_signature"]


class Ollama(Chat):
    spec, key_variable, path = "ollama:m", "OLLAMA_API_KEY", "/api/chat"
    cached = 0
    overflow = Response({"error": "the input length exceeds the context length"}, 400)

    def error(self, status, message):
        return Response({"error": message}, status)

    def says(self, text, *calls, cut=False):
        message = {"role": "assistant", "content": text}
        if calls:
            message |= {"thinking": SEAL, "tool_calls": [{"function": {"name": n, "arguments": a}} for n, a in calls]}
        counts = {"prompt_eval_count": 100, "eval_count": 10}
        return Response({"message": message, "done": True, "done_reason": "length" if cut else "stop", **counts})

    def arguments(self, written):
        return written

    def seal(self, body):
        return body["messages"][2]["thinking"]

    def cap(self, body):
        return body["options"]["num_predict"]


class Responses(Chat):
    options, path = {"api": "responses"}, "/v1/responses"

    def says(self, text, *calls, cut=False):
        output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SEAL}]
        if text:
            parts = [{"type": "output_text", "text": text, "annotations": []}]
            output += [{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": parts}]
        for place, (name, args) in enumerate(calls):
            ids = {"id": f"fc_{place}", "call_id": f"c{place}"}
            output += [{"type": "function_call", "name": name, "arguments": json.dumps(args), **ids}]
        usage = {"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 40}}
        ending = {"reason": "max_output_tokens"} if cut else None
        return Response({"error": None, "incomplete_details": ending, "output": output, "usage": usage})

    def results(self, body):
        assert all("type" in item for item in body["input"])
        outputs = {item["call_id"]: item["output"] for item in body["input"] if "output" in item}
        calls = [item for item in body["input"] if item.get("type") == "function_call"]
        return [(each["name"], json.loads(each["arguments"]), outputs[each["call_id"]]) for each in calls]

    def seal(self, body):
        return body["input"][2]["encrypted_content"]

    def cap(self, body):
        return body["max_output_tokens"]


class Anthropic(Chat):
    spec, path = "anthropic:m", "/v1/messages"
    key_variable = "ANTHROPIC_API_KEY"

    def error(self, status, message):
        return Response({"type": "error", "error": {"type": "invalid_request_error", "message": message}}, status)

    @property
    def overflow(self):
        return self.error(400, "prompt is too long: 200001 tokens > 200000 maximum")

    def says(self, text, *calls, cut=False):
        blocks = [{"type": "thinking", "thinking": "", "signature": SEAL}, {"type": "text", "text": text}]
        blocks += [{"type": "tool_use", "id": f"c{i}", "name": n, "input": a} for i, (n, a) in enumerate(calls)]
        usage = {"input_tokens": 10, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 50}
        ending = "max_tokens" if cut else "tool_use" if calls else "end_turn"
        return Response({"content": blocks, "stop_reason": ending, "usage": usage | {"output_tokens": 10}})

    def results(self, body):
        turns = body["messages"]
        assert [turn["role"] for turn in turns] == ["user", "assistant"] * (len(turns) // 2) + ["user"]
        blocks = [block for turn in turns for block in turn["content"]]
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        outputs = {block["tool_use_id"]: block["content"] for block in blocks if block["type"] == "tool_result"}
        return [(b["name"], b["input"], outputs[b["id"]]) for b in blocks if b["type"] == "tool_use"]

    def seal(self, body):
        return body["messages"][1]["content"][0]["signature"]

    def cap(self, body):
        return body["max_tokens"]


SERVICES = [Chat(), Responses(), Anthropic(), Gemini(), Ollama(), VLLM()]
