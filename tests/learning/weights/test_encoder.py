import asyncio
import shutil
from dataclasses import replace

import pytest
import torch

from forestep import MCTS, Act, Agent, ScriptedModel, UsageError, improve_sync, load_model
from forestep.core.text import SOFT
from forestep.eot.config import EncoderConfig
from forestep.eot.network import Encoder
from forestep.learning.weights.method import Weights
from forestep.learning.weights.tuning import Tuning
from forestep.runs.reader import RunReader
from tests.support.cli import forestep_here, json_here
from tests.support.scripts import Corridor
from tests.support.tiny import DEVICE
from tests.support.tools import add
from tests.support.tuning import experience_of, training_on

SEARCH = "act+bfs:width=2:evaluator=logprob:merge=false"
SMALL = "rank=4:rate=0.02:epochs=1:batch=300"


class Mailroom(Corridor):
    def look(self):
        return replace(super().look(), text=f"At {self.place}, write to ann.lee@corp.example.")


def searcher(tiny, strategy=SEARCH, environment=Corridor):
    model = load_model(tiny, precision="float32", device=DEVICE, cache_gb=0.01)
    return Agent(model, strategy=strategy, environment=environment, environment_options={"length": 3})


def training(agent, folder):
    teacher = agent.replace(strategy="act+bfs:width=2:evaluator=reward:merge=false")
    experiences = []
    for number in range(20):
        result = teacher.run_sync(f"Reach door {number}.")
        experiences.append(replace(experience_of(result, f"Reach door {number}."), graph=result.graph))
    return training_on(experiences, agent, folder, [])


def prompts_sent(agent):
    events = []
    agent.run_sync("Reach door 3.", on_event=events.append)
    return {event.request.messages for event in events if event.request}


@pytest.fixture
def prompts_tuned_on(monkeypatch):
    prompts = set()
    tokenize = Tuning._tokenize

    def noting(self, model, block, show):
        for episodes in self.episodes.values():
            prompts.update(block(turn.view).on(turn.request).messages for turns in episodes for turn in turns)
        return tokenize(self, model, block, show)

    monkeypatch.setattr(Tuning, "_tokenize", noting)
    return prompts


def test_one_command_trains_both_and_writes_an_agent_that_needs_both(tiny, tmp_path):
    flags = ["-m", tiny, "--teacher", "gold", "--limit", 40, "--max-validation", 2, "--max-test", 6]
    flags += ["-s", "bfs:evaluator=logprob+eot", "--methods", f"weights:encoder:{SMALL}", "--out", tmp_path / "out"]
    improvement = json_here("improve", "maze", *flags)
    assert "edges shuffled" in improvement["changes"][1]
    with RunReader(tmp_path / "out/runs/test") as run:
        assert ["+eot" in variant.strategy.name for variant in run.variants()] == [False, True]
        assert not any(outcome.is_error for outcome in run.outcomes())

    moved = shutil.move(tmp_path / "out", tmp_path / "moved")
    agent = Agent.from_file(next(moved.glob("candidate.yaml"), moved / "agent.yaml"))
    assert f"+eot:encoder={moved}" in agent.strategy
    assert agent.model.privileges == ["trained on gold solutions"]
    with pytest.raises(UsageError, match="trained with an adapter"):
        agent.replace(adapter=None)


@pytest.mark.parametrize(
    ("context", "options"),
    [
        ("", {"encoder": True}),
        ("", {"encoder": True, "text": "none", "graph": "search"}),
        ("", {"encoder": True, "architecture": "softprompt"}),
        ("+nodelist", {}),
        ("+textgraph:observations:path:graph=tree", {}),
    ],
)
def test_the_adapter_is_tuned_on_the_prompts_that_the_search_sends(tiny, tmp_path, prompts_tuned_on, context, options):
    agent = searcher(tiny, SEARCH + context)
    method = Weights(rank=4, rate=0.02, epochs=1, **options)
    method.check(agent)
    (candidate,) = asyncio.run(method.propose(training(agent, tmp_path)))
    of_one_task = {prompt for prompt in prompts_tuned_on if "door 3." in prompt[1].content}
    assert len(of_one_task) == 3
    assert of_one_task <= prompts_sent(agent.replace(**candidate.options))


def test_contact_details_are_hidden_in_the_graph_too(tiny, tmp_path, prompts_tuned_on):
    agent = searcher(tiny, f"{SEARCH}+textgraph:observations", Mailroom)
    asyncio.run(Weights(rank=4, epochs=0.1).propose(training(agent, tmp_path)))
    texts = [message.content for prompt in prompts_tuned_on for message in prompt]
    assert any("saw: At 1, write to" in text for text in texts)
    assert not any("ann.lee" in text for text in texts)


def test_a_round_goes_on_from_the_encoder_and_a_repeat_changes_nothing(tiny, tmp_path):
    tasks = [{"question": f"Reach door {number}."} for number in range(24)]
    options = {"methods": f"weights:encoder:{SMALL}", "rounds": 1, "out": tmp_path}
    improve_sync(searcher(tiny), tasks, **options)
    first, second = sorted((file.parent for file in tmp_path.rglob("encoder.json")), key=lambda path: len(path.parts))
    before, after = (Encoder.load(folder).projector.weight for folder in (first, second))
    assert 0 < (after - before).norm() < 0.1 * before.norm()
    assert EncoderConfig.read(first).adapter_sha256 != EncoderConfig.read(second).adapter_sha256
    improve_sync(searcher(tiny), tasks, **options)
    assert torch.equal(Encoder.load(second).projector.weight, after)


@pytest.mark.parametrize(
    ("strategy", "methods", "cause"),
    [
        ("act", "weights:encoder", "Search with it"),
        ("bfs:evaluator=random+eot", "weights:encoder", "Search with it"),
        ("bfs+textgraph", "weights:encoder", "Remove those"),
        ("bfs+eot:nodes=8", "weights:encoder", "weights:encoder:nodes=16"),
        ("bfs+eot", "weights", "--methods weights:encoder"),
        ("bfs+eot", "weights:encoder:predict", "Choose one"),
        ("bfs+textgraph:values", "weights", "Leave out values"),
        ("bfs+softprompt", "weights:encoder:architecture=softprompt:shuffle", "no edges"),
        ("bfs", "weights:nodes=8", "Add :encoder"),
        ("bfs+eot", "weights:encoder:others=1", "Add :predict"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_runs(tiny, tmp_path, capsys, strategy, methods, cause):
    assert (
        forestep_here(
            "improve",
            "maze",
            "-m",
            tiny,
            "-s",
            strategy,
            "--methods",
            methods,
            "--teacher",
            "gold",
            "--limit",
            30,
            "--out",
            tmp_path,
        )
        == 2
    )
    assert cause in " ".join(capsys.readouterr().err.split())
    assert not list(tmp_path.iterdir())


def test_a_dry_run_counts_the_rounds(tiny, tmp_path, capsys):
    flags = ["-m", tiny, "-s", "bfs+eot", "--methods", "weights:encoder", "--rounds", 1, "--limit", 30, "--dry-run"]
    assert forestep_here("improve", "maze", *flags, "--out", tmp_path) == 0
    assert "weights, rounds" in capsys.readouterr().out


def test_episodes_without_branches_are_refused(tiny, tmp_path):
    walker = Agent(ScriptedModel(lambda request: "Action: right"), strategy="act", environment=Corridor)
    experiences = [experience_of(walker.run_sync("Go."), "Go.")]
    with pytest.raises(UsageError, match="has a branch"):
        asyncio.run(Weights(encoder=True).propose(training_on(experiences, searcher(tiny), tmp_path, [])))


def test_it_learns_from_a_teacher_s_searches_with_tools_in_two_processes(tiny, tmp_path):
    def teach(request):
        if request.purpose == "rate":
            return "Rating: 9"
        if request.messages[-1].content.startswith("Observation"):
            return "Final Answer: 3"
        return f'Action: add({{"a": {request.seed % 50}, "b": 2}})'

    model = load_model(tiny, precision="float32", device="cpu", cache_gb=0.01, max_tokens=12)
    agent = Agent(model, [add], [Act(), MCTS(iterations=1, samples=2)], max_steps=2)
    tasks = [{"question": f"Sum {number}?", "answer": "3"} for number in range(40)]
    methods = f"weights:encoder:processes=2:{SMALL}"
    improvement = improve_sync(
        agent, tasks, methods=methods, teacher=ScriptedModel(teach), max_validation=1, max_test=6, out=tmp_path
    )
    assert improvement.method == "weights"
    with RunReader(improvement.test_run) as run:
        (tuned,) = (variant for variant in run.variants() if "+eot" in variant.strategy.name)
        episode = next(outcome for outcome in run.outcomes() if outcome.variant == tuned.key)
        assert all(request.text.endswith(SOFT) for request, _ in run.model_calls(episode.id)[:2])
