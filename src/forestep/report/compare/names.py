"""What a report calls a variant: as little as tells it from the others in its run."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from forestep.agent.strategy import PARTS, split
from forestep.runs.records import CODE_BEHIND, StoredStrategy, StoredVariant, as_json

_MOST_ASPECTS = 2
_OPTION_GROUPS = ("limits", "model options", "environment")
_LONGEST_VALUE = 20
_BARE_VERSION = re.compile(r"v\d+")
_NUMBERED = ("instructions", "examples", "output type", "memory", "adapter", "environment", "state")
"""Their values are long texts or digests, however short they happen to be."""
_CODE_ASPECTS = {"the tools": "tools", "the environment": "environment", "the checks": "checks", "the function": "code"}


def short_names(variants: Sequence[StoredVariant]) -> dict[str, str]:
    """By key, and no two alike. Each is the user's name for it, if any, and then what differs among its namesakes."""
    strategies = strategy_names([variant.strategy for variant in variants])
    by_name = defaultdict(list)
    for variant in variants:
        by_name[variant.name].append(variant)

    names = {}
    for name, namesakes in by_name.items():
        agents = _agent_names(namesakes)
        strategy_differs = len({variant.strategy.name for variant in namesakes}) > 1
        for variant in namesakes:
            parts = _after_name(name, agents[variant.key])
            if strategy_differs or not parts:
                parts.append(strategies[variant.strategy.name])
            names[variant.key] = ", ".join(parts)
    return _distinct({variant.key: names[variant.key] for variant in variants})


def _after_name(name: str | None, words: list[str]) -> list[str]:
    """Such as `new, temperature 0.7`, but `new v2`."""
    if name is None:
        return list(words)
    if len(words) == 1 and _BARE_VERSION.fullmatch(words[0]):
        return [f"{name} {words[0]}"]
    return [name, *words]


def strategy_names(strategies: Sequence[StoredStrategy]) -> dict[str, str]:
    """Each strategy as the user wrote it, by its full form. Those that were written alike keep their full forms."""
    return _distinct({strategy.name: strategy.written or _without_defaults(strategy.name) for strategy in strategies})


def _distinct(names: dict[str, str]) -> dict[str, str]:
    """A name that is used twice, or is another's key, gives way to its own key."""
    uses = Counter([*names.values(), *names])
    return {key: name if uses[name] == 1 else key for key, name in names.items()}


def _agent_names(variants: Sequence[StoredVariant]) -> dict[str, list[str]]:
    """By key, the words that tell the agents apart: the model, then the file, then what was edited."""
    words: dict[str, list[str]] = {variant.key: [] for variant in variants}
    if len({variant.model for variant in variants}) > 1:
        for variant in variants:
            words[variant.key].append(variant.model)
    for group in _alike(variants, words):
        if len({variant.source for variant in group}) > 1 and _varying(group):
            for variant in group:
                if variant.source:
                    words[variant.key].append(variant.source)
    for group in _alike(variants, words):
        for key, edits in _edits(group).items():
            words[key] += edits
    return words


def _alike(variants: Sequence[StoredVariant], words: dict[str, list[str]]) -> list[list[StoredVariant]]:
    groups = defaultdict(list)
    for variant in variants:
        groups[tuple(words[variant.key])].append(variant)
    return list(groups.values())


def _edits(variants: Sequence[StoredVariant]) -> dict[str, list[str]]:
    """By key, such as `instructions v2` and `temperature 0.7`. For a function, or if much differs, just `v2`."""
    varying = _varying(variants)
    are_functions = all(variant.is_function for variant in variants)
    if len(varying) > _MOST_ASPECTS or (varying and are_functions):
        rows = list(zip(*varying.values(), strict=True))
        return {variant.key: [f"v{_number(row, rows)}"] for variant, row in zip(variants, rows, strict=True)}
    edits: dict[str, list[str]] = {variant.key: [] for variant in variants}
    for aspect, values in varying.items():
        is_spelled = aspect not in _NUMBERED and all(map(_is_short, values))
        for variant, value in zip(variants, values, strict=True):
            if is_spelled:
                edits[variant.key].append(f"{aspect} {'unset' if value is None else value}")
            else:
                edits[variant.key].append(f"{aspect} v{_number(value, values)}")
    return edits


def _varying(variants: Sequence[StoredVariant]) -> dict[str, list[Any]]:
    """Each aspect in which the agents differ, with its value in each."""
    shared_details = set(variants[0].details)
    for variant in variants:
        shared_details &= {name for name, text in variant.details.items() if text is not None}
    described = [_aspects(variant, shared_details) for variant in variants]
    aspects: dict[str, Any] = {}
    for description in described:
        aspects |= description

    varying: dict[str, list[Any]] = {}
    for aspect in aspects:
        values = [description.get(aspect) for description in described]
        if len(set(map(as_json, values))) > 1:
            varying[aspect] = values
    codes = _code_versions(variants)
    if len(set(codes)) > 1:
        varying.setdefault("code", codes)
    return varying


def _aspects(variant: StoredVariant, shared_details: set[str]) -> dict[str, Any]:
    aspects = {}
    for name, value in variant.setup.items():
        if name in _OPTION_GROUPS:
            for option, setting in (value or {}).items():
                aspects[_option_aspect(name, option)] = setting
        else:
            aspects[name] = value
    aspects["environment"] = aspects.pop("class", None)
    for name in sorted(shared_details - {"the examples"}):
        aspect = _aspect_of(name, variant)
        aspects[aspect] = [aspects.get(aspect), variant.details[name]]
    return aspects


def _option_aspect(group: str, option: str) -> str:
    if group == "model options" and option != "adapter":
        return f"model {option}"
    return option


def _aspect_of(detail: str, variant: StoredVariant) -> str:
    if detail.startswith("the address of"):
        return "server"
    if detail.startswith("the environment's text"):
        return "environment"
    if detail.startswith(CODE_BEHIND):
        return _CODE_ASPECTS[detail.removeprefix(CODE_BEHIND)]
    about_tool = any(detail.endswith(f" of {tool}") for tool in variant.setup.get("tools") or ())
    return "tools" if about_tool or "the tool " in detail else "settings"


def _code_versions(variants: Sequence[StoredVariant]) -> list[str]:
    """Counted for each strategy apart, since two strategies differ in their code anyway."""
    versions = []
    for variant in variants:
        codes = [other.strategy.code for other in variants if other.strategy.name == variant.strategy.name]
        versions.append(f"v{_number(variant.strategy.code, codes)}")
    return versions


def _is_short(value: Any) -> bool:
    return isinstance(value, str | int | float | None) and len(str(value)) <= _LONGEST_VALUE


def _number(value: Any, values: Sequence[Any]) -> int:
    """Its place among the distinct values, from 1."""
    return list(dict.fromkeys(map(as_json, values))).index(as_json(value)) + 1


def _without_defaults(full_form: str) -> str:
    """For runs in format 1, which did not keep what the user wrote."""
    parts = []
    for part in split(full_form, "+"):
        name, *settings = split(part, ":")
        defaults = split(str(PARTS[name]()), ":") if name in PARTS else []
        changed = [setting for setting in settings if setting not in defaults]
        parts.append(":".join([name, *changed]))
    return "+".join(parts)
