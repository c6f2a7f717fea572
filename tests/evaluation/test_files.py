"""Tasks with images and PDFs: measuring, comparing, judging and learning."""

import asyncio
import shutil
from pathlib import Path

import pytest

from forestep import Agent, File, ScriptedModel, ServiceError, Task, UsageError, evaluate_sync, read_tasks, tool
from forestep.evaluation.rescore import rescore
from forestep.learning.examples import Examples
from forestep.learning.splits import Splitter
from forestep.learning.weights.export import export_chats
from forestep.report.render.csv_export import write_csv
from forestep.report.report import load_report
from forestep.runs.reader import RunReader
from tests.support.pictures import DENT, SCRATCH, blind, recognise, shown
from tests.support.tuning import experience_of, training_on

TASKS = [Task("1", "What?", "dent", files=[DENT]), Task("2", "What?", "scratch", files=[SCRATCH])]


def test_a_task_is_known_by_its_files_content(tmp_path):
    def evaluate(name, file, script, out="run"):
        (tmp_path / name).write_bytes(file.data)
        (tmp_path / "tasks.csv").write_text(f"question,answer,files\nWhat?,dent,{name}\n")
        return evaluate_sync(Agent(ScriptedModel(script)), tmp_path / "tasks.csv", out=tmp_path / out).results[0]

    assert evaluate("a.png", DENT, recognise).solved == 1
    assert evaluate("renamed.png", DENT, []).solved == 1
    with pytest.raises(UsageError, match="task 1 files was"):
        evaluate("a.png", SCRATCH, recognise)
    assert evaluate("a.png", SCRATCH, recognise, "other").solved == 0
    report = load_report(tmp_path / "run", tmp_path / "other")
    assert report.results[0].by_task.keys().isdisjoint(report.results[1].by_task)

    write_csv(tmp_path / "episodes.csv", report.runs[:1])
    with pytest.raises(UsageError, match="lacks the tasks' files"):
        read_tasks(tmp_path / "episodes.csv")


def test_a_runs_one_file_holds_each_image_once_and_resumes_without_asking_a_tool_again(tmp_path):
    taken = []

    def evaluate(last_reply, folder):
        def reply(request):
            return last_reply(request) if len(shown(request)) == 2 else "Action: photograph()"

        photograph = tool(lambda: taken.append(1) or SCRATCH, name="photograph", read_only=True)
        tasks = [Task("1", "What?", "scratch", files=[DENT])]
        return evaluate_sync(Agent(ScriptedModel(reply), [photograph]), tasks, "act,react", out=tmp_path / folder)

    evaluate(lambda request: ServiceError("Down."), "first")
    (tmp_path / "copy").mkdir()
    shutil.copy(tmp_path / "first" / "run.sqlite", tmp_path / "copy")
    assert [row.solved for row in evaluate(recognise, "copy").results] == [1, 1]
    assert len(taken) == 2
    stored = (tmp_path / "copy" / "run.sqlite").read_bytes()
    assert stored.count(DENT.data) == stored.count(SCRATCH.data) == 1


@pytest.mark.parametrize("tool_for", [lambda file: lambda: File("car.png"), lambda file: lambda: file])
def test_another_picture_in_a_tools_file_or_variable_is_a_new_variant(tmp_path, monkeypatch, tool_for):
    monkeypatch.chdir(tmp_path)
    model = ScriptedModel(lambda request: recognise(request) if shown(request) else "Action: photograph()")
    for file in (DENT, SCRATCH):
        Path("car.png").write_bytes(file.data)
        agent = Agent(model, [tool(tool_for(file), name="photograph", read_only=True)], "act")
        report = evaluate_sync(agent, [("What?", "dent")], out="run")
    assert [row.solved for row in report.results] == [1, 0]


def test_a_variant_that_would_not_see_the_files_is_refused_before_it_runs():
    with pytest.raises(UsageError, match="cannot read images"):
        evaluate_sync(Agent(blind(recognise)), TASKS)
    with pytest.raises(UsageError, match="parameter called files"):
        evaluate_sync(lambda question: "dent", TASKS)
    report = evaluate_sync(lambda question, files: "dent" if files == [DENT] else "scratch", TASKS)
    assert report.results[0].solved == 2


def test_the_judge_of_assertions_sees_the_files_or_gives_no_score(tmp_path):
    def judge(name):
        return ScriptedModel(lambda r: f"Verdict: {'correct' if shown(r)[0].data == DENT.data else 'wrong'}", name=name)

    tasks = [Task(task.id, "What?", files=task.files, assertions=["A dent is shown."]) for task in TASKS]
    agent = Agent(ScriptedModel(recognise))
    with pytest.raises(UsageError, match="cannot read images"):
        evaluate_sync(agent, tasks, judge_model=blind([]))
    evaluate_sync(agent, tasks, judge_model=judge("first"), out=tmp_path)
    with pytest.raises(UsageError, match="cannot read images"):
        asyncio.run(rescore(tmp_path, judge=blind([])))
    assert asyncio.run(rescore(tmp_path, judge=judge("second"))).changed == 0
    with RunReader(tmp_path) as run:
        assert [outcome.score for outcome in run.outcomes()] == [1, 0]


def test_one_question_about_two_pictures_is_two_tasks_to_learn_from():
    splitter = Splitter(on_benchmark=False, reads_columns=False)
    assert splitter.content(TASKS[0]) != splitter.content(TASKS[1])


def test_no_episode_is_imitated_without_its_picture(tmp_path):
    agent = Agent(ScriptedModel(recognise), [], "act")
    results = {"What?": agent.run_sync("What?", files=[DENT]), "Any?": agent.run_sync("Any?")}
    training = training_on([experience_of(result, asked) for asked, result in results.items()], agent, tmp_path)
    asyncio.run(Examples().propose(training))
    export_chats(training, tmp_path / "chats.jsonl")
    for written in ("memory.json", "chats.jsonl"):
        assert "Any?" in (tmp_path / written).read_text()
        assert "What?" not in (tmp_path / written).read_text()
    assert training.lines == ["1 of 2 successful episodes hold images or PDFs, and are left out."] * 2
