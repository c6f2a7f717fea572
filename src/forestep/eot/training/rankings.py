"""What an evaluator is trained on: the choices in stored searches of any kind. This is beyond the paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from forestep.core.graph import Graph, Step
from forestep.core.text import digest
from forestep.eot.graph_view import GraphForm, GraphView, can_be_ranked, sibling_view
from forestep.eot.node_features import Vector
from forestep.eot.training.examples import correct_ends, is_on_test_split
from forestep.runs.reader import RunReader


@dataclass(frozen=True)
class Ranking:
    """A set of siblings, of which some led to success and some did not."""

    task: str
    view: GraphView
    """The graph, whose last nodes are the siblings."""
    succeeded: tuple[bool, ...]
    """Whether each sibling led to success."""


@dataclass(frozen=True)
class FeaturedRanking:
    """A ranking with its node features, so that training never needs the language model again."""

    ranking: Ranking
    rows: list[Vector]
    target_count: int = 1


@dataclass(frozen=True)
class Rankings:
    """The rankings of one stored run."""

    name: str
    rankings: list[Ranking]
    test_split: bool
    has_gold: bool


def read_rankings(folder: Path, form: GraphForm) -> Rankings:
    rankings: list[Ranking] = []
    with RunReader(folder) as run:
        variants = {variant.key: variant for variant in run.variants()}
        for outcome in run.outcomes():
            if outcome.score == 1:
                graph, last = run.trace(outcome.id)
                rankings += _rankings_in(graph, correct_ends(graph, last, variants[outcome.variant]), form)
        has_gold = any("+gold" in variant.strategy.name for variant in variants.values())
        return Rankings(str(folder), list(dict.fromkeys(rankings)), is_on_test_split(run), has_gold)


def _rankings_in(graph: Graph, ends: list[Step], form: GraphForm) -> Iterator[Ranking]:
    """Yield a graph's rankings. A sibling that was not followed up counts as a failure, though it might not be one."""
    right: set[Step] = set()
    for end in ends:
        right.update(graph.trial(end))
    for parent in graph:
        siblings = list(filter(can_be_ranked, graph.children(parent)))
        succeeded = tuple(step in right for step in siblings)
        needs_no_evaluator = any(step.success for step in siblings)
        if any(succeeded) and not all(succeeded) and not needs_no_evaluator:
            yield Ranking(digest(graph[0].text), sibling_view(graph, siblings, form), succeeded)
