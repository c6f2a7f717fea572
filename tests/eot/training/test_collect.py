import json
from dataclasses import replace

import pytest

from forestep import Agent, ScriptedModel, UsageError, evaluate, load_model
from forestep.benchmarks.maze.world import Maze
from forestep.eot.blocks import as_paths
from forestep.eot.graph_view import GraphForm, ViewRules
from forestep.eot.training.examples import path_examples, read_collection, view_before
from forestep.eot.training.preparation import prepare
from forestep.models.local.training import Schedule
from tests.support.cli import forestep
from tests.support.needs import shared
from tests.support.scripts import Corridor
from tests.support.server import says

pytestmark = pytest.mark.heavy


def collect(folder, *flags):
    done = forestep("encoder", "collect", *flags, "--data", shared("data"), "--out", folder, "--json")
    return json.loads(done.stdout), read_collection(folder)


def test_graph_in_an_example_is_the_graph_before_its_action(searched):
    first, second, third = read_collection(searched).solved[0].examples
    assert [example.action for example in (first, second, third)] == ["Action: right"] * 3
    assert first.view.texts == ("Reach door 0.\n\nAt 0.",)
    assert second.view.texts[1:] == ("right",)
    assert third.view.texts[1:] == ("right", "left", "right")
    assert third.view.parents == (None, 0, 1, 1)
    assert third.messages[-1].content == "Observation: At 2."


def test_probe_asks_for_the_path_to_a_node(searched):
    assert [each.action for each in path_examples(read_collection(searched).solved[:1])] == [
        "right\nright",
        "right\nright\nright",
    ]


async def test_failed_searches_give_no_examples_and_mcts_shows_its_path(tmp_path):
    agent = Agent(ScriptedModel([]), environment=Corridor, environment_options={"length": 3})
    await evaluate(
        agent, [{"question": "Go."}], "act+mcts:evaluator=reward,act+bfs:evaluator=reward:depth=2", out=tmp_path
    )
    found = read_collection(tmp_path)
    assert found.episodes == 2
    assert [len(each.view.texts) for each in found.examples] == [1, 2, 3]


def test_collect_runs_the_paper_s_search_on_training_problems_and_resumes(server, tmp_path):
    def reply(body):
        text = body["messages"][0]["content"]
        return says(
            "Rating: 5"
            if "Rate the" in text
            else "The answer is 72."
            if "small question. Answer" in text
            else "Thought: Sum.\nAction: Now we can answer it?"
        )

    server.script = reply
    flags = ["gsm8k", "--model", "openai:m", "--limit", 2]
    figures, found = collect(tmp_path, *flags)
    calls = len(server.requests)
    assert figures == {
        "episodes": 6,
        "successful_instances": 1,
        "average_nodes": 2,
        "average_correct_paths": 1,
        "examples": 1,
    }
    assert found.examples[0].lead_in == "Thought: Sum.\n"
    assert found.examples[0].action == "Action: Now we can answer it?"
    assert collect(tmp_path, *flags)[0] == figures
    assert len(server.requests) == calls


@pytest.mark.parametrize("name", ["blocksworld", "gsm8k"])
def test_gold_graphs_hold_the_solution_among_wrong_branches(name, tmp_path):
    figures, found = collect(tmp_path, name, "--from", "gold", "--limit", 12, "--model", "local:no/such-model")
    assert figures["successful_instances"] == 12
    assert figures["average_nodes"] > 2 * figures["examples"] / 12
    places = set()
    for each in found.solved:
        assert {example.compact for example in each.examples} == {name != "gsm8k"}
        for depth, example in enumerate(each.examples[: each.ends[0].depth]):
            assert max(len(example.view.path(node)) for node in range(len(example.view.texts))) == depth + 1
        places.add(each.graph.path(each.ends[0])[1].id)
    assert len(places) > 1


def test_test_problems_are_never_trained_on(tmp_path):
    collect(tmp_path, "blocksworld", "--from", "gold", "--split", "4", "--limit", 2)
    with pytest.raises(UsageError, match="must stay unseen"):
        prepare(load_model("local:any"), [tmp_path], Schedule(), objective="action", held_out=0.1)


def test_a_dry_run_counts_the_calls_and_stores_nothing(tmp_path):
    done = forestep("encoder", "collect", "maze", "--limit", 4, "--dry-run", "--out", tmp_path / "run")
    assert "12 episodes to run, at most 324 model calls" in done.stdout
    assert not (tmp_path / "run").exists()


def test_a_gold_graph_has_the_shape_of_a_search_s(tmp_path):
    _, found = collect(tmp_path, "maze", "--from", "gold", "--limit", 6)
    for solved in found.solved:
        assert len(solved.graph) == 1 + 2 + 4 * 4
        assert len(solved.nodes) == 1 + 2 * 5
        assert {example.messages[-1].content for example in solved.examples} == {"Door:"}


def test_a_gold_graph_merges_equal_states_but_never_the_right_step(tmp_path):
    _, found = collect(tmp_path, "countdown", "--from", "gold", "--limit", 8)
    for solved in found.solved:
        states = [step.calls[0].result for step in solved.graph if step.depth in (1, 2) and step.same_as is None]
        assert len(states) == len(set(states))
        assert all(step.same_as is None for step in solved.graph.path(solved.ends[0]))


@pytest.mark.parametrize("search", ["mcts:iterations=12:merge=true", "bfs:width=3"])
def test_an_example_shows_what_the_search_knew_at_that_time(tiny, search):
    sent = []
    strategy = f"act+{search}:evaluator=logprob+textgraph:observations:path:graph=tree"
    agent = Agent(tiny, strategy=strategy, environment=Maze, environment_options={"depth": 4}, compact_prompt=True)
    graph = agent.run_sync("Go.", on_event=lambda event: event.request and sent.append(event.request.text)).graph
    rules = agent.resolved.strategy.context.rules
    rebuilt = {as_paths(view_before(step, graph, rules)) for step in graph if step.depth}
    assert len(rebuilt) > 4
    assert rebuilt == {text.strip().removesuffix("Door:").strip() for text in sent}


@pytest.mark.parametrize("generator", ["rank", "sample:samples=16:temperature=50"])
async def test_a_search_on_compact_prompts_teaches_those(tiny, tmp_path, generator):
    agent = Agent(tiny, environment=Corridor, compact_prompt=True)
    await evaluate(agent, [{"question": "Go."}], f"act+bfs:evaluator=logprob:generator={generator}", out=tmp_path)
    examples = read_collection(tmp_path).examples
    assert [(example.compact, example.action) for example in examples] == [(True, "right")] * 2


async def test_an_example_graph_keeps_no_detail_even_of_one_that_is_cut(tmp_path):
    class Till(Corridor):
        def look(self):
            return replace(super().look(), text=f"ann@corp.example {'x' * 465} 4111 1111 1111 1111")

    await evaluate(
        Agent(ScriptedModel([]), environment=Till), [{"question": "Go."}], "act+bfs:evaluator=reward", out=tmp_path
    )
    (solved,) = read_collection(tmp_path, ViewRules(GraphForm(observations=True))).solved
    stored = solved.as_example_graph().model_dump_json()
    assert "xxx" in stored
    assert "ann@" not in stored
    assert "4111" not in stored
