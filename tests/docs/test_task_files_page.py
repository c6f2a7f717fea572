"""The examples of docs/task-files.md."""

from pathlib import Path

from forestep import Task, read_tasks
from tests.support.manual import blocks, run_shell


def test_the_opening_file_is_shown_as_it_was_typed(monkeypatch, capsys):
    Path("tasks.csv").write_text(blocks("task-files.md", "csv")[0])
    run_shell(blocks("task-files.md", "sh")[0], monkeypatch)
    assert "0044" in capsys.readouterr().out
    assert read_tasks("tasks.csv") == [
        Task("1", "What is 12, doubled?", "24", {"topic": "sums"}),
        Task("2", "Which dialling code has the UK?", "0044", {"topic": "phones"}),
    ]


def test_the_choices_are_added_to_the_question():
    Path("tasks.csv").write_text(blocks("task-files.md", "csv")[2])
    (task,) = read_tasks("tasks.csv")
    assert task.question.endswith("A. rowan\nB. oak\nC. pine")
