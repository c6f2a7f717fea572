import json
import shutil

import pytest
import torch

from forestep import Agent, Call, Request, ScriptedModel, Task, UsageError, evaluate_sync, load_model, tool
from forestep.benchmarks.maze.world import Maze
from forestep.core.model import Message
from forestep.eot.config import EncoderConfig
from forestep.eot.graph_view import GraphForm, GraphView, ViewRules
from forestep.eot.node_features import NodeFeatures
from forestep.eot.soft_tokens import EoT
from forestep.eot.training.examples import read_collection
from forestep.eot.training.measuring import measure_losses
from forestep.eot.training.preparation import prepare, prepare_evaluator
from forestep.eot.training.rankings import read_rankings
from forestep.models.local.runners.fallback import SequentialRunner
from forestep.models.local.training import Schedule
from forestep.policy.context import ContextBlock
from tests.support.cli import forestep, json_here
from tests.support.tiny import DEVICE

FORM = GraphForm(observations=True, path=True, siblings=True)
SHORT = {"depth": 4}


def model(name):
    return load_model(name, precision="float32", device=DEVICE, cache_gb=0.01)


@pytest.fixture(scope="module")
def mazes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mazes")
    flags = ["--from", "reward", "--limit", 600, "--env-option", "depth=4", "--out", folder]
    assert forestep("encoder", "collect", "maze", *flags).returncode == 0
    return folder


@pytest.fixture(scope="module")
def evaluators(tiny, mazes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluators")
    for name, shape in {"graph": {}, "alone": {"architecture": "none"}}.items():
        trainer = prepare_evaluator(model(tiny), [mazes], Schedule(250, 16, 3e-3), held_out=0.1, form=FORM, **shape)
        trainer.train(folder / name, at_once=16, save_every=250, report=lambda entry: None)
    return folder


def test_a_sign_tells_the_way_on_from_the_twin_room_alone():
    own_sign_is_right = []
    for number in range(200):
        maze = Maze(Task(str(number), ""))
        first, second, *_ = maze.way_out()
        maze._path = ("red" if first == "blue" else "blue",)
        assert maze._sign() == second
        maze._path = (first,)
        own_sign_is_right.append(maze._sign() == second)
    assert 70 < sum(own_sign_is_right) < 130


def test_a_learned_evaluator_beside_another_policy_solves_mazes_only_with_the_graph(evaluators):
    strategies = [f"bfs:evaluator=learned:encoder={evaluators / name}" for name in ("graph", "alone")]
    report = evaluate_sync(Agent(ScriptedModel([])), "maze", strategies, limit=40, environment_options=SHORT)
    with_graph, alone = report.results
    assert with_graph.score >= 0.9
    assert alone.score <= 0.5
    assert with_graph.usage.calls == 0


def test_mcts_takes_the_agent_s_encoder(evaluators):
    agent = Agent(ScriptedModel([]), encoder=evaluators / "graph")
    strategy = "act+mcts:evaluator=learned:iterations=2"
    (row,) = evaluate_sync(agent, "maze", strategy, limit=5, environment_options=SHORT).results
    assert row.errors == 0
    assert str(evaluators / "graph") in row.strategy


def test_auto_s_stored_choices_train_an_evaluator_that_auto_then_uses(tiny, tmp_path):
    @tool(preview=lambda amount: "Within the limit." if amount < 100 else "Far over the limit.")
    def pay(amount: int):
        return "Paid."

    def reply(request):
        if request.purpose == "rate":
            return "Rating: 9" if "Within" in request.text else "Rating: 1"
        if "Paid." in request.text:
            return f"Final Answer: {'no' if '500' in request.messages[-2].content else 'yes'}"
        return Call("pay", {"amount": 500 if request.seed is None else 5})

    agent = Agent(ScriptedModel(reply), [pay], "act+auto:samples=1")
    evaluate_sync(agent, [(f"Pay bill {n}.", "yes") for n in range(12)], out=tmp_path / "run", allow_writes=True)
    first = read_rankings(tmp_path / "run", FORM).rankings[0]
    assert first.succeeded == (False, True)
    assert [node.observation for node in first.view.details[1:]] == ["Far over the limit.", "Within the limit."]

    flags = ["--objective", "value", "--features", "hidden", "--steps", 30, "--held-out", 0.3]
    printed = json_here("encoder", "train", tmp_path / "run", "--model", tiny, "--out", tmp_path / "value", *flags)
    assert printed["accuracy"] == 1
    learned = agent.replace(strategy="act+auto:samples=1:evaluator=learned", encoder=tmp_path / "value")
    result = learned.run_sync("Pay bill 99.")
    assert result.answer == "yes"
    assert result.usage.calls == 3


def test_a_search_shows_its_evaluator_the_graphs_that_training_read(mazes):
    for ranking in read_rankings(mazes, FORM).rankings:
        parents = ranking.view.parents
        assert parents[-1] == parents[-2]
        assert ranking.view.details[parents[-1]].is_here
        assert sum(ranking.succeeded) == 1
        assert all(node.value is None for node in ranking.view.details)


async def test_eot_sees_in_a_search_the_prompt_and_graph_that_it_was_trained_on(tiny, mazes, tmp_path):
    shape = {"form": FORM, "graph": "tree", "features": "hidden", "hidden": 16, "text": "nodes"}
    run = tmp_path / "few"
    forestep("encoder", "collect", "maze", "--from", "reward", "--limit", 30, "--out", run)
    trainer = prepare(model(tiny), [run], Schedule(2, 4, 1e-3), objective="action", held_out=0, **shape)
    trainer.train(tmp_path / "eot", at_once=4, save_every=2, report=lambda entry: None)
    engine = model(tiny)
    context = EoT(encoder=tmp_path / "eot")
    batch = read_collection(run, trainer.record.rules).examples[:5]
    for measured in measure_losses(trainer.model, batch, trainer.tokens.block, trainer.tokens):
        example = measured.example
        block = await context.show(example.view, engine)
        reply = await engine.score(block.on(Request(example.messages, continuations=(example.action,))))
        assert -reply.logprobs[0] == pytest.approx(measured.loss, abs=1e-3)

    prompts = []
    agent = Agent(engine, [], f"act+bfs:width=2:evaluator=logprob+eot:encoder={tmp_path / 'eot'}", environment=Maze)
    result = await agent.run("Go.", on_event=lambda event: event.request and prompts.append(event.request.text))
    assert "graph=tree" in result.strategy
    assert "red *" in prompts[1] + prompts[2]
    assert "blue *" in prompts[1] + prompts[2]
    assert prompts[1].count(" *\n") == 2


async def test_hidden_states_are_the_network_s_own_and_each_text_is_read_once(tiny):
    local = model(tiny)
    config = EncoderConfig(base_model={"name": tiny, "width": 32, "fingerprint": [0]}, features="hidden")
    view = GraphView(("Find it.", "go left", "go left"), (None, 0, 0))
    rows = await NodeFeatures.of(local, "hidden").rows(view, config)
    local.engine.runner.cache.clear()
    computed = local.engine.runner.computed
    await NodeFeatures.of(local, "hidden").rows(view, config)
    assert local.engine.runner.computed == computed

    plain = model(tiny)
    plain.engine.network.set_attn_implementation("sdpa")
    plain.engine._scheduler._runner = SequentialRunner(plain.engine.network)
    (expected,) = await plain.hidden_states("Find it.", ["go left"])
    assert torch.allclose(torch.tensor(rows[1]), torch.tensor(expected), atol=1e-4)
    (elsewhere,) = await local.hidden_states("Another task.", ["go left"])
    assert not torch.allclose(torch.tensor(rows[1]), torch.tensor(elsewhere), atol=1e-4)


def test_the_graph_follows_an_example_s_last_turn():
    joined = Message("user", "Observation: the example's end\n\nQuestion: Go.\n\nQuestion: really?")
    request = ContextBlock("GRAPH").on(Request((joined,)), "Go.\n\nQuestion: really?")
    assert request.text == "Observation: the example's end\n\nGRAPH\n\nQuestion: Go.\n\nQuestion: really?"


def test_textgraph_can_show_observations_values_and_the_present_step():
    model = ScriptedModel(["Rating: 7"] * 20)
    strategy = "act+bfs:width=2+textgraph:observations:values:path"
    Agent(model, [], strategy, environment=Maze, environment_options={"depth": 2}).run_sync("Go.")
    places = []
    for request in model.requests[2:]:
        red, blue = request.text.partition("Paths tried")[2].splitlines()[1:3]
        assert red.startswith("- start -> red (saw: Room 1. The sign says ")
        assert red.endswith(("(value 0.7)", "(value 0.7) (you are here)"))
        assert blue.endswith(("(value 0.7)", "(value 0.7) (you are here)"))
        places.append((red.endswith("(you are here)"), blue.endswith("(you are here)")))
    assert set(places) == {(True, False), (False, True)}


def test_an_example_s_graph_has_every_earlier_level_and_nothing_later(mazes):
    examples = read_collection(mazes, ViewRules(FORM, whole_tree=True)).examples[:4]
    assert [len(example.view.texts) for example in examples] == [1, 3, 7, 11]


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        ("act+bfs:evaluator=learned", "needs a trained encoder"),
        ("act+bfs:encoder={}", "Add :evaluator=learned"),
        ("act+bfs+eot:encoder={}", "is an evaluator"),
    ],
)
def test_a_misplaced_evaluator_is_refused(tiny, evaluators, strategy, cause):
    with pytest.raises(UsageError, match=cause):
        Agent(model(tiny), [], strategy.format(evaluators / "graph"), environment=Maze).run_sync("Go.")


def test_an_evaluator_whose_model_has_changed_is_refused(evaluators, tmp_path):
    folder = shutil.copytree(evaluators / "graph", tmp_path / "copy")
    config = json.loads((folder / "encoder.json").read_text())
    config["base_model"]["fingerprint"][0] += 1
    (folder / "encoder.json").write_text(json.dumps(config))
    with pytest.raises(UsageError, match="other embeddings"):
        Agent(ScriptedModel([]), [], "act+bfs:evaluator=learned", environment=Maze, encoder=folder).run_sync("Go.")


@pytest.mark.parametrize(
    ("shape", "cause"), [({"form": GraphForm(values=True)}, "Leave out values"), ({"projector": False}, "no soft")]
)
def test_options_that_mean_nothing_for_an_evaluator_are_refused(tiny, mazes, shape, cause):
    with pytest.raises(UsageError, match=cause):
        prepare_evaluator(model(tiny), [mazes], Schedule(), held_out=0.1, **shape)
