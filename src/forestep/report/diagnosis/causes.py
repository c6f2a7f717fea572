"""Asking a model for each failure's cause, and grouping the causes. Each reply is saved as it arrives."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from forestep.core.concurrency import gather
from forestep.core.errors import ContextOverflow, ServiceError, explain, require_positive
from forestep.core.model import Model, Reply, Request
from forestep.models.session import ModelSession
from forestep.report.diagnosis import cause_prompts, cause_store
from forestep.report.diagnosis.cause_store import Label
from forestep.report.diagnosis.failures import Failure
from forestep.runs.journal import Journal

log = logging.getLogger("forestep")


def can_be_labelled(failure: Failure) -> bool:
    """An error or an interruption is its own cause, and an unsure answer may be right."""
    outcome = failure.outcome
    return not (outcome.is_error or outcome.unsure or outcome.status == "interrupted")


async def label_failures(
    failures: Iterable[Failure],
    model: Model,
    *,
    limit: int | None = None,
    concurrency: int = 8,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> None:
    """Store a cause and a group for each failure, or for a sample of `limit`, unless its run already holds them."""
    require_positive(limit=limit, concurrency=concurrency)
    alike: dict[str, list[Failure]] = defaultdict(list)
    for failure in filter(can_be_labelled, failures):
        alike[cause_prompts.evidence_digest(failure)].append(failure)
    # The order of digests is a shuffle that stays the same, so a larger limit adds to a smaller one's sample.
    sample = sorted(alike)[:limit]
    labelling = _Labelling(model, alike)
    waiting = iter(sample)
    done = 0

    def count_one() -> None:
        nonlocal done
        done += 1
        on_progress(done, 2 * len(sample))

    async def worker() -> None:
        for evidence in waiting:
            await labelling.find_cause(evidence)
            count_one()

    try:
        await gather(worker() for _ in range(concurrency))
        for evidence in sample:  # One at a time, since each may start a group that the next belongs in.
            await labelling.find_group(evidence)
            count_one()
    finally:
        await labelling.session.close()
    if labelling.refusals:
        message = "Questions that the model would not take: %d. The same command asks them again. %s"
        log.warning(message, len(labelling.refusals), labelling.refusals[-1])


class _Labelling:
    """One model's labels for some failures. `alike` holds the failures by the digest of their evidence."""

    def __init__(self, model: Model, alike: dict[str, list[Failure]]) -> None:
        self.session = ModelSession(model, lambda event: None, Journal())
        self.refusals: list[str] = []
        self._model = model.name
        self._alike = alike
        self._labels: dict[str, Label] = {}
        self._stored: set[tuple[str, Label]] = set()
        """Each label with the folder that holds it."""
        self._groups: dict[str, str] = {}
        """The group of each cause that has one, by the cause's words."""
        folders: set[str] = set()
        for failures in alike.values():
            folders.update(failure.folder for failure in failures)
        for folder in sorted(folders):
            cause_store.check_writable(folder)
            self._load(folder)

    def _load(self, folder: str) -> None:
        for label in cause_store.read_labels(folder):
            if label.model != self._model:
                continue
            self._stored.add((folder, label))
            if label.group:
                self._groups[_words(label.cause)] = label.group
            self._labels.setdefault(label.evidence, label)

    async def find_cause(self, evidence: str) -> None:
        label = self._labels.get(evidence)
        if label is None:
            reply = await self._ask(cause_prompts.cause_request(self._alike[evidence][0]))
            if reply is None:
                return
            cause, suggestion = cause_prompts.read_cause(reply)
            label = Label(self._model, evidence, reply.text, cause, suggestion)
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
        """A cause that fits no group starts its own."""
        offered = _nearest(cause, list(dict.fromkeys(self._groups.values())))
        if not offered:
            return cause
        reply = await self._ask(cause_prompts.group_request(cause, offered))
        if reply is None:
            return None
        return cause_prompts.read_group(reply, offered) or cause

    async def _ask(self, request: Request) -> Reply | None:
        """`None` if the model will not take this request. An outage is raised, since the next would meet it too."""
        try:
            return await self.session.generate(request)
        except (ContextOverflow, ServiceError) as error:
            if isinstance(error, ServiceError) and not error.refused:
                raise
            self.refusals.append(explain(error))
            return None

    def _save(self, label: Label) -> None:
        self._labels[label.evidence] = label
        for failure in self._alike[label.evidence]:
            if (failure.folder, label) not in self._stored:
                cause_store.save_label(failure.folder, label)
                self._stored.add((failure.folder, label))


def _words(cause: str) -> str:
    return " ".join(re.findall(r"\w+", cause.casefold()))


def _nearest(cause: str, groups: Sequence[str]) -> list[str]:
    """The groups that share the most words with a cause. Offering only these keeps the prompt short."""
    words = set(_words(cause).split())

    def overlap(group: str) -> float:
        other_words = set(_words(group).split())
        return len(words & other_words) / max(1, len(words | other_words))

    return sorted(groups, key=overlap, reverse=True)[: cause_prompts.MAX_GROUPS_OFFERED]
