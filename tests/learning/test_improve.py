import json
import random
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from forestep import (
    Agent,
    Call,
    ForestepError,
    Score,
    ScriptedModel,
    ServiceError,
    UsageError,
    evaluate_sync,
    improve_sync,
    load_report,
)
from forestep.learning.loop import _combined
from forestep.learning.method import Candidate
from tests.support.cluster import wait_for
from tests.support.learner import learner
from tests.support.needs import REPOSITORY
from tests.support.processes import Program
from tests.support.scripts import doubling, question_in


def agent_on(model):
    return Agent(model, strategy="act")


def tasks_in(run):
    return {outcome.task for outcome in load_report(run).episodes}


def test_a_gain_is_adopted_and_every_stage_is_an_ordinary_run(tmp_path):
    seen = []
    improvement = improve_sync(agent_on(learner(seen)), doubling(60), out=tmp_path, methods="examples")
    assert improvement.adopted
    assert improvement.method == "examples"
    assert improvement.before < 0.5
    assert improvement.after == 1
    assert improvement.usage.calls == len(seen)
    assert improvement.agent.run_sync("Double 101").answer == "202"

    training, validation, test = (tasks_in(tmp_path / "runs" / stage) for stage in ("training", "validation", "test"))
    assert len(training | validation | test) == len(training) + len(validation) + len(test) == 60
    assert len(load_report(improvement.test_run).episodes) == 2 * improvement.test_tasks


def test_several_files_are_split_as_one_and_their_order_costs_nothing(tmp_path):
    tasks = doubling(60)
    files = [tmp_path / "small.json", tmp_path / "large.json"]
    for file, part in zip(files, (tasks[:30], tasks[30:]), strict=True):
        file.write_text(json.dumps(part))
    first = improve_sync(agent_on(learner([])), files, out=tmp_path / "out", methods="examples")
    assert first.adopted
    assert {task.partition(":")[0] for task in tasks_in(first.test_run)} == {"small", "large"}
    again = improve_sync(agent_on(learner([])), files[::-1], out=tmp_path / "out", methods="examples")
    assert (again.usage, again.p_value) == (first.usage, first.p_value)


def test_no_test_task_reaches_a_prompt_before_the_test_and_no_answer_of_one_ever_does(tmp_path):
    seen = []
    test = [(f"Double {number} please", f"CANARY{number}") for number in range(901, 911)]
    out = tmp_path / "better"
    export = tmp_path / "chats.jsonl"
    methods = "examples,instructions"
    improve_sync(agent_on(learner(seen)), doubling(40), out=out, test=test, methods=methods, export=export)

    assert not [prompt for prompt in seen if "CANARY" in prompt]
    on_test = ["Double 90" in prompt or "Double 910" in prompt for prompt in seen]
    assert on_test[-20:] == [True] * 20
    assert not any(on_test[:-20])
    learned = [export, *(out / "learned").rglob("*.json"), out / "agent.yaml"]
    assert len(learned) > 2
    for file in learned:
        assert "CANARY" not in file.read_text()
        assert "please" not in file.read_text()


def test_a_method_is_told_what_every_check_found_but_only_in_training_tasks(tmp_path):
    def polite(answer):
        return Score(0, "It never said thanks.")

    def brief(answer):
        return Score(0, "It went on too long.")

    tasks = [
        {"question": f"Where is box {number}?", "must_say": [f"aisle-{number}."], "assertions": [f"It is at-{number}."]}
        for number in range(30)
    ]
    model = ScriptedModel(["Final Answer: Here."] * 60)
    judge = ScriptedModel(lambda request: "Reason: No.\nVerdict: wrong")
    teacher = ScriptedModel(["New instructions: Look first."])
    options = {"methods": "instructions:rounds=1", "scorer": [polite, brief], "judge_model": judge}
    improve_sync(agent_on(model), tasks, out=tmp_path, teacher=teacher, **options)

    [shown] = [request.text for request in teacher.requests]
    assert "never said thanks" in shown
    assert "went on too long" in shown
    training = {str(int(task) - 1) for task in tasks_in(tmp_path / "runs" / "trials")}
    assert 0 < len(training) < 20
    for prefix in ("aisle", "at"):
        assert set() < set(re.findall(rf"\b{prefix}-(\d+)\.", shown)) <= training
    assert {bool(re.search(r"(aisle|at)-\d", request.text)) for request in model.requests} == {False}


def test_a_model_that_answers_at_random_is_seldom_adopted(tmp_path):
    tasks = [(f"Is coin {number} showing 0 or 1?", number % 2) for number in range(24)]
    adopted = 0
    for seed in range(20):
        model = ScriptedModel(lambda request, seed=seed: f"Final Answer: {guess(seed, request)}")
        improvement = improve_sync(
            agent_on(model), tasks[:12], test=tasks[12:], out=tmp_path / str(seed), methods="examples"
        )
        assert improvement.method == "examples"
        adopted += improvement.adopted
    assert adopted <= 1


def guess(seed, request):
    return random.Random(f"{seed} {request.text}").randrange(2)


@pytest.mark.heavy
def test_killed_in_every_stage_it_resumes_and_pays_for_nothing_twice(tmp_path):
    def start(folder):
        folder.mkdir(exist_ok=True)
        (folder / "replies.log").touch()
        return Program("tests.support.learner", folder, cwd=REPOSITORY)

    def finish(folder):
        with start(folder) as process:
            assert process.wait() == 0
            return json.loads(process.stdout)

    def replies(folder):
        return len((folder / "replies.log").read_text().splitlines())

    whole = tmp_path / "whole"
    undisturbed = finish(whole)
    killed = tmp_path / "killed"
    moments = [replies(whole) * share for share in (0.1, 0.4, 0.8)]
    for moment in moments:
        with start(killed) as process:
            wait_for(lambda moment=moment: replies(killed) >= moment)
            process.kill()
    resumed = finish(killed)

    for field in ("adopted", "method", "before", "after", "p_value", "validation", "usage"):
        assert resumed[field] == undisturbed[field]
    assert replies(killed) <= replies(whole) + len(moments)  # One reply may be on its way at each kill.


def test_one_budget_covers_all_stages_and_a_higher_one_goes_on(tmp_path):
    def improve(out, seen, **options):
        agent = agent_on(learner(seen))
        return improve_sync(agent, doubling(60), out=tmp_path / out, methods="examples", concurrency=1, **options)

    whole = improve("whole", [])
    seen = []
    with pytest.raises(ForestepError, match="budget"):
        improve("limited", seen, token_budget=int(0.9 * whole.usage.tokens))
    assert len(seen) < whole.usage.calls
    assert not (tmp_path / "limited" / "agent.yaml").exists()
    assert improve("limited", seen).adopted
    assert len(seen) == whole.usage.calls


def test_an_outage_counts_against_nobody_and_is_tried_again(tmp_path):
    model = learner()
    down = True

    async def reply(request):
        if down and request.text.count("Question: Double") > 1:
            raise ServiceError("The service is down.")
        return await model.generate(request)

    agent = agent_on(ScriptedModel(reply))
    with pytest.raises(ForestepError, match="same command"):
        improve_sync(agent, doubling(60), out=tmp_path, methods="examples")
    down = False
    assert improve_sync(agent, doubling(60), out=tmp_path, methods="examples").after == 1


def test_without_a_gain_the_original_is_kept_and_the_candidate_is_written_beside_it(tmp_path):
    agent = agent_on(ScriptedModel(lambda request: "Final Answer: 2"))
    tasks = [(f"Question number {number}", 2 + number % 2) for number in range(60)]
    improvement = improve_sync(agent, tasks, out=tmp_path, methods="examples")
    assert not improvement.adopted
    assert improvement.agent is agent
    assert "memory" not in improvement.file.read_text()
    assert improvement.before == improvement.after
    assert improvement.candidate_file == tmp_path / "candidate.yaml"
    assert Agent.from_file(improvement.candidate_file, model=agent.model).resolved.prompt.memory.examples
    assert json.loads((tmp_path / "improve.json").read_text())["candidate"] == "candidate.yaml"

    later = improve_sync(agent, tasks, out=tmp_path, export=tmp_path / "chats.jsonl")
    assert later.candidate_file is None
    assert not (tmp_path / "candidate.yaml").exists()


@pytest.mark.parametrize("options", [{"export": "chats.jsonl"}, {"methods": "examples:tokens=1"}])
def test_with_no_candidate_only_the_training_tasks_are_paid_for(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    seen = []
    improvement = improve_sync(agent_on(learner(seen)), doubling(30), out="better", **options)
    assert len(seen) == len(tasks_in("better/runs/training"))
    assert not Path("better/runs/test").exists()
    assert (improvement.method, improvement.before, improvement.after, improvement.test_run) == (None,) * 4


def test_a_rerun_keeps_the_users_edits_and_tests_an_edited_memory_anew(tmp_path):
    def improve():
        return improve_sync(agent_on(learner()), doubling(40), out=tmp_path, methods="examples")

    first = improve()
    memory = first.agent.settings.memory
    remembered = json.loads(memory.read_text())
    edits = {
        memory: json.dumps(remembered | {"examples": remembered["examples"][:2]}),
        first.file: first.file.read_text() + "max_steps: 3\n",
    }
    for file, text in edits.items():
        file.write_text(text)
    second = improve()
    assert {file: file.read_text() for file in edits} == edits
    assert second.file.name == json.loads((tmp_path / "improve.json").read_text())["agent"] == "agent.new.yaml"
    assert "remembers 2 solved tasks" in second.changes[0]
    assert second.p_value == pytest.approx(2 * first.p_value)


TILL = """
import sqlite3
from contextlib import closing
from pathlib import Path

from forestep import RunContext

def make_tools():
    def sell(context: RunContext, item: str) -> str:
        with closing(sqlite3.connect(context.database(Path(__file__).with_name("till.sqlite")))) as db, db:
            db.execute("INSERT INTO sales VALUES (?)", [item])
        return "Sold."

    return [sell]
"""


def test_an_improved_agent_writes_to_the_users_own_databases_and_a_rerun_keeps_the_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("till.sqlite")) as db:
        db.execute("CREATE TABLE sales(item TEXT)")
    shutil.copy("till.sqlite", "books.sqlite")
    Path("till.py").write_text(TILL)
    Path("agent.yaml").write_text("strategy: act\ntools: [till.py, {db: books.sqlite, writable: true}]\n")

    def improve():
        return improve_sync(
            Agent.from_file("agent.yaml", model=learner()), doubling(30), out="better", methods="examples"
        )

    calls = [Call("sell", {"item": "jug"}), Call("sql", {"query": "INSERT INTO sales VALUES ('mug')"})]
    Agent.from_file(improve().file, model=ScriptedModel([*calls, "Final Answer: Sold."])).run_sync("Sell both.")
    improve()
    for name, item in {"till.sqlite": "jug", "books.sqlite": "mug"}.items():
        assert list(tmp_path.rglob(name)) == [tmp_path / name]
        with closing(sqlite3.connect(name)) as db:
            assert db.execute("SELECT item FROM sales").fetchall() == [(item,)]


def test_an_adapter_is_never_combined_with_texts_that_its_prompt_would_not_show():
    options = {"weights": {"adapter": "tuned"}, "instructions": {"instructions": "Add."}, "examples": {"memory": "m"}}
    candidates = [Candidate(name, changed, []) for name, changed in options.items()]
    assert _combined(candidates).name == "instructions+examples"
    assert _combined(candidates[:2]) is None


def only_with_examples():
    def reply(request):
        number = int(question_in(request).split()[1])
        return f"Final Answer: {2 * number * (request.text.count('Question: Double') > 1)}"

    return ScriptedModel(reply)


def test_with_no_success_it_suggests_a_teacher_whose_episodes_are_then_learned(tmp_path):
    agent = agent_on(only_with_examples())
    with pytest.raises(UsageError, match=r"--teacher.*--train-strategy"):
        improve_sync(agent, doubling(60), out=tmp_path, methods="examples")
    teacher = ScriptedModel(lambda request: f"Final Answer: {2 * int(question_in(request).split()[1])}", name="wise")
    improvement = improve_sync(agent, doubling(60), out=tmp_path, methods="examples", teacher=teacher)
    assert improvement.adopted
    assert "played by wise" in improvement.learned_from
    assert improvement.agent.model is agent.model


def test_repeats_are_sampled_though_the_agent_is_not(tmp_path):
    temperatures = set()
    model = learner()

    async def reply(request):
        temperatures.add(request.temperature)
        return await model.generate(request)

    improvement = improve_sync(
        agent_on(ScriptedModel(reply)), doubling(60), out=tmp_path, methods="examples", repeats=2
    )
    assert temperatures == {0, 0.7}
    assert not improvement.agent.resolved.settings.temperature


def test_an_earlier_run_lends_only_its_training_episodes(tmp_path):
    evaluate_sync(agent_on(learner()), doubling(60), out=tmp_path / "earlier")
    out = tmp_path / "better"
    improvement = improve_sync(
        agent_on(learner()), doubling(60), out=out, methods="examples", from_run=tmp_path / "earlier"
    )
    assert improvement.adopted
    assert not (out / "runs" / "training").exists()
    memory = improvement.agent.settings.memory.read_text()
    for task in tasks_in(out / "runs" / "test") | tasks_in(out / "runs" / "validation"):
        assert f'Double {task}"' not in memory
    assert "Double " in memory


def test_an_earlier_run_lends_no_score_that_ignored_a_check(tmp_path):
    evaluate_sync(agent_on(learner()), doubling(30), out=tmp_path / "earlier")
    stricter = [{"question": question, "answer": answer, "must_say": ["Thanks"]} for question, answer in doubling(30)]
    with pytest.raises(UsageError, match="no scored episode"):
        improve_sync(agent_on(learner()), stricter, out=tmp_path / "better", from_run=tmp_path / "earlier")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": 8}, "too few tasks"),
        ({"test": doubling(10)}, "Test task 1 repeats training task 1"),
        ({"methods": "magic"}, "no method called 'magic'"),
        ({"methods": "examples:size=2"}, "no option size"),
        ({"methods": "weights"}, "local: model"),
        ({"teacher": "gold"}, "no gold teacher"),
        ({"from_run": "nowhere"}, "nowhere"),
        ({"export": "nowhere/chats.jsonl"}, "Cannot write"),
        ({"max_cost": 1}, "price of scripted is unknown"),
    ],
)
def test_bad_input_is_refused_before_anything_is_spent_or_written(tmp_path, options, message):
    seen = []
    with pytest.raises(UsageError, match=message):
        improve_sync(agent_on(learner(seen)), doubling(60), out=tmp_path / "better", **options)
    assert seen == []
    assert not (tmp_path / "better").exists()


def test_the_users_own_agent_file_is_never_overwritten(tmp_path):
    (tmp_path / "agent.yaml").write_text("strategy: act\n")
    with pytest.raises(UsageError, match="of yours"):
        improve_sync(agent_on(learner()), doubling(60), out=tmp_path)
    assert (tmp_path / "agent.yaml").read_text() == "strategy: act\n"
