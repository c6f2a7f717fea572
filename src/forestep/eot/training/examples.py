"""The training instances <G_t, s, a_t+1> of the paper's "Data Construction", cut from stored searches."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Protocol, TypeVar

from forestep.agent.strategy import split as split_strategy
from forestep.core.errors import UsageError
from forestep.core.graph import Graph, Step
from forestep.core.model import Message, Request
from forestep.core.prompts import render
from forestep.core.text import digest
from forestep.eot.config import ExampleGraph, Objective
from forestep.eot.graph_view import PAPER, GraphForm, GraphView, ViewRules
from forestep.policy.answers.voting import canonical
from forestep.policy.formats.compact import is_compact
from forestep.policy.formats.text import TextDialogue, action_text, lead_in, write
from forestep.policy.policies import Act, ReAct
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation
from forestep.runs.reader import RunReader
from forestep.runs.records import StoredVariant

log = logging.getLogger("forestep")

BEST_PATHS = 4
_PAPER_RULES = ViewRules()


@dataclass(frozen=True)
class ActionExample:
    """A graph, a state, and the action that the model should take next."""

    task: str
    """A digest of the question. All of a task's examples fall on one side of a split."""
    view: GraphView
    messages: tuple[Message, ...]
    """The prompt without any graph. It holds the state."""
    lead_in: str
    """What the reply says before its action, such as a thought. No loss is taken on it."""
    action: str
    compact: bool = False
    """Whether the prompt is the compact one."""


@dataclass(frozen=True)
class SolvedSearch:
    """A search that found a right answer."""

    graph: Graph
    ends: list[Step]
    """The last step of each correct path, the best path first."""
    search: str
    examples: list[ActionExample]
    form: GraphForm = PAPER

    @property
    def task(self) -> str:
        return digest(self.graph[0].text)

    @property
    def nodes(self) -> list[Step]:
        ends = set(self.ends)
        return [step for step in self.graph if step.kept or step.visits or step in ends or step.parent is None]

    def as_example_graph(self) -> ExampleGraph:
        view = GraphView.of(self.graph, self.graph[0], self.nodes, len(self.graph), self.form)
        return ExampleGraph(view=view, right=sorted(self.nodes.index(end) for end in self.ends))


@dataclass(frozen=True)
class Collection:
    """The solved searches of one stored run."""

    name: str
    solved: list[SolvedSearch]
    episodes: int
    test_split: bool

    @property
    def examples(self) -> list[ActionExample]:
        examples = []
        for solved in self.solved:
            examples += solved.examples
        return list(dict.fromkeys(examples))

    @property
    def has_gold(self) -> bool:
        """Whether any of its searches followed a known solution."""
        return any(solved.search == "gold" for solved in self.solved)

    def statistics(self) -> dict[str, float]:
        """Return the figures of the paper's Table 1."""
        return {
            "episodes": self.episodes,
            "successful_instances": len({solved.task for solved in self.solved}),
            "average_nodes": fmean([len(solved.nodes) for solved in self.solved] or [0]),
            "average_correct_paths": fmean([len(solved.ends) for solved in self.solved] or [0]),
            "examples": len(self.examples),
        }


def read_collection(folder: str | os.PathLike[str], rules: ViewRules = _PAPER_RULES) -> Collection:
    """Read a run's solved searches. Their examples show the graph by these `rules`."""
    with RunReader(folder) as run:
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
                ends = correct_ends(graph, last, variants[outcome.variant])
                requests = {reply.key: request for request, reply in run.model_calls(outcome.id)}
                search = searches[outcome.variant]
                view_of = partial(view_before, graph=graph, rules=rules, is_mcts=search == "mcts")
                examples = _action_examples(graph, ends, view_of, requests)
                solved.append(SolvedSearch(graph, ends, search, examples, rules.form))
        return Collection(str(folder), solved, len(outcomes), is_on_test_split(run))


def is_on_test_split(run: RunReader) -> bool:
    setup = run.fact("setup") or {}
    benchmark = setup.get("benchmark") or {}
    return not benchmark.get("split", "train").startswith("train")


def _plain_search(strategy: str) -> str | None:
    """Return the name of a strategy's search if it grows a tree and has no context, or else None."""
    parts = [part.partition(":")[0] for part in split_strategy(strategy, "+")]
    if len(parts) == 2 and parts[1] in ("bfs", "mcts", "gold"):
        return parts[1]
    return None


def correct_ends(graph: Graph, last: Step, variant: StoredVariant) -> list[Step]:
    """Return the last step of each correct path, the best first: the paper's P_high.

    Only the chosen answer was scored. Others count if they say the same, or if the world accepted them.
    """
    environment = variant.setup.get("environment") or {}
    trust_success = environment.get("world") != "model"  # A model that plays the world may be wrong.
    answer = canonical(last.answer or "")
    ends = []
    for step in graph:
        if step is last:
            ends.append(step)
        elif step.ending == "answered" and not (trust_success and step.success is False):
            same_answer = canonical(step.answer or "") == answer
            accepted = trust_success and step.success
            if same_answer or accepted:
                ends.append(step)
    return sorted(ends, key=lambda end: _mean_value(graph.path(end)), reverse=True)


def _mean_value(path: Sequence[Step]) -> float:
    return fmean([step.value or 0.0 for step in path])


def _action_examples(
    graph: Graph, ends: list[Step], view_of: Callable[[Step], GraphView], requests: dict[str, Request]
) -> list[ActionExample]:
    """Return an example for each step that the model chose on the best correct paths."""
    steps: list[Step] = []
    for end in ends[:BEST_PATHS]:
        steps += graph.path(end)[1:]
    task = digest(graph[0].text)
    examples = []
    for step in dict.fromkeys(steps):
        if step.kind == "rejected" or step.forced:
            continue
        view = view_of(step)
        request = _request_for(step, graph, requests)
        if action_text(step) in request.continuations:
            examples.append(ActionExample(task, view, request.messages, "", action_text(step), is_compact(request)))
        else:
            lead = lead_in(step)
            examples.append(ActionExample(task, view, request.messages, lead, write(step).removeprefix(lead)))
    return examples


def view_before(step: Step, graph: Graph, rules: ViewRules, *, is_mcts: bool) -> GraphView:
    """Return the graph as it was when this step was proposed: without the step, its siblings or anything later."""
    *path, _ = graph.path(step)
    parent = path[-1]
    root = [earlier for earlier in path if earlier.kind == "task"][-1]
    if is_mcts:
        first_sibling = graph.children(parent)[0]
        earlier = [other for other in graph.after(root) if other.id < first_sibling.id and rules.whole_tree]
    else:
        earlier = [other for other in graph.after(root) if other.depth < step.depth]
    return rules.view(graph, root, [parent, *filter(rules.shows, earlier)], parent)


def _request_for(step: Step, graph: Graph, requests: dict[str, Request]) -> Request:
    """Return the recorded request that led to a step, or else the one that a local model would have been sent."""
    for key in step.model_calls:
        request = requests.get(key)
        if request and request.purpose in ("policy", "likelihood") and not request.tools:
            return request
    # Nothing was asked, or it was asked with native tools, which a local model lacks.
    policy = ReAct() if step.thought else Act()
    dialogue = TextDialogue(policy, PromptSetup(tools=None))
    return dialogue.request(graph.path(step)[:-1], Truncation())


def examples_of(collections: Sequence[Collection], objective: Objective) -> list[ActionExample]:
    """Return the runs' examples for an objective. Raises `UsageError` if there are none."""
    examples = []
    for collection in collections:
        if objective == "action":
            examples += collection.examples
        else:
            examples += path_examples(collection.solved)
    if not examples:
        names = ", ".join(collection.name for collection in collections)
        raise UsageError(f"No search in {names} found a right path to use. Collect more, or use --from gold.")
    return examples


def path_examples(searches: Sequence[SolvedSearch]) -> list[ActionExample]:
    """Return the examples of Figure 1: given a graph as it stood at each depth, rebuild its correct path."""
    examples = []
    for solved in searches:
        graph = solved.graph
        for end in graph.path(solved.ends[0])[2:]:
            nodes = [step for step in solved.nodes if step.depth <= end.depth]
            view = GraphView.of(graph, graph[0], nodes, len(nodes), solved.form)
            view = replace(view, here=nodes.index(end))
            path = [view.texts[node] for node in view.path(nodes.index(end))[1:]]
            question = Message("user", render("eot/prompts/rebuild_path", leaf=path[-1]))
            examples.append(ActionExample(solved.task, view, (question,), "", "\n".join(path)))
    return list(dict.fromkeys(examples))


class _OfTask(Protocol):
    @property
    def task(self) -> str: ...


OfTask = TypeVar("OfTask", bound=_OfTask)


def split(examples: Sequence[OfTask], share: float) -> tuple[list[OfTask], list[OfTask]]:
    """Return the training and the held-out examples. A task's side depends on its question alone, not its run."""
    training: list[OfTask] = []
    held_out: list[OfTask] = []
    for example in examples:
        bucket = int(example.task, 16) % 1000
        if bucket < 1000 * share:
            held_out.append(example)
        else:
            training.append(example)
    return training, held_out
