"""PDDL as the planning competitions write it, made fit for a parser that is stricter than their planners."""

import re
from collections import defaultdict
from pathlib import Path

from forestep.core.errors import UsageError

ROOT_TYPE = "any_object"
"""Stands for the type `object`, which the parser accepts only in some places."""

_GROUP = r"\([^()]*\)"
_UNNEEDED = re.compile(
    rf"""\(\s*:(?:requirements|functions|metric)\b(?:[^()]|\((?:[^()]|{_GROUP})*+\))*+\)
    | \(\s*increase\s*\(\s*total-cost\s*\)\s*(?:{_GROUP}|[\d.]+)\s*\)
    | \(\s*=\s*{_GROUP}\s*-?[\d.]+\s*\)""",
    re.VERBOSE,
)
"""Declarations, which files often get wrong, and action costs with their starting values."""
_DOMAIN_NAME = re.compile(r"\(\s*domain\s+[^\s()]+\s*\)")
_REQUIREMENTS = " (:requirements :strips :typing :equality :negative-preconditions)"
_BEYOND_STRIPS = {
    ":durative-action": "actions that take time",
    ":derived": "derived predicates",
    "when": "conditional effects",
    "forall|exists": "quantifiers",
    "or|imply": "disjunctions",
    "increase|decrease|assign|scale-up|scale-down|[<>]=?": "numbers other than action costs",
    ":constraints|preference": "preferences",
    "oneof|probabilistic": "uncertain effects",
}
_TYPES = re.compile(r"\(\s*:types\b([^()]*)\)")
_OF_ROOT_TYPE = re.compile(r"(?<=\s)-([ \t]*)object(?![\w-])")


def as_strips(text: str, file: Path) -> str:
    """The text without comments and costs, declaring all that we support. Every line keeps its number."""
    text = _without_comments(text)
    text = _UNNEEDED.sub(_as_blank, text)
    for keywords, feature in _BEYOND_STRIPS.items():
        if found := re.search(rf"\(\s*({keywords})(?=\s*\(|(?<=:derived)|(?<=:durative-action))", text):
            line = text.count("\n", 0, found.start()) + 1
            raise UsageError(f"{file}, line {line}: it has {feature} ({found[1]}), which go beyond STRIPS.")
    types = f" (:types {' '.join({ROOT_TYPE, *parent_types(text)} - {'object'})})"
    text = _OF_ROOT_TYPE.sub(f"- {ROOT_TYPE}", _TYPES.sub(_as_blank, text))
    return _DOMAIN_NAME.sub(lambda found: found[0] + _REQUIREMENTS + types, text, count=1)


def parent_types(domain: str) -> dict[str, set[str]]:
    """A type may be declared more than once, and so have several."""
    parents: dict[str, set[str]] = defaultdict(set)
    declared = " ".join(_TYPES.findall(_without_comments(domain)))
    words = iter(re.findall(r"-|[^\s-]\S*", declared))
    waiting: list[str] = []
    for word in words:
        if word == "-":
            word = next(words, "object")
            for child in waiting:
                parents[child].add(word)
            waiting = []
        else:
            waiting.append(word)
        parents.setdefault(word, set())
    return dict(parents)


def _without_comments(text: str) -> str:
    return re.sub(r";.*", "", text)


def _as_blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")
