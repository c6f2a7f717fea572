import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep import Agent, ScriptedModel, UsageError, evaluate_sync
from forestep.core.task import Task
from forestep.policy.answers.options import as_option, read_options
from forestep.tasks.files import tasks_from

OPTIONS = ["basalt", "rowan", "pewter"]
SHOWN = "Which is a tree?\nA. basalt\nB. rowan\nC. pewter"


@pytest.mark.parametrize(
    "fields",
    [
        {"choices": OPTIONS, "target": "B"},
        {"choices": OPTIONS, "target": ["B"]},
        {"choices": OPTIONS, "answer": "(b)"},
        {"choices": OPTIONS, "answer": "Option B"},
        {"choices": OPTIONS, "answer": "B. rowan"},
        {"choices": OPTIONS, "label": "B"},
        {"choices": ["(A) basalt", "(B) rowan", "(C) pewter"], "answer": "B"},
        {"choices": {"text": OPTIONS, "label": ["A", "B", "C"]}, "answerKey": "B"},
        {"choices": {"text": OPTIONS, "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"options": OPTIONS, "answer": "B", "answer_index": 1, "cot_content": "It has leaves."},
        {"options": {"A": "basalt", "B": "rowan", "C": "pewter"}, "answer": "B", "explanation": "It has leaves."},
        {"A": "basalt", "B": "rowan", "C": "pewter", "D": None, "answer": "B"},
        {"option_a": "basalt", "option_b": "rowan", "option_c": "pewter", "answer": "B"},
        {"answer_a": "basalt", "answer_b": "rowan", "answer_c": "pewter", "answer": "B"},
        {"opa": "basalt", "opb": "rowan", "opc": "pewter", "answer": "B"},
        {"answer_choices": OPTIONS, "answer": "B"},
        {"multiple_choice_targets": OPTIONS, "answer": "B"},
        {"target_scores": {"basalt": 0, "rowan": 1, "pewter": 0}},
    ],
)
def test_options_are_shown_and_the_answer_is_a_letter(read_rows, fields):
    [task] = read_rows({"input": "Which is a tree?", **fields})
    assert (task.question, task.answer) == (SHOWN, "B")


@pytest.mark.parametrize("column", ["choices", "options", "answer_choices", "multiple_choice_targets"])
def test_options_text_stays_the_answer_and_options_stay_in_the_data(read_rows, column):
    [task] = read_rows({"question": "Which is a tree?", column: OPTIONS, "answer": "rowan", "answer_index": 1})
    assert task == Task("1", SHOWN, "rowan", {column: OPTIONS, "answer_index": 1})
    assert task.without_expected().data == {column: OPTIONS}


def test_scores_of_options_are_only_for_scorers(read_rows):
    [task] = read_rows({"input": "Which?", "target_scores": {"basalt": 0, "rowan": 1}})
    assert task.without_expected().data == {}


@pytest.mark.parametrize(
    ("right", "reply", "scorer", "score"),
    [
        ("pro", "pro", "exact", 1),
        ("pro", "pro", "auto", 1),
        ("pro", "B", "auto", 1),
        ("pro", "A", "auto", 0),
        ("pro\nyearly", "B", "auto", 1),
    ],
)
def test_answer_given_as_text_is_scored_by_text_or_letter(right, reply, scorer, score):
    rows = [{"question": "Which plan?", "options": ["basic", right], "answer": right}]
    agent = Agent(ScriptedModel([f"Final Answer: {reply}"]), strategy="react")
    assert evaluate_sync(agent, rows, scorer=scorer).episodes[0].score == score


def test_inspects_target_is_a_letter_even_if_an_option_reads_the_same(read_rows):
    assert read_rows({"input": "Blood?", "choices": ["B", "A", "O"], "target": "A"})[0].answer == "A"


@pytest.mark.parametrize(
    "cell",
    [
        '"[""basalt"", ""rowan"", ""pewter""]"',
        "\"['basalt', 'rowan', 'pewter']\"",
        "['basalt' 'rowan' 'pewter']",
        '"basalt,rowan,pewter"',
        "basalt | rowan | pewter",
        '"basalt\nrowan\npewter"',
    ],
)
def test_options_may_share_one_cell(read, cell):
    [task] = read(f"input,choices,target\nWhich is a tree?,{cell},B")
    assert (task.question, task.answer) == (SHOWN, "B")


def test_options_may_be_an_array():
    [task] = tasks_from([{"question": "Which is a tree?", "choices": numpy.array(OPTIONS), "answer": "B"}])
    assert task.question == SHOWN


def test_mmlu_table_needs_no_header(read):
    assert read('Which is a tree?,basalt,rowan,pewter,None,B\n"Which type, of these?",B,A,input,O,A\n') == [
        Task("1", f"{SHOWN}\nD. None", "B", {"choices": [*OPTIONS, "None"]}),
        Task("2", "Which type, of these?\nA. B\nB. A\nC. input\nD. O", "A", {"choices": ["B", "A", "input", "O"]}),
    ]


def test_stray_row_in_an_mmlu_table_is_named(read):
    with pytest.raises(UsageError, match="row 2: other rows are a question, four options and a letter"):
        read("One?,a,b,c,d,A\nTwo, or three?,a,b,c,d,B\nFour?,a,b,c,d,C")


def test_mmlu_row_without_an_answer_leaves_the_others_as_they_are(read_rows):
    row = {"question": "Which?", "subject": "plants", "choices": [*OPTIONS, "tar"]}
    assert [task.answer for task in read_rows({**row, "answer": None}, {**row, "answer": 1})] == [None, "B"]


def test_mmlu_row_counts_from_zero_even_if_its_options_are_numbers(read_rows):
    row = {"question": "1 + 2?", "subject": "sums", "choices": ["1", "2", "3", "4"], "answer": 2}
    assert read_rows(row) == [
        Task("1", "1 + 2?\nA. 1\nB. 2\nC. 3\nD. 4", "C", {"subject": "sums", "choices": row["choices"]})
    ]


@pytest.mark.parametrize(("numbers", "letters"), [([1, 0], ["B", "A"]), ([1, 3], ["A", "C"])])
def test_other_answers_settle_where_an_index_starts(read_rows, numbers, letters):
    tasks = read_rows(*({"question": "Which?", "choices": OPTIONS, "answer": number} for number in numbers))
    assert [task.answer for task in tasks] == letters


def test_number_that_is_no_index_is_an_option(read_rows):
    assert read_rows({"question": "Legs?", "choices": [2, 4, 6], "answer": 4})[0].answer == "4"


def test_list_under_ideal_gives_several_right_letters(read_rows):
    assert read_rows({"input": "Which?", "choices": OPTIONS, "ideal": ["A", "C"]})[0].alternatives == ("C",)


@pytest.mark.parametrize(
    ("choices", "answers", "cause"),
    [
        (OPTIONS, [1, 2], r"could mean option B \(counting from 0\) or A \(counting from 1\).*letter"),
        (OPTIONS, [0, 3], "do not settle it"),
        (["3", "4", "5", "6"], [4], r"B \(as an option's text\) or D \(counting from 1\)"),
        (["B", "A", "O"], ["A"], r"A \(as a letter\) or B \(as an option's text\)"),
        (OPTIONS, ["A", "D"], "2: the answer 'D' is not one of the 3 options"),
        (OPTIONS, [40, 50, 3], "1: the answer '40' is not one of the 3 options.*rename"),
        (OPTIONS, [["A", "C"]], "several options are marked right"),
        (["basalt", "", "rowan"], ["A"], "option B is empty"),
        ([f"gate {number}" for number in range(27)], ["A"], "27 options"),
        ("1,000, 2,000", ["A"], "'choices' is not a list"),
    ],
)
def test_doubtful_options_are_refused(choices, answers, cause):
    with pytest.raises(UsageError, match=cause):
        tasks_from({"input": "Which?", "choices": choices, "answer": answer} for answer in answers)


@pytest.mark.parametrize(
    ("question", "answer", "data"),
    [
        ("Add them.", "7", {"a": 3, "b": 4}),
        ("Add them.", "12", {"A": 3, "B": 4, "C": 5}),
        ("List the files.", "notes.txt", {"options": ["-l", "-a"]}),
        ("Count files", "2", {"options": ["-l", "-a"]}),
        ("Count files", None, {"options": ["-l", "-a"]}),
        ("Add them.", "2", {"a": 2, "b": 0, "c": 0, "d": 0}),
        ("Price?", "19.99", {"option1": "red", "option2": "XL"}),
        ("Book a seat", "12A", {"choices": "window"}),
        ("Book a seat", "12A", {"choices": ["window", "aisle"]}),
        ("Pick a door.", "left", {"choices": 4, "options": {"seed": 1}}),
        (SHOWN, "B", {"choices": OPTIONS, "explanation": "It has leaves."}),
    ],
)
def test_task_that_is_whole_without_options_stays_as_it_is(read_rows, question, answer, data):
    assert read_rows({"question": question, "answer": answer, **data}) == [Task("1", question, answer, data)]


def test_two_columns_that_could_hold_the_key_must_agree(read_rows):
    with pytest.raises(UsageError, match=r"could be the answer \(label, gold\)"):
        read_rows({"question": "Which?", "choices": OPTIONS, "label": "A", "gold": "B"})


def test_the_users_own_options_do_not_hide_the_choices(read_rows):
    [task] = read_rows({"question": "Which is a tree?", "options": ["-l", "-a"], "choices": OPTIONS, "answer": "B"})
    assert task.question == SHOWN


def test_possible_options_that_are_not_shown_are_named(read, caplog):
    read("question,A,B,C,D,answer\nWhich?,oak,tin,tar,wax,1")
    assert "the model is not shown A, B, C, D" in caplog.text


@given(data=st.data(), style=st.sampled_from(["letter", "text", "from 0", "from 1"]))
def test_answer_key_is_read_rightly_or_refused(data, style):
    options = st.lists(st.sampled_from([*"ABC0123", "rowan", "basalt"]), min_size=2, max_size=4, unique=True)
    rows = []
    letters = []
    for choices in data.draw(st.lists(options, min_size=1, max_size=4)):
        index = data.draw(st.integers(0, len(choices) - 1))
        written = {"letter": "ABCD"[index], "text": choices[index], "from 0": index, "from 1": index + 1}
        rows.append({"question": "Which?", "choices": choices, "answer": written[style]})
        letters.append("ABCD"[index])
    try:
        tasks = tasks_from(rows)
    except UsageError as refusal:
        assert "could mean option" in str(refusal)
    else:
        assert [as_option(task.answer, read_options(task.question)) for task in tasks] == letters
