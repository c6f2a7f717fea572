"""Search over predicted outcomes, then act once: for worlds that cannot be copied or undone."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, PositiveInt, TypeAdapter

from forestep.core.errors import UsageError
from forestep.core.events import Event
from forestep.core.graph import Plan, Step, label
from forestep.core.text import digest
from forestep.search.base import Costs, EvaluatedSearch, SearchConstraints
from forestep.search.bfs import BFS
from forestep.search.episode import Episode
from forestep.search.imagination import Imagination, Knowledge, Situation
from forestep.search.mcts import MCTS
from forestep.search.tree import TreeSearch


@dataclass(frozen=True)
class _Intention:
    """One step of a plan: the draft to take for real, and the same step as it was imagined."""

    draft: Step
    imagined: Step


_INTENTIONS = TypeAdapter(list[_Intention])


class Lookahead(EvaluatedSearch):
    """Plans in its imagination, follows the plan while each outcome is as imagined, and plans afresh on a surprise.

    Attributes:
        planner: The tree search that plans. `bfs` takes `width`, and `mcts` takes `iterations`.
        depth: The longest plan. By default all the steps that are left.
        samples: Replies drawn for each expansion, at `temperature`, where admissible actions are not ranked.
        evaluator: By default the user's function if there is one, else `logprob` if the model has
            log-probabilities, else `rating`.
    """

    name = "lookahead"

    planner: Literal["bfs", "mcts"] = "bfs"
    width: PositiveInt = 3
    iterations: PositiveInt = 10
    depth: PositiveInt | None = None
    samples: PositiveInt = 4
    temperature: NonNegativeFloat = 0.8
    _tree_search: TreeSearch = BFS()

    def resolve(self, constraints: SearchConstraints) -> Self:
        if not constraints.policy.takes_actions:
            raise UsageError("cot writes a whole solution at once, so lookahead has no steps to plan. Use act.")
        kind = BFS if self.planner == "bfs" else MCTS
        planner = kind(**{name: value for name, value in self if name in kind.model_fields and name != "depth"})
        planner = planner.resolve(replace(constraints, writers=[], resettable=True, default_evaluator="logprob"))
        resolved = self.model_copy(update={"evaluator": planner.evaluator, "encoder": planner.encoder})
        resolved._tree_search = planner
        resolved._learned = planner.learned
        return resolved

    async def search(self, episode: Episode) -> None:
        step = episode.root
        knowledge = Knowledge(Situation(episode.state(step)))
        while not step.terminal:
            plan = await self._plan_once(episode, step, knowledge)
            if not plan:  # Nothing looked better than standing still, so the policy acts alone.
                step = episode.add(await episode.draft(step, 0.0), step)
                await episode.take(step)
                knowledge.learn(step, episode.environment)
            for intention in plan:
                step = await _follow(episode, step, intention)
                knowledge.learn(step, episode.environment)
                if step.terminal or not _went_to_plan(step):
                    break

    def choose(self, episode: Episode) -> Step:
        return episode.graph[-1]

    async def _plan_once(self, episode: Episode, present: Step, knowledge: Knowledge) -> list[_Intention]:
        """Plan, or on a replay return the plan that was made then. A preview may give another result by now."""
        so_far = [(call.key, call.result) for step in episode.graph.path(present) for call in step.calls]
        question = f"The plan after step {present.id}, {digest(episode.question, so_far)}"
        saved = await episode.remember(question, partial(self._plan, episode, present, knowledge))
        return _INTENTIONS.validate_json(saved)

    async def _plan(self, episode: Episode, present: Step, knowledge: Knowledge) -> str:
        """Search over imagined outcomes, and return the best plan as JSON."""
        steps_left = episode.limits.steps - len(episode.trial(present))
        depth = min(self.depth or steps_left, steps_left)
        imagination = Imagination(episode, present, knowledge)
        await self._tree_search.model_copy(update={"depth": depth}).search(imagination)

        path = imagination.graph.path(_best_end(imagination))[present.depth + 1 :]
        steps = list(takewhile(_may_be_followed, path))
        plan = [_Intention(imagination.draft_of(step), step) for step in steps]
        if any(step.calls for step in steps):
            outcomes = tuple(map(_results, steps))
            plan[0].draft.plan = Plan(tuple(map(label, steps)), outcomes, reaches_goal=bool(steps[-1].success))
        return _INTENTIONS.dump_json(plan, exclude_defaults=True).decode()

    def options(self) -> dict[str, Any]:
        options = super().options()
        del options["iterations" if self.planner == "bfs" else "width"]
        return options

    def most_calls(self, costs: Costs) -> int:
        depth = min(self.depth or costs.steps, costs.steps)
        to_plan = self._tree_search.model_copy(update={"depth": depth}).most_calls(replace(costs, world_calls=2))
        return costs.steps * to_plan + costs.trial


def _best_end(imagination: Imagination) -> Step:
    """Return the step that reaches the goal. Failing that, the best that ends a path, or else the deepest."""
    reached = [step for step in imagination.steps if imagination.has_taken(step) and step.same_as is None]
    won = [step for step in reached if step.success]
    ended = [step for step in reached if step.kind == "answer" or step.ending == "step_limit"]
    open_ends = [step for step in reached if not step.terminal]
    if won:
        return max(won, key=lambda step: (-step.depth, step.value))
    if ended:
        return max(ended, key=lambda step: step.value or 0.0)
    return max(open_ends, key=lambda step: (step.depth, step.value), default=imagination.root)


def _may_be_followed(step: Step) -> bool:
    """Say whether an imagined step may be taken for real. An ending may have come only from the plan's own limit."""
    return bool(step.success) or not (step.kind == "answer" or step.forced)


async def _follow(episode: Episode, parent: Step, intention: _Intention) -> Step:
    """Take a planned step for real, and note whether it went as imagined."""
    step = intention.draft
    if step.kind == "step":
        step.imagined = _results(intention.imagined)
    episode.add(step, parent)
    if step.plan:
        episode.emit(Event("step_planned", step))
    await episode.take(step)
    if step.kind == "step":
        step.as_imagined = all(map(episode.predictor.agrees, intention.imagined.calls, step.calls))
        if not step.as_imagined:
            episode.emit(Event("step_surprised", step))
    return step


def _went_to_plan(step: Step) -> bool:
    """Say whether the rest of the plan still holds. After a failure it does not, since its words were only guessed."""
    return step.kind != "step" or (bool(step.as_imagined) and not any(call.failed for call in step.calls))


def _results(step: Step) -> str:
    return "\n".join(call.result for call in step.calls)
