"""Telling a run's variants apart: a short name for each, and in words how two of them differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from forestep.agent.strategy import PARTS, split
from forestep.report.wording import listing
from forestep.runs.identity import detail_differences, differences
from forestep.runs.records import CODE_BEHIND, THE_FILE, VALUES, StoredStrategy, StoredVariant, as_json

_MOST_ASPECTS = 2
_OPTION_GROUPS = ("limits", "model options", "environment")
_LONGEST_VALUE = 20
_BARE_VERSION = re.compile(r"v\d+")
_NUMBERED = ("instructions", "examples", "output type", "memory", "adapter", "environment", "state")
"""Aspects that get a version number, since their values are texts or digests, however short they happen to be."""
_UNSTORED_DEFAULTS = {"temperature": 0}
_CODE_ASPECTS = ("tools", "environment", "checks", "scorer")


def short_names(variants: Sequence[StoredVariant]) -> dict[str, str]:
    """Name each variant, by key, and no two alike: the user's name, if any, then what differs among namesakes."""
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
    """Put the user's name before the words, as in `new, temperature 0.7`, but `new v2`."""
    if name is None:
        return list(words)
    if len(words) == 1 and _BARE_VERSION.fullmatch(words[0]):
        return [f"{name} {words[0]}"]
    return [name, *words]


def strategy_names(strategies: Sequence[StoredStrategy]) -> dict[str, str]:
    """Return each strategy as the user wrote it, by its full form. Two that were written alike stay in full."""
    return _distinct({strategy.name: strategy.written or _without_defaults(strategy.name) for strategy in strategies})


def _distinct(names: dict[str, str]) -> dict[str, str]:
    """Replace a name that is used twice, or is another's key, with its own key."""
    uses = Counter([*names.values(), *names])
    return {key: name if uses[name] == 1 else key for key, name in names.items()}


def _agent_names(variants: Sequence[StoredVariant]) -> dict[str, list[str]]:
    """Return, by key, the words that tell the agents apart: the model, then the file, then what was edited."""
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
    """Name each variant's edits, by key, as in `temperature 0.7`. For a function, or if much differs, just `v2`."""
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
    """Return each aspect in which the agents differ, with its value in each."""
    shared_details = set(variants[0].details)
    for variant in variants:
        shared_details &= {name for name, text in variant.details.items() if text is not None}
    described = [_aspects(variant, shared_details) for variant in variants]
    aspects = dict.fromkeys(aspect for description in described for aspect in description)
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
                aspects[f"model {option}" if name == "model options" and option != "adapter" else option] = setting
        else:
            aspects[name] = value
    aspects["environment"] = aspects.pop("class", None)
    texts = defaultdict(list)
    for name in sorted(shared_details - {"the examples"}):
        texts[_aspect_of(name, variant)].append(variant.details[name])
    return aspects | {aspect: [aspects.get(aspect), *own] for aspect, own in texts.items()}


def _aspect_of(detail: str, variant: StoredVariant) -> str:
    if detail.startswith("the address of"):
        return "server"
    if detail.startswith("the environment's text"):
        return "environment"
    if detail.startswith(CODE_BEHIND):
        role = detail.split()[-1]
        return role if role in _CODE_ASPECTS else "code"
    if detail.startswith(THE_FILE):
        return "files"
    about_tool = any(detail.endswith(f" of {tool}") for tool in variant.setup.get("tools") or ())
    return "tools" if about_tool or "the tool " in detail else "settings"


def _code_versions(variants: Sequence[StoredVariant]) -> list[str]:
    """Number the versions of the user's code, for each strategy apart, since two strategies differ anyway."""
    versions = []
    for variant in variants:
        codes = [other.strategy.code for other in variants if other.strategy.name == variant.strategy.name]
        versions.append(f"v{_number(variant.strategy.code, codes)}")
    return versions


def _is_short(value: Any) -> bool:
    return isinstance(value, str | int | float | None) and len(str(value)) <= _LONGEST_VALUE


def _number(value: Any, values: Sequence[Any]) -> int:
    """Return a value's place among the distinct values, from 1."""
    return list(dict.fromkeys(map(as_json, values))).index(as_json(value)) + 1


def _without_defaults(full_form: str) -> str:
    """Shorten a strategy of a run in format 1, which did not keep what the user wrote."""
    parts = []
    for part in split(full_form, "+"):
        name, *settings = split(part, ":")
        defaults = split(str(PARTS[name]()), ":") if name in PARTS else []
        changed = [setting for setting in settings if setting not in defaults]
        parts.append(":".join([name, *changed]))
    return "+".join(parts)


def variant_differences(first: StoredVariant, variant: StoredVariant) -> list[str]:
    """Describe how a variant's agent differs from the first, as in `temperature was 0, now 0.5`."""
    if first.is_function != variant.is_function:
        return ["a function, not an agent" if variant.is_function else "an agent, not a function"]
    return list(_differences(first, variant))


def _differences(first: StoredVariant, variant: StoredVariant) -> Iterator[str]:
    details = {name: text for name, text in variant.details.items() if text is not None}
    setup = _UNSTORED_DEFAULTS | variant.setup
    if "the examples" in details and "the examples" in first.details:  # Their text says more than their digest.
        setup["examples"] = first.setup.get("examples")
    yield from differences(_UNSTORED_DEFAULTS | first.setup, setup, "")
    texts = {name: text for name, text in details.items() if not name.startswith((CODE_BEHIND, THE_FILE))}
    yield from detail_differences(first.details, texts)
    files = sorted(name for name, text in variant.files.items() if first.files.get(name, text) != text)
    if files:
        yield f"{THE_FILE}{listing(files)} differs"
    edited = _edited_definitions(first, variant)
    if edited:
        yield f"the code of {listing(edited)} differs"
    elif _has_edited_code(first.strategy, variant.strategy):
        yield "the function's code differs" if variant.is_function else "the strategy's function or encoder differs"


def _has_edited_code(first: StoredStrategy, other: StoredStrategy) -> bool:
    """Check whether one strategy holds other code. Format 1 stored a digest even where it held none."""
    return first.name == other.name and bool(first.code and other.code) and first.code != other.code


def _edited_definitions(first: StoredVariant, variant: StoredVariant) -> list[str]:
    """Return the Python files that both use, and that differ. Earlier releases stored the names of definitions."""
    edited: set[str] = set()
    for detail, text in variant.details.items():
        if detail.startswith(CODE_BEHIND):
            before = _digests(first.details.get(detail))
            after = _digests(text)
            edited.update(name for name in before.keys() & after.keys() if before[name] != after[name])
    edited -= variant.setup["tools"].keys()
    return sorted(edited - {VALUES} or edited)


def _digests(text: str | None) -> dict[str, str]:
    return dict(line.rsplit(" ", 1) for line in (text or "").splitlines())
