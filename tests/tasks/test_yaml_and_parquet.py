import io
import sys
from decimal import Decimal

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from forestep import UsageError
from forestep.core.task import Task
from forestep.tasks import files
from forestep.tasks.values import as_text


@pytest.mark.parametrize(
    "typed",
    ["no", "On", "True", "NULL", "007", "0x1F", "1_000", "+1", "1.10", "1e3", ".inf", "12:30", "2024-02-01", "="],
)
def test_yaml_value_stays_as_typed(read, typed):
    content = f"- question: Q?\n  answer: {typed}\n  {typed}: {typed}"
    assert read(content, "t.yaml") == [Task("1", "Q?", typed, {typed: typed})]


@given(typed=st.from_regex(r"-?[0-9]{1,20}(\.[0-9]{1,9})?", fullmatch=True))
def test_yaml_number_keeps_its_digits(tmp_path_factory, typed):
    path = tmp_path_factory.getbasetemp() / "number.yaml"
    path.write_text(f"question: Q?\nsize: {typed}")
    assert as_text(files.read_tasks(path)[0].data["size"]) == typed


def test_other_yaml_fields_keep_their_types(read):
    [task] = read("question: Q?\nanswer:\nlevel: 2\nshare: 0.25\nhard: true\n1: null", "t.yml")
    assert task == Task("1", "Q?", None, {"level": 2, "share": 0.25, "hard": True, "1": None})


@pytest.mark.parametrize(
    "content",
    [
        "- {question: One, answer: a}\n- {question: Two, answer: a}",
        "# Café 😀\n- question: One # easy\n  #answer: b\n  answer: a\n- question: 'Two' #hard\n  answer: a",
        "title: Quiz\ntasks:\n- &first {question: One, answer: a}\n- {<<: *first, question: Two}",
        "---\nquestion: One\nanswer: a\n---\nquestion: Two\nanswer: a\n---\n",
    ],
)
def test_usual_yaml_layouts_are_read(read, content):
    assert read(content, "t.yaml") == [Task("1", "One", "a"), Task("2", "Two", "a")]


@pytest.mark.skipif(not yaml.__with_libyaml__, reason="PyYAML was built without libyaml")
def test_question_mark_needs_no_quotes_in_braces(read):
    assert read("- {question: Which wall?, answer: south}", "t.yaml") == [Task("1", "Which wall?", "south")]


def laughs(template):
    lines = [f"a{level}: &a{level} " + template.format(", ".join([f"*a{level - 1}"] * 9)) for level in range(1, 12)]
    return "\n".join(["question: Q?", "a0: &a0 {x: y}", *lines])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no tasks"),
        ("Just a sentence.", "line 1: this is no task"),
        ("- question: One\n- question: Two: three", "line 2: cannot be read as YAML.*quotes"),
        ("question: One\nquestion: Two", "line 2: .*'question' comes twice"),
        ("- question: Café 😀?\n- question: Who booked room #12?", "line 2: YAML would drop .* in quotes"),
        ("question: Which red?\nanswer: #ff0000", "line 2: YAML would drop"),
        ("question: Which room?\nanswer: Room # 12", "line 2: YAML would drop"),
        ("- question: Who booked room\n    #12 today?", "line 1: YAML would drop"),
        ("question: {{name}}", "line 1: .*a key is not text"),
        ("question: !!python/name:len", "the tag !!python/name:len is not supported"),
        ("question: !!int many", "cannot be read as YAML"),
        ("question: a\x07", "cannot be read as YAML"),
        ("&loop {question: Q, again: *loop}", "alias inside its own anchor"),
        pytest.param("[" * 200 + "]" * 200, "more than 100 levels deep", id="nested"),
        pytest.param(laughs("[{}]"), "expands to more than the limit of 50 MB", id="aliases"),
        pytest.param(laughs("{{<<: [{}]}}"), "expands to more than the limit of 50 MB", id="merges"),
    ],
)
def test_doubtful_yaml_is_refused(read, content, cause):
    with pytest.raises(UsageError, match=f"t.yaml.*{cause}"):
        read(content, "t.yaml")


@pytest.fixture
def arrow():
    pytest.importorskip("pyarrow.parquet")
    return sys.modules["pyarrow"]


def parquet(arrow, **columns):
    arrow.parquet.write_table(arrow.table(columns), saved := io.BytesIO())
    return saved.getvalue()


def test_parquet_follows_the_same_conventions(read, arrow):
    content = parquet(arrow, question=["Tree?"], subject=["plants"], choices=[["tin", "oak", "ice", "tar"]], answer=[1])
    assert read(content, "t.parquet") == [
        Task(
            "1",
            "Tree?\nA. tin\nB. oak\nC. ice\nD. tar",
            "B",
            {"subject": "plants", "choices": ["tin", "oak", "ice", "tar"]},
        )
    ]


def test_parquet_values_keep_their_digits(read, arrow):
    share = arrow.array([0.1, None], arrow.float32())
    content = parquet(arrow, question=["One?", "Two?"], answer=[Decimal("2.50"), None], share=share)
    assert read(content, "t.parquet") == [
        Task("1", "One?", "2.50", {"share": 0.1}),
        Task("2", "Two?", None, {"share": None}),
    ]


def test_parquet_image_is_refused(read, arrow):
    with pytest.raises(UsageError, match="row 1: 'picture' holds an image"):
        read(parquet(arrow, question=["What?"], picture=[{"bytes": b"\x89PNG", "path": "a.png"}]), "t.parquet")


def test_damaged_parquet_is_refused(read, arrow):
    with pytest.raises(UsageError, match="cannot be read as Parquet"):
        read(parquet(arrow, question=["What?"])[:-9], "t.parquet")


def test_small_parquet_cannot_grow_without_bound(read, arrow, monkeypatch):
    monkeypatch.setattr(files, "MAX_MEGABYTES", 1)
    with pytest.raises(UsageError, match="unpacks to more than the limit of 1 MB"):
        read(parquet(arrow, question=["x" * 10_000] * 200), "t.parquet")


def test_parquet_names_its_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UsageError, match="Install the parquet extra"):
        read(b"PAR1", "t.parquet")
