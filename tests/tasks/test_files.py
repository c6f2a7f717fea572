import csv
import io
import json
import re
import subprocess
import sys
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep import UsageError
from forestep.core.task import Task
from forestep.tasks import files, table_records
from forestep.tasks.files import read_tasks, tasks_from

SHEET = "xl/worksheets/sheet1.xml"
TWO = [("One?", "0044"), ("Two?", "NA")]


def pairs(tasks):
    return [(task.question, task.answer) for task in tasks]


def workbook(style=None, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
        if style:
            sheet["B2"].number_format = style
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def edited(book, pattern, replacement):
    """A workbook with its first sheet's XML changed, as programs other than openpyxl write it."""
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(saved := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            content = old.read(name).decode()
            if name == SHEET:
                content, changes = re.subn(pattern, replacement, content, count=1)
                assert changes
            new.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_table_is_read_however_it_was_saved(read, encoding, separator, line_end):
    if (encoding, line_end) == ("cp1252", "\r"):  # Programs that end lines so are on the Mac.
        encoding = "mac_roman"
    rows = [
        ["Spring quiz, part 2"],
        [],
        ["ID", " Prompt ", "Expected_Answer", "Topic"],
        ["007", f'"Café, ""a""; b{line_end}c?"', "0044", "NA"],
        ["", "", "", ""],
        ["8", "Zürich?", "", "2.50"],
    ]
    assert read(line_end.join(map(separator.join, rows)).encode(encoding)) == [
        Task("007", 'Café, "a"; b\nc?', "0044", {"Topic": "NA"}),
        Task("8", "Zürich?", None, {"Topic": "2.50"}),
    ]


@pytest.mark.parametrize(
    ("encoding", "question", "answer"),
    [
        ("cp1251", "Какой город является столицей Франции?", "Париж"),
        ("cp1250", "Jaka jest największa rzeka, która płynie przez Polskę?", "Wisła"),
        ("cp1251", "Сколько будет два плюс два?", "четыре"),
        ("cp1250", "Jaké je hlavní město České republiky?", "Praha"),
        ("cp1254", "Işık ağır mıdır?", "hayır"),
        ("mac_roman", "Où est le café de Zürich?", "déjà"),
        ("big5", "台灣最高的山是哪一座？", "玉山"),
        ("cp932", "What is カタカナ?", "kana"),
        ("cp932", "日本の首都はどこですか", "東京"),
        ("gb18030", "中国的首都是哪个城市", "北京"),
        ("cp949", "What is 서울?", "Seoul"),
        ("cp949", "대한민국의 수도는 어디입니까", "서울"),
    ],
)
def test_older_encodings_are_recognised(read, encoding, question, answer):
    assert pairs(read(f"question;answer\n{question};{answer}\n".encode(encoding))) == [(question, answer)]


@pytest.mark.parametrize(
    "top",
    [
        "question,answer",
        "INPUT,Target",
        "Problem:,Expected:",
        "input,output",
        "Questions\nquestion,answer",
        "Quiz, spring\nquestion,answer",
        "Prompt,v2\nExported,today\n\nquestion,answer",
        "By:,us\nOn:,Monday\nquestion,answer",
        '"Hard" ones\nquestion,answer',
        "sep=,\nquestion,answer",
        "question,answer,,",
    ],
)
def test_header_is_found_below_whatever_precedes_it(read, top):
    assert read(f"{top}\nOne?,0044\nTwo?,NA\n") == [Task("1", *TWO[0]), Task("2", *TWO[1])]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("question;answer\nOf 1, 2, 3?;1,5\nOf 4, 5, 6?;2,5", [("Of 1, 2, 3?", "1,5"), ("Of 4, 5, 6?", "2,5")]),
        (
            'question\tanswer\n"To be" is from?\tHamlet\n5" long?\t"a"',
            [('"To be" is from?', "Hamlet"), ('5" long?', "a")],
        ),
        ('question,answer\n"a, b" ,c', [("a, b", "c")]),
        ("question,answer\ninput,target\nproblem,id", [("input", "target"), ("problem", "id")]),
        ("question,answer\nOne?,0044\n\ufeffQuestion,Answer\nTwo?,NA", TWO),
        ("question,answer,note\nOne?,0044\nTwo?,NA,x", TWO),
        ("question,answer\nOne?,0044,\nTwo?,NA", TWO),
        ("question,input,answer\nOne?,,0044\nTwo?,Two?,NA", TWO),
        ("```csv\nquestion,answer\nOne?,0044\nTwo?,NA\n```\n", TWO),
    ],
)
def test_untidy_rows_keep_their_cells(read, content, expected):
    assert pairs(read(content)) == expected


@pytest.mark.parametrize("top", ["question", "A quiz, of sorts\nPrompt", "Questions\n\nquestion"])
def test_one_column_keeps_its_commas(read, top):
    tasks = read(f'{top}\nAdd 1, 2;3\n\n"Hi," said who?\n"Two\n""lines"", quoted"\n')
    assert pairs(tasks) == [("Add 1, 2;3", None), ('"Hi," said who?', None), ('Two\n"lines", quoted', None)]


def test_named_encoding_overrides_the_detected_one(read):
    assert pairs(read("question\n¿Cuál es el año?".encode("cp850"), encoding="cp850")) == [("¿Cuál es el año?", None)]


def test_a_date_that_was_saved_as_a_count_of_days_is_pointed_out(read, caplog):
    read("question,answer\nWhat is the rent?,44960\nWhen is it due?,03/02/2023")
    assert not caplog.text
    assert read("question,answer\nWhen is it due?,44960")[0].answer == "44960"
    assert "task 1: the answer 44960 is read as a number" in caplog.text


def test_flags_name_other_columns(read):
    options = {"question_column": "TEXT", "answer_column": "input", "id_column": "#"}
    assert read("Title\n#,text,input,answer\na,Q?,4,x", **options) == [Task("a", "Q?", "4", {"answer": "x"})]
    assert pairs(read("prompt,input\nQ?,4", answer_column="input")) == [("Q?", "4")]
    with pytest.raises(UsageError, match=r"no column 'gold' \(found: question, answer\).*--answer-column"):
        read("question,answer\nQ?,4", answer_column="gold")


def test_unnamed_and_repeated_columns_are_kept(read):
    assert read(",question,note,note,\n0,Q?,a,b,")[0].data == {"column_1": "0", "note": "a", "note_4": "b"}


def test_task_without_an_id_goes_by_its_position(read):
    assert [task.id for task in read("id,question\na,One?\n\n,Two?")] == ["a", "2"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "holds no tasks"),
        ("t.csv", "question,answer\n", "holds no tasks"),
        ("t.csv", "Quiz\nid;text;gold\n1;a;b", r"no question column \(found: id, text, gold\).*--question-column"),
        ("t.csv", "text,kind\nOne?,problem\nTwo?,riddle", "row 2: this looks like the header.*row 1"),
        ("t.csv", "A?,1\nB?,2\nquestion,answer\nZ?,3", "row 3: this looks like the header.*row 1"),
        ("t.csv", "question,prompt\na,b", r"row 2: .*question \(question, prompt\).*--question-column"),
        ("t.csv", "question,answer,answer\na,b,c", r"row 2: .*answer \(answer, answer\)"),
        ("t.csv", "question,answer\nOk?,1\n\nAdd 1, 2,3", "row 4: 3 cells under a header of 2"),
        ("t.csv", "question,answer,\nOk?,1,\nAdd 1, 2,3,", "row 3: 4 cells"),
        ("t.csv", "question,answer,note\nOk?,1,\nAdd 1, 2,3,", "row 3: 4 cells"),
        ("t.csv", "question,answer\nOk?,1\nOther?;2", "row 3: 1 cell under"),
        ("t.csv", 'question,answer\n"Open,1\nNext,2', "row 2: a quote"),
        ("t.csv", 'question,answer\n"Open,1\n"Next",2', "row 2: a quote"),
        ("t.csv", 'question,answer\n"A" b,"two\nlines"', "row 2: a quote"),
        ("t.csv", "question,answer\nOk?,1\n,2", "row 3: the question is empty"),
        ("t.csv", "id,question\n1,a\n1,b", "row 3: the id '1' is already that of row 2.*--id-column"),
        ("t.csv", "question\nZürich\n".encode() + "café".encode("cp1252"), "line 3: .*mixed encodings"),
        ("t.csv", "question\nab\0\n", "line 2: .*NUL"),
        ("t.jsonl", '{"question": "a"}\n\n{"question": "b"\n{"question": "c"}', "line 3: not valid JSON"),
        ("t.jsonl", '{"question": "a"}\n{"answer": "b"}', "line 2: the question is empty"),
        ("t.jsonl", '{"question": "a"}\n{"question": "b", "question": "c"}', "line 2: the key 'question' comes twice"),
        ("t.jsonl", '{"question": "a"}\n{"question": "\\ud83d"}', "line 2: .*surrogate"),
        ("t.json", '[\n{"question": "a"},\n{"question": b}]', "line 3: not valid JSON"),
        ("t.json", '[{"question": "a"}, 7]', "item 2: this is no task"),
        ("t.json", "[{}]", "item 1: the question is empty"),
        ("t.json", '{"data": [{"text": "a"}]}', r"no question column \(found: text\)"),
        ("t.json", '{"train": [{"input": "a"}], "test": [{"input": "b"}]}', "more than one place.*train, test"),
        ("t.json", '{"question": ["a", "b"], "answer": [1]}', "'answer' does not have one value for each"),
        pytest.param("t.json", "[" * 100_000, "line 1: .*recursion", id="nested"),
        ("t.xls", b"\xd0\xcf\x11\xe0\0\0", "old .xls"),
        ("t.xlsx", b"PK\x03\x04cut short", "cannot be read as xlsx"),
    ],
)
def test_doubtful_file_is_refused_with_its_place_and_cause(read, name, content, cause):
    with pytest.raises(UsageError, match=f"{name}.*{cause}") as refusal:
        read(content, name)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["t.json", "t.JSONL"])
@pytest.mark.parametrize(
    "content",
    [
        '[{"question": "One?", "answer": "0044"}, {"Question": "Two?", "target": "NA"}]',
        '{"input": "One?", "target": "0044"}\r\n\r\n{"input": "Two?", "target": "NA"}\r\n',
        '{"name": "x", "questions": [{"prompt": "One?", "answer": "0044"}, {"prompt": "Two?", "answer": "NA"}]}',
        '{"a": {"question": "One?", "answer": "0044"}, "b": {"question": "Two?", "answer": "NA"}}',
        '{"title": "x", "question": ["One?", "Two?"], "answer": ["0044", "NA"]}',
        '{"title": "x", "question": {"3": "One?", "5": "Two?"}, "answer": {"5": "NA", "3": "0044"}}',
        '[["One?", "0044"], ["Two?", "NA"]]',
        '[["answer", "question"], ["0044", "One?"], ["NA", "Two?"]]',
    ],
)
def test_usual_json_layouts_are_read(read, name, content):
    assert pairs(read(content, name)) == TWO


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("2.50", "2.50"),
        ("1E3", "1E3"),
        ("0", "0"),
        ("12345678901234567890123", "12345678901234567890123"),
        ("false", "false"),
        ('[1.10,{"é":null}]', '[1.10, {"é": null}]'),
        ('"null"', "null"),
        ("null", None),
        ("NaN", None),
        ('" "', None),
    ],
)
def test_json_answer_stays_as_written(read, written, answer):
    assert pairs(read(f'{{"question": "Q?", "answer": {written}}}', "t.txt")) == [("Q?", answer)]


def test_other_json_fields_keep_their_types(read):
    [task] = read('{"id": 0, "question": "Q?", "level": 2.50, "tags": ["a", true], "gap": NaN}', "t.jsonl")
    assert task == Task("0", "Q?", None, {"level": 2.5, "tags": ["a", True], "gap": None})
    assert type(task.data["level"]) is float


@pytest.mark.parametrize(
    ("value", "style", "answer"),
    [
        (4.0, None, "4"),
        (1.1 * 3, None, "3.3"),
        (1e-7, None, "0.0000001"),
        (0, None, "0"),
        (3.14159, "0.00", "3.14159"),
        (44, "0000", "0044"),
        (12345, "0000", "12345"),
        (21345678, "00000\\-0000", "02134-5678"),
        (0.07, "0%", "7%"),
        (1, "0%", "100%"),
        (0.125, "0.0%", "12.5%"),
        (5, '0"%"', "5"),
        ("0044", None, "0044"),
        ("#N/A", None, "#N/A"),
        ("a_x000D_\nb", None, "a\nb"),
        (True, None, "TRUE"),
        (date(2024, 2, 1), "dd/mm/yyyy", "2024-02-01"),
        (datetime(2024, 2, 1, 9, 30), None, "2024-02-01T09:30:00"),
        (time(9, 30), None, "09:30:00"),
        (timedelta(hours=26, minutes=5), None, "26:05:00"),
        (None, None, None),
    ],
)
def test_workbook_cell_reads_as_it_was_typed(read, value, style, answer):
    assert pairs(read(workbook(style, A=[["question", "answer"], ["Q?", value]]), "t.xlsx")) == [("Q?", answer)]


def test_formula_gives_its_saved_result_or_an_error(read):
    book = workbook(A=[["question", "answer"], ["Q?", "=1+1"]])
    cell = '<c r="B2".*?</c>'
    assert read(edited(book, cell, '<c r="B2"><f>1+1</f><v>2</v></c>'))[0].answer == "2"
    assert read(edited(book, cell, '<c r="B2" t="str"><f>""</f><v></v></c>'))[0].answer is None
    with pytest.raises(UsageError, match="row 2: the formula in B2 gives #DIV/0!"):
        read(edited(book, cell, '<c r="B2" t="e"><f>1/0</f><v>#DIV/0!</v></c>'))
    with pytest.raises(UsageError, match="sheet 'A', row 2: the formula in B2 has no saved result"):
        read(book)


def test_sheet_is_chosen_only_if_one_has_tasks(read):
    table = [["Quiz"], [], [None, "Question", "Answer"], [None, *TWO[0]], [], [None, *TWO[1]]]
    sheets = {"Notes": [["Read me", "=1+1"]], "Easy": table, "Hard": [["input"], ["Why?"]]}
    assert pairs(read(workbook(hidden=["Hard"], **sheets))) == TWO
    assert pairs(read(workbook(**sheets), sheet="hard")) == [("Why?", None)]
    with pytest.raises(UsageError, match=r"several sheets \(Easy, Hard\).*--sheet"):
        read(workbook(**sheets))
    with pytest.raises(UsageError, match=r"no sheet 'x' \(found: Notes, Easy, Hard\)"):
        read(workbook(**sheets), sheet="x")
    with pytest.raises(UsageError, match="Leave out --sheet"):
        read("question\nQ?", sheet="x")


def test_wrongly_stated_sheet_size_loses_no_row(read):
    book = workbook(A=[["question", "answer"], *TWO])
    assert pairs(read(edited(book, 'dimension ref="A1:B3"', 'dimension ref="A1:A2"'))) == TWO


def test_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(UsageError, match="limit of 50 MB"):
        read_tasks(tmp_path / "big.csv")


def test_small_file_cannot_grow_without_bound(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_MEGABYTES", 1)
    monkeypatch.setattr(files, "MAX_TASKS", 2)
    monkeypatch.setattr(table_records, "MAX_CELLS", 100)
    monkeypatch.setattr("forestep.tables.workbook.MAX_CELLS", 100)
    book = workbook(A=[["question"], ["Q?"]])
    with pytest.raises(UsageError, match="unpacks to more than the limit of 1 MB"):
        read(edited(book, "<sheetData>", " " * 1_000_000 + "<sheetData>"))
    with pytest.raises(UsageError, match="limit of 100 cells"):
        read(edited(book, '<row r="2"', '<row r="2000000000"'))
    with pytest.raises(UsageError, match="limit of 100 cells"):
        read("question" + ",x" * 60 + "\nQ?")
    with pytest.raises(UsageError, match="limit of 2 tasks"):
        read("question\na\nb\nc")


def test_openpyxl_and_pyarrow_are_loaded_only_when_needed():
    code = "import sys, forestep.tasks.files; sys.exit('openpyxl' in sys.modules or 'pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_rows_in_memory_follow_the_same_rules():
    rows = [("One?", 1), {"Prompt": "Two?", "expected": Decimal("2.50"), "on": date(2024, 2, 1)}, Task("x", "Three?")]
    assert tasks_from(iter([*rows, ("Four?", float("nan"))])) == [
        Task("1", "One?", "1"),
        Task("2", "Two?", "2.50", {"on": "2024-02-01"}),
        Task("x", "Three?"),
        Task("4", "Four?"),
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([Task("2", "a"), ("b", 1)], "item 2: the id '2' is already that of item 1"),
        ([Task("1", " ")], "item 1: the question is empty"),
        ([{"text": "a"}], "no question column"),
        (["ab"], "item 1: this str is no task"),
    ],
)
def test_bad_rows_in_memory_are_refused(rows, cause):
    with pytest.raises(UsageError, match=cause):
        tasks_from(rows)


letters = st.sampled_from(',;\t|"\n \\=0') | st.characters(exclude_categories=["Cs", "Cc"])
cells = st.text(letters, max_size=12).map(str.strip)


@given(
    rows=st.lists(st.tuples(cells.filter(bool), cells), min_size=1, max_size=5),
    form=st.sampled_from([*",;\t|", "json", "jsonl"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    width=st.sampled_from([1, 2]),
)
def test_what_is_written_is_read_back(tmp_path_factory, rows, form, encoding, quoting, width):
    header = ["question", "answer"][:width]
    objects = [dict(zip(header, row, strict=False)) for row in rows]
    text = io.StringIO()
    if form == "json":
        json.dump(objects, text, indent=1)
    elif form == "jsonl":
        text.writelines(json.dumps(item, ensure_ascii=False) + "\n" for item in objects)
    else:
        csv.writer(text, delimiter=form, quoting=quoting).writerows([header, *(row[:width] for row in rows)])
    path = tmp_path_factory.getbasetemp() / "round-trip.txt"
    path.write_bytes(text.getvalue().encode(encoding))
    assert pairs(read_tasks(path)) == [(item["question"], item.get("answer") or None) for item in objects]
