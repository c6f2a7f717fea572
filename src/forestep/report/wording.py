"""Figures and lists as the verdict, the gate and the reports write them."""

import re
from collections.abc import Sequence

from forestep.core.text import scrub

MAX_IDS_LISTED = 8
SCORE_HEADINGS = ("Tasks solved", "Score", "95% interval")
_MAX_ID_LENGTH = 60
_MAX_DIFFERENCES_LISTED = 3
_MAX_DIFFERENCE_LENGTH = 300
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def percent(share: float) -> str:
    return f"{round(100 * share, 1):g}%"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 1:
        return f"${amount:,.4f}"
    return f"${amount:,.2f}"


def score_cells(solved: float, tasks: int, interval: tuple[float, float] | None) -> list[str]:
    """Return a table's cells under `SCORE_HEADINGS`. Without a score there is no interval."""
    if interval is None:
        return ["-", "-", "-"]
    low, high = interval
    return [f"{round(solved, 1):g}/{tasks}", f"{solved / tasks:.1%}", f"{100 * low:.1f} to {100 * high:.1f}"]


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, such as "1 task" or "2,000 tasks"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def listing(names: Sequence[str], limit: int = MAX_IDS_LISTED) -> str:
    """List the first few names, as in "a, b and 3 more"."""
    shown = ", ".join(one_line(name, _MAX_ID_LENGTH) for name in names[:limit])
    if len(names) > limit:
        return f"{shown} and {len(names) - limit:,} more"
    return shown


def fixed_and_broke(fixed: Sequence[str], broken: Sequence[str]) -> str:
    """Describe a change, as in "fixed 2 (a, b), broke 0"."""
    return f"fixed {_count_with_ids(fixed)}, broke {_count_with_ids(broken)}"


def _count_with_ids(task_ids: Sequence[str]) -> str:
    if not task_ids:
        return "0"
    return f"{len(task_ids):,} ({listing(task_ids)})"


def summarise_differences(differences: Sequence[str]) -> str:
    shown = [one_line(difference, _MAX_DIFFERENCE_LENGTH) for difference in differences[:_MAX_DIFFERENCES_LISTED]]
    if len(differences) > _MAX_DIFFERENCES_LISTED:
        shown.append(f"and {len(differences) - _MAX_DIFFERENCES_LISTED:,} more")
    return "; ".join(shown)


def one_line(text: str, limit: int) -> str:
    """Return the start of a text, on one line. Keys are masked first, since half a key could not be found."""
    line = " ".join(scrub(text).split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def spell_out_controls(text: str) -> str:
    """Write control characters, and others that a file of text should not hold, as in `\\x1b`."""
    return _CONTROLS.sub(lambda control: ascii(control[0]).strip("'"), text)
