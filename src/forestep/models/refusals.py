"""Learning from a server's refusals how to write the requests that it takes."""

import re
from dataclasses import replace

from forestep.core.model import Message, Request
from forestep.models.completion import Json
from forestep.models.failures import StatusError

Refusals = set[str]
"""What a server has refused: `FIELD`, `FIELD=VALUE`, `[].FIELD` in a message or a tool, or a mark below."""
STREAMING = "(streaming)"
_SYSTEM_ROLE = "(system role)"
_USER_AFTER_TOOL = "(user after tool)"

_OPTIONAL = ("stop", "stop_sequences", "temperature", "seed", "max_completion_tokens", "stream_options")
_OPTIONAL_IN_ITEMS = ("reasoning", "reasoning_content", "reasoning_details", "phase", "eager_input_streaming")
_LISTS_OF_ITEMS = ("messages", "input", "tools")
_FORM_FIELDS = {"grammar", "structured_outputs", "format"}

_UNSUPPORTED = re.compile(
    r"support|unrecogni[sz]ed|unknown|not (allowed|permitted|available|enabled)|requires?\b|cannot be used|disabled",
    re.IGNORECASE,
)
_UNKNOWN_FIELD = re.compile(r"unsupported|unrecogni[sz]ed|unknown|not permitted", re.IGNORECASE)
_ABOUT_TOOLS = re.compile(r"\btools?\b|tool[_ -](choice|call|use)|function[_ ]call|--jinja", re.IGNORECASE)
_ABOUT_A_FORM = re.compile(r"grammar|schema|format|structured.output|sampler", re.IGNORECASE)
_ABOUT_STREAMING = re.compile(r"\bstream(ing)?\b", re.IGNORECASE)
_ABOUT_A_VALUE = re.compile(r"\bvalue\b|range|between|must be|should be|(less|greater) than|at (most|least)|too ", re.I)
_ABOUT_ROLES = re.compile(r"\broles?\b|system (message|prompt|instruction)|developer instruction", re.IGNORECASE)
_ABOUT_FILES = re.compile(
    r"image|pdf|document(?!ation)|(\b|_)files?\b|multimodal|\bvision|media.type"
    r"|content\W*(must be a string|part|type|blocks)|part.type",
    re.IGNORECASE,
)


def blamed_by(refusal: StatusError, request: Request, body: Json, users_fields: Json) -> Refusals:
    """Return what a refusal seems to blame. That is a guess until the request has succeeded without it."""
    text = refusal.text
    items = [item for name in _LISTS_OF_ITEMS for item in body.get(name, ())]
    in_items = {name for name in _OPTIONAL_IN_ITEMS if _mentions(text, name) and any(name in item for item in items)}
    if in_items and _UNKNOWN_FIELD.search(text):
        return {f"[].{name}" for name in in_items}
    if "role 'user' after role 'tool'" in text and _user_after_tool(body):
        return {_USER_AFTER_TOOL}
    if "include" in body and "encrypted content is not supported" in text.lower():
        return {"include"}
    if _has_system_prompt(request) and _ABOUT_ROLES.search(text):
        return {_SYSTEM_ROLE}
    fields = {name for name in _OPTIONAL if name in body and _mentions(text, name)}
    if fields and (_UNSUPPORTED.search(text) or refusal.status in (400, 422)):
        only_values = _ABOUT_A_VALUE.search(text) and "seed" not in fields  # No seed is ever sent twice.
        return {f"{name}={body[name]}" for name in fields} if only_values else fields
    if (forms := body.keys() & _FORM_FIELDS - users_fields.keys()) and _ABOUT_A_FORM.search(text):
        return forms
    return {STREAMING} if body.get("stream") and _ABOUT_STREAMING.search(text) else set()


def blames_tools(refusal: StatusError) -> bool:
    return bool(_UNSUPPORTED.search(refusal.text) and _ABOUT_TOOLS.search(refusal.text))


def blames_files(refusal: StatusError, request: Request) -> bool:
    """Check whether a refusal is about a request's files. A server's own error may pass, unless it says otherwise."""
    is_lasting = refusal.status < 500 or re.search("support|required", refusal.text)
    has_files = any(message.files for message in request.messages)
    return bool(has_files and is_lasting and _ABOUT_FILES.search(refusal.text))


def fit_request(request: Request, refusals: Refusals) -> Request:
    """Put the system prompt at the start of the user's first message, if its role was refused."""
    if _SYSTEM_ROLE not in refusals or not _has_system_prompt(request):
        return request
    system, *messages = request.messages
    first = messages.pop(0) if messages and messages[0].role == "user" else Message("user", "")
    joined = replace(first, content=f"{system.content}\n\n{first.content}")
    return replace(request, messages=(joined, *messages))


def fit_body(body: Json, refusals: Refusals) -> Json:
    """Return a body without the fields and values that were refused."""
    if not refusals:
        return body
    if "max_completion_tokens" in refusals & body.keys():
        body = {"max_tokens": body["max_completion_tokens"]} | body
    refused = refusals | {name for name in _OPTIONAL if f"{name}={body.get(name)}" in refusals}
    body = {name: value for name, value in body.items() if name not in refused}
    if "options" in body:  # Where Ollama has them.
        body["options"] = {name: value for name, value in body["options"].items() if name not in refused}
    for part in body.keys() & _LISTS_OF_ITEMS:
        body[part] = [{name: item[name] for name in item if f"[].{name}" not in refused} for item in body[part]]
    while _USER_AFTER_TOOL in refusals and (place := _user_after_tool(body)):
        body["messages"].insert(place, {"role": "assistant", "content": "I have the results."})
    return body


def _has_system_prompt(request: Request) -> bool:
    return any(message.role == "system" for message in request.messages[:1])


def _user_after_tool(body: Json) -> int | None:
    """Return the place of the first user's message that follows a tool's result, which Mistral refuses."""
    roles = [message["role"] for message in body.get("messages", ())]
    return next((place for place in range(1, len(roles)) if roles[place - 1 : place + 1] == ["tool", "user"]), None)


def _mentions(text: str, name: str) -> bool:
    """Check whether an error names a field. Some servers say `stop_sequences` for `stop`."""
    return bool(re.search(rf"\b{name}(\b|_seq)", text, re.IGNORECASE))
