import os
import socket
import subprocess
from dataclasses import replace
from itertools import pairwise

import pytest
import safetensors.torch
import torch

from forestep import Agent, Request, ScriptedModel, UsageError, evaluate, evaluate_sync, load_model
from forestep.agent.strategy import Strategy
from forestep.core.concurrency import run_sync
from forestep.core.text import SOFT, digest
from forestep.eot.blocks import as_nodes
from forestep.eot.soft_tokens import EoT
from forestep.eot.training.examples import read_collection, view_before
from forestep.eot.training.measuring import compare_losses, measure_losses
from forestep.eot.training.preparation import prepare
from forestep.models.local.training import Schedule
from forestep.policy.context import ContextBlock
from forestep.runs.reader import RunReader
from tests.support.cli import COMMAND, json_here
from tests.support.scripts import Corridor
from tests.support.tiny import DEVICE, save_tiny_model


def model(name, device=DEVICE, precision="float32"):
    return load_model(name, precision=precision, device=device, cache_gb=0.01)


def trainer(tiny, searched, steps=4, precision="float32", **shape):
    frozen = model(tiny, precision=precision)
    return prepare(frozen, [searched], Schedule(steps, 6, 1e-3), objective="action", held_out=0.3, **shape)


def train(tiny, searched, folder, report=lambda entry: None, at_once=3, **options):
    made = trainer(tiny, searched, **options)
    made.train(folder, at_once=at_once, save_every=2, report=report)
    return made


def flattened(tensors):
    return torch.cat([tensors[name].cpu().flatten() for name in sorted(tensors)])


def weights(folder):
    return flattened(safetensors.torch.load_file(folder / "encoder.safetensors"))


@pytest.fixture(scope="module")
def trained(tiny, searched, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    train(tiny, searched, folder / "eot")
    train(tiny, searched, folder / "soft", architecture="softprompt")
    return folder


def test_encoder_learns_and_the_language_model_does_not_change(tiny, searched, tmp_path):
    made = trainer(tiny, searched, steps=20)
    before = {name: tensor.clone() for name, tensor in made.model.network.state_dict().items()}
    made.train(tmp_path, at_once=6, save_every=2, report=lambda entry: None)
    assert all(torch.equal(before[name], tensor) for name, tensor in made.model.network.state_dict().items())
    held_out = [entry["held_out_loss"] for entry in made.encoder.config.losses if "held_out_loss" in entry]
    assert held_out[-1] < held_out[0]
    assert not set(made.training) & set(made.held_out)


def test_interrupted_training_resumes_exactly(tiny, searched, trained, tmp_path):
    def interrupt(entry):
        if entry["step"] == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tiny, searched, tmp_path, report=interrupt)
    with pytest.raises(UsageError, match="steps was 4, now 9"):
        train(tiny, searched, tmp_path, steps=9)
    steps = []
    train(tiny, searched, tmp_path, report=lambda entry: steps.append(entry["step"]))
    assert steps == [3, 4]
    assert torch.equal(weights(tmp_path), weights(trained / "eot"))


def test_two_processes_train_to_the_same_weights_as_one(tiny, searched, trained, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        cluster = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1]), "WORLD_SIZE": "2"}
    cluster |= {"LOCAL_WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1], "OMP_NUM_THREADS": "1"}
    flags = "--steps 4 --batch-size 6 --micro-batch 1 --learning-rate 1e-3 --held-out 0.3 --save-every 2"
    flags += " --model-option precision=float32 --model-option device=cpu"
    command = [*COMMAND, "encoder", "train", searched, "--model", tiny, "--out", tmp_path, *flags.split()]
    ranks = [
        subprocess.Popen(command, env=os.environ | cluster | {"RANK": rank, "LOCAL_RANK": rank}, stdout=subprocess.PIPE)
        for rank in "01"
    ]
    try:
        printed = [rank.communicate(timeout=200)[0] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0]
    assert b"Saved" in printed[0]
    assert b"Saved" not in printed[1]
    start = flattened(trainer(tiny, searched).encoder.state_dict())
    assert (weights(tmp_path) - weights(trained / "eot")).norm() < 0.01 * (weights(trained / "eot") - start).norm()


def test_gradients_that_overflow_are_an_error_and_reach_no_checkpoint(tiny, searched, tmp_path):
    made = trainer(tiny, searched, precision="float16")
    made.encoder.projector.bias.register_hook(lambda gradient: gradient * torch.inf)
    with pytest.raises(UsageError, match=r"overflowed at step 1.*float32"):
        made.train(tmp_path, at_once=3, save_every=1, report=lambda entry: None)
    assert not list(tmp_path.iterdir())


SHAPES = {
    "ours": {},
    "the paper's": {"paper": True},
    "beside the nodes": {"text": "nodes", "nodes": 5},
    "prompt tuning": {"architecture": "softprompt"},
    "prompt tuning beside the paths": {"architecture": "softprompt", "text": "paths"},
}


@pytest.mark.parametrize("prompt", [[], ["--full-prompt"]])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_training_s_loss_is_what_a_search_computes_for_the_same_graph(tiny, tmp_path, shape, prompt):
    maze = ["maze", "--split", "train", "--limit", 2, "--env-option", "depth=3", "--model", tiny]
    json_here("encoder", "collect", *maze, "--from", "reward", "-s", "bfs:width=4", *prompt, "--out", tmp_path / "run")
    made = prepare(model(tiny), [tmp_path / "run"], Schedule(1, 2), objective="action", held_out=0, **shape)
    made.train(tmp_path / "encoder", save_every=1, report=lambda entry: None)
    config = made.encoder.config
    assert config.compact == (not prompt)
    assert all(group.prefix for group in made.training)

    context = "softprompt" if "architecture" in shape else "eot"
    searcher = Agent(model(tiny, device="cpu"), encoder=tmp_path / "encoder")  # Wherever it was trained.
    strategy = f"bfs:width=4:evaluator=logprob+{context}"
    options = {"split": "train", "limit": 2, "environment_options": {"depth": 3}}
    evaluate_sync(searcher, "maze", strategy, out=tmp_path / "test", **options)
    stored = {
        (each.task, len(each.view.path(each.view.leaves[-1]))): each
        for each in read_collection(tmp_path / "run").examples
    }
    examples = []
    searched = []
    with RunReader(tmp_path / "test") as run:
        for outcome in run.outcomes():
            graph, last = run.trace(outcome.id)
            for before, step in pairwise(graph.path(last)):
                view = view_before(step, graph, config.rules)
                examples.append(replace(stored[digest(graph[0].text), step.depth], view=view))
                searched.append((before.value or 0) - step.value)
    measured = measure_losses(made.model, examples, made.tokens.block, made.tokens)
    assert len(searched) == 6
    assert searched == pytest.approx([each.loss for each in measured], abs=1e-3)


def test_tokens_have_the_length_of_the_model_s_own_and_the_present_node_s_comes_last(tiny, searched, trained):
    made = trainer(tiny, searched)
    example = read_collection(searched, made.encoder.config.rules).examples[2]
    engine = model(tiny)
    block = run_sync(EoT(encoder=trained / "eot").show(example.view, engine))
    tokens = torch.stack([torch.frombuffer(bytearray(token), dtype=torch.float32) for token in block.soft])
    assert tokens.square().mean(1).sqrt().tolist() == pytest.approx([made.model.token_scale()] * len(tokens), rel=1e-3)
    assert example.view.texts[example.view.here] == "right"
    assert len(example.view.path(example.view.here)) == 3
    assert block.soft[-1] == block.soft[example.view.here]
    assert block.on(Request(example.messages)).messages[-1].content.endswith(f"At 2.{SOFT}")


def test_training_warns_unless_it_has_beaten_the_model_s_own_loss(tiny, searched, tmp_path, caplog):
    made = train(tiny, searched, tmp_path / "long", steps=20)
    assert made.record.losses[-1]["held_out_loss"] < made.record.reference_losses["model"]
    assert not caplog.text

    made = trainer(tiny, searched)
    made.encoder.projector.bias.register_hook(lambda gradient: -gradient)
    made.encoder.projector.weight.register_hook(lambda gradient: -gradient)
    made._schedule = replace(made._schedule, learning_rate=0.05)
    made.encoder.layers.requires_grad_(False)
    made.train(tmp_path / "astray", save_every=4, report=lambda entry: None)
    assert "the tokens do not help yet" in caplog.text


def test_compact_and_full_prompts_are_not_mixed(tiny, searched, tmp_path):
    json_here("encoder", "collect", "maze", "--from", "gold", "--limit", 2, "--out", tmp_path)
    with pytest.raises(UsageError, match="--full-prompt"):
        prepare(model(tiny), [searched, tmp_path], Schedule(), objective="action", held_out=0)


def test_only_the_strategy_with_a_compact_encoder_gets_compact_prompts(tiny, tmp_path):
    json_here("encoder", "collect", "maze", "--from", "gold", "--limit", 2, "--out", tmp_path / "run")
    json_here("encoder", "train", tmp_path / "run", "-m", tiny, "--steps", 1, "--held-out", 0, "--out", tmp_path / "e")
    agent = Agent(tiny, strategy="act+bfs+eot", environment=Corridor, encoder=tmp_path / "e")
    assert agent.resolved.prompt.compact
    assert not agent.resolved.with_strategy(Strategy.of("act+bfs")).prompt.compact
    with pytest.raises(UsageError, match="would ignore its instructions"):
        agent.replace(instructions="Keep right.")


async def test_cache_never_reuses_a_stale_soft_token_and_still_hits_before_it(tiny, searched):
    example = read_collection(searched).examples[0]
    warm = model(tiny)

    def asking(fill):
        soft = tuple(torch.full((32,), fill).numpy().tobytes() for _ in example.view.texts)
        return ContextBlock(as_nodes(example.view, SOFT), soft).on(Request(example.messages, continuations=("right",)))

    first = await warm.score(asking(0.1))
    second = await warm.score(asking(-0.3))
    fresh = await model(tiny).score(asking(-0.3))
    assert second.logprobs == pytest.approx(fresh.logprobs, abs=1e-4)
    assert second.logprobs != pytest.approx(first.logprobs, abs=1e-3)
    vocabulary = warm.engine.vocabulary
    before_soft_tokens = vocabulary.prompt(asking(0).messages).partition(SOFT)[0]
    assert second.usage.cached_tokens == len(vocabulary.encode(before_soft_tokens))


@pytest.mark.parametrize("search", ["bfs:width=2", "mcts:iterations=1"])
async def test_graph_is_encoded_afresh_for_generator_and_evaluator(tiny, trained, search):
    requests = []
    agent = Agent(
        model(tiny),
        strategy=f"act+{search}:depth=3:merge=false:generator=sample:samples=16:temperature=50+eot",
        environment=Corridor,
        environment_options={"length": 9},
        encoder=trained / "eot",
        seed=1,
    )
    await agent.run("Go.", on_event=lambda event: requests.append(event.request))
    requests = [request for request in requests if request]
    assert all(request.text.count(SOFT) == len(request.soft) > 0 for request in requests)
    assert {request.purpose for request in requests} == {"policy", "likelihood", "self-rating"}
    seen = list(dict.fromkeys(len(request.soft) for request in requests))
    assert seen[0] == 2  # The start's token, twice.
    assert seen == sorted(seen)
    assert len(seen) > 1
    assert len({request.soft[0] for request in requests}) == len(seen)


async def test_textgraph_shows_every_path_to_a_model_without_soft_tokens():
    seen = []

    def rate(request):
        seen.append(request.text)
        return f"Rating: {request.text.count('Action: right')}"

    rater = ScriptedModel(rate)
    await Agent(
        rater, strategy="act+bfs:merge=false+textgraph", environment=Corridor, environment_options={"length": 3}
    ).run("Go.")
    assert "- start -> right -> left\n- start -> right -> right" in seen[-1]


async def test_cot_shows_example_graphs_of_the_chosen_paths(tiny, trained):
    shown = {}
    for paths in ("all", "right", "wrong"):
        events = []
        agent = Agent(
            load_model(tiny, max_tokens=2), strategy=f"cot+eot:paths={paths}", encoder=trained / "eot", max_steps=1
        )
        await agent.run("Go.", on_event=events.append)
        shown[paths] = next(len(event.request.soft) for event in events if event.request)
    assert shown["right"] == 4 * 4
    assert shown["right"] < shown["all"]
    assert shown["wrong"] < shown["all"]


async def test_one_eval_compares_encoders_and_sweeps_iterations(tiny, trained):
    contexts = [f"eot:encoder={trained}/eot:edges=true|shuffled", f"softprompt:encoder={trained}/soft"]
    agent = Agent(model(tiny), environment=Corridor)
    report = await evaluate(
        agent, [{"question": "Go."}], [f"act+mcts:iterations=1|2+{context}" for context in contexts]
    )
    assert len(report.results) == 6
    assert sum(row.errors for row in report.results) == 0
    curves = report.to_dict()["curves"]
    assert len(curves) == 3
    for curve in curves:
        assert [point["n"] for point in curve["points"]] == [1, 2]


def test_encoder_for_another_model_is_refused_before_any_episode(tiny, trained, tmp_path):
    other = save_tiny_model(tmp_path / "other", model(tiny).engine.vocabulary.tokenizer, seed=1)
    agent = Agent(other, strategy="act+bfs+eot", environment=Corridor, encoder=trained / "eot")
    for run in (lambda: agent.run_sync("Go."), lambda: evaluate_sync(agent, [{"question": "Go."}])):
        with pytest.raises(UsageError, match="other embeddings"):
            run()


@pytest.mark.parametrize(
    ("name", "strategy", "cause"),
    [
        ("scripted", "bfs+eot:encoder={}/eot", "cannot take"),
        ("tiny", "bfs+eot", "needs a trained encoder"),
        ("tiny", "bfs+eot:encoder={}/soft", "for the context softprompt"),
        ("tiny", "bfs+eot:encoder={}/nothing", "no finished encoder"),
        ("tiny", "react+eot:encoder={}/eot", "needs bfs or mcts"),
        ("tiny", "bfs:evaluator=reward+textgraph", "never asks the model"),
    ],
)
def test_context_that_cannot_work_is_refused_with_the_reason(tiny, trained, name, strategy, cause):
    with pytest.raises(UsageError, match=cause):
        Agent(tiny if name == "tiny" else ScriptedModel([]), strategy=strategy.format(trained), environment=Corridor)


def test_loss_and_probe_measure_each_context_on_held_out_tasks(tiny, searched, trained):
    flags = [searched, "--model", tiny, "--encoder", trained / "eot", "--held-out", "0.3"]
    losses, rows = (json_here("encoder", command, *flags) for command in ("loss", "probe"))
    assert [loss["name"] for loss in losses["losses"]] == ["no context", "textgraph", str(trained / "eot")]
    assert 0 < losses["tasks"] < 24
    assert losses["differences"][0]["mean"] == pytest.approx(losses["losses"][0]["mean"] - losses["losses"][1]["mean"])
    assert list(rows[0]["perplexity"]) == ["nodes only", "textgraph", str(trained / "eot")]
    perplexities = set()
    for row in rows:
        perplexities.update(row["perplexity"].values())
    assert len(perplexities) == 3 * len(rows)


def test_a_strategy_s_text_keeps_the_order_from_which_stored_runs_have_their_ids():
    assert str(Strategy.of("act+bfs+eot:graph=tree:nodes=16:encoder=e").context) == "eot:encoder=e:nodes=16:graph=tree"


def test_the_loss_is_not_measured_on_the_other_kind_of_prompt(tiny, trained, tmp_path):
    json_here("encoder", "collect", "maze", "--from", "gold", "--limit", 2, "--out", tmp_path)
    with pytest.raises(UsageError, match="other kind"):
        compare_losses(model(tiny), [tmp_path], 1, [trained / "eot"])


def test_the_paths_of_one_graph_share_its_tokens(tiny, tmp_path):
    json_here("encoder", "collect", "countdown", "--from", "gold", "--limit", 2, "--out", tmp_path)
    made = prepare(model(tiny), [tmp_path], Schedule(), objective="path", held_out=0)
    assert len(made.training) == 2 * 2
    for group in made.training:
        assert len(group.sequences) >= 4
        assert group.size < sum(len(sequence.tokens) - len(group.prefix) for sequence in group.sequences) / 2
