"""The policies, which differ in what a step holds, and so in what the prompt asks for. PreAct is in `preact.py`."""

from collections.abc import Awaitable, Callable
from typing import Any, ClassVar, TypeAlias

from pydantic import NonNegativeInt

from forestep.core.configurable import Configurable
from forestep.core.graph import Step
from forestep.core.model import Abilities, Reply, Request

Ask: TypeAlias = Callable[[Request], Awaitable[Reply]]


class Policy(Configurable):
    """What the model writes at each step. An episode calls its hooks as a step is read, added, taken and chosen."""

    thinks: ClassVar[bool] = True
    predicts: ClassVar[bool] = False
    takes_actions: ClassVar[bool] = True
    """If not, one reply holds the whole solution, and no tool is shown or called."""

    @property
    def most_examples(self) -> int | None:
        return None

    def shows_predictions(self, age: int) -> bool:
        """Say whether a step's predictions are still in the prompt. The newest step has age 1."""
        return False

    def on_step_read(self, step: Step, parent: Step) -> None:
        """Drop the parts of a reply that were not asked for."""
        step.predictions = []
        step.verdict = None

    def on_step_added(self, step: Step, parent: Step) -> None:
        """Note on `parent` what a new step says of it."""

    def on_path_chosen(self, path: list[Step]) -> None:
        """Settle those notes on the path that is reported."""

    @property
    def checks_results(self) -> bool:
        """Whether `check_result` follows each step that has run, at the cost of at most one model call."""
        return False

    async def check_result(self, trial: list[Step], ask: Ask, abilities: Abilities) -> None:
        """Look at the result of the trial's last step, and note on it what the model should be told."""

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class Act(Policy):
    """An action, and nothing else."""

    name = "act"
    thinks = False


class ReAct(Policy):
    """A thought, then an action."""

    name = "react"


class CoT(Policy):
    """Chain of thought: one reply reasons its way to the answer, with no tools. `shots` caps the worked examples."""

    name = "cot"
    takes_actions = False

    shots: NonNegativeInt | None = None

    @property
    def most_examples(self) -> int | None:
        return self.shots
