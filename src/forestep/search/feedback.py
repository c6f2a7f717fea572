"""How a search that tries again learns that a trial failed."""

from collections.abc import Callable
from typing import Any, Literal, Self

from forestep.core.errors import Halt, UsageError
from forestep.core.events import Event
from forestep.core.graph import Step
from forestep.core.hooks import Hook
from forestep.search.base import Search, SearchConstraints
from forestep.search.episode import Episode


class CheckedSearch(Search):
    """A search that checks each trial.

    `feedback` is the `environment`, the user's `verify` function, the model as `judge`, or the expected answer as
    `oracle`. By default it is the function if there is one, else the environment if it can tell, else the judge.
    """

    feedback: Literal["environment", "verify", "judge", "oracle"] | Callable[..., Any] | None = None

    def resolve(self, constraints: SearchConstraints) -> Self:
        default = "environment" if constraints.knows_success else "judge"
        feedback = self.feedback or constraints.verify or default
        if feedback == "verify":
            if constraints.verify is None:
                raise UsageError("feedback=verify needs your function: pass verify= or --verify FILE.py.")
            feedback = constraints.verify
        if callable(feedback):
            _hook(feedback)
        if feedback == "environment" and not constraints.knows_success:
            raise UsageError("Nothing here can tell that an answer is wrong. Use feedback=judge, or a verify function.")
        if feedback == "oracle" and not constraints.has_oracle:
            raise UsageError("feedback=oracle reads the expected answer, so it only runs in an evaluation.")
        return self.model_copy(update={"feedback": feedback})

    def options(self) -> dict[str, Any]:
        options = super().options()
        feedback = options.pop("feedback", None)
        if feedback:  # It is written last.
            options["feedback"] = "verify" if callable(feedback) else feedback
        return options

    @property
    def uses_oracle(self) -> bool:
        return self.feedback == "oracle"

    @property
    def calls_per_check(self) -> int:
        """The most model calls in one check. Even an environment may leave its verdict to the judge."""
        return 0 if callable(self.feedback) else 1

    async def passes(self, episode: Episode, leaf: Step) -> bool:
        """Check the trial that ends at `leaf`, and leave the reason for a failure on it."""
        passed, reason = await self._check(episode, leaf)
        leaf.value = float(passed)
        leaf.feedback = "" if passed else reason
        episode.emit(Event("step_valued", leaf))
        return passed

    async def _check(self, episode: Episode, leaf: Step) -> tuple[bool, str]:
        """Return whether the trial passes, and the reason to give if it does not."""
        if leaf.ending != "answered":
            return False, episode.describe_ending(leaf)
        if callable(self.feedback):
            return await _verify(self.feedback, episode, leaf)
        if self.feedback == "oracle" and episode.oracle:
            return await episode.oracle(episode, leaf), "The answer is wrong."
        if self.feedback == "environment" and leaf.success is not None:
            return leaf.success, leaf.feedback or "The task was not achieved."
        verdict, reason = await episode.critic.verdict(leaf)
        if verdict is None:
            episode.emit(Event("notice", text="The model's verdict could not be read, so the answer stands."))
            return True, reason
        return verdict, reason


def _hook(function: Callable[..., Any]) -> Hook:
    return Hook(function, "verify function", ("question", "answer", "steps", "environment"))


async def _verify(function: Callable[..., Any], episode: Episode, leaf: Step) -> tuple[bool, str]:
    verdict = await _hook(function)(
        question=episode.question,
        answer=episode.typed_answer(leaf),
        steps=episode.trial(leaf),
        environment=episode.world(leaf),
    )
    if verdict is None:
        raise Halt("The verify function returned None. It must return True, False, or a reason as text.", "error")
    if isinstance(verdict, str):
        return False, verdict
    return bool(verdict), "The answer failed a check."
