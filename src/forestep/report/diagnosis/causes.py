"""Asking a model for each failure's cause, and grouping the causes. Each reply is saved in its run as it arrives."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from forestep.core.errors import UsageError, require_positive
from forestep.core.model import Model
from forestep.core.text import digest
from forestep.report.diagnosis import cause_prompts
from forestep.report.diagnosis.cause_prompts import Case, read_cases
from forestep.report.loading import RunData
from forestep.report.questioner import NoReply, OnProgress, Questioner
from forestep.runs.reader import RunReader
from forestep.runs.writer import RunWriter

VERSION = 1
_FACT_PREFIX = "failure cause "


@dataclass(frozen=True)
class CauseLabel:
    """What one model said of a failure. Fields are stored by name, so none may be renamed."""

    model: str
    evidence: str
    """A digest of all that the model was shown. The label holds for every failure that shows the same."""
    reply: str
    cause: str
    """The cause that the reply gave. It may be empty."""
    suggestion: str
    group: str | None = None
    """The cause that names its group, once it has been put in one."""


def read_labels(folder: str) -> list[CauseLabel]:
    with RunReader(folder) as reader:
        facts = reader.facts_starting_with(_FACT_PREFIX)
    versions = [fields.pop("version") for fields in facts]
    if any(version > VERSION for version in versions):
        raise UsageError(f"The causes of failure in {folder} were stored by a later Forestep. Upgrade it.")
    return [CauseLabel(**fields) for fields in facts]


async def label_failures(
    runs: Sequence[RunData],
    model: Model,
    *,
    limit: int | None = None,
    concurrency: int = 8,
    on_progress: OnProgress = lambda done, total: None,
) -> None:
    """Store a cause and a group for each failure, or for a sample of `limit`, unless its run already holds them."""
    require_positive(limit=limit, concurrency=concurrency)
    alike = defaultdict(list)
    for case in read_cases(runs):
        alike[case.digest].append(case)
    # The order of digests is a shuffle that stays the same, so a larger limit adds to a smaller one's sample.
    sample = sorted(alike)[:limit]
    async with Questioner(model, 2 * len(sample), on_progress, most_outages=1) as questioner:
        labeller = _Labeller(model.name, questioner, alike)
        await questioner.for_each(sample, labeller.find_cause, concurrency)
        # One at a time, since each may start a group that the next belongs in.
        await questioner.for_each(sample, labeller.find_group, concurrency=1)


class _Labeller:
    """Finds and stores one model's labels. `alike` holds the cases by their digest."""

    def __init__(self, model: str, questioner: Questioner, alike: dict[str, list[Case]]) -> None:
        self._model = model
        self._questioner = questioner
        self._alike = alike
        self._labels: dict[str, CauseLabel] = {}
        self._stored: set[tuple[str, CauseLabel]] = set()
        """Each label with the folder that holds it."""
        self._groups: dict[str, str] = {}
        """The group of each cause that has one, by the cause's words."""
        for folder in sorted({case.run.name for cases in alike.values() for case in cases}):
            RunWriter.note_without_lock(folder, {})  # Fail now, before a model is paid for a reply that cannot be kept.
            self._load(folder)

    def _load(self, folder: str) -> None:
        for label in read_labels(folder):
            if label.model != self._model:
                continue
            self._stored.add((folder, label))
            if label.group:
                self._groups[_words(label.cause)] = label.group
            self._labels.setdefault(label.evidence, label)

    async def find_cause(self, evidence: str) -> None:
        label = self._labels.get(evidence)
        if label is None:
            reply = await self._questioner.ask(cause_prompts.cause_request(self._alike[evidence][0]))
            if isinstance(reply, NoReply):
                return
            label = CauseLabel(self._model, evidence, reply.text, *cause_prompts.read_cause(reply))
        self._save(label)

    async def find_group(self, evidence: str) -> None:
        label = self._labels.get(evidence)
        if label is None or label.group or not label.cause:
            return
        group = self._groups.get(_words(label.cause)) or await self._choose_group(label.cause)
        if group:
            self._groups[_words(label.cause)] = group
            self._save(replace(label, group=group))

    async def _choose_group(self, cause: str) -> str | None:
        """Return the group that the model picks. A cause that fits none starts its own."""
        offered = _nearest(cause, list(dict.fromkeys(self._groups.values())))
        if not offered:
            return cause
        reply = await self._questioner.ask(cause_prompts.group_request(cause, offered))
        if isinstance(reply, NoReply):
            return None
        return cause_prompts.read_group(reply, offered) or cause

    def _save(self, label: CauseLabel) -> None:
        self._labels[label.evidence] = label
        fact = {_FACT_PREFIX + digest(label.model, label.evidence): {"version": VERSION, **asdict(label)}}
        for case in self._alike[label.evidence]:
            if (case.run.name, label) not in self._stored:
                RunWriter.note_without_lock(case.run.name, fact)
                self._stored.add((case.run.name, label))


def _words(cause: str) -> str:
    return " ".join(re.findall(r"\w+", cause.casefold()))


def _nearest(cause: str, groups: Sequence[str]) -> list[str]:
    """Return the groups that share the most words with a cause. Offering only these keeps the prompt short."""
    words = set(_words(cause).split())

    def overlap(group: str) -> float:
        other_words = set(_words(group).split())
        return len(words & other_words) / max(1, len(words | other_words))

    return sorted(groups, key=overlap, reverse=True)[: cause_prompts.MAX_GROUPS_OFFERED]
