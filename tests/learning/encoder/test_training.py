import json
import os
import socket
import subprocess

import pytest
import safetensors.torch
import torch

from forestep import Agent, Request, ScriptedModel, UsageError, evaluate, evaluate_sync, load_model
from forestep.core.text import SOFT
from forestep.learning.encoder.examples import read_collection
from forestep.learning.encoder.preparation import prepare
from forestep.learning.encoder.trainer import Schedule
from forestep.policy.contexts.block import ContextBlock, as_nodes
from forestep.policy.contexts.contexts import EoT
from tests.support.cli import COMMAND, forestep
from tests.support.scripts import Corridor
from tests.support.tiny import save_tiny_model


def model(name):
    return load_model(name, precision="float32", device="cpu", cache_gb=0.01)


def trainer(tiny, searched, steps=4, **shape):
    return prepare(model(tiny), [searched], Schedule(steps, 6, 1e-3), objective="action", held_out=0.3, **shape)


def train(tiny, searched, folder, report=lambda entry: None, at_once=3, **options):
    made = trainer(tiny, searched, **options)
    made.train(folder, at_once=at_once, save_every=2, report=report)
    return made


def weights(folder):
    return torch.cat(
        [each.flatten() for _, each in sorted(safetensors.torch.load_file(folder / "encoder.safetensors").items())]
    )


@pytest.fixture(scope="module")
def trained(tiny, searched, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    train(tiny, searched, folder / "eot")
    train(tiny, searched, folder / "soft", architecture="softprompt")
    return folder


def test_encoder_learns_and_the_language_model_does_not_change(tiny, searched, tmp_path):
    made = trainer(tiny, searched, steps=20)
    before = {name: tensor.clone() for name, tensor in made._frozen.network.state_dict().items()}
    made.train(tmp_path, at_once=6, save_every=2, report=lambda entry: None)
    assert all(torch.equal(before[name], tensor) for name, tensor in made._frozen.network.state_dict().items())
    held_out = [entry["held_out_loss"] for entry in made.encoder.config.losses if "held_out_loss" in entry]
    assert held_out[-1] < held_out[0]
    assert not {each.example.task for each in made._training} & {each.example.task for each in made._held_out}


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
    assert [(rank.returncode, b"Saved" in text) for rank, text in zip(ranks, printed, strict=True)] == [
        (0, True),
        (0, False),
    ]
    start = torch.cat([each.flatten() for _, each in sorted(trainer(tiny, searched).encoder.state_dict().items())])
    assert (weights(tmp_path) - weights(trained / "eot")).norm() < 0.01 * (weights(trained / "eot") - start).norm()


async def test_training_loss_is_the_engine_s_likelihood_of_the_action_alone(tiny, searched, trained):
    made, engine = trainer(tiny, searched), model(tiny)
    made.train(trained / "eot", at_once=3, save_every=2, report=lambda entry: None)
    batch = made._training[:6]
    assert all(each.prefix for each in batch)
    for each, loss in zip(batch, made._frozen.measure(batch, made.encoder), strict=True):
        backdrop = await EoT(encoder=trained / "eot").show(each.example.view, engine)
        reply = await engine.score(backdrop.on(Request(each.example.messages, continuations=(each.example.action,))))
        assert -reply.logprobs[0] == pytest.approx(loss, abs=1e-3)


async def test_cache_never_reuses_a_stale_soft_token_and_still_hits_before_it(tiny, searched):
    example, warm = read_collection(searched).examples[0], model(tiny)

    def asking(fill):
        soft = tuple(torch.full((32,), fill).numpy().tobytes() for _ in example.view.texts)
        return ContextBlock(as_nodes(example.view), soft).on(Request(example.messages, continuations=("right",)))

    first, second, fresh = (
        await warm.score(asking(0.1)),
        await warm.score(asking(-0.3)),
        await model(tiny).score(asking(-0.3)),
    )
    assert second.logprobs == pytest.approx(fresh.logprobs, abs=1e-4)
    assert second.logprobs != pytest.approx(first.logprobs, abs=1e-3)
    words = warm.engine.vocabulary
    assert second.usage.cached_tokens == len(words.encode(words.prompt(asking(0).messages).partition(SOFT)[0]))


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
    requests = [each for each in requests if each]
    assert all(each.text.count(SOFT) == len(each.soft) > 0 for each in requests)
    assert {each.purpose for each in requests} == {"policy", "likelihood", "self-rating"}
    seen = list(dict.fromkeys(len(each.soft) for each in requests))
    assert seen[0] == 1
    assert seen == sorted(seen)
    assert len(seen) > 1
    assert len({each.soft[0] for each in requests}) == len(seen)


async def test_textgraph_shows_every_path_to_a_model_without_soft_tokens():
    seen = []
    rater = ScriptedModel(lambda request: seen.append(request.text) or f"Rating: {request.text.count('Action: right')}")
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
    assert shown["right"] == 4 * 4 < shown["all"] > shown["wrong"]


async def test_one_eval_compares_encoders_and_sweeps_iterations(tiny, trained):
    contexts = [f"eot:encoder={trained}/eot:edges=true|shuffled", f"softprompt:encoder={trained}/soft"]
    agent = Agent(model(tiny), environment=Corridor)
    report = await evaluate(agent, [{"question": "Go."}], [f"act+mcts:iterations=1|2+{each}" for each in contexts])
    assert len(report.results) == 6
    assert sum(row.errors for row in report.results) == 0
    assert [[point["n"] for point in curve["points"]] for curve in report.to_dict()["curves"]] == [[1, 2]] * 3


def test_encoder_for_another_model_is_refused_before_any_episode(tiny, trained, tmp_path):
    other = save_tiny_model(tmp_path / "other", model(tiny).engine.vocabulary._tokenizer, seed=1)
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
    flags = [searched, "--model", tiny, "--encoder", trained / "eot", "--held-out", "0.3", "--json"]
    losses, rows = (json.loads(forestep("encoder", command, *flags).stdout) for command in ("loss", "probe"))
    assert [each["name"] for each in losses["losses"]] == ["no context", "textgraph", str(trained / "eot")]
    assert 0 < losses["tasks"] < 24
    assert losses["differences"][0]["mean"] == pytest.approx(losses["losses"][0]["mean"] - losses["losses"][1]["mean"])
    assert list(rows[0]["perplexity"]) == ["nodes only", "textgraph", str(trained / "eot")]
    assert len({perplexity for row in rows for perplexity in row["perplexity"].values()}) == 3 * len(rows)
