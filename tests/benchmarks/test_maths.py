import json
from collections import Counter

import pytest

from forestep import Agent, ScriptedModel, UsageError, evaluate
from forestep.benchmarks.benchmark import benchmark_named
from tests.support.needs import shared


def write_lines(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "gsm8k/grade_school_math/data"
    write_lines(
        folder / "train.jsonl",
        [{"question": f"Train {n}?", "answer": f"So <<1*{n}={n}>>{n}.\n#### {n}"} for n in range(9)],
    )
    write_lines(folder / "test.jsonl", [{"question": "A box has 600 pins. How many in two?", "answer": "#### 1,200"}])
    problem = {"problem": "Halve one.", "answer": r"\frac{1}{2}", "level": 1}
    rows = []
    for subject in "ABC":
        rows += [problem | {"subject": subject, "unique_id": f"{subject}/{n}"} for n in range(40)]
    write_lines(tmp_path / "math/prm800k/math_splits/test.jsonl", rows)
    return tmp_path


@pytest.mark.parametrize(("name", "reply"), [("gsm8k", "Final Answer: $1200"), ("math", r"It is $\boxed{0.5}$.")])
async def test_cot_is_four_shot_and_scored_by_value(data, name, reply):
    model = ScriptedModel([reply])
    report = await evaluate(Agent(model), name, "cot", data=data, limit=1)
    assert [message.role for message in model.requests[0].messages].count("assistant") == 4
    assert "<<" not in model.requests[0].text
    assert report.results[0].solved == 1


def test_math_draws_30_a_subject_by_seed(data):
    first, again, other = (benchmark_named("math").suite(data, None, seed, {}).tasks for seed in (0, 0, 1))
    assert Counter(task.data["subject"] for task in first) == dict.fromkeys("ABC", 30)
    assert [task.data["subject"] for task in first[:3]] == ["A", "B", "C"]
    assert first == again
    assert first != other


async def test_sub_answers_are_a_majority_and_the_last_question_is_forced(data):
    said = [
        "The answer is 5.",
        "The answer is 600.",
        "Hm.",
        "So the answer is 600.",
        "The answer is 1200.",
        "The answer is 1,200.",
    ]
    model = ScriptedModel(["Action: How many in one?", *said])
    report = await evaluate(Agent(model, max_steps=2), "gsm8k", "act", data=data)
    assert [request.purpose for request in model.requests] == ["policy"] + ["world"] * 6
    assert model.requests[-1].text.endswith(
        "The answer is 600.\n\nQuestion: Now we can answer the question: How many in two?"
    )
    assert report.results[0].solved == 1
    assert report.results[0].usage.calls == 7


def test_real_gsm8k_has_1319_whole_numbers():
    tasks = benchmark_named("gsm8k").suite(shared("data"), None, 0, {}).tasks
    assert len(tasks) == 1319
    assert sum(int(task.answer) < 0 for task in tasks) == 2
    assert all(download.is_in(shared("data/gsm8k")) for download in benchmark_named("gsm8k").downloads)


def test_missing_or_foreign_files_name_their_cause(data):
    with pytest.raises(UsageError, match="forestep data fetch gsm8k"):
        benchmark_named("gsm8k").suite(data / "elsewhere", None, 0, {})
    write_lines(data / "gsm8k/grade_school_math/data/test.jsonl", [{"text": "?"}])
    with pytest.raises(UsageError, match="not laid out"):
        benchmark_named("gsm8k").suite(data, None, 0, {})
