"""Work that was stored under the former default model goes on with it, by the same command or program."""

import json

import pytest

from forestep import Agent, Reply, Result, evaluate_sync, load_model, models
from forestep.agent import stored_models
from forestep.evaluation.variants import continuing, crossed
from forestep.models.local import LocalModel
from tests.support.cli import forestep_here
from tests.support.scripts import Corridor
from tests.support.tiny import save_random_adapter
from tests.support.tools import add

NEW = "local:new-default"


class Defaults:
    """The default is the former one until `upgrade`. Either model gives `replies`, and `asked` has their names."""

    def __init__(self, former, monkeypatch):
        self.former = former
        self.asked = []
        self.replies = []
        self._monkeypatch = monkeypatch
        monkeypatch.setattr(models, "EMBEDDED", former)
        monkeypatch.setattr(models, "FORMER_EMBEDDED", former)

        async def generate(model, request):
            self.asked.append(model.name)
            return Reply(self.replies.pop(0) if self.replies else "Thought: Easy.\nFinal Answer: 3")

        async def enter(model):
            return model

        monkeypatch.setattr(LocalModel, "generate", generate)
        monkeypatch.setattr(LocalModel, "__aenter__", enter)

    def upgrade(self):
        self._monkeypatch.setattr(models, "EMBEDDED", NEW)
        self.asked.clear()


@pytest.fixture
def defaults(tiny, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    rows = [f"What is {number} plus {3 - number}?,3" for number in range(12)]
    (tmp_path / "tasks.csv").write_text("\n".join(["question,answer", *rows]))
    return Defaults(tiny, monkeypatch)


@pytest.mark.parametrize("out", [["--out", "run"], []])
def test_eval_resumes_with_it(defaults, out):
    assert forestep_here("eval", "tasks.csv", "-s", "react", "--limit", 2, *out) == 0
    defaults.upgrade()
    assert forestep_here("eval", "tasks.csv", "-s", "react", "--limit", 3, *out) == 0
    assert defaults.asked == [defaults.former]


def test_evaluate_resumes_with_it_and_its_winner_names_it(defaults, tmp_path):
    evaluate_sync(Agent(), "tasks.csv", limit=2, out="run")
    defaults.upgrade()
    evaluate_sync(Agent(), "tasks.csv", limit=3, out="run")
    assert defaults.asked == [defaults.former]
    assert Agent.from_file(tmp_path / "run/agent.yaml").model.name == defaults.former


@pytest.mark.parametrize(
    "command",
    [
        ["run", "1 + 2?", "--out", "run"],
        ["improve", "tasks.csv", "--out", "better", "--methods", "examples"],
    ],
)
def test_finished_command_is_not_paid_for_again(defaults, command):
    assert forestep_here(*command) == 0
    assert defaults.asked
    defaults.upgrade()
    assert forestep_here(*command) == 0
    assert defaults.asked == []


def test_question_and_paused_run_resume_with_it(defaults):
    def refund() -> str:
        """Refund the order."""
        return "Refunded."

    Agent(tools=[add]).run_sync("1 + 2?", out="run")
    defaults.replies = ["Thought: Do it.\nAction: refund({})"]
    saved = Agent(None, [refund], "react", approve="pause").run_sync("Refund it.").to_json()
    defaults.upgrade()
    assert Agent(tools=[add]).run_sync("1 + 2?", out="run").answer == "3"
    paused = Result.from_json(saved)
    result = Agent(None, [refund], "react", approve="pause").resume_sync(paused, {paused.pending[0].id: True})
    assert result.answer == "3"
    assert defaults.asked == [defaults.former]


def test_judge_goes_on_with_it(defaults):
    defaults.replies = ["Thought: Sum.\nAction: add(1, 2)", "Final Answer: 3"]
    evaluate_sync(Agent(tools=[add]), "tasks.csv", "react", limit=1, out="judged")
    forestep_here("judge", "judged")
    defaults.upgrade()
    forestep_here("judge", "judged")
    assert set(stored_models.of_judgements(["judged"])) == {defaults.former}


def test_encoder_trains_on_and_is_used_with_it(defaults, searched, tmp_path):
    command = ["encoder", "train", searched, "--out", "eot", "--steps", 1, "--batch-size", 2, "--held-out", 0.05]
    assert forestep_here(*command) == 0
    defaults.upgrade()
    assert forestep_here(*command) == 0
    assert Agent(None, [], "act+bfs+eot", environment=Corridor, encoder="eot").model.name == defaults.former
    variants = continuing(crossed(Agent(environment=Corridor), ["act+bfs", "act+bfs+eot:encoder=eot"]), [])
    assert [variant.agent.model.name for variant in variants] == [defaults.former] * 2


def test_adapter_is_put_on_it(defaults, tmp_path):
    save_random_adapter(defaults.former, tmp_path / "adapter")
    config = tmp_path / "adapter/adapter_config.json"
    named = json.loads(config.read_text()) | {"base_model_name_or_path": defaults.former.removeprefix("local:")}
    config.write_text(json.dumps(named))
    defaults.upgrade()
    assert Agent(adapter="adapter").model.name == defaults.former
    assert load_model(adapter="adapter").name == defaults.former


def test_new_work_and_a_named_model_are_left_alone(defaults, monkeypatch):
    evaluate_sync(Agent(), "tasks.csv", limit=1, out="run")
    defaults.upgrade()
    evaluate_sync(Agent(), "tasks.csv", limit=1, out="other")
    evaluate_sync(Agent(NEW), "tasks.csv", limit=1, out="run")
    assert defaults.asked == [NEW, NEW]
