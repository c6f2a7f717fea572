"""The game's texts in fewer tokens, for a tuned model. Adapters depend on this wording, so it must not change."""

import re

_ROOM = re.compile(r"You are in the middle of a room\. Looking quickly around you, you see (.+)\.")
_CONTENTS = re.compile(r"(?:You open the [\w ]+\. )?(?:On the [\w ]+|The [\w ]+ is open\. In it), you see (.+)\.")
_CLOSED = re.compile(r"The \w+ \d+ is closed\.")
_CONFIRMATION = re.compile(r"You (?:pick up|put|close|heat|cool|clean|turn on|turn off) the [\w /]+\.")
_NAME = re.compile(r"(\w+) (\d+)")


def abridge(text: str) -> str:
    """It leaves out only fixed phrases, and what the command has just named."""
    text = _ROOM.sub(_room, text)
    text = _CONTENTS.sub(_contents, text)
    text = _CLOSED.sub("Closed", text)
    return _CONFIRMATION.sub("OK", text)


def _room(sentence: re.Match[str]) -> str:
    """Places of one kind are numbered from 1, so the highest stands for them all."""
    highest: dict[str, int] = {}
    for kind, number in _NAME.findall(sentence[1]):
        highest[kind] = max(int(number), highest.get(kind, 0))
    return "Room " + " ".join(f"{kind} {number}" for kind, number in highest.items())


def _contents(sentence: re.Match[str]) -> str:
    names = " ".join(name[0] for name in _NAME.finditer(sentence[1]))
    return f"See {names or 'nothing'}"
