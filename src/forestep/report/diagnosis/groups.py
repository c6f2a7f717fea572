"""A report's failures in groups: by what their traces show, and by the causes that models have given."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import quote

from forestep.core.errors import UsageError
from forestep.report.diagnosis import kinds
from forestep.report.diagnosis.cause_prompts import evidence_digest
from forestep.report.diagnosis.cause_store import Label, read_labels
from forestep.report.diagnosis.causes import can_be_labelled
from forestep.report.diagnosis.failures import Failure, one_line, read_failures
from forestep.report.diagnosis.signs import SignReader
from forestep.report.loading import RunData

_MAX_EVIDENCE = 400


@dataclass(frozen=True)
class FailedEpisode:
    id: str
    run: str
    variant: str
    """Its row's name."""
    task: str
    repeat: int
    evidence: str
    link: str
    """What opens it, after the viewer's address or the name of an HTML report."""


@dataclass(frozen=True)
class Group:
    kind: str
    title: str
    subject: str
    suggestion: str
    count: int
    by_variant: dict[str, int]
    episodes: list[FailedEpisode]


@dataclass(frozen=True)
class Causes:
    """One model's labels."""

    model: str
    groups: list[Group]
    unlabelled: int
    """Failures that it has not been asked about as they now stand, or for which it gave no cause."""
    labels: str = "model-labelled"


@dataclass(frozen=True)
class Diagnosis:
    episodes: int
    failures: int
    groups: list[Group]
    """By what the traces show, the largest first. Each failure is in exactly one."""
    causes: list[Causes]

    def to_dict(self) -> dict[str, Any]:
        """The diagnosis as `--json` prints it."""
        return asdict(self)


def narrowed(runs: Sequence[RunData], names: Sequence[str]) -> list[RunData]:
    """The runs with only the episodes of the variants that have these names or keys."""
    unknown = set(names)
    kept = []
    for run in runs:
        keys = set()
        for key, variant in run.variants.items():
            spellings = {key, variant.name, run.names[key]}
            if spellings & set(names):
                keys.add(key)
                unknown -= spellings
        kept.append(replace(run, outcomes=[outcome for outcome in run.outcomes if outcome.variant in keys]))
    if unknown:
        known = "; ".join(name for run in runs for name in run.names.values())
        raise UsageError(f"There is no variant called {min(unknown)!r}. There are: {known}.")
    return kept


def failures_of(runs: Sequence[RunData]) -> list[Failure]:
    failures: list[Failure] = []
    for run in runs:
        failures += read_failures(run.name, run.outcomes)
    return failures


def diagnose(runs: Sequence[RunData]) -> Diagnosis:
    """Asks no model, and writes nothing. The causes are those that the runs already hold."""
    grouping = _Grouping(runs)
    failures = failures_of(runs)
    return Diagnosis(
        episodes=sum(len(run.outcomes) for run in runs),
        failures=len(failures),
        groups=grouping.by_sign(failures),
        causes=grouping.by_cause(failures),
    )


def episode_link(run: RunData, variant: str, episode: str) -> str:
    """The same address as the viewer's `episodeAddress` writes."""
    return f"#/episode/{quote(run.labels[variant], safe='+:=')}/{episode}"


class _Grouping:
    def __init__(self, runs: Sequence[RunData]) -> None:
        self._runs = {run.name: run for run in runs}

    def by_sign(self, failures: Sequence[Failure]) -> list[Group]:
        reader = SignReader(failures, self._has_tools)
        members = defaultdict(list)
        for failure in failures:
            sign = reader.main_sign(failure)
            members[sign.kind, sign.subject].append(self._episode(failure, sign.evidence))
        groups = []
        for (kind, subject), episodes in members.items():
            groups.append(_group(kind, subject, episodes))
        return sorted(groups, key=lambda group: (group.kind == kinds.OTHER.name, -group.count))

    def by_cause(self, failures: Iterable[Failure]) -> list[Causes]:
        labels_by_model: dict[str, dict[str, Label]] = defaultdict(dict)
        for folder in self._runs:
            for label in read_labels(folder):
                labels_by_model[label.model].setdefault(label.evidence, label)
        if not labels_by_model:
            return []
        digests = {failure: evidence_digest(failure) for failure in filter(can_be_labelled, failures)}
        return [self._causes(model, labels, digests) for model, labels in labels_by_model.items()]

    def _causes(self, model: str, labels: dict[str, Label], digests: dict[Failure, str]) -> Causes:
        members = defaultdict(list)
        suggestions: dict[str, str] = {}
        unlabelled = 0
        for failure, evidence in digests.items():
            label = labels.get(evidence)
            if label is None or not label.cause:
                unlabelled += 1
                continue
            title = label.group or label.cause
            members[title].append(self._episode(failure, label.cause))
            names_the_group = label.cause == title
            if label.suggestion and (names_the_group or title not in suggestions):
                suggestions[title] = label.suggestion
        groups = []
        for title, episodes in members.items():
            kind = kinds.Kind("cause", title, suggestions.get(title, "The model suggested nothing. Read an episode."))
            groups.append(_group(kind, "", episodes))
        return Causes(model, sorted(groups, key=lambda group: -group.count), unlabelled)

    def _episode(self, failure: Failure, evidence: str) -> FailedEpisode:
        run = self._runs[failure.folder]
        outcome = failure.outcome
        return FailedEpisode(
            id=outcome.id,
            run=run.name,
            variant=run.names[outcome.variant],
            task=outcome.task,
            repeat=outcome.repeat,
            evidence=one_line(evidence, _MAX_EVIDENCE),
            link=episode_link(run, outcome.variant, outcome.id),
        )

    def _has_tools(self, failure: Failure) -> bool:
        """Chain of thought is shown none, and a plain function's calls are not recorded."""
        setup = self._runs[failure.folder].variants[failure.outcome.variant].setup
        asked_a_model = any(step.model_calls for step in failure.steps)
        takes_actions = not failure.outcome.strategy.startswith("cot")
        return asked_a_model and takes_actions and bool(setup.get("tools") or setup.get("environment"))


def _group(kind: kinds.Kind, subject: str, episodes: list[FailedEpisode]) -> Group:
    by_variant = Counter(episode.variant for episode in episodes)
    return Group(kind.name, kind.title, subject, kind.suggestion, len(episodes), dict(by_variant), _varied(episodes))


def _varied(episodes: list[FailedEpisode]) -> list[FailedEpisode]:
    """One of each task comes first, since repeats are often alike. It is that of the newest variant."""
    firsts: dict[str, FailedEpisode] = {}
    for episode in episodes:
        if episode.task not in firsts or firsts[episode.task].variant != episode.variant:
            firsts[episode.task] = episode
    shown = set(firsts.values())
    return [*firsts.values(), *(episode for episode in episodes if episode not in shown)]
