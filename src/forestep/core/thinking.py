"""A model's reasoning blocks, such as <think>, whose drafts are neither decisions nor answers."""

import re

from forestep.core.errors import Unusable

_HARMONY = "<|channel|>analysis<|message|>"
_CLOSING_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<reflection>": "</reflection>",
    "<scratchpad>": "</scratchpad>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "\u25c1think\u25b7": "\u25c1/think\u25b7",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
    _HARMONY: "<|end|>",
}
"""The tags that end a model's reasoning block, by the tag that opens it."""
_ANY_OPENING = "|".join(map(re.escape, _CLOSING_TAGS))
_ANY_CLOSING = "|".join(re.escape(tag) for opening, tag in _CLOSING_TAGS.items() if opening != _HARMONY)
# A tag in the middle of a line is only being talked about.
_OPENING = re.compile(rf"^[ \t]*(?:<\|start\|>assistant)?({_ANY_OPENING})|({_ANY_OPENING})[ \t]*$", re.MULTILINE)
_LONE_CLOSING = re.compile(rf"^(?:{_ANY_CLOSING})|(?:{_ANY_CLOSING})[ \t]*$", re.MULTILINE)
# The second is what is left of the first once a server has dropped the special tokens.
_HARMONY_FINAL = re.compile(r"<\|channel\|>final<\|message\|>|assistantfinal")


def after_thinking(reply: str) -> str:
    """Return all that follows a reply's last reasoning block, such as <think>, exactly as it was written."""
    return re.split(f"{_ANY_CLOSING}|{_HARMONY_FINAL.pattern}", reply)[-1]


def without_thinking(reply: str) -> str:
    """Remove a reply's reasoning blocks, whose drafts are neither decisions nor answers.

    Tags that are only quoted, as in code, are kept. Raises `Unusable` if a block never ends.
    """
    reply = _HARMONY_FINAL.split(reply.replace("\r\n", "\n"))[-1].strip().removesuffix("<|return|>")
    while (opening := _OPENING.search(reply)) and "```" not in reply[: opening.start()]:
        _, closed, rest = reply[opening.end() :].partition(_CLOSING_TAGS[opening[1] or opening[2]])
        if not closed:
            raise Unusable("The reply ended while you were still thinking. Think more briefly.")
        reply = (reply[: opening.start()] + rest).strip()
    closing = _LONE_CLOSING.search(reply)  # Some chat templates open the block in the prompt.
    if closing and not re.search(_ANY_OPENING, reply[: closing.start()]):
        return reply[closing.end() :].strip()
    return reply
