"""One episode's search tree: proposing steps, taking them on branches, merging equal states, and valuing them."""

from collections.abc import Hashable, Iterable
from typing import Literal

from forestep.core.concurrency import gather
from forestep.core.errors import Halt
from forestep.core.events import Event
from forestep.core.graph import Call, Step
from forestep.environments.toolbox import Toolbox
from forestep.policy.context import ContextBlock
from forestep.search.episode import Episode
from forestep.search.evaluators import Evaluator, chance

Generator = Literal["auto", "sample", "rank"]


class Tree:
    def __init__(
        self,
        episode: Episode,
        evaluator: Evaluator,
        generator: Generator,
        samples: int,
        temperature: float,
        depth: int,
        merge: bool,
    ) -> None:
        self.episode = episode
        self.root = episode.root
        self.evaluator = evaluator
        self._generator = generator
        self._samples = samples
        self._temperature = temperature
        self._deepest = self.root.depth + depth
        self._merge = merge
        self._ratings: dict[Step, float] = {}
        self._first_to_reach: dict[Hashable, Step] = {}
        self._concluded: set[Step] = set()
        self._note_state(self.root)
        if isinstance(episode.environment, Toolbox):
            episode.environment.share_results()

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
        await gather(self._rate(parent, _unmerged(drafts[parent]), blocks[parent]) for parent in parents)
        return _unmerged(children)

    async def conclude(self, parents: list[Step]) -> list[Step]:
        """Where every action led nowhere new, ask once for an answer from what is known."""
        if not self.episode.takes_answer:
            return []
        fresh = [parent for parent in parents if parent not in self._concluded]
        self._concluded.update(fresh)
        return await self.expand(fresh, closing=True)

    async def take(self, steps: list[Step]) -> None:
        """Carry out those of the steps that are still untaken, each in a fork of its parent's world."""
        steps = [step for step in steps if not self.episode.has_taken(step)]
        await gather(self.episode.take(step, branch=True) for step in steps)
        for step in steps:
            self._note_state(step)
            if step.depth >= self._deepest and not step.terminal:
                step.ending = "step_limit"
            if step in self._ratings:
                self._revalue(step)

    def children(self, parent: Step) -> list[Step]:
        return self.episode.graph.children(parent)

    def announce(self, step: Step) -> None:
        self.episode.emit(Event("step_valued", step))

    def best(self, steps: Iterable[Step], count: int) -> list[Step]:
        return best_steps(self.episode, steps, count)

    def tiebreak(self, step: Step) -> float:
        return chance(self.episode, step, "tie")

    async def _drafts(
        self, parents: list[Step], closing: bool, blocks: dict[Step, ContextBlock | None]
    ) -> dict[Step, list[Step]]:
        """The children that each parent could have: its admissible actions, or else the policy's samples."""
        drafts = {}
        to_sample = []
        for parent in parents:
            commands = self._commands_to_rank(parent, closing)
            if commands is None:
                to_sample += [parent] * self._samples
            else:
                drafts[parent] = [Step("step", calls=[Call.of_command(command)]) for command in commands]
        samples = await self.episode.drafts(to_sample, self._temperature, closing=closing, block=blocks)
        for start in range(0, len(samples), self._samples):
            drafts[to_sample[start]] = _distinct(samples[start : start + self._samples])
        return drafts

    def _commands_to_rank(self, parent: Step, closing: bool) -> list[str] | None:
        """The admissible actions, or `None` where the policy must be asked."""
        admissible = self.episode.admissible(parent)
        if self._generator == "rank" and admissible is None:
            raise Halt("generator=rank needs an environment that lists its admissible actions.", "error")
        if self._generator == "sample" or admissible is None:
            return None
        if closing and self.episode.closing_action:
            return None
        if self.episode.takes_answer and (closing or not admissible):
            return None
        return list(dict.fromkeys(admissible))

    def _note_state(self, step: Step) -> None:
        state = self.episode.state(step)
        if not self._merge or state is None or step.terminal:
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
    """The highest values first, with ties broken at random."""
    return sorted(steps, key=lambda step: (step.value, chance(episode, step, "tie")), reverse=True)[:count]


def _unmerged(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.same_as is None]


def _distinct(drafts: list[Step]) -> list[Step]:
    """One draft for each action. If none could be used, one stays, so that the model is told what was wrong."""
    first: dict[Hashable, Step] = {}
    for draft in drafts:
        if draft.kind != "rejected":
            actions = tuple(call.key for call in draft.calls)
            first.setdefault((draft.answer, actions), draft)
    return list(first.values()) or drafts[:1]
