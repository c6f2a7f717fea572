"""What BFS and MCTS share: the tree that they grow, their options, and how they pick their result."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar, Literal, Self

from pydantic import NonNegativeFloat, PositiveInt

from forestep.core.concurrency import gather
from forestep.core.errors import Halt, UsageError
from forestep.core.events import Event
from forestep.core.graph import Call, Step
from forestep.policy.answers.voting import ballots
from forestep.policy.context import ContextBlock
from forestep.search.base import Costs, EvaluatedSearch, SearchConstraints
from forestep.search.episode import Episode
from forestep.search.evaluators import Evaluator, chance

_WRITTEN_LAST = ("depth", "samples", "temperature", "generator", "evaluator", "encoder", "merge", "pick")
"""The options that a strategy's text shows last, in this order. Episode ids come from that text."""
_SUCCESS_RANKS = {True: 1, None: 0, False: -1}


class Tree:
    """One episode's search tree. It proposes steps, takes them on branches, merges equal states and values them."""

    def __init__(self, episode: Episode, search: "TreeSearch", evaluator: Evaluator) -> None:
        self.episode = episode
        self.root = episode.root
        self.evaluator = evaluator
        self._search = search
        self._deepest = self.root.depth + (search.depth or episode.limits.steps)
        self._ratings: dict[Step, float] = {}
        self._first_to_reach: dict[Hashable, Step] = {}
        self._concluded: set[Step] = set()
        self._note_state(self.root)
        episode.environment.on_tree_search()

    async def expand(self, parents: list[Step], *, lazily: bool = False, closing: bool = False) -> list[Step]:
        """Give parents of one depth their valued children, and return those that were not merged.

        Args:
            lazily: Leave actions untaken, where the evaluator can rate them so.
            closing: Ask for an ending, as happens anyway at the depth limit.
        """
        blocks = await self.episode.context_blocks(parents)
        closing = closing or any(parent.depth + 1 >= self._deepest for parent in parents)
        drafts = await self._drafts(parents, closing, blocks)
        children = []
        for parent in parents:  # Steps join the graph in a fixed order, whichever reply arrived first.
            for draft in drafts[parent]:
                children.append(self.episode.add(draft, parent))
        if lazily and self.evaluator.rates_untaken:
            await self.take([child for child in children if child.kind != "step"])
        else:
            await self.take(children)
        await gather(self._rate(parent, _unmerged(drafts[parent]), blocks.get(parent)) for parent in parents)
        return _unmerged(children)

    async def conclude(self, parents: list[Step]) -> list[Step]:
        """Where every action led nowhere new, ask once for an answer from what is known."""
        if not self.episode.takes_answer:
            return []
        unasked = [parent for parent in parents if parent not in self._concluded]
        self._concluded.update(unasked)
        return await self.expand(unasked, closing=True)

    async def take(self, steps: list[Step]) -> None:
        """Carry out those of the steps that are still untaken, each in a fork of its parent's world."""
        steps = [step for step in steps if not self.episode.has_taken(step)]
        await gather(self.episode.take(step, branch=True) for step in steps)
        for step in steps:
            self._note_state(step)
            if step.depth >= self._deepest and not step.terminal:
                step.ending = "step_limit"
            if step in self._ratings:
                step.taken_late = len(self.episode.graph)
                self._revalue(step)

    def children(self, parent: Step) -> list[Step]:
        return self.episode.graph.children(parent)

    def announce(self, step: Step) -> None:
        """Tell listeners that a step's value has changed."""
        self.episode.emit(Event("step_valued", step))

    def tiebreak(self, step: Step) -> float:
        return chance(self.episode, step, "tie")

    async def _drafts(
        self, parents: list[Step], closing: bool, blocks: dict[Step, ContextBlock]
    ) -> dict[Step, list[Step]]:
        """Draft each parent's children: its admissible actions, or else the policy's samples."""
        drafts = {}
        to_sample = []
        each = self._search.samples
        for parent in parents:
            commands = self._commands_to_rank(parent, closing)
            if commands is None:
                to_sample += [parent] * each
            else:
                drafts[parent] = [Step("step", calls=[Call.of_command(command)]) for command in commands]
        samples = await self.episode.drafts(to_sample, self._search.temperature, closing=closing, blocks=blocks)
        for start in range(0, len(samples), each):
            drafts[to_sample[start]] = _distinct(samples[start : start + each])
        return drafts

    def _commands_to_rank(self, parent: Step, closing: bool) -> list[str] | None:
        """Return the admissible actions, or None where the policy must be asked."""
        admissible = self.episode.admissible(parent)
        if self._search.generator == "rank" and admissible is None:
            raise Halt("generator=rank needs an environment that lists its admissible actions.", "error")
        if self._search.generator == "sample" or admissible is None:
            return None
        if closing and self.episode.closing_action:
            return None
        if self.episode.takes_answer and (closing or not admissible):
            return None
        return list(dict.fromkeys(admissible))

    def _note_state(self, step: Step) -> None:
        """Merge a step into an earlier one that reached the same state in no more steps."""
        state = self.episode.state(step)
        if not self._search.merge or state is None or step.terminal:
            return
        first = self._first_to_reach.get(state)
        if first is not None and first.depth <= step.depth:
            step.same_as = first.id
        else:
            self._first_to_reach[state] = step

    async def _rate(self, parent: Step, children: list[Step], block: ContextBlock | None) -> None:
        usable = [child for child in children if child.kind != "rejected"]
        if usable:
            ratings = await self.evaluator.rate(self.episode, parent, usable, block)
            self._ratings.update(zip(usable, ratings, strict=True))
        for child in children:
            self._ratings.setdefault(child, self._ratings.get(parent, 0.0))
            self._revalue(child)

    def _revalue(self, step: Step) -> None:
        step.value = self.evaluator.value(self._ratings[step], step)
        self.announce(step)


def best_steps(episode: Episode, steps: Iterable[Step], count: int) -> list[Step]:
    """Return the `count` steps of highest value, the best first, with ties broken at random."""
    return sorted(steps, key=lambda step: (step.value, chance(episode, step, "tie")), reverse=True)[:count]


def _unmerged(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.same_as is None]


def _distinct(drafts: list[Step]) -> list[Step]:
    """Keep one draft for each action. If none could be used, one stays, so that the model is told what was wrong."""
    first: dict[Hashable, Step] = {}
    for draft in drafts:
        if draft.kind != "rejected":
            actions = tuple(call.key for call in draft.calls)
            first.setdefault((draft.answer, actions), draft)
    return list(first.values()) or drafts[:1]


class TreeSearch(EvaluatedSearch):
    """A search that branches.

    Attributes:
        depth: The longest path. By default the limit on steps.
        samples: Replies drawn for each expansion, at `temperature`.
        generator: `sample` asks the policy; `rank` tries every admissible action. `auto` ranks where it can,
            unless the policy has thoughts to write and a model is in use anyway.
        evaluator: By default the user's function if there is one, else `likelihood` if the model has
            log-probabilities, else `rating`.
        merge: Whether a state that was already reached is left unexpanded.
        pick: The `best` path's answer, or a `vote` in which an answer collects the values of all steps that lead to it.
            For BFS, `beam` is the best step of the last beam, even if an earlier answer had a higher value.
    """

    grows_tree = True
    has_beam: ClassVar[bool] = False

    depth: PositiveInt | None = None
    samples: PositiveInt = 4
    temperature: NonNegativeFloat = 0.8
    generator: Literal["auto", "sample", "rank"] = "auto"
    merge: bool = True
    pick: Literal["best", "vote", "beam"] = "best"

    def resolve(self, constraints: SearchConstraints) -> Self:
        if not constraints.policy.takes_actions:
            raise UsageError(f"cot writes a whole solution at once, so {self.name} has no steps to search. Use act.")
        if self.pick == "beam" and not self.has_beam:
            raise UsageError(f"{self.name} has no beam to pick from. Use pick=best or pick=vote.")
        constraints.require_no_writes(self.name)
        depth = self.depth or constraints.max_steps
        if depth > constraints.max_steps:
            raise UsageError(
                f"depth={depth} is past the limit of {constraints.max_steps} steps. Raise --max-steps too."
            )
        default = constraints.default_evaluator if constraints.abilities.scores else "rating"
        resolved = self._with_evaluator(constraints, default, depth=depth)
        if constraints.has_tools and (resolved.evaluator == "reward" or self.generator == "rank"):
            raise UsageError(
                "Tools give no reward and no list of actions, so evaluator=reward and generator=rank cannot work."
            )
        writes_thoughts = constraints.policy.thinks and resolved._evaluator.uses_model
        if self.generator == "auto" and (constraints.has_tools or writes_thoughts):
            return resolved.model_copy(update={"generator": "sample"})
        return resolved

    def options(self) -> dict[str, Any]:
        options = super().options()
        shared = {name: options.pop(name) for name in _WRITTEN_LAST if name in options}
        return options | shared

    @property
    def longest_path(self) -> int | None:
        return self.depth

    @property
    def uses_model(self) -> bool:
        return self.generator == "sample" or self._evaluator.uses_model

    async def search(self, episode: Episode) -> None:
        await self.explore(Tree(episode, self, self._evaluator))

    @abstractmethod
    async def explore(self, tree: Tree) -> None:
        """Grow the tree."""

    @abstractmethod
    def path_value(self, values: list[float]) -> float:
        """Return a path's value from the values of its steps."""

    def choose(self, episode: Episode) -> Step:
        reached = [step for step in episode.steps if episode.has_taken(step) and step.same_as is None]
        answers = [step for step in reached if step.terminal and step.hopeful]
        if self.pick == "vote" and answers and not any(step.success for step in answers):
            answers = _elected(episode, answers)
        leaves = [step for step in reached if _is_leaf(episode, step)]
        candidates = answers or leaves or reached
        return max(candidates, key=lambda step: self._rank(episode, step), default=episode.root)

    def _rank(self, episode: Episode, leaf: Step) -> tuple[int, float, int]:
        """Return a leaf's sort key: its success, then its path's value, then its depth."""
        success = _SUCCESS_RANKS[leaf.success]
        if leaf.value is None:
            return success, -math.inf, leaf.depth
        values = [step.value for step in episode.trial(leaf) if step.value is not None]
        return success, self.path_value(values), leaf.depth

    def calls_per_expansion(self, costs: Costs) -> int:
        """Return the most model calls that proposing, taking and rating one step's children can make."""
        samples = self.samples
        children = self.samples
        ranks = self.generator == "rank" or (self.generator == "auto" and costs.most_actions is not None)
        if ranks:
            if not costs.takes_answer:  # Only an answer would be sampled.
                samples = 0
            children = max(samples, costs.most_actions or self.samples)
        return samples + children * costs.world_calls + self._evaluator.most_calls(children)


def _is_leaf(episode: Episode, step: Step) -> bool:
    return not any(episode.has_taken(child) for child in episode.graph.children(step))


def _elected(episode: Episode, answers: list[Step]) -> list[Step]:
    """Hold RAP's final vote: each answer collects the values of the steps that lead to it, each step once."""
    supporters: dict[str, set[Step]] = defaultdict(set)
    answer_texts = [step.answer or "" for step in answers]
    ballot_of = dict(zip(answers, ballots(answer_texts, episode.question), strict=True))
    for step, ballot in ballot_of.items():
        supporters[ballot].update(episode.trial(step))

    def support(ballot: str) -> float:
        return math.fsum(step.value or 0.0 for step in supporters[ballot])

    winner = max(supporters, key=support)
    return [step for step in answers if ballot_of[step] == winner]
