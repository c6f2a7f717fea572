"""What a way of improving an agent is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.resolve import ResolvedAgent
from forestep.benchmarks.suite import Suite
from forestep.core.configurable import Configurable
from forestep.core.errors import UsageError
from forestep.core.graph import Graph, Step, files_of
from forestep.core.model import Model, Reply, Request
from forestep.core.task import Task
from forestep.eot.graph_view import ViewRules
from forestep.runs.records import Outcome


@dataclass(frozen=True)
class Experience:
    """One stored episode of a training task."""

    task: Task
    outcome: Outcome
    path: list[Step]
    """The chosen path, from the task's own step."""
    graph: Graph = field(default_factory=Graph)
    """Every step, on any path."""

    @property
    def succeeded(self) -> bool:
        return self.outcome.score == 1

    @property
    def failed(self) -> bool:
        """Whether it was scored, and got less than full marks."""
        return self.outcome.score is not None and not self.succeeded


@dataclass(frozen=True)
class Candidate:
    """A version of the agent that may be better."""

    name: str
    options: Mapping[str, Any]
    """The arguments of `Agent` that change. A `Path` among them lies in the method's folder."""
    changes: Sequence[str]
    """What changed, in sentences for the user."""


@dataclass(frozen=True, kw_only=True)
class Training(ABC):
    """All that a method may learn from. It holds no validation or test task."""

    agent: Agent[Any]
    resolved: ResolvedAgent
    """The agent as it runs on these tasks, with a benchmark's environment and limits."""
    suite: Suite
    experiences: Sequence[Experience]
    privileges: Sequence[str]
    """What the experiences were told that a shipped agent would not know. Whatever is learned must carry these."""
    teacher: Model | None
    rounds: int = 0
    """How many times a tuned agent is to play the training tasks, and be tuned further."""
    folder: Path
    """The method's own folder, where a resumed run finds what it had saved."""

    @property
    def own_texts(self) -> str:
        """What the agent's author tells it. A contact detail in here is the business's, and no customer's."""
        prompt = self.resolved.prompt
        descriptions = [prompt.description_of(tool) for tool in self.resolved.all_tools()]
        return "\n".join([prompt.instructions, *prompt.examples, *prompt.tool_descriptions.values(), *descriptions])

    def imitable(self) -> list[Experience]:
        """Return the successes that hold only text. Without its image or PDF, an episode would teach guessing."""
        successes = [experience for experience in self.experiences if experience.succeeded]
        in_text = [experience for experience in successes if not files_of(experience.path)]
        if left_out := len(successes) - len(in_text):
            self.report(
                f"{left_out:,} of {len(successes):,} successful episodes hold images or PDFs, and are left out."
            )
        return in_text

    @abstractmethod
    async def try_out(self, options: Mapping[str, Any], tasks: Sequence[Task]) -> list[Experience]:
        """Run the agent, with these options changed, once on each training task. A stored episode is not run again."""

    @abstractmethod
    async def ask(self, request: Request) -> Reply:
        """Ask the teacher, or else the agent's own model. The call is budgeted, and replayed on resume."""

    @abstractmethod
    def report(self, progress: str) -> None:
        """Show the user a line. Any thread may call it."""


class Method(Configurable):
    """A way to improve an agent. Its options are written as a strategy's are: `weights:epochs=2`."""

    def check(self, agent: Agent[Any]) -> None:
        """Raise `UsageError` if it cannot improve this agent. This comes before anything is spent."""
        if agent.resolved.prompt.compact:
            raise UsageError(f"This agent's compact prompt shows no {self.name}. Leave {self.name} out of --methods.")

    def check_on_tasks(self, agent: ResolvedAgent) -> None:
        """Do the same, once a benchmark has given the agent its environment and its strategy's defaults."""
        return

    def most_calls(self, calls_per_episode: int) -> int:
        """Return the most model calls that `propose` makes, for `--dry-run`."""
        return 0

    @property
    def needs_episodes(self) -> bool:
        """Whether the training tasks must be played first."""
        return True

    @property
    def needs_successes(self) -> bool:
        """Whether it can learn nothing unless one of those episodes succeeded."""
        return self.needs_episodes

    def view_rules(self, agent: ResolvedAgent) -> ViewRules | None:
        """Return how it shows the model a search's graph, if it does. A teacher must then play other branches too."""
        return None

    @abstractmethod
    async def propose(self, training: Training) -> list[Candidate]:
        """Return candidates. Given the same training again, it must return the same ones and repeat no work."""
