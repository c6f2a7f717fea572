"""Learning from a server's refusals how to write the requests that it takes."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from forestep.core.model import Message, Request
from forestep.models.completion import Json
from forestep.models.failures import StatusError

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
_NO_SYSTEM_ROLE = re.compile(
    r"(not support|got|role) '?system\b|system (role|messages?|prompts?) (is |are )?not (support|allow)"
    r"|developer instruction is not enabled|(?<!system message, )conversation roles must alternate",
    re.IGNORECASE,
)
_NO_USER_AFTER_TOOL = re.compile(r"role 'user' after role 'tool'")
_NO_IMAGES = re.compile(
    r"support (images(?! (larger|over|of|with|in)\b)|image input|vision|multimodal)"
    r"|image input( modality)? is not|data required for image input"
    r"|not a multimodal|image_url is only supported|(variant|type\W*|server\W*) `?image_url",
    re.IGNORECASE,
)
_NO_SUCH_PART = re.compile(
    r"content\W* must be a string|(part|content\[\]\.)\s?type|unknown variant|either text or image_url"
    r"|(value|tag):? '?(file|document)\b|support (file|pdf|document)|(pdf|document)s? (input )?(is|are) not support",
    re.IGNORECASE,
)


@dataclass
class Refusals:
    """What a server has refused, so that later requests go without it."""

    fields: set[str] = field(default_factory=set)
    values: set[tuple[str, str]] = field(default_factory=set)
    fields_in_items: set[str] = field(default_factory=set)
    streaming: bool = False
    system_role: bool = False
    user_after_tool: bool = False

    def learn(self, refusal: StatusError, request: Request, body: Json, users_fields: Json) -> bool:
        """Note what a refusal blames, and return whether its request is now worth sending again."""
        text = refusal.text
        blamed = {name for name in _OPTIONAL if name in body and _mentions(text, name)}
        items = [item for name in _LISTS_OF_ITEMS for item in body.get(name, ())]
        in_items = {name for name in _OPTIONAL_IN_ITEMS if _mentions(text, name) and any(name in x for x in items)}
        forms = body.keys() & _FORM_FIELDS - users_fields.keys()
        if in_items and _UNKNOWN_FIELD.search(text):
            self.fields_in_items |= in_items
        elif _has_system_prompt(request) and _NO_SYSTEM_ROLE.search(text):
            self.system_role = True
        elif _user_after_tool(body) and _NO_USER_AFTER_TOOL.search(text):
            self.user_after_tool = True
        elif blamed and (_UNSUPPORTED.search(text) or refusal.status in (400, 422)):
            if _ABOUT_A_VALUE.search(text) and "seed" not in blamed:  # No seed is ever sent twice.
                self.values |= {(name, str(body[name])) for name in blamed}
            else:
                self.fields |= blamed
        elif forms and _ABOUT_A_FORM.search(text):
            self.fields |= forms
        elif body.get("stream") and _ABOUT_STREAMING.search(text):
            self.streaming = True
        else:
            return False
        return True

    def fit_request(self, request: Request) -> Request:
        """Put the system prompt at the start of the user's first message, if its role was refused."""
        if not (self.system_role and _has_system_prompt(request)):
            return request
        system, *messages = request.messages
        first = messages.pop(0) if messages and messages[0].role == "user" else Message("user", "")
        joined = replace(first, content=f"{system.content}\n\n{first.content}")
        return replace(request, messages=(joined, *messages))

    def fit_body(self, body: Json) -> Json:
        """Return a body without the fields and values that were refused."""
        refused = self.fields | {name for name, value in self.values if str(body.get(name)) == value}
        body = _without(body, refused)
        if self.fields_in_items:
            for name in body.keys() & _LISTS_OF_ITEMS:
                body[name] = [_without(item, self.fields_in_items) for item in body[name]]
        while self.user_after_tool and (place := _user_after_tool(body)):
            body["messages"].insert(place, {"role": "assistant", "content": "I have the results."})
        return body


def refuses_tools(refusal: StatusError) -> bool:
    return bool(_UNSUPPORTED.search(refusal.text) and _ABOUT_TOOLS.search(refusal.text))


def refused_files(refusal: StatusError, request: Request) -> Literal["images", "pdfs"] | None:
    """Return the kind of file that the server says its model cannot see. One damaged file says nothing of the kind."""
    files = [file for message in request.messages for file in message.files]
    if any(file.is_image for file in files) and _NO_IMAGES.search(refusal.text):
        return "images"
    if files and (_NO_IMAGES.search(refusal.text) or _NO_SUCH_PART.search(refusal.text)):
        return "images" if all(file.is_image for file in files) else "pdfs"
    return None


def _has_system_prompt(request: Request) -> bool:
    return any(message.role == "system" for message in request.messages[:1])


def _user_after_tool(body: Json) -> int | None:
    """Return the place of the first user's message that follows a tool's result, which Mistral refuses."""
    roles = [message["role"] for message in body.get("messages", ())]
    return next((place for place in range(1, len(roles)) if roles[place - 1 : place + 1] == ["tool", "user"]), None)


def _mentions(text: str, name: str) -> bool:
    """Check whether an error names a field. Some servers say `stop_sequences` for `stop`."""
    return bool(re.search(rf"\b{name}(\b|_seq)", text, re.IGNORECASE))


def _without(fields: Json, names: set[str]) -> Json:
    return {name: value for name, value in fields.items() if name not in names}
