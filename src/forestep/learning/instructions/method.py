"""The `instructions` method: gepa's search over rewritten texts."""

from pydantic import Field, PositiveInt

from forestep.core.task import Task
from forestep.core.text import digest
from forestep.learning.instructions.texts import AgentTexts
from forestep.learning.instructions.writer import CALLS_PER_REWRITE
from forestep.learning.method import Candidate, Method, Training


class Instructions(Method):
    """Adds to the instructions and the tools' descriptions what it learns from failed episodes."""

    name = "instructions"

    rounds: PositiveInt = 8
    """How many rewrites are tried, of one text each."""
    tasks: PositiveInt = 30
    """How many training tasks the versions are compared on."""
    batch: int = Field(default=4, ge=1, le=16)
    """How many failures a rewrite is made from. It must do better on them to be tried on the rest."""
    length: int = Field(default=2000, ge=200, le=20_000)
    """The most characters that are added to the instructions. A tool's description gets a quarter."""

    def most_calls(self, calls_per_episode: int) -> int:
        """Count the calls if the original, and one new version a round, each meet every task once."""
        episodes = (1 + self.rounds) * self.tasks
        return episodes * calls_per_episode + self.rounds * CALLS_PER_REWRITE

    @property
    def needs_episodes(self) -> bool:
        return False

    async def propose(self, training: Training) -> list[Candidate]:
        from forestep.learning.instructions.evolution import Evolution

        tasks = self._sample(training)
        texts = await AgentTexts.of(training.resolved, tasks[0], self.length)
        result = await Evolution(training, texts, tasks, self.rounds, self.batch).run()

        before = result.val_aggregate_scores[0]
        after = result.val_aggregate_scores[result.best_idx]
        if before == 1:
            training.report(f"The agent failed none of {len(tasks):,} training tasks, so there is nothing to rewrite.")
            return []
        if after <= before:
            training.report(f"No rewrite beat the original's {before:.0%} on {len(tasks):,} training tasks.")
            return []
        training.report(f"The best rewrite took {len(tasks):,} training tasks from {before:.0%} to {after:.0%}.")
        best = result.candidates[result.best_idx]
        changes = [f"Added to {text.name}: {best[text.name]}" for text in texts.changed(best)]
        return [Candidate(self.name, texts.options(best), changes)]

    def _sample(self, training: Training) -> list[Task]:
        """Choose the tasks to compare on. Known failures get up to half the places, as chance seldom draws them."""
        shuffled = sorted(training.suite.tasks, key=lambda task: digest(training.agent.settings.seed, task.id))
        failed_ids = {experience.task.id for experience in training.experiences if not experience.succeeded}
        failed = [task for task in shuffled if task.id in failed_ids][: (self.tasks + 1) // 2]
        others = [task for task in shuffled if task not in failed]
        return [*failed, *others][: self.tasks]
