"""A report's failures in groups: by their kind, and by the causes that models have given."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from forestep.core.errors import UsageError
from forestep.report.diagnosis import kinds
from forestep.report.diagnosis.cause_prompts import Case, read_cases
from forestep.report.diagnosis.causes import CauseLabel, read_labels
from forestep.report.diagnosis.failures import Failure, solved_after_refusal
from forestep.report.diagnosis.kinds import FailureKind
from forestep.report.loading import RunData
from forestep.report.wording import one_line
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome

_MAX_EVIDENCE = 400
_NO_SUGGESTION = "The model suggested nothing. Read an episode."


@dataclass(frozen=True)
class FailedEpisode:
    id: str
    run: str
    variant: str
    """The name of its variant's row."""
    task: str
    repeat: int
    evidence: str
    link: str
    """The address that opens it, after the viewer's address or the name of an HTML report."""


@dataclass(frozen=True)
class FailureGroup:
    kind: str
    label: str
    title: str
    subject: str
    suggestion: str
    count: int
    """Its number of episodes."""
    tasks: int
    by_variant: dict[str, int]
    episodes: list[FailedEpisode]


@dataclass(frozen=True)
class Causes:
    """Failures in groups, by the causes that one model gave."""

    model: str
    groups: list[FailureGroup]
    unlabelled: int
    """Failures that the model has not been asked about as they now stand, or for which it gave no cause."""
    labels: str = "model-labelled"


@dataclass(frozen=True)
class Diagnosis:
    """What `forestep diagnose` shows. Its fields are the keys of `--json`."""

    episodes: int
    failures: int
    unscored: int
    """Episodes of scored runs that have no score, and so neither failed nor succeeded."""
    groups: list[FailureGroup]
    """The groups by kind, the largest first. Each failure is in exactly one."""
    causes: list[Causes]
    solved_anyway: list[FailureGroup]
    """Episodes with a refused write that got the full score, and so are not among the failures."""


def narrowed(runs: Sequence[RunData], names: Sequence[str]) -> list[RunData]:
    """Return the runs with only the episodes of the variants that have these names or keys."""
    unknown = set(names)
    kept = []
    for run in runs:
        keys = set()
        for key in run.variants:
            spellings = {key, run.short_names[key], run.names[key]}
            if spellings & set(names):
                keys.add(key)
                unknown -= spellings
        outcomes = [outcome for outcome in run.outcomes if outcome.variant in keys]
        failures = {outcome: failure for outcome, failure in run.failures.items() if outcome.variant in keys}
        kept.append(replace(run, outcomes=outcomes, failures=failures))
    if unknown:
        known = "; ".join(name for run in runs for name in run.names.values())
        raise UsageError(f"There is no variant called {min(unknown)!r}. There are: {known}.")
    return kept


def diagnose(runs: Sequence[RunData]) -> Diagnosis:
    """Group the runs' failures. No model is asked: the causes are those that the runs already hold."""
    labels_by_model: dict[str, dict[str, CauseLabel]] = defaultdict(dict)
    for run in runs:
        for label in read_labels(run.name):
            labels_by_model[label.model].setdefault(label.evidence, label)
    cases = read_cases(runs) if labels_by_model else []
    scored_runs = [run for run in runs if run.setup.get("scorer")]
    return Diagnosis(
        episodes=sum(len(run.outcomes) for run in runs),
        failures=sum(len(run.failures) for run in runs),
        unscored=sum(run.ending(outcome) == kinds.NOT_SCORED for run in scored_runs for outcome in run.outcomes),
        groups=_by_kind((run, failure) for run in runs for failure in run.failures.values()),
        causes=[_by_cause(model, labels, cases) for model, labels in labels_by_model.items()],
        solved_anyway=_by_kind(_solved_anyway(runs)),
    )


def _by_kind(failures: Iterable[tuple[RunData, Failure]]) -> list[FailureGroup]:
    members = defaultdict(list)
    for run, failure in failures:
        evidence = failure.evidence(run.tasks[failure.outcome.task].answer)
        members[failure.kind, failure.subject].append(_episode(run, failure.outcome, evidence))
    groups = [_group(kind, subject, episodes) for (kind, subject), episodes in members.items()]
    return sorted(groups, key=lambda group: (group.kind == kinds.OTHER.name, -group.count))


def _solved_anyway(runs: Sequence[RunData]) -> Iterator[tuple[RunData, Failure]]:
    for run in runs:
        with RunReader(run.name) as reader:
            yield from ((run, failure) for failure in solved_after_refusal(reader, run.outcomes))


def _by_cause(model: str, labels: dict[str, CauseLabel], cases: Iterable[Case]) -> Causes:
    members = defaultdict(list)
    suggestions: dict[str, str] = {}
    unlabelled = 0
    for case in cases:
        label = labels.get(case.digest)
        if label is None or not label.cause:
            unlabelled += 1
            continue
        title = label.group or label.cause
        members[title].append(_episode(case.run, case.outcome, label.cause))
        names_the_group = label.cause == title
        if label.suggestion and (names_the_group or title not in suggestions):
            suggestions[title] = label.suggestion
    groups = [
        _group(FailureKind("cause", "cause", title, suggestions.get(title, _NO_SUGGESTION)), "", episodes)
        for title, episodes in members.items()
    ]
    return Causes(model, sorted(groups, key=lambda group: -group.count), unlabelled)


def episode_link(run: RunData, outcome: Outcome) -> str:
    """Return an episode's address in the viewer, as the page's `episodeAddress` writes it."""
    return f"#/episode/{quote(run.labels[outcome.variant], safe='+:=')}/{outcome.id}"


def _episode(run: RunData, outcome: Outcome, evidence: str) -> FailedEpisode:
    return FailedEpisode(
        id=outcome.id,
        run=run.name,
        variant=run.names[outcome.variant],
        task=outcome.task,
        repeat=outcome.repeat,
        evidence=one_line(evidence, _MAX_EVIDENCE),
        link=episode_link(run, outcome),
    )


def _group(kind: FailureKind, subject: str, episodes: list[FailedEpisode]) -> FailureGroup:
    return FailureGroup(
        kind=kind.name,
        label=kind.label,
        title=kind.title,
        subject=subject,
        suggestion=kind.suggestion,
        count=len(episodes),
        tasks=len({episode.task for episode in episodes}),
        by_variant=dict(Counter(episode.variant for episode in episodes)),
        episodes=_each_task_first(episodes),
    )


def _each_task_first(episodes: list[FailedEpisode]) -> list[FailedEpisode]:
    """Put one episode of each task first, that of the newest variant, since repeats are often alike."""
    firsts: dict[str, FailedEpisode] = {}
    for episode in episodes:
        if episode.task not in firsts or firsts[episode.task].variant != episode.variant:
            firsts[episode.task] = episode
    return list(dict.fromkeys([*firsts.values(), *episodes]))
