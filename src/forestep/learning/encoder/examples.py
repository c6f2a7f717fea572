"""From stored searches to (graph, state, next action) examples."""

import logging
import os
from collections.abc import Sequence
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

log = logging.getLogger("forestep")

BEST_PATHS = 4
MAX_NODES = 32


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
class SolvedSearch:
    """A search that found a right answer."""

    graph: Graph
    ends: list[Step]
    """The last step of each correct path, the best path first."""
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
    solved: list[SolvedSearch]
    episodes: int
    test_split: bool

    @property
    def examples(self) -> list[Example]:
        examples = []
        for solved in self.solved:
            examples += solved.examples
        return list(dict.fromkeys(examples))

    @property
    def has_gold(self) -> bool:
        """Whether any of its searches followed a known solution."""
        return any(solved.search == "gold" for solved in self.solved)

    def statistics(self) -> dict[str, float]:
        """The paper's Table 1."""
        return {
            "episodes": self.episodes,
            "successful_instances": len({solved.task for solved in self.solved}),
            "average_nodes": fmean([len(solved.nodes) for solved in self.solved] or [0]),
            "average_correct_paths": fmean([len(solved.ends) for solved in self.solved] or [0]),
            "examples": len(self.examples),
        }


def read_collection(folder: str | os.PathLike[str]) -> Collection:
    with RunReader(folder) as run:
        setup = run.fact("setup") or {}
        variants = {variant.key: variant for variant in run.variants()}
        searches = {}
        for key, variant in variants.items():
            if search := _plain_search(variant.strategy.name):
                searches[key] = search
        if not searches:
            raise UsageError(f"{folder} holds no bfs or mcts run without a context, so it has no graphs to learn from.")
        agents = {(variants[key].name, variants[key].version) for key in searches}
        if len(agents) > 1:
            log.warning("%s holds the searches of %d different agents, and all of them are used.", folder, len(agents))
        outcomes = [outcome for outcome in run.outcomes() if outcome.variant in searches]
        solved = []
        for outcome in outcomes:
            if outcome.score == 1:
                graph, last = run.trace(outcome.id)
                environment = variants[outcome.variant].setup.get("environment") or {}
                trust_success = environment.get("world") != "model"  # A model that plays the world may be wrong.
                ends = _correct_ends(graph, last, trust_success=trust_success)
                requests = {reply.key: request for request, reply in run.model_calls(outcome.id)}
                search = searches[outcome.variant]
                solved.append(SolvedSearch(graph, ends, search, _action_examples(graph, ends, search, requests)))
    benchmark = setup.get("benchmark") or {}
    is_train_split = benchmark.get("split", "train").startswith("train")
    return Collection(str(folder), solved, len(outcomes), test_split=not is_train_split)


def _plain_search(strategy: str) -> str | None:
    """The name of a strategy's search, if it grows a tree and has no context."""
    parts = [part.partition(":")[0] for part in split_strategy(strategy, "+")]
    if len(parts) == 2 and parts[1] in ("bfs", "mcts", "gold"):
        return parts[1]
    return None


def _correct_ends(graph: Graph, last: Step, *, trust_success: bool) -> list[Step]:
    """Only the chosen answer was scored. Others count if they say the same, or if the world accepted them."""
    answer = canonical(last.answer or "")
    ends = []
    for step in graph:
        if step is last:
            ends.append(step)
        elif step.ending == "answered":
            same_answer = canonical(step.answer or "") == answer
            accepted = trust_success and step.success
            if same_answer or accepted:
                ends.append(step)
    return sorted(ends, key=lambda end: _mean_value(graph.path(end)), reverse=True)


def _mean_value(path: Sequence[Step]) -> float:
    return fmean([step.value or 0.0 for step in path])


def _action_examples(graph: Graph, ends: list[Step], search: str, requests: dict[str, Request]) -> list[Example]:
    """One example for each step that the model chose on the best correct paths."""
    steps: list[Step] = []
    for end in ends[:BEST_PATHS]:
        steps += graph.path(end)[1:]
    task = digest(graph[0].text)
    examples = []
    for step in dict.fromkeys(steps):
        if step.kind == "rejected" or step.forced:
            continue
        view = _view_before(step, graph, search)
        request = _request_for(step, graph, requests)
        if action_text(step) in request.continuations:
            lead = ""
            action = action_text(step)
        else:
            lead = lead_in(step)
            action = write(step).removeprefix(lead)
        examples.append(Example(task, view, request.messages, lead, action))
    return examples


def _view_before(step: Step, graph: Graph, search: str) -> GraphView:
    """Only what the search had when it proposed this step: never the step itself, its siblings or anything later."""
    if search == "mcts":
        earlier = graph.path(step)[:-1]
    else:
        earlier = [other for other in graph if other.kept and other.depth < step.depth]
    return GraphView.of(graph, graph[0], earlier, MAX_NODES)


def _request_for(step: Step, graph: Graph, requests: dict[str, Request]) -> Request:
    """The recorded request that led to a step, or else the one that a local model would have been sent."""
    for key in step.model_calls:
        request = requests.get(key)
        if request and request.purpose in ("policy", "likelihood") and not request.tools:
            return request
    # Nothing was asked, or it was asked with native tools, which a local model lacks.
    policy = ReAct() if step.thought else Act()
    dialogue = TextDialogue(policy, PromptSetup(tools=None))
    return dialogue.request(graph.path(step)[:-1], Truncation())


def path_examples(searches: Sequence[SolvedSearch]) -> list[Example]:
    """For the probe: given a graph as it stood at each depth, rebuild the correct path to its newest node."""
    examples = []
    for solved in searches:
        graph = solved.graph
        for end in graph.path(solved.ends[0])[2:]:
            nodes = [step for step in solved.nodes if step.depth <= end.depth]
            view = GraphView.of(graph, graph[0], nodes, cap=len(nodes))
            path = [view.texts[node] for node in view.path(nodes.index(end))[1:]]
            question = Message("user", render("rebuild_path", leaf=path[-1]))
            examples.append(Example(solved.task, view, (question,), "", "\n".join(path)))
    return list(dict.fromkeys(examples))


def split(examples: Sequence[Example], share: float) -> tuple[list[Example], list[Example]]:
    """Training and held-out examples. A task's side depends on its question alone, so runs can be added freely."""
    training = []
    held_out = []
    for example in examples:
        bucket = int(example.task, 16) % 1000
        if bucket < 1000 * share:
            held_out.append(example)
        else:
            training.append(example)
    return training, held_out
