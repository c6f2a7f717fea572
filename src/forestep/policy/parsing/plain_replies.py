"""Telling whether text that has no label is meant for the user.

Its shape cannot tell a request from a thought, so it must show a sign. Without one, the model is asked again.
"""

import re

_ENDS_IN_QUESTION = re.compile(r"[?\uff1f\u061f]\W{0,9}\Z")
_ADDRESSES_USER = re.compile(
    r"""\b(?:you|your|please|vous|votre|veuillez|bitte|usted|você|por[ ]favor|per[ ]favore|alstublieft|proszę|lütfen
           |пожалуйста|فضلك|يرجى)\b
      | कृपया | กรุณา | 您 | 你 | (?<![申邀])[请請](?!求) | ください | 주세요""",
    re.IGNORECASE | re.VERBOSE,
)
_CALL = re.compile(
    r"\{|\w[(\[]|<\W?\w|\[TOOL_CALLS\]|to=functions\.|\S[ ]+[*_]*(?:action|thought)[*_]*:", re.IGNORECASE | re.ASCII
)


def is_for_user(text: str) -> bool:
    """Say whether a text ends in a question mark, or has a word for "you" or "please"."""
    return bool(_ENDS_IN_QUESTION.search(text) or _ADDRESSES_USER.search(text))


def mentions_call(reply: str) -> bool:
    """Say whether a reply has any trace of a call, however broken: JSON, arguments, markup, or a label in mid-line."""
    return _CALL.search(reply) is not None
