import pytest

from forestep import UsageError
from forestep.core.task import Task

CONFIG = """\
description: Garden
prompts:
  - "Answer in {{ language }}: {{input}}"
providers: [echo]
defaultTest:
  vars: {language: French}
  assert:
    - {type: icontains, value: "{{plant}}"}
tests:
  - vars: {input: "South wall?", plant: lierre}
  - description: Must say Moos
    vars: {input: "North wall?", plant: Moos, language: German}
"""


def with_checks(*checks, **others):
    return {"vars": {"question": "Wall?"}, "assert": list(checks), **others}


@pytest.mark.parametrize(
    ("cell", "answer", "alternatives", "scorer"),
    [
        ("ivy", "ivy", (), None),
        ("Note: ivy", "Note: ivy", (), None),
        ("python", "python", (), None),
        ("equals: ivy", "ivy", (), "equals"),
        ("contains:ivy: green", "ivy: green", (), "contains"),
        ("icontains: Ivy", "Ivy", (), "icontains"),
        ("starts-with: ivy", "ivy", (), "starts-with"),
        (r"regex: ^\d{2}$", r"^\d{2}$", (), "regex"),
        ("contains-any: ivy, moss", "ivy", ("moss",), "contains"),
        ("", None, (), None),
    ],
)
@pytest.mark.parametrize("header", ["__expected;__expected2", "__expected1;__expected2"])
def test_cell_gives_the_answer_and_its_scorer(read, header, cell, answer, alternatives, scorer):
    assert read(f"question;{header}\nWall?;{cell};") == [Task("1", "Wall?", answer, {}, alternatives, scorer)]


def test_other_special_columns_are_applied_or_kept(read):
    [task] = read("question,__prefix,__suffix,__metric,__expected\nWall?,Look.,Be brief.,plants,ivy")
    assert task == Task("1", "Look. Wall? Be brief.", "ivy", {"__metric": "plants"})


def test_named_column_picks_one_assertion(read):
    content = "question,__expected1,__expected2\nWall?,llm-rubric: is kind,contains: ivy"
    assert read(content, answer_column="__expected2") == [Task("1", "Wall?", "ivy", scorer="contains")]


def test_named_column_takes_the_place_of_assertions(read):
    content = "question,plant,__expected\nWall?,ivy,llm-rubric: says ivy"
    assert read(content, answer_column="plant") == [Task("1", "Wall?", "ivy")]


@pytest.mark.parametrize(
    ("columns", "cells", "cause"),
    [
        ("__expected", "llm-rubric: is kind", "'llm-rubric' cannot be checked.*--answer-column"),
        ("__expected", "fn: output.length > 2", "'fn' cannot be checked"),
        ("__expected", "not-contains: ivy", "'not-contains' cannot be checked"),
        ("__expected", "similar(0.8): ivy", "'similar' cannot be checked"),
        ("Expected", "contains: ivy", "Rename 'Expected' to '__expected'"),
        ("__expected", "is-json", "'is-json' cannot be checked"),
        ("__expected", "file://check.py", "another file"),
        ("__expected", "contains-all: ivy, moss", "'contains-all' cannot be checked"),
        ("__expected", "regex: (", "not valid in Python"),
        ("__expected", "contains:", "has no value"),
        ("__expected1;__expected2", "contains: ivy;moss", r"2 assertions must all hold \(contains, equals\)"),
        ("__expected;__providerOutput", "ivy;moss", "'__providerOutput'"),
    ],
)
def test_cell_that_cannot_be_honoured_is_refused(read, columns, cells, cause):
    with pytest.raises(UsageError, match=f"row 2: .*{cause}"):
        read(f"question;{columns}\nWall?;{cells}")


def test_variables_and_assertion_make_a_task(read_rows):
    test = {"vars": {"question": "Opens at?"}, "assert": [{"type": "equals", "value": 7}]}
    assert read_rows(test) == [Task("1", "Opens at?", "7", scorer="equals")]


def test_variables_that_the_model_would_not_see_are_refused(read_rows):
    with pytest.raises(UsageError, match=r"not be shown these variables: context\."):
        read_rows({"vars": {"question": "Door?", "context": "It is red."}})


@pytest.mark.parametrize("assertion", ["", "equals: "])
def test_a_table_with_other_variables_needs_a_named_question(read, assertion):
    content = f"language,input,__expected\nFrench,Hello,{assertion}Bonjour\nGerman,Hello,{assertion}Hallo"
    with pytest.raises(UsageError, match=r"row 2: .*variables: language\..*--question-column"):
        read(content)
    assert [task.answer for task in read(content, question_column="input")] == ["Bonjour", "Hallo"]


def test_variable_of_an_assertion_is_only_for_scorers(read):
    assert read(CONFIG, "t.yaml")[0].without_expected().data == {"language": "French"}


def test_answer_may_be_a_variable(read_rows):
    assert read_rows({"vars": {"query": "Wall?", "expected": "ivy"}}) == [Task("1", "Wall?", "ivy")]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (with_checks({"type": "javascript", "value": "true"}), "'javascript' cannot be checked"),
        (with_checks({"type": "contains", "value": "a"}, {"type": "regex", "value": "b"}), "2 assertions"),
        (with_checks({"type": "equals", "value": {"a": 1}}), "a list or an object"),
        (with_checks({"type": "equals", "value": "a", "transform": "output.trim()"}), "a transform"),
        (with_checks({"type": "equals", "value": "{{plant}}"}), "'plant', which this test lacks"),
        (with_checks({"type": "equals", "value": "{{ question | upper }}"}), "template code"),
        (with_checks({"$ref": "#/checks/kind"}), "has no type"),
        (with_checks(options={"transform": "output.trim()"}), "'transform'"),
        ({"vars": {"question": ["One?", "Two?"]}}, "'question' is a list"),
        ({"vars": {"question": "file://wall.txt"}}, "another file"),
        ({"vars": "file://vars.yaml"}, "another file"),
    ],
)
def test_object_that_cannot_be_honoured_is_refused(read_rows, test, cause):
    with pytest.raises(UsageError, match=f"(line|item) 1: .*{cause}"):
        read_rows(test)


def test_configuration_fills_its_prompt_and_defaults(read):
    assert read(CONFIG, "promptfooconfig.yaml") == [
        Task(
            "1",
            "Answer in French: South wall?",
            "lierre",
            {"language": "French", "plant": "lierre"},
            scorer="icontains",
        ),
        Task(
            "2",
            "Answer in German: North wall?",
            "Moos",
            {"language": "German", "plant": "Moos", "description": "Must say Moos"},
            scorer="icontains",
        ),
    ]


def test_named_question_takes_the_place_of_the_prompts(read):
    config = CONFIG.replace("prompts:", "prompts:\n  - Say {{input}}")
    assert read(config, "t.yaml", question_column="input")[0].question == "South wall?"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("prompts:", "prompts:\n  - Say {{input}}", "2 prompts.*--question-column"),
        ('"Answer in {{ language }}: {{input}}"', "file://prompt.txt", "'file://prompt.txt'"),
        ("tests:", "tests: file://tests.csv\nunused:", "'file://tests.csv'.*Give that file"),
        ("tests:", "tests:\n  - file://more.yaml", "test 1: .*'file://more.yaml'"),
        ("tests:", "scenarios: [{tests: []}]\ntests:", "'scenarios'"),
        ("  - description", "    assert: [{type: contains, value: mur}]\n  - description", "test 1: 2 assertions"),
    ],
)
def test_configuration_that_cannot_be_honoured_is_refused(read, old, new, cause):
    with pytest.raises(UsageError, match=f"t.yaml.*{cause}"):
        read(CONFIG.replace(old, new), "t.yaml")


def test_template_cannot_grow_without_bound(read):
    with pytest.raises(UsageError, match="limit of 1,000,000 characters"):
        read(f"prompts: ['{'{{a}}' * 1001}']\ntests: [vars: {{a: {'x' * 1000}}}]", "t.yaml")
