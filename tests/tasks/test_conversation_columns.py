"""The columns user, turns and expected_calls."""

import csv
import json
from dataclasses import replace

import pytest

from forestep import Call, Task, UsageError, read_tasks
from forestep.tasks.files import tasks_from
from tests.support.cli import forestep

CALLS = [{"tool": "refund", "args": {"order": 118}}]
ROWS = [
    {"question": "Hello.", "user": "You want a refund.", "expected_calls": CALLS},
    {"question": "Hi.", "turns": ["It is 118.", 'Yes, "please".'], "expected_calls": []},
    {"question": "Hey.", "user": "Rude"},
]


def write_csv(file):
    with file.open("w", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["Question", "User", "Turns", "Expected Calls"])
        for row in ROWS:
            lists = [json.dumps(row[name]) if name in row else "" for name in ("turns", "expected_calls")]
            writer.writerow([row["question"], row.get("user"), *lists])


@pytest.mark.parametrize("name", ["tasks.csv", "tasks.json", "tasks.yaml"])
def test_the_columns_read_alike_from_any_file_and_are_private(tmp_path, name):
    file = tmp_path / name
    file.write_text(json.dumps(ROWS))
    if name.endswith(".csv"):
        write_csv(file)
    tasks = read_tasks(file)
    assert [task.user for task in tasks] == ["You want a refund.", None, "Rude"]
    assert [task.turns for task in tasks] == [None, ("It is 118.", 'Yes, "please".'), None]
    assert [task.expected_calls for task in tasks] == [(Call("refund", {"order": 118}),), (), None]
    assert [task.without_expected() for task in tasks] == [Task(task.id, task.question) for task in tasks]


def test_a_file_of_one_task_is_not_taken_for_a_list_of_its_calls(tmp_path):
    (tmp_path / "task.jsonl").write_text(json.dumps(ROWS[0]))
    (task,) = read_tasks(tmp_path / "task.jsonl")
    assert task.expected_calls == (Call("refund", {"order": 118}),)


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("user", ["Ana Silva Jr.", "Maria del Carmen García", "ludwig van beethoven", "Silva, Ana"]),
        ("user", ["ana@example.com", "u_17", "premium customer", "王小明"]),
        ("user", [17, {"name": "Ana", "plan": "the one that costs the most"}]),
        ("turns", ["3", 4, ""]),
        ("turns", [[1, 2], [{"role": "user"}], "left, right"]),
        ("expected_calls", ["2", 3]),
        ("expected_calls", [["search"], [{"name": "search", "arguments": {}}]]),
    ],
)
def test_a_column_that_means_something_else_stays_plain_data(column, cells):
    for cell in cells:
        (task,) = tasks_from([{"question": "Why?", "answer": "So.", column: cell}])
        assert task == Task("1", "Why?", "So.", {column: cell})
        assert task.without_expected().data == {column: cell}


@pytest.mark.parametrize(
    "brief", ["Be rude.", "you want a refund", "你想退货。", "Persona: Ana. Goal: Refund Order 118 By Friday"]
)
def test_a_sentence_is_a_brief(brief):
    assert tasks_from([{"question": "Hello.", "user": brief}])[0].user == brief


def test_a_turn_may_be_a_number():
    assert tasks_from([{"question": "Hello.", "turns": [118, "Yes."]}])[0].turns == ("118", "Yes.")


def test_a_task_made_in_python_is_stored_with_its_fields_and_reads_again_as_itself():
    (task,) = tasks_from([Task("1", "Hello.", user="Rude", expected_calls=[Call("refund", {"order": 118})])])
    assert task.data == {"user": "Rude", "expected_calls": CALLS}
    assert task.without_expected().data == {}
    assert tasks_from([task]) == [task]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"expected_calls": '[{"tool": "refund", "args": {"order": 118}]'}, "expected_calls is not valid JSON"),
        ({"expected_calls": [{"tool": "refund", "order": 118}]}, "expected_calls must be written as"),
        ({"expected_calls": [{"tool": "refund", "args": [118]}]}, "expected_calls must be written as"),
        ({"turns": '["Yes", "No'}, "turns must be a list of texts"),
        ({"turns": ["Yes", " "]}, "one of its turns is empty"),
        ({"turns": ["Yes"], "user": "You want a refund."}, "it has both a user brief and fixed turns"),
    ],
)
def test_a_broken_cell_is_refused_with_its_place(columns, message):
    with pytest.raises(UsageError, match=f"item 2: {message}"):
        tasks_from([{"question": "Hi."}, {"question": "Hello."} | columns])


def test_what_forestep_tasks_prints_reads_back_with_its_conversations(tmp_path):
    write_csv(tmp_path / "tasks.csv")
    (tmp_path / "printed.json").write_text(forestep("tasks", tmp_path / "tasks.csv", "--json").stdout)
    for printed, task in zip(read_tasks(tmp_path / "printed.json"), read_tasks(tmp_path / "tasks.csv"), strict=True):
        assert replace(printed, data={}) == replace(task, data={})
