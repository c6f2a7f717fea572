"""The training instances <G_t, s, a_t+1> of the paper's "Data Construction", cut from stored searches."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Protocol, TypeAlias, TypeVar

from forestep.agent.strategy import split as split_strategy
from forestep.core.errors import UsageError
from forestep.core.graph import Graph, Step, current_task
from forestep.core.model import Message, Reply, Request
from forestep.core.personal import details_hider
from forestep.core.prompts import render
from forestep.core.text import digest
from forestep.eot.config import ExampleGraph, Objective
from forestep.eot.graph_view import PAPER, GraphForm, GraphView, ViewRules, whole_texts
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
_Calls: TypeAlias = dict[str, tuple[Request, Reply]]
"""An episode's model calls, by their keys."""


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
        """Return the whole graph, with no contact or payment detail, since an encoder's file keeps it."""
        hide = details_hider(whole_texts(self.graph))
        view = GraphView.of(self.graph, self.graph[0], self.nodes, len(self.graph), self.form, rewrite=hide)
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
                calls = {reply.key: (request, reply) for request, reply in run.model_calls(outcome.id)}
                search = searches[outcome.variant]
                view_of = partial(view_before, graph=graph, rules=rules)
                examples = _action_examples(graph, ends, view_of, calls)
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
    graph: Graph, ends: list[Step], view_of: Callable[[Step], GraphView], calls: _Calls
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
        request, reply = _call_for(step, graph, calls)
        lead = lead_in(step)
        if action_text(step) in request.continuations:
            lead = ""
            written = action_text(step)
        elif is_compact(request) and reply.text.strip() == action_text(step):
            written = action_text(step)
        else:
            written = write(step)
        action = written.removeprefix(lead)
        examples.append(ActionExample(task, view_of(step), request.messages, lead, action, is_compact(request)))
    return examples


def view_before(step: Step, graph: Graph, rules: ViewRules) -> GraphView:
    """Return the graph as it was when this step was proposed: without the step, its siblings or anything later."""
    *path, _ = graph.path(step)
    root = current_task(path)
    if root.visits:  # MCTS expands one step at a time, and BFS a whole level.
        graph = _when_it_held(graph.children(path[-1])[0].id, graph)
        earlier = graph.after(root)
    else:
        earlier = [other for other in graph.after(root) if other.depth < step.depth]
    parent = graph[path[-1].id]
    return rules.view(graph, graph[root.id], [parent, *filter(rules.shows, earlier)], parent)


def _when_it_held(count: int, graph: Graph) -> Graph:
    """Return a copy of a graph's first `count` steps, without the results of those that were only taken later."""
    steps = [replace(step) for step in islice(graph, count)]
    for step in steps:
        if step.taken_late > count:
            step.calls = [replace(call, observation=None) for call in step.calls]
            step.reward = None
            step.same_as = None
    return Graph.of(steps)


def _call_for(step: Step, graph: Graph, calls: _Calls) -> tuple[Request, Reply]:
    """Return the recorded call that led to a step, or else the request that a local model would have been sent."""
    for request, reply in (calls[key] for key in step.model_calls if key in calls):
        if request.purpose in ("policy", "likelihood") and not request.tools:
            return request, reply
    # Nothing was asked, or it was asked with native tools, which a local model lacks.
    policy = ReAct() if step.thought else Act()
    dialogue = TextDialogue(policy, PromptSetup(tools=None))
    return dialogue.request(graph.path(step)[:-1], Truncation()), Reply()


def examples_of(collections: Sequence[Collection], objective: Objective, paths: int = 1) -> list[ActionExample]:
    """Return the runs' examples for an objective. Raises `UsageError` if there are none."""
    examples = []
    for collection in collections:
        if objective == "action":
            examples += collection.examples
        else:
            examples += path_examples(collection.solved, paths)
    if not examples:
        names = ", ".join(collection.name for collection in collections)
        raise UsageError(f"No search in {names} found a right path to use. Collect more, or use --from gold.")
    return examples


def path_examples(searches: Sequence[SolvedSearch], paths: int = 1) -> list[ActionExample]:
    """Return the examples of Figure 1: given a graph as it stood at each depth, rebuild a path to that depth.

    Each graph gives up to `paths` of them, one after another. The first is the correct one.
    """
    examples = []
    for solved in searches:
        graph = solved.graph
        for right in graph.path(solved.ends[0])[2:]:
            nodes = [step for step in solved.nodes if step.depth <= right.depth]
            view = GraphView.of(graph, graph[0], nodes, len(nodes), solved.form)
            ends = dict.fromkeys([right, *(step for step in nodes if step.depth == right.depth)])
            for end in map(nodes.index, islice(ends, paths)):
                path = [view.texts[node] for node in view.path(end)[1:]]
                question = Message("user", render("eot/prompts/rebuild_path", leaf=path[-1]))
                examples.append(ActionExample(solved.task, replace(view, here=end), (question,), "", "\n".join(path)))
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
