"""The layouts of OpenAI evals, Inspect, GAIA and BIG-Bench Hard, and our own output."""

import json

import pytest

from forestep import Agent, ScriptedModel, UsageError, evaluate_sync
from forestep.cli.commands import tasks as tasks_command
from forestep.core.task import Task
from forestep.tasks.files import tasks_from

GAIA = {
    "task_id": "k1",
    "Question": "How many kilns?",
    "Level": 1,
    "Final answer": "3",
    "file_name": "",
    "Annotator Metadata": {"Steps": "Count to three."},
}


def message(role, content, **others):
    return {"role": role, "content": content, **others}


@pytest.mark.parametrize(
    ("messages", "question"),
    [
        ([message("user", 'The "blue"\nkey?')], 'The "blue"\nkey?'),
        ([message("system", "Who keeps it?")], "Who keeps it?"),
        ([message("system", "Be brief."), message("user", "Who?")], "Be brief.\n\nWho?"),
        ([message("user", [{"type": "text", "text": "One."}, {"type": "text", "text": "Two?"}])], "One.\nTwo?"),
        (json.dumps([message("user", "Who?")]), "Who?"),
        (
            [
                message("system", "Be brief."),
                message("system", "Red key?", name="example_user"),
                message("system", "Ina", name="example_assistant"),
                message("user", "Blue key?"),
            ],
            "System: Be brief.\n\nUser: Red key?\n\nAssistant: Ina\n\nUser: Blue key?",
        ),
    ],
)
def test_chat_messages_become_text(read_rows, messages, question):
    assert read_rows({"input": messages, "ideal": "Odo"}) == [Task("1", question, "Odo", {"ideal": "Odo"})]


@pytest.mark.parametrize("column", ["ideal", "target"])
def test_list_gives_alternatives(read_rows, column):
    [task] = read_rows({"input": "Ferry?", column: ["Heron", 7]})
    assert (task.answer, task.alternatives) == ("Heron", ("7",))


def test_list_under_target_warns_once_that_any_item_is_enough(read_rows, caplog):
    read_rows({"input": "Colours?", "target": ["red", "blue"]}, {"input": "Ferries?", "target": ["Heron", "Tern"]})
    [warning] = caplog.messages
    assert "call the column 'answer'" in warning


@pytest.mark.parametrize("column", ["ideal", "reference_answer", "Final answer"])
def test_other_tools_answer_column_stays_in_the_data_for_scorers_only(read_rows, column):
    [task] = read_rows({"question": "Who?", column: "Odo", "level": 2})
    assert task.data == {column: "Odo", "level": 2}
    assert task.without_expected() == Task("1", "Who?", data={"level": 2})


@pytest.mark.parametrize("data", [{"setup": "easy"}, {"icon": "data:image/png;base64,AAAA"}])
def test_column_that_the_question_does_not_need_is_plain_data(read_rows, data):
    assert read_rows({"input": "Who?", "target": "Odo", **data}) == [Task("1", "Who?", "Odo", data)]


def test_big_benchs_task_prefix_comes_before_each_question(read):
    whole = {"task_prefix": "In French:\n", "examples": [{"input": "cat", "target": "chat"}, {"input": "dog"}]}
    assert [task.question for task in read(json.dumps(whole), "t.json")] == ["In French:\ncat", "In French:\ndog"]


@pytest.mark.parametrize("column", ["answer", "answers", "expected"])
def test_list_in_a_plain_column_stays_one_answer(read_rows, column):
    assert read_rows({"input": "Ferries?", column: ["Heron", "Tern"]}) == [Task("1", "Ferries?", '["Heron", "Tern"]')]


def test_list_of_numbers_under_target_stays_one_answer(read_rows):
    assert read_rows({"input": "Sort 2, 1.", "target": [1, 2]}) == [Task("1", "Sort 2, 1.", "[1, 2]")]


def test_text_that_looks_like_a_list_is_the_answer(read_rows):
    assert read_rows({"input": "Sort.", "ideal": '["a", "b"]'})[0].answer == '["a", "b"]'


def test_table_lists_alternatives_in_quotes(read):
    assert read("input;ideal\nFerry?;['Heron', 'Tern']\nSort.;[1, 2]") == [
        Task("1", "Ferry?", "Heron", {"ideal": "['Heron', 'Tern']"}, ("Tern",)),
        Task("2", "Sort.", "[1, 2]", {"ideal": "[1, 2]"}),
    ]


def test_what_gives_the_answer_away_is_only_for_scorers(read_rows):
    metadata = {"level": 2, "solution": "Ask at the gate.", "hint": "It is Odo."}
    [task] = read_rows({"input": [message("user", "Who?")], "target": "Odo", "label": "Odo", "metadata": metadata})
    assert task.data == {"label": "Odo", "metadata": metadata}
    assert task.without_expected().data == {"metadata": {"level": 2}}


def test_plain_file_keeps_all_its_columns(read_rows):
    data = {"final_answer": "4", "explanation": "Count.", "file_name": "kilns.csv", "vars": {"n": 1}, "setup": "x"}
    assert read_rows({"question": "How many?", "ground_truth": "3", **data}) == [Task("1", "How many?", "3", data)]


def test_gaia_is_read_with_the_annotators_notes_private(read_rows):
    [task] = read_rows(GAIA)
    assert task.answer == "3"
    assert task.without_expected() == Task("k1", "How many kilns?", data={"Level": 1, "file_name": ""})


def test_gaia_notes_are_private_under_a_named_column_too(read):
    assert "Annotator Metadata" in read(json.dumps(GAIA), "t.jsonl", answer_column="Final answer")[0].private


def test_gaia_test_split_has_no_answers(read_rows):
    assert read_rows({**GAIA, "Final answer": "?"})[0].answer is None


def test_big_bench_hard_is_read_without_its_canary(read):
    whole = {"canary": "Keep out.", "examples": [{"input": "Which?\nOptions:\n(A) oak\n(B) tin", "target": "(A)"}]}
    assert read(json.dumps(whole), "t.json") == [Task("1", "Which?\nOptions:\n(A) oak\n(B) tin", "(A)")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({**GAIA, "file_name": "kilns.xlsx"}, "an attachment, 'kilns.xlsx'.*'file_name'"),
        ({"input": "Flag?", "target": "x", "files": {"flag.txt": "x"}}, "a sandbox.*'files'"),
        ({"input": "Flag?", "target": "x", "sandbox": "docker"}, "a sandbox.*'sandbox'"),
        ({"input": [message("user", [{"type": "audio", "audio": "kiln.wav"}])]}, "a part of type 'audio'"),
        ({"question": "data:image/png;base64,AAAA"}, "'question' holds an image"),
        ({"input": [message("user", "Who?"), message("assistant", "Odo")]}, "end with the assistant's"),
        ({"input": [message("tool", "7"), message("user", "So?")]}, "the role 'tool'"),
        ({"input": [message("assistant", "", tool_calls=[{"id": "1"}]), message("user", "So?")]}, "tool calls"),
        ({"input": "Who?", "output": "Ina", "ideal": "Odo"}, r"answer \(output, ideal\)"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_its_place(read_rows, row, cause):
    with pytest.raises(UsageError, match=f"(line|item) 1: .*{cause}"):
        read_rows(row)


@pytest.fixture
def export(tmp_path):
    tasks = [Task("-a", "=1+1?", "-x"), Task("b", "Colder?", "-5"), Task("c", "'Tis open?")]
    agent = Agent(ScriptedModel(lambda request: "Final Answer: wrong"), strategy="react")
    evaluate_sync(agent, tasks, repeats=2, scorer=lambda answer: 0).to_csv(tmp_path / "export.csv")
    return tasks, (tmp_path / "export.csv").read_bytes()


def test_export_is_read_as_its_distinct_tasks(read, export):
    tasks, content = export
    assert sorted(read(content), key=lambda task: task.id) == tasks


def test_export_keeps_alternatives_and_a_tasks_own_scorer(read, tmp_path):
    tasks = [Task("a", "Wall?", "^iv", {}, ('"moss", é',), "regex"), Task("b", "Door?", "oak")]
    evaluate_sync(Agent(ScriptedModel(lambda request: "Final Answer: elm")), tasks).to_csv(tmp_path / "export.csv")
    assert read((tmp_path / "export.csv").read_text(encoding="utf-8-sig")) == tasks


def test_export_never_gives_the_agents_answer_as_the_expected_one(read, export):
    with pytest.raises(UsageError, match=r"export of episodes.*'expected', not 'answer'"):
        read(export[1], answer_column="answer")


def test_export_without_expected_answers_has_none(read):
    assert read("strategy,task,repeat,status,answer,question\nreact,a,0,answered,7,Who?") == [Task("a", "Who?")]


def test_export_whose_rows_disagree_is_refused(read):
    with pytest.raises(UsageError, match="row 3: task 'a' has another question or expected answer in row 2"):
        read("strategy,task,answer,question,expected\nreact,a,7,Who?,Odo\ncot,a,7,Who?,Ina")


def test_listing_shows_alternatives_and_the_scorer(tmp_path, capsys):
    (tmp_path / "t.csv").write_text('question,__expected\nWall?,"icontains-any: ivy, moss"')
    tasks_command.tasks([str(tmp_path / "t.csv")])
    assert {"ivy", "moss", "icontains"} <= set(capsys.readouterr().out.split())


def test_listing_as_json_is_read_back(read):
    tasks = [Task("a", "Wall?", "ivy", {}, ("moss",), "icontains"), Task("b", "Door?", "oak")]
    assert read(json.dumps([tasks_command._as_json(task) for task in tasks]), "t.json") == tasks


def turn(*texts, role="user"):
    return [{"role": role, "content": text} for text in texts]


def test_a_question_of_turns_is_the_first_message_and_later_turns():
    opening = [*turn("Be brief.", role="system"), *turn("Open the vault.")]
    several, one = tasks_from(
        [{"question": [opening, turn("Count it.", "Twice."), turn("Shut it.")]}, {"question": [turn("Hello?")]}]
    )
    assert (several.question, several.turns) == ("Be brief.\n\nOpen the vault.", ("Count it.\n\nTwice.", "Shut it."))
    assert (one.question, one.turns) == ("Hello?", None)
    assert "turns" in several.private


@pytest.mark.parametrize(
    ("task", "problem"),
    [
        ({"question": [turn("Open it."), []]}, "turn 2 is not a list with a message of the user's"),
        ({"question": [turn("Open it."), "Shut it."]}, "turn 2 is not a list"),
        ({"question": [turn("Open it."), turn("Open.", role="assistant") + turn("Shut it.")]}, "only turn 1 may"),
        ({"question": [turn("Open it."), turn("Shut it.")], "Turns": ["Lock it."]}, "Keep one of them"),
    ],
)
def test_turns_that_cannot_be_sent_are_refused(task, problem):
    with pytest.raises(UsageError, match=problem):
        tasks_from([task])
