"""What a learning method is given, made without the loop around it."""

from dataclasses import dataclass, field, replace

from forestep.benchmarks.suite import Suite
from forestep.core.task import Task
from forestep.learning.method import Experience, Training
from forestep.runs.records import Outcome


@dataclass(frozen=True, kw_only=True)
class PlainTraining(Training):
    lines: list = field(default_factory=list)

    async def try_out(self, options, tasks):
        raise AssertionError("Tuning runs no episode.")

    async def ask(self, request):
        raise AssertionError("Tuning asks no model.")

    def report(self, progress):
        self.lines.append(progress)


def experience_of(result, question, score=1.0):
    outcome = replace(Outcome.of(result, question, 0), score=score)
    return Experience(Task(question, question), outcome, result.graph.path(result.last))


def training_on(experiences, agent, folder, privileges=()):
    return PlainTraining(
        agent=agent,
        resolved=agent.resolved,
        suite=Suite([experience.task for experience in experiences]),
        experiences=experiences,
        privileges=privileges,
        teacher=None,
        folder=folder,
    )
