"""Search over predicted outcomes, then act once: for worlds that cannot be copied or undone."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, PositiveInt, TypeAdapter

from forestep.core.errors import UsageError
from forestep.core.events import Event
from forestep.core.graph import Call, Plan, Step, label
from forestep.core.text import digest
from forestep.search.base import Costs, EvaluatedSearch, SearchConstraints
from forestep.search.bfs import BFS
from forestep.search.episode import Episode
from forestep.search.imagination import Imagination, Knowledge, Situation
from forestep.search.mcts import MCTS
from forestep.search.tree import TreeSearch


@dataclass(frozen=True)
class _Intentions:
    """A plan as the journal keeps it: the drafts to take for real, and the same steps as they were imagined."""

    format: Literal[1]
    drafts: list[Step]
    imagined: list[Step]
    leaves_ending: bool
    """Whether the policy is to write the step after them, most often the answer."""


_INTENTIONS = TypeAdapter(_Intentions)


class Lookahead(EvaluatedSearch):
    """Plans in its imagination, follows the plan while each outcome is as imagined, and plans afresh on a surprise.

    Attributes:
        planner: The tree search that plans. `bfs` takes `width`, and `mcts` takes `iterations`.
        depth: The most actions in a plan. By default all the steps that are left.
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
            await episode.make_room(step)
            plan = await self._plan_once(episode, step, knowledge)
            step = await _follow(episode, step, plan, knowledge)

    def choose(self, episode: Episode) -> Step:
        return episode.graph[-1]

    async def _plan_once(self, episode: Episode, present: Step, knowledge: Knowledge) -> _Intentions:
        """Plan, or on a replay return the plan that was made then. A preview may give another result by now."""
        so_far = [(call.key, call.result) for step in episode.graph.path(present) for call in step.calls]
        question = f"The plan after step {present.id}, {digest(episode.question, so_far)}"
        saved = await episode.remember(question, partial(self._plan, episode, present, knowledge))
        return _INTENTIONS.validate_json(saved)

    async def _plan(self, episode: Episode, present: Step, knowledge: Knowledge) -> str:
        """Search over imagined outcomes, and return the best plan as JSON."""
        steps_left = episode.limits.steps - len(episode.trial(present))
        has_ending = episode.takes_answer or episode.closing_action is not None
        imagination = Imagination(episode, present, knowledge)
        await self._planner(steps_left, has_ending=has_ending).search(imagination)

        end = _best_end(imagination)
        steps = imagination.graph.path(end)[present.depth + 1 :]
        # An imagined ending is never taken. It rests on guesses, and the plan's own limit may have forced it.
        leaves_ending = not steps or end.kind == "answer" or end.forced
        if leaves_ending:
            del steps[-1:]
        drafts = list(map(imagination.draft_of, steps))
        if drafts:
            drafts[0].plan = Plan(tuple(map(label, steps)), tuple(map(_results, steps)), bool(end.success))
        return _INTENTIONS.dump_json(_Intentions(1, drafts, steps, leaves_ending), exclude_defaults=True).decode()

    def _planner(self, steps_left: int, *, has_ending: bool) -> TreeSearch:
        """Return the tree search, with room for `depth` actions and then the ending."""
        depth = min((self.depth or steps_left) + has_ending, steps_left)
        return self._tree_search.model_copy(update={"depth": depth})

    def options(self) -> dict[str, Any]:
        options = super().options()
        del options["iterations" if self.planner == "bfs" else "width"]
        return options

    @property
    def longest_path(self) -> int | None:
        return self.depth

    def most_calls(self, costs: Costs) -> int:
        to_forecast_and_test_the_goal = replace(costs, world_calls=2)
        to_plan = self._planner(costs.steps, has_ending=True).most_calls(to_forecast_and_test_the_goal)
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


async def _follow(episode: Episode, step: Step, plan: _Intentions, knowledge: Knowledge) -> Step:
    """Take a plan's steps for real, for as long as it holds, and return the last that was taken."""
    for draft, imagined in zip(plan.drafts, plan.imagined, strict=True):
        step = episode.add(draft, step)
        if step.plan:
            episode.emit(Event("step_planned", step))
        await episode.take(step)
        knowledge.learn(step, episode.environment)
        if step.kind == "step":
            step.imagined = _results(imagined)
            step.as_imagined = all(map(partial(_is_as_imagined, episode), imagined.calls, step.calls))
        if step.as_imagined is False:
            episode.emit(Event("step_surprised", step))
        has_failed = any(call.failed for call in step.calls)  # Even if that was expected, its words were a guess.
        if step.terminal or step.as_imagined is False or has_failed:
            return step
    if plan.leaves_ending:
        step = episode.add(await episode.draft(step, 0.0), step)
        await episode.take(step)
        knowledge.learn(step, episode.environment)
    return step


def _is_as_imagined(episode: Episode, imagined: Call, real: Call) -> bool:
    """Say whether a call failed as expected, or gave the expected words. No image or PDF can be foreseen."""
    if imagined.failed or real.failed:
        return imagined.failed == real.failed
    return not real.files and episode.predictor.agrees(imagined.result, real.result)


def _results(step: Step) -> str:
    return "\n".join(call.result for call in step.calls)
