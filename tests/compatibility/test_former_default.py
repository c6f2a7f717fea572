"""When the default model changes, work that was stored under the former one is kept, and says which model it needs."""

import asyncio
import json
import re
from pathlib import Path

import pytest
import transformers

from forestep import Agent, Reply, Result, UsageError, evaluate_sync, load_model, models
from forestep.models.local import LocalModel
from forestep.runs.reader import RunReader
from tests.support.cli import forestep_here
from tests.support.scripts import Corridor
from tests.support.tiny import save_random_adapter, save_tiny_model
from tests.support.tools import add


class Defaults:
    """The default model is `former` until `upgrade` makes it `new`."""

    def __init__(self, former, new, monkeypatch):
        self.former = former
        self.new = new
        self.advice = f"--model {former}"
        self.asked = []
        self._monkeypatch = monkeypatch
        monkeypatch.setattr(models, "EMBEDDED", former)

    def script(self, *replies):
        """Have either model give these replies and then an answer, and note its name in `asked`."""
        waiting = list(replies)

        async def generate(model, request):
            self.asked.append(model.name)
            return Reply(waiting.pop(0) if waiting else "Thought: Easy.\nFinal Answer: 3")

        async def enter(model):
            return model

        self._monkeypatch.setattr(LocalModel, "generate", generate)
        self._monkeypatch.setattr(LocalModel, "__aenter__", enter)

    def upgrade(self):
        self._monkeypatch.setattr(models, "EMBEDDED", self.new)
        self.asked.clear()


@pytest.fixture(scope="module")
def other_tiny(tiny, tmp_path_factory):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.removeprefix("local:"))
    return save_tiny_model(tmp_path_factory.mktemp("other"), tokenizer, seed=1)


@pytest.fixture
def defaults(tiny, other_tiny, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    rows = [f"What is {number} plus {3 - number}?,3" for number in range(12)]
    (tmp_path / "tasks.csv").write_text("\n".join(["question,answer", *rows]))
    return Defaults(tiny, other_tiny, monkeypatch)


def stored_files():
    """The contents of the files under the current folder, apart from SQLite's scratch files."""
    files = [file for file in Path().rglob("*") if file.is_file() and not file.name.endswith(("-shm", "-wal"))]
    return {file: file.read_bytes() for file in files}


def assert_refused_until_named(command, defaults, capsys):
    defaults.upgrade()
    before = stored_files()
    capsys.readouterr()
    assert forestep_here(*command) == 2
    assert defaults.advice.replace(" ", "") in "".join(capsys.readouterr().err.split())  # Lines are wrapped.
    assert stored_files() == before
    assert forestep_here(*command, "--model", defaults.former) == 0
    assert defaults.asked == []


@pytest.mark.parametrize(
    "command",
    [
        ["eval", "tasks.csv", "-s", "react", "--limit", 2],
        ["eval", "tasks.csv", "-s", "react", "--limit", 2, "--out", "run"],
        ["run", "1 + 2?", "--out", "run"],
        ["improve", "tasks.csv", "--out", "better", "--methods", "examples"],
    ],
)
def test_command_says_which_model_to_pass_and_then_pays_for_nothing_again(defaults, capsys, command):
    defaults.script()
    assert forestep_here(*command) == 0
    assert defaults.asked
    assert_refused_until_named(command, defaults, capsys)


def test_evaluate_goes_on_once_the_model_is_named(defaults):
    defaults.script()
    evaluate_sync(Agent(), "tasks.csv", limit=2, out="run")
    defaults.upgrade()
    with pytest.raises(UsageError, match=re.escape(defaults.advice)):
        evaluate_sync(Agent(), "tasks.csv", limit=3, out="run")
    evaluate_sync(Agent(defaults.former), "tasks.csv", limit=3, out="run")
    assert defaults.asked == [defaults.former]


def test_pause_resumes_once_the_model_is_named(defaults):
    refunds = []

    def refund() -> str:
        """Refund the order."""
        refunds.append(1)
        return "Refunded."

    defaults.script("Thought: Do it.\nAction: refund({})")
    paused = Result.from_json(Agent(None, [refund], "react", approve="pause").run_sync("Refund it.").to_json())
    approvals = {paused.pending[0].id: True}
    defaults.upgrade()
    with pytest.raises(UsageError, match=re.escape(defaults.advice)):
        Agent(None, [refund], "react", approve="pause").resume_sync(paused, approvals)
    assert not refunds
    assert Agent(defaults.former, [refund], "react", approve="pause").resume_sync(paused, approvals).answer == "3"
    assert refunds == [1]
    assert defaults.asked == [defaults.former]


def test_judge_says_which_model_to_pass(defaults, capsys):
    defaults.script("Thought: Sum.\nAction: add(1, 2)", "Final Answer: 3")
    evaluate_sync(Agent(tools=[add]), "tasks.csv", "react,preact", limit=1, out="judged")
    assert forestep_here("judge", "judged") == 0
    assert_refused_until_named(["judge", "judged"], defaults, capsys)
    with RunReader(Path("judged")) as run:
        assert {judgement.judge for judgement in run.judgements()} == {defaults.former}


def test_encoder_and_its_training_say_which_model_to_pass(defaults, searched, capsys):
    command = ["encoder", "train", searched, "--out", "eot", "--steps", 1, "--batch-size", 2, "--held-out", 0.05]
    assert forestep_here(*command) == 0
    assert_refused_until_named(command, defaults, capsys)
    with pytest.raises(UsageError, match=re.escape(defaults.advice)):
        Agent(None, [], "act+bfs+eot", environment=Corridor, encoder="eot").run_sync("Reach door 1.")


def test_adapter_says_which_model_to_pass(defaults, tmp_path):
    save_random_adapter(defaults.former, tmp_path / "adapter", hidden_size=16)
    config = tmp_path / "adapter/adapter_config.json"
    named = json.loads(config.read_text()) | {"base_model_name_or_path": defaults.former.removeprefix("local:")}
    config.write_text(json.dumps(named))
    defaults.upgrade()
    with pytest.raises(UsageError, match=re.escape(defaults.advice)):
        asyncio.run(load_model(adapter="adapter").__aenter__())


def test_default_model_begins_new_work_and_joins_old_work_when_asked_to(defaults):
    defaults.script()
    for folder in ("named", "beside"):
        evaluate_sync(Agent(), "tasks.csv", limit=1, out=folder)
    defaults.upgrade()
    evaluate_sync(Agent(), "tasks.csv", limit=1, out="new")
    evaluate_sync(Agent(defaults.new), "tasks.csv", limit=1, out="named")
    evaluate_sync([Agent(defaults.former), Agent()], "tasks.csv", limit=1, out="beside")
    evaluate_sync(Agent(), "tasks.csv", limit=1, out="named")
    assert defaults.asked == [defaults.new] * 3
