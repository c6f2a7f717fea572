"""One episode's search tree: proposing steps, taking them on branches, merging equal states, and valuing them."""

from collections.abc import Hashable, Iterable
from typing import Literal

from forestep.core.concurrency import gather
from forestep.core.errors import Halt
from forestep.core.events import Event
from forestep.core.graph import Call, Step
from forestep.core.graph_view import GraphView
from forestep.environments.toolbox import Toolbox
from forestep.episode import Episode
from forestep.policy.contexts.contexts import GraphContext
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
        await self._show_graph(parents)
        # Steps join the graph in a fixed order, whichever reply arrives first.
        drafts = await self._drafts(parents, closing or any(parent.depth + 1 >= self._deepest for parent in parents))
        families = {parent: [self.episode.add(step, parent) for step in drafts[parent]] for parent in parents}
        children = [child for family in families.values() for child in family]
        await self.take(
            [child for child in children if not (lazily and self.evaluator.foresees and child.kind == "step")]
        )
        await gather(
            self._rate(parent, [child for child in family if child.same_as is None])
            for parent, family in families.items()
        )
        return [child for child in children if child.same_as is None]

    async def conclude(self, parents: list[Step]) -> list[Step]:
        """Where every action led nowhere new, ask once for an answer from what is known."""
        fresh = [parent for parent in parents if parent not in self._concluded]
        self._concluded.update(fresh)
        return await self.expand(fresh, closing=True) if self.episode.prompter.setup.takes_answer else []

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
        """The highest values first, with ties broken at random."""
        return sorted(steps, key=lambda step: (step.value, self.tiebreak(step)), reverse=True)[:count]

    def tiebreak(self, step: Step) -> float:
        return chance(self.episode, step, "tie")

    async def _show_graph(self, parents: list[Step]) -> None:
        """Encode the graph as it stands, for both proposing and rating the steps that are about to be made."""
        episode, context = self.episode, self.episode.prompter.context
        if context is None or not parents:
            return
        steps, cap = parents, 2
        if isinstance(context, GraphContext):
            whole, cap = context.graph == "tree", context.nodes
            steps = [*parents, *(step for step in episode.steps if step.kept or (whole and step.same_as is None))]
        view = GraphView.of(episode.graph, self.root, steps, cap)
        episode.prompter.block = await context.show(view, episode.prompter.session.model)

    async def _drafts(self, parents: list[Step], closing: bool) -> dict[Step, list[Step]]:
        drafts = {parent: self._listed(parent, closing) for parent in parents}
        asking = [parent for parent in parents if drafts[parent] is None for _ in range(self._samples)]
        sampled = list(zip(asking, await self.episode.drafts(asking, self._temperature, closing=closing), strict=True))
        return {
            parent: _distinct([step for its, step in sampled if its is parent]) if listed is None else listed
            for parent, listed in drafts.items()
        }

    def _listed(self, parent: Step, closing: bool) -> list[Step] | None:
        """A step for each admissible action, or `None` where the policy must be asked."""
        setup, admissible = self.episode.prompter.setup, self.episode.admissible(parent)
        if self._generator == "rank" and admissible is None:
            raise Halt("generator=rank needs an environment that lists its admissible actions.", "error")
        ending = (closing and setup.closing_action) or (setup.takes_answer and (closing or not admissible))
        if self._generator == "sample" or admissible is None or ending:
            return None
        return [Step("step", calls=[Call.of_command(command)]) for command in dict.fromkeys(admissible)]

    def _note_state(self, step: Step) -> None:
        state = self.episode.state(step)
        if not self._merge or state is None or step.terminal:
            return
        first = self._first_to_reach.get(state)
        if first is not None and first.depth <= step.depth:
            step.same_as = first.id
        else:
            self._first_to_reach[state] = step

    async def _rate(self, parent: Step, children: list[Step]) -> None:
        usable = [child for child in children if child.kind != "rejected"]
        if usable:
            self._ratings.update(zip(usable, await self.evaluator.rate(self.episode, parent, usable), strict=True))
        for child in children:
            self._ratings.setdefault(child, self._ratings.get(parent, 0.0))
            self._revalue(child)

    def _revalue(self, step: Step) -> None:
        step.value = self.evaluator.value(self._ratings[step], step)
        self.announce(step)


def _distinct(drafts: list[Step]) -> list[Step]:
    """One draft for each action. If none could be used, one stays, so that the model is told what was wrong."""
    first: dict[Hashable, Step] = {}
    for draft in drafts:
        if draft.kind != "rejected":
            first.setdefault((draft.answer, *(call.key for call in draft.calls)), draft)
    return list(first.values()) or drafts[:1]
