"""The text of a reply while it is being written."""

from collections.abc import Callable, Sequence

_UNFINISHED = "\ufffd"
"""What a character decodes to while its other bytes are in the next token."""


class ReplyText:
    """Decodes only the latest tokens. Those just before go along, since a token's text can depend on them."""

    def __init__(self, decode: Callable[[list[int]], str], stop: Sequence[str]) -> None:
        self.text = ""
        self.has_stop = False
        self._decode = decode
        self._stop = stop
        self._settled = ""
        self._before: list[int] = []
        self._pending: list[int] = []

    def extend(self, tokens: list[int]) -> None:
        self._pending += tokens
        piece = self._decode(self._before + self._pending)[len(self._decode(self._before)) :]
        self.text = self._settled + piece.rstrip(_UNFINISHED)
        self.has_stop = any(stop in self.text[max(0, len(self._settled) - len(stop)) :] for stop in self._stop)
        if piece and not piece.endswith(_UNFINISHED):
            self._settled = self.text
            self._before = self._pending
            self._pending = []
