"""Which of a run's stored variants an agent is, or the key that it gets as a new one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from forestep.runs.files import absolute, digest_of, is_unchanged
from forestep.runs.identity import as_stored, detail_differences, differences
from forestep.runs.records import CODE_BEHIND, SCORER_CODE, THE_FILE, VALUES, StoredStrategy, StoredVariant


@dataclass(frozen=True)
class AgentIdentity:
    """An agent as a run stores it: all that its results depend on, apart from what the whole run shares."""

    strategy: StoredStrategy
    setup: Mapping[str, Any]
    """It must match in full."""
    details: Mapping[str, str]
    """Texts that must match where the stored variant has them."""
    name: str | None = None
    source: str | None = field(default=None, compare=False)
    samples: bool | None = None

    def with_details(self, more: Mapping[str, str]) -> "AgentIdentity":
        return replace(self, details={**self.details, **more})

    def agent_differences(self, stored: StoredVariant) -> Iterator[str]:
        """Say how a stored variant differs from this agent, in anything but the strategy."""
        yield from detail_differences(stored.details, self.details)
        yield from differences(stored.setup, self.setup, "")
        for name, digest in stored.files.items():
            if not is_unchanged(name, digest):
                yield f"{THE_FILE}{name} has changed"

    def has_agent_of(self, stored: StoredVariant) -> bool:
        return self.name == stored.name and not any(self.agent_differences(stored))

    def has_edited_code_of(self, stored: StoredVariant) -> bool:
        """Whether a stored variant has this strategy's text, but other code of the user's in it."""
        code = self.strategy.code
        return self.strategy.name == stored.strategy.name and bool(code) and code != stored.strategy.code

    def matches(self, stored: StoredVariant) -> bool:
        same_strategy = self.strategy.name == stored.strategy.name and not self.has_edited_code_of(stored)
        return same_strategy and self.has_agent_of(stored)


def edited_files(stored: StoredVariant) -> list[str]:
    """Return the files of a variant's agent, code and data alike, that are no longer as its episodes had them."""
    edited = [name for name, digest in stored.files.items() if not is_unchanged(name, digest)]
    for detail, text in stored.details.items():
        if text and detail.startswith(CODE_BEHIND) and detail != SCORER_CODE:
            *lines, last = text.split("\n")
            if last.startswith(VALUES):  # Earlier releases listed definitions, and not files.
                digests = dict(line.rsplit(" ", 1) for line in lines)
                edited += [name for name, digest in digests.items() if digest != digest_of(absolute(name))]
    return edited


def place(identities: Sequence[AgentIdentity], stored: Sequence[StoredVariant]) -> list[StoredVariant]:
    """Return each identity's variant as the run should store it: one that is there, updated, or a new one."""
    known = {variant.key: variant for variant in stored}
    placed: dict[str, StoredVariant] = {}
    for identity in identities:
        matching = [variant for variant in known.values() if variant.key not in placed and identity.matches(variant)]
        if matching:
            # One that lacks a detail matches whatever the detail is, so a fuller match comes first.
            exact = [variant for variant in matching if _described(variant) == identity.details.keys()]
            variant = _updated((exact or matching)[-1], identity)
        else:
            variant = _new(identity, _key_stem(identity, identities, stored), known)
        known[variant.key] = variant
        placed[variant.key] = variant
    return list(placed.values())


def _described(variant: StoredVariant) -> set[str]:
    """Return the names of the details that were known before its episodes ran."""
    return {name for name in variant.details if not name.startswith(THE_FILE)}


def _updated(stored: StoredVariant, identity: AgentIdentity) -> StoredVariant:
    return replace(
        stored,
        strategy=replace(stored.strategy, written=identity.strategy.written),
        details={**identity.details, **stored.details},
        source=identity.source or stored.source,
        samples=identity.samples,
    )


def _new(identity: AgentIdentity, stem: str, known: Mapping[str, StoredVariant]) -> StoredVariant:
    """Make a new variant. One agent has one version under all its strategies, so `#2` always means the same."""
    versions = [variant.version for variant in known.values() if variant.name == identity.name]
    version = max(versions, default=0) + 1
    details: dict[str, str | None] = dict(identity.details)
    for sibling in known.values():
        if identity.has_agent_of(sibling) and _key(stem, sibling.version) not in known:
            version = sibling.version
            details |= sibling.details
    while _key(stem, version) in known:  # A user's name may be another variant's strategy.
        version += 1
    return StoredVariant(
        key=_key(stem, version),
        strategy=identity.strategy,
        setup=as_stored(identity.setup),
        details=details,
        name=identity.name,
        version=version,
        source=identity.source,
        samples=identity.samples,
    )


def _key_stem(identity: AgentIdentity, identities: Sequence[AgentIdentity], stored: Sequence[StoredVariant]) -> str:
    if identity.name is None:
        return identity.strategy.name
    strategies = {other.strategy.name for other in identities if other.name == identity.name}
    strategies |= {other.strategy.name for other in stored if other.name == identity.name}
    if len(strategies) == 1:
        return identity.name
    return f"{identity.name} {identity.strategy.name}"


def _key(stem: str, version: int) -> str:
    return stem if version == 1 else f"{stem} #{version}"
