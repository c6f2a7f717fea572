import asyncio
import json
import pickle
import shutil

import peft
import pytest
import torch
import transformers

from forestep import Agent, ScriptedModel, UsageError, improve_sync, load_model, load_report
from forestep.agent_file.saving import save_agent
from forestep.core.model import Message, Request
from forestep.learning.weights.method import Weights
from tests.support.cli import forestep_here
from tests.support.needs import shared
from tests.support.scripts import Corridor
from tests.support.tiny import DEVICE, save_random_adapter, save_tiny_model
from tests.support.tuning import experience_of, training_on

METHOD = Weights(rank=4, rate=0.02, epochs=2, batch=100)
REQUEST = Request((Message("system", ""), Message("user", "Question: Go.")), continuations=("right",))


def model(name, device=DEVICE, **options):
    return load_model(name, precision="float32", device=device, cache_gb=0.01, **options)


def pupil(tiny, device=DEVICE):
    return Agent(model(tiny, device), environment=Corridor, instructions="Keep right.")


def training(tiny, folder, device=DEVICE):
    """From a teacher that writes no thoughts, for an agent that would."""
    teacher = Agent(ScriptedModel(lambda request: "Action: right"), environment=Corridor, strategy="act")
    experiences = []
    for number in range(20):
        question = f"Reach door {number}."
        experiences.append(experience_of(teacher.run_sync(question), question))
    loser = teacher.replace(model=ScriptedModel(["Action: left"]))
    experiences.append(experience_of(loser.run_sync("Fail."), "Fail.", score=0))
    return training_on(experiences, pupil(tiny, device), folder, ["trained on gold solutions"])


def logprob(scorer):
    return asyncio.run(scorer.score(REQUEST)).logprobs[0]


@pytest.fixture(scope="module")
def candidate(tiny, tmp_path_factory):
    (proposed,) = asyncio.run(METHOD.propose(training(tiny, tmp_path_factory.mktemp("weights"))))
    return proposed


@pytest.fixture
def adapter(candidate, tmp_path):
    return shutil.copytree(candidate.options["adapter"], tmp_path / "adapter")


def test_the_tuned_agent_does_what_its_teacher_did(tiny, candidate):
    tuned = pupil(tiny).replace(**candidate.options)
    assert tuned.strategy == "act"
    assert tuned.run_sync("Reach door 99.").last.success
    assert logprob(tuned.model) > logprob(model(tiny)) + 1
    assert tuned.model.privileges == ["trained on gold solutions"]


def test_a_tuned_agent_loads_with_the_instructions_that_it_was_tuned_with_and_no_others(
    tiny, candidate, tmp_path, capsys
):
    file = save_agent(pupil(tiny).replace(**candidate.options), tmp_path)
    tuned = Agent.from_file(file)
    assert tuned.settings.instructions == "Keep right."
    assert tuned.replace(instructions="").resolved.prompt.compact
    with pytest.raises(UsageError, match="ignore its instructions"):
        tuned.replace(instructions="Keep left.")
    with pytest.raises(UsageError, match="ignore its examples,"):
        Agent.from_file(file, examples=["Go left twice."])
    assert forestep_here("run", "Go.", "--agent", str(file), "--instructions", "Keep left.") == 2
    assert "ignore its instructions" in capsys.readouterr().err
    file.write_text(file.read_text().replace("Keep right.", "Keep left."))
    with pytest.raises(UsageError, match="tune that again"):
        Agent.from_file(file)


def test_an_adapter_that_does_not_record_its_instructions_loads_with_a_warning(tiny, adapter, caplog):
    record = json.loads((adapter / "forestep.json").read_text())
    del record["texts"]
    (adapter / "forestep.json").write_text(json.dumps(record))
    assert pupil(tiny).replace(adapter=adapter).resolved.prompt.compact
    assert "is not shown its instructions" in caplog.text


def test_improve_tunes_on_gold_plans_and_the_report_says_so(tiny, tmp_path):
    pytest.importorskip("pddl")
    agent = Agent(model(tiny), strategy="bfs:width=1:evaluator=logprob")
    options = {"split": "train-2", "test": "2", "data": shared("data"), "limit": 12, "max_test": 6}
    improvement = improve_sync(agent, "blocksworld", methods=str(METHOD), teacher="gold", out=tmp_path, **options)
    marks = {row.variant: row.marks for row in load_report(improvement.test_run).results}
    assert "trained on gold solutions" in marks["weights"]
    assert "trained on gold solutions" not in marks["original"]


def test_the_record_says_what_was_trained_on(adapter):
    record = json.loads((adapter / "forestep.json").read_text())
    held_out = [entry["held_out_loss"] for entry in record["losses"] if "held_out_loss" in entry]
    assert record["trained_on"]["episodes"] == 20
    assert record["training"]["sequences"] == 19
    assert held_out[-1] < held_out[0]


def test_interrupted_tuning_resumes_exactly(tiny, adapter, tmp_path):
    class Killed(Exception):
        pass

    class Interrupting(list):
        def append(self, line):
            if "held-out" in line:
                raise Killed

    first = training(tiny, tmp_path / "again")
    object.__setattr__(first, "lines", Interrupting())
    with pytest.raises(Killed):
        asyncio.run(METHOD.propose(first))
    second = training(tiny, tmp_path / "again")
    with pytest.raises(UsageError, match="rank was 4, now 2"):
        asyncio.run(METHOD.model_copy(update={"rank": 2}).propose(second))
    (resumed,) = asyncio.run(METHOD.propose(second))
    assert not any(line.startswith("step 1/") for line in second.lines)
    for file in adapter.iterdir():
        assert (resumed.options["adapter"] / file.name).read_bytes() == file.read_bytes()


def test_two_processes_tune_as_one_does(tiny, adapter, tmp_path):
    shared_work = training(tiny, tmp_path / "two", DEVICE if torch.cuda.device_count() > 1 else "cpu")
    (proposed,) = asyncio.run(METHOD.model_copy(update={"processes": 2}).propose(shared_work))
    alone = json.loads((adapter / "forestep.json").read_text())["losses"]
    together = json.loads((proposed.options["adapter"] / "forestep.json").read_text())["losses"]
    assert together == [pytest.approx(entry, rel=1e-3) for entry in alone]
    assert "held-out" in shared_work.lines[-1]


def test_the_engine_agrees_with_peft_s_own_loading(tiny, adapter):
    tuned = model(tiny, "cpu", adapter=str(adapter))  # Wherever it was trained.
    vocabulary = tuned.engine.vocabulary
    prompt = vocabulary.encode(vocabulary.prompt(REQUEST.messages))
    (right,) = vocabulary.encode("right")
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny.removeprefix("local:"))
    with torch.no_grad():
        logits = peft.PeftModel.from_pretrained(network, adapter)(torch.tensor([prompt])).logits
    assert logprob(tuned) == pytest.approx(float(logits[0, -1].log_softmax(0)[right]), abs=1e-3)


def test_a_tuned_model_travels_without_its_folder(tiny, adapter):
    tuned = model(tiny).with_adapter(adapter)
    pickled = pickle.dumps(tuned)
    shutil.rmtree(adapter)
    assert logprob(pickle.loads(pickled)) == logprob(tuned)


def test_an_adapter_is_known_by_its_contents_and_loaded_once(tiny, candidate, adapter):
    agent = Agent(model(tiny), adapter=adapter)
    assert agent.replace(adapter=candidate.options["adapter"]).model is agent.model
    assert agent.replace(adapter=None).model.settings.keys() == agent.model.settings.keys() - {"adapter"}


def test_another_tool_s_adapter_loads_but_only_where_it_fits(tiny, tmp_path):
    save_random_adapter(tiny, tmp_path / "fits")
    assert logprob(model(tiny, adapter=tmp_path / "fits")) != pytest.approx(logprob(model(tiny)), abs=1e-3)

    for name, change in {"wider": {"hidden_size": 64}, "deeper": {"num_hidden_layers": 3}}.items():
        save_random_adapter(tiny, tmp_path / name, **change)
        with pytest.raises(UsageError, match="does not fit"):
            logprob(model(tiny, adapter=tmp_path / name))

    (tmp_path / "fits/adapter_model.safetensors").write_bytes(b"cut")
    with pytest.raises(UsageError, match="is damaged"):
        logprob(model(tiny, adapter=tmp_path / "fits"))


def test_an_adapter_for_a_model_of_the_same_shape_is_refused(small_model, adapter, tmp_path):
    other = save_tiny_model(tmp_path / "other", small_model.engine.vocabulary.tokenizer, seed=1)
    with pytest.raises(UsageError, match=r"was trained for .*tiny.*, and does not fit .*other"):
        Agent(model(other), adapter=adapter).run_sync("Go.")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("adapter_model.safetensors", b"cut", "is damaged: its checksum"),
        ("adapter_model.safetensors", None, "cannot read adapter_model.safetensors"),
        ("adapter_config.json", b'{"peft_type": "LORA", "r": 4}', "is damaged: its checksum"),
        ("adapter_config.json", b'{"peft_type": "IA3"}', "not a LoRA adapter"),
        ("adapter_config.json", b"[]", "is damaged"),
        ("forestep.json", b"{", "is damaged"),
        ("forestep.json", b"{}", "is damaged"),
        ("forestep.json", b'{"format": 2}', "Upgrade"),
    ],
)
def test_a_damaged_adapter_is_refused_at_once(tiny, adapter, name, content, message):
    (adapter / name).unlink()
    if content:
        (adapter / name).write_bytes(content)
    with pytest.raises(UsageError, match=message):
        Agent(tiny, adapter=adapter)


def test_what_cannot_be_tuned_is_refused_before_anything_is_spent(tiny, adapter):
    with pytest.raises(UsageError, match="--export"):
        METHOD.check(Agent(ScriptedModel([])))
    with pytest.raises(UsageError, match="already has the adapter"):
        METHOD.check(Agent(tiny, adapter=adapter))
