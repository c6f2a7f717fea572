"""How one text differs from another, in a line."""

import difflib
import os

_MOST_CHANGES = 2
_EXCERPT_LENGTH = 120
_LEAD = 30


def describe_change(old: str, new: str) -> str:
    """Such as `line 3 was 'within 7 days', now 'within 30 days'`."""
    old_lines = old.split("\n")
    new_lines = new.split("\n")
    if len(old_lines) == len(new_lines) == 1:
        return _was_now(old, new)
    changes = []
    for kind, old_start, old_end, start, end in difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if kind != "equal":
            before = "\n".join(old_lines[old_start:old_end])
            after = "\n".join(new_lines[start:end])
            changes.append(f"line {start + 1} {_was_now(before, after)}")
    if len(changes) > _MOST_CHANGES:
        changes[_MOST_CHANGES:] = [f"and {len(changes) - _MOST_CHANGES} more changes"]
    return ", ".join(changes)


def _was_now(old: str, new: str) -> str:
    """Long texts are shown from just before their first difference."""
    start = 0
    if max(len(old), len(new)) > _EXCERPT_LENGTH:
        shared = os.path.commonprefix([old, new])  # noqa: RUF071 (These are texts, not paths.)
        start = max(0, len(shared) - _LEAD)
    return f"was {_excerpt(old, start)!r}, now {_excerpt(new, start)!r}"


def _excerpt(text: str, start: int) -> str:
    end = start + _EXCERPT_LENGTH
    opening = "..." if start else ""
    closing = "..." if end < len(text) else ""
    return f"{opening}{text[start:end]}{closing}"
