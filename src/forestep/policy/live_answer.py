"""Showing an answer as it is written, such that nothing shown is ever taken back."""

from collections.abc import Callable

from forestep.core.errors import Halt
from forestep.core.graph import Step
from forestep.core.model import Reply
from forestep.core.secrets import without_unfinished_key
from forestep.core.text import scrub

_READINGS_PER_DOUBLING = 100


class LiveAnswer:
    """The text of one run's answer that has been passed to `show`."""

    def __init__(self, show: Callable[[str], object]) -> None:
        self._show = show
        self.shown = ""

    def extend_to(self, text: str) -> None:
        if len(text) > len(self.shown) and text.startswith(self.shown):
            piece = text[len(self.shown) :]
            self.shown = text
            self._show(piece)

    def check(self, step: Step, reply: Reply) -> None:
        """End the run if the finished reply is not the answer that it began as."""
        if scrub(step.answer or "").startswith(self.shown):
            return
        if reply.cut_off:
            raise Halt("The answer was cut off before its end. Raise the model's max_tokens.", "unreadable")
        raise Halt("The model began an answer, and then went on to something else. Ask again.", "unreadable")


class DraftAudience:
    """Streams one reply's answer. `read` finds it, and `is_final` says whether the search will keep it."""

    def __init__(
        self, live: LiveAnswer, read: Callable[[Reply], Step | None], is_final: Callable[[Step], bool]
    ) -> None:
        self._live = live
        self._read = read
        self._is_final = is_final
        self._read_up_to = 0

    @property
    def has_seen_text(self) -> bool:
        return bool(self._live.shown)

    def hear(self, partial: Reply) -> None:
        """Show more of the answer. Each reading goes through the whole reply, so a long one is read less often."""
        length = len(partial.text) + sum(len(call.arguments) for call in partial.calls)
        if abs(length - self._read_up_to) <= length // _READINGS_PER_DOUBLING:
            return
        self._read_up_to = length
        step = self._read(partial)
        if step and step.answer and self._is_final(step):
            self._live.extend_to(without_unfinished_key(scrub(step.answer)))
