"""From stored searches to (graph, state, next action) examples."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from forestep.agent.strategy import split as split_strategy
from forestep.answers.voting import canonical
from forestep.core.errors import UsageError
from forestep.core.graph import Graph, Step
from forestep.core.graph_view import GraphView
from forestep.core.model import Message, Request
from forestep.core.text import digest
from forestep.encoder.config import ExampleGraph
from forestep.policy.formats.text import TextDialogue, write
from forestep.policy.likelihood import action_text, lead_in
from forestep.policy.policies import Act, ReAct
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation
from forestep.prompts import render
from forestep.runs.reader import RunReader

BEST_PATHS = 4
MOST_NODES = 32


@dataclass(frozen=True)
class Example:
    task: str
    """A digest of the question. All of a task's examples fall on one side of a split."""
    view: GraphView
    messages: tuple[Message, ...]
    """The prompt without any graph. It holds the state."""
    lead_in: str
    """What the reply says before its action, such as a thought. No loss is taken on it."""
    action: str


@dataclass(frozen=True)
class Solved:
    """A search that found a right answer."""

    graph: Graph
    ends: list[Step]
    """Of its correct paths, the best first."""
    search: str
    examples: list[Example]

    @property
    def task(self) -> str:
        return digest(self.graph[0].text)

    @property
    def nodes(self) -> list[Step]:
        ends = set(self.ends)
        return [step for step in self.graph if step.kept or step.visits or step in ends or step.parent is None]

    def as_example_graph(self) -> ExampleGraph:
        view = GraphView.of(self.graph, self.graph[0], self.nodes, cap=len(self.graph))
        return ExampleGraph(view=view, right=sorted(self.nodes.index(end) for end in self.ends))


@dataclass(frozen=True)
class Collection:
    name: str
    solved: list[Solved]
    episodes: int
    test_split: bool

    @property
    def examples(self) -> list[Example]:
        return list(dict.fromkeys(example for each in self.solved for example in each.examples))

    def statistics(self) -> dict[str, float]:
        """The paper's Table 1."""
        return {
            "episodes": self.episodes,
            "successful_instances": len({each.task for each in self.solved}),
            "average_nodes": fmean([len(each.nodes) for each in self.solved] or [0]),
            "average_correct_paths": fmean([len(each.ends) for each in self.solved] or [0]),
            "examples": len(self.examples),
        }


def read_collection(folder: str | os.PathLike[str]) -> Collection:
    with RunReader(folder) as run:
        setup = run.fact("setup") or {}
        searches = {each.name: search for each in run.strategies() if (search := _plain_search(each.name))}
        if not searches:
            raise UsageError(f"{folder} holds no bfs or mcts run without a context, so it has no graphs to learn from.")
        outcomes = [outcome for outcome in run.outcomes() if outcome.strategy in searches]
        imagined = (setup.get("environment") or {}).get("world") == "model"
        solved = []
        for outcome in (each for each in outcomes if each.score == 1):
            graph, last = run.trace(outcome.id)
            ends = _correct_ends(graph, last, trust_success=not imagined)
            prompts = {reply.key: request for request, reply in run.model_calls(outcome.id)}
            search = searches[outcome.strategy]
            steps = dict.fromkeys(step for end in ends[:BEST_PATHS] for step in graph.path(end)[1:])
            solved.append(Solved(graph, ends, search, list(_examples(graph, list(steps), search, prompts))))
    split = (setup.get("benchmark") or {}).get("split", "train")
    return Collection(str(folder), solved, len(outcomes), test_split=not split.startswith("train"))


def _plain_search(strategy: str) -> str | None:
    parts = [part.partition(":")[0] for part in split_strategy(strategy, "+")]
    return parts[1] if len(parts) == 2 and parts[1] in ("bfs", "mcts", "gold") else None


def _correct_ends(graph: Graph, last: Step, *, trust_success: bool) -> list[Step]:
    """Only the chosen answer was scored. Others count if they say the same, or if the world accepted them."""
    answer = canonical(last.answer or "")
    ends = [
        step
        for step in graph
        if step is last
        or (step.ending == "answered" and (canonical(step.answer or "") == answer or (trust_success and step.success)))
    ]
    return sorted(ends, key=lambda end: -fmean([step.value or 0.0 for step in graph.path(end)]))


def _examples(graph: Graph, steps: list[Step], search: str, prompts: dict[str, Request]) -> Iterator[Example]:
    root = graph[0]
    for step in steps:
        if step.kind == "rejected" or step.forced:
            continue
        path = graph.path(step)[:-1]
        # Only what the search had when it proposed this step: never the step itself, its siblings or anything later.
        earlier = path if search == "mcts" else [each for each in graph if each.kept and each.depth < step.depth]
        view = GraphView.of(graph, root, earlier, MOST_NODES)
        asked = (prompts[key] for key in step.model_calls if key in prompts)
        request = next((each for each in asked if each.purpose in ("policy", "likelihood") and not each.tools), None)
        if request is None:  # Nothing was asked, or it was asked with native tools, which a local model lacks.
            request = TextDialogue(ReAct() if step.thought else Act(), PromptSetup(tools=None)).request(
                path, Truncation()
            )
        if action_text(step) in request.continuations:
            yield Example(digest(root.text), view, request.messages, "", action_text(step))
        else:
            yield Example(
                digest(root.text), view, request.messages, lead_in(step), write(step).removeprefix(lead_in(step))
            )


def path_examples(solved: Sequence[Solved]) -> list[Example]:
    """For the probe: given a graph as it stood at each depth, rebuild the correct path to its newest node."""
    examples = []
    for each in solved:
        for end in each.graph.path(each.ends[0])[2:]:
            nodes = [step for step in each.nodes if step.depth <= end.depth]
            view = GraphView.of(each.graph, each.graph[0], nodes, cap=len(nodes))
            path = [view.texts[node] for node in view.path(nodes.index(end))[1:]]
            question = Message("user", render("rebuild_path", leaf=path[-1]))
            examples.append(Example(each.task, view, (question,), "", "\n".join(path)))
    return list(dict.fromkeys(examples))


def split(examples: Sequence[Example], share: float) -> tuple[list[Example], list[Example]]:
    """Training and held-out examples. A task's side depends on its question alone, so runs can be added freely."""
    sides: tuple[list[Example], list[Example]] = ([], [])
    for example in examples:
        sides[int(example.task, 16) % 1000 < 1000 * share].append(example)
    return sides
