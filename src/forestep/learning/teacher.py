"""`--teacher gold`: strategies that play a benchmark well with no model, for an agent to learn from."""

from collections.abc import Callable, Sequence
from typing import Any

from forestep.agent.strategy import Strategy
from forestep.benchmarks.household.teacher import Teacher, TeacherMove
from forestep.benchmarks.household.world import Household
from forestep.benchmarks.suite import Move, Suite, WholeSolution
from forestep.core.errors import UsageError
from forestep.core.graph import Call, Prediction, Step
from forestep.eot.training.collect import GoldSearch
from forestep.policy.parsing.replies import answer_step
from forestep.policy.policies import Act, Policy
from forestep.search.base import Costs, Search
from forestep.search.episode import Episode


def gold_strategy(suite: Suite, policy: Policy | None = None, *, like: Search | None = None) -> Strategy:
    """Return the suite's teacher, as a strategy that plays one path, or one among wrong branches `like` a search's.

    Its steps have the form of the agent's `policy` where the teacher can write that form, and otherwise that of `act`.
    """
    policy = policy or Act()
    if _is_household(suite):
        return Strategy(policy, HouseholdTeacher(thinks=policy.thinks, predicts=policy.predicts))
    if suite.whole_solution and not policy.takes_actions:
        return Strategy(policy, GoldAnswer(solution=suite.whole_solution))
    if suite.solution and like:
        return Strategy(Act(), GoldSearch.like(like, suite.solution))
    if suite.solution:
        return Strategy(Act(), GoldPath(solution=suite.solution))
    raise UsageError(
        "These tasks have no gold teacher: only household, blocksworld, sokoban, maze, countdown and gsm8k do. "
        "Name a stronger model with --teacher MODEL, or let the agent find successes with --repeats or a search."
    )


def gold_label(suite: Suite) -> str:
    """Return the mark that reports show on whatever learned from the suite's teacher."""
    return "trained on a scripted teacher's games" if _is_household(suite) else "trained on gold solutions"


class ModelFree(Search):
    """A search that plays without the model."""

    def options(self) -> dict[str, Any]:
        return {}  # They all follow from the suite and the policy.

    def most_calls(self, costs: Costs) -> int:
        return 0

    @property
    def uses_model(self) -> bool:
        return False


class HouseholdTeacher(ModelFree):
    """The scripted teacher, which is given only the text that an agent gets."""

    name = "teacher"

    thinks: bool = False
    predicts: bool = False

    async def search(self, episode: Episode) -> None:
        step = episode.root
        teacher = Teacher(step.text, step.admissible or ())
        verdict = None
        for turn in teacher.turns():
            draft = Step("step", calls=[Call.of_command(turn.command)])
            if self.thinks:
                draft.thought = turn.thought
            if self.predicts:
                draft.verdict = verdict
                draft.predictions = _predictions(turn)
            step = episode.add(draft, step)
            await episode.take(step)
            if step.terminal:
                return
            (call,) = step.calls
            teacher.see(call.result, step.admissible or ())
            went_well = teacher.in_view(turn.sought) if turn.sought else not call.failed
            verdict = 1 if went_well else 2


class GoldPath(ModelFree):
    """Plays the known solution step by step."""

    name = "gold-path"

    solution: Callable[[str], Sequence[Move]]

    async def search(self, episode: Episode) -> None:
        step = episode.root
        for move in self.solution(episode.environment.task.id):
            call = Call.of_command(move.action)
            call.observation = move.observation
            step = episode.add(Step("step", calls=[call]), step)
            await episode.take(step)
            if move.answer:
                step.ending = "answered"
                step.answer = move.answer
            if step.terminal:
                return

    @property
    def uses_oracle(self) -> bool:
        return True


class GoldAnswer(ModelFree):
    """Gives the known solution in one reply."""

    name = "gold-answer"

    solution: Callable[[str], WholeSolution]

    async def search(self, episode: Episode) -> None:
        solution = self.solution(episode.environment.task.id)
        step = answer_step(solution.answer)
        step.thought = solution.reasoning
        await episode.take(episode.add(step, episode.root))

    @property
    def uses_oracle(self) -> bool:
        return True


def _predictions(turn: TeacherMove) -> list[Prediction]:
    """Return the hoped-for outcome and then the other, as PreAct would predict them before the command."""
    if turn.sought:
        return [Prediction(f"I see the {turn.sought}", "I stop searching"), Prediction("I do not", "I search on")]
    return [Prediction("it works", "I go on"), Prediction("nothing happens", "I am stuck")]


def _is_household(suite: Suite) -> bool:
    return suite.world is not None and suite.world.kind is Household
