"""The policies. They differ in what a step holds, and so in what the prompt asks for and shows."""

from typing import Any, ClassVar, Literal

from pydantic import Field, NonNegativeInt

from forestep.core.configurable import Configurable


class Policy(Configurable):
    thinks: ClassVar[bool] = True
    predicts: ClassVar[bool] = False
    takes_actions: ClassVar[bool] = True
    """If not, one reply holds the whole solution, and no tool is shown or called."""

    @property
    def most_examples(self) -> int | None:
        return None

    def shows_predictions(self, age: int) -> bool:
        """Whether a step's predictions are still in the prompt. The newest step has age 1."""
        return False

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


class PreAct(Policy):
    """A thought, an action, then the outcomes it expects with a plan for each.

    `history` is how many of the latest steps keep their predictions in the prompt. With `check`, a separate question
    decides whether a result was a surprise, and not the model's next reply. Where the model has log-probabilities,
    it was one if no prediction has a probability of `threshold`.
    """

    name = "preact"
    predicts = True

    history: NonNegativeInt | Literal["all"] = "all"
    check: bool = False
    threshold: float = Field(default=0.73, gt=0, lt=1)

    def shows_predictions(self, age: int) -> bool:
        return self.history == "all" or age <= self.history
