"""How each variant's agent differs from the first one's: settings in words, and texts line by line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from forestep.report.compare.variants import variant_differences
from forestep.report.loading import RunData
from forestep.report.wording import counted
from forestep.runs.records import CODE_BEHIND, StoredVariant

CONTEXT_LINES = 2
_SIMILAR_ENOUGH = 0.5
"""Below this share of words in common, marking the words that changed would mark nearly all."""


@dataclass(frozen=True)
class Line:
    kind: Literal["same", "removed", "added", "skipped"]
    pieces: list[str]
    """The line's text in pieces. Those at odd positions are the words that changed."""


@dataclass(frozen=True)
class TextChange:
    name: str
    lines: list[Line]


@dataclass(frozen=True)
class Change:
    labels: list[str]
    """The labels of the rows whose agents differ from the first in just this way."""
    settings: list[str]
    texts: list[TextChange]


def changes(runs: Sequence[RunData]) -> list[Change]:
    """Return how the variants differ from the first. A strategy is left out, since a name shows it."""
    variants = {run.labels[key]: variant for run in runs for key, variant in run.variants.items()}
    found: list[Change] = []
    for label, stored in variants.items():
        settings, texts = _differences(next(iter(variants.values())), stored)
        alike = [change for change in found if change.settings == settings and change.texts == texts]
        if alike:
            alike[0].labels.append(label)
        elif settings or texts:
            found.append(Change([label], settings, texts))
    return found


def _differences(first: StoredVariant, variant: StoredVariant) -> tuple[list[str], list[TextChange]]:
    """Return the settings and the texts that differ. A text that is shown line by line is not put in words too."""
    if first.is_function or variant.is_function:
        return variant_differences(first, variant), []
    setup = dict(variant.setup)
    details = dict(variant.details)
    texts = []
    if setup["instructions"] != first.setup["instructions"]:
        texts.append(TextChange("instructions", diff(first.setup["instructions"], setup["instructions"])))
        setup["instructions"] = first.setup["instructions"]
    for name, text in variant.details.items():
        before = first.details.get(name)
        if before is None or text is None or name.startswith(CODE_BEHIND):  # Of code, only digests are kept.
            continue
        if before != text and "\n" in before + text:
            texts.append(TextChange(name, diff(before, text)))
            details[name] = before
    return variant_differences(first, replace(variant, setup=setup, details=details)), texts


def diff(old: str, new: str) -> list[Line]:
    """Return the lines that changed, with a few around them."""
    old_lines = old.split("\n") if old else []
    new_lines = new.split("\n") if new else []
    lines: list[Line] = []
    shown_until = 0
    for hunk in SequenceMatcher(None, old_lines, new_lines).get_grouped_opcodes(CONTEXT_LINES):
        for kind, old_start, old_end, new_start, new_end in hunk:
            lines += _skipped(old_start - shown_until)
            if kind == "equal":
                lines += [Line("same", [line]) for line in old_lines[old_start:old_end]]
            else:
                lines += _replacement(old_lines[old_start:old_end], new_lines[new_start:new_end])
            shown_until = old_end
    return lines + _skipped(len(old_lines) - shown_until)


def _skipped(count: int) -> list[Line]:
    return [Line("skipped", [counted(count, "unchanged line")])] if count else []


def _replacement(old_lines: list[str], new_lines: list[str]) -> Iterator[Line]:
    removed = [[line] for line in old_lines]
    added = [[line] for line in new_lines]
    for index, (old, new) in enumerate(zip(old_lines, new_lines, strict=False)):
        removed[index], added[index] = _changed_words(old, new)
    for pieces in removed:
        yield Line("removed", pieces)
    for pieces in added:
        yield Line("added", pieces)


def _changed_words(old: str, new: str) -> tuple[list[str], list[str]]:
    """Split both lines into the `pieces` of a `Line`."""
    old_words = re.findall(r"\w+\s*|\W\s*", old)
    new_words = re.findall(r"\w+\s*|\W\s*", new)
    matcher = SequenceMatcher(None, old_words, new_words)
    if matcher.ratio() < _SIMILAR_ENOUGH:
        return [old], [new]
    old_pieces: list[str] = []
    new_pieces: list[str] = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():  # Equal and changed runs alternate.
        if kind != "equal" and not old_pieces:
            old_pieces.append("")
            new_pieces.append("")
        old_pieces.append("".join(old_words[old_start:old_end]))
        new_pieces.append("".join(new_words[new_start:new_end]))
    return old_pieces, new_pieces
