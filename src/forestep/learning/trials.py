"""How a method's own episodes and calls are run, stored and paid for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from forestep.core.model import Reply, Request
from forestep.core.task import Task
from forestep.evaluation.variants import Variant
from forestep.learning.experiences import read_experiences
from forestep.learning.method import Experience, Training
from forestep.learning.plan import Plan
from forestep.learning.stages import Display, Stage, Stages


@dataclass(frozen=True, kw_only=True)
class StoredTraining(Training):
    plan: Plan
    stages: Stages
    display: Display
    call_numbers: Iterator[int] = field(default_factory=count)

    async def try_out(self, options: Mapping[str, Any], tasks: Sequence[Task]) -> list[Experience]:
        stage: Stage = "trials"
        variant = Variant(self.agent.replace(**options), name="trial")
        if self._changes_nothing(options) and not self.teacher:  # Those episodes may be there already.
            stage = "training"
            variant = self.plan.original
        (outcomes,) = await self.stages.run(stage, self.plan.evaluation([variant], tasks), Display())
        experiences = read_experiences(self.stages.folder(stage), outcomes, self.suite.tasks)
        by_task = {experience.task.id: experience for experience in experiences}
        return [by_task[task.id] for task in tasks]

    async def ask(self, request: Request) -> Reply:
        return await self.stages.ask(self.teacher or self.agent.model, request, next(self.call_numbers))

    def report(self, progress: str) -> None:
        self.display.say(progress)

    def _changes_nothing(self, options: Mapping[str, Any]) -> bool:
        return all((value or None) == (getattr(self.agent.settings, name) or None) for name, value in options.items())
