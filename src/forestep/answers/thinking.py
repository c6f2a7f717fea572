"""A reasoning model's <think> block, whose drafts are neither decisions nor answers."""

import re

from forestep.core.errors import Unusable

_OPENING = re.compile(r"^[ \t]*<(think|thinking)>", re.MULTILINE)
_LONE_CLOSING = re.compile(r"^</think>|</think>[ \t]*$", re.MULTILINE)


def after_thinking(reply: str) -> str:
    """All that follows the last block, exactly as it was written."""
    return reply.rpartition("</think>")[2]


def without_thinking(reply: str) -> str:
    """The reply without its blocks, for one that may quote the tags in code. Raises `Unusable` if one never ends."""
    reply = reply.replace("\r\n", "\n").strip()
    opening = _OPENING.search(reply)
    if opening and "```" not in reply[: opening.start()]:
        _, closed, rest = reply[opening.end() :].partition(f"</{opening[1]}>")
        if not closed:
            raise Unusable("The reply ended while you were still thinking. Think more briefly.")
        return without_thinking(reply[: opening.start()] + rest)
    closing = _LONE_CLOSING.search(reply)  # Some chat templates open the block in the prompt.
    if closing and "<think>" not in reply[: closing.start()]:
        return reply[closing.end() :].strip()
    return reply
