import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep import Call, Step
from forestep.core.errors import Unusable
from forestep.core.graph import Prediction
from forestep.policy.formats.text import write
from forestep.policy.parsing.replies import read_reply
from forestep.tools.function import Tool
from tests.support.needs import shared
from tests.support.tools import add, lookup


def now() -> str:
    return "noon"


def total(numbers: list[int]) -> int:
    return sum(numbers)


TOOLS = [Tool(add), Tool(lookup), Tool(now), Tool(total)]


def outcome(reply, **options):
    try:
        step = read_reply(reply, TOOLS, **options)
    except Unusable:
        return None
    return [(call.tool, call.args) for call in step.calls] or step.answer


def expected_outcome(expect):
    if expect.get("tool"):
        return [(expect["tool"], expect["args"])]
    return expect.get("text")


@pytest.mark.parametrize("may_ask", [False, True])
def test_collected_replies_are_read_as_expected(may_ask):
    cases = [json.loads(line) for line in shared("cases/replies.jsonl").read_text().splitlines()]
    expected = {case["id"]: expected_outcome(case["expect"]) for case in cases}
    assert {case["id"]: outcome(case["reply"], may_ask=may_ask) for case in cases} == expected


@pytest.mark.parametrize(
    "reply",
    [
        "Action: add(1, 2)",
        "Action: add(a=1, b=2)",
        "Action: add[1, 2]",
        'Action: add {"a": 1, "b": 2}',
        "Action: add({a: 1, b: 2})",
        'Action: `add({"a": 1, "b": 2})`',
        'ACTION: functions.add\r\nACTION INPUT: {"a": 1, "b": 2}\r\n',
        "Action: add\nAction Input: a=1, b=2",
        "Action: add\nAction Input:\n- a: 1\n- b: 2",
        'Action: add()\nAction Input: {"a": 1, "b": 2}',
        '### Action: add\n**Action Input**: `{"a": 1.0, "b": "2"}`',
        'Action:\n```json\n{"action": "add", "action_input": {"a": 1, "b": 2}}\n```',
        "Action:\n```python\nadd(1, 2)\n```",
        '<tool_call>\n{"name": "add", "arguments": "{\\"a\\": 1, \\"b\\": 2}"}\n</tool_call>',
        "Final Answer: 4\nAction: add(1, 2)",
        "Action: add(1, 2)\nThought: That gave 4.\nAction: add(4, 4)",
        "Action: add(1, 2)\n**Observation 1:** 4\nFinal Answer: 4",
        '{"is_done": true, "action": {"tool_name": "add", "tool_input": {"a": 1, "b": 2}}, "answer": 4}',
        "Thought: Hm.\n<think>\nAction: add(7, 7)\n</think>\nAction: add(1, 2)",
    ],
)
def test_one_call_is_read_in_any_usual_spelling(reply):
    assert outcome(reply) == [("add", {"a": 1, "b": 2})]


@pytest.mark.parametrize(
    ("written", "term"),
    [
        ("lookup[baker's dozen]", "baker's dozen"),
        ("lookup[1.10]", "1.10"),
        ("lookup[007]", "007"),
        ("lookup[1,200]", "1,200"),
        ("lookup[Paris, France]", "Paris, France"),
        ("lookup[array[0]]", "array[0]"),
        ('lookup({"term": 1.10})', "1.10"),
        ('lookup("a) b")', "a) b"),
        ('lookup({"term": "a\nObservation: b, }"})', "a\nObservation: b, }"),
        ("lookup\nAction Input: (2 + 3) * 4", "(2 + 3) * 4"),
        ("lookup\nAction Input: (a) and (b)", "(a) and (b)"),
        ("lookup\nAction Input: [draft] report", "[draft] report"),
        ("lookup\nAction Input:\n```sql\nSELECT 1\nFROM t\n```", "SELECT 1\nFROM t"),
    ],
)
def test_text_arguments_arrive_as_written(written, term):
    assert outcome(f"Action: {written}") == [("lookup", {"term": term})]


@pytest.mark.parametrize(
    "reply",
    [
        "Observation: 42\nFinal Answer: 42",
        "Action: lookup[Treaty of West",
        'Action: lookup\nAction Input: "Treaty of West',
        "Action: lookup\nAction Input:\n```sql\nDELETE FROM t",
        "Action: lookup the thing",
        'Action: lookup({"term": "\\ud800"})',
        'Action: add({"a": true, "b": 2})',
        'Action: add({"a": 1, "b": 2, "c": 3})',
        "Action: add(1, 2, 3)",
        "Action: add(__import__('os').getpid(), 2)",
        "Action: add(1, 2)\nAction: divide(1, 2)",
        "Action: None",
        "Action: total(" + "[" * 5000 + "]" * 5000 + ")",
    ],
)
def test_doubtful_reply_runs_nothing(reply):
    assert outcome(reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        "Action: Finish[42]",
        "Action: Final Answer\nAction Input: 42",
        "Action: N/A\n**Final Answer:** 42",
        "**Final Answer: 42**",
        "Final Answer: 42\nQuestion: And 1 + 2?\nAction: add(1, 2)",
        '{"action": "Final Answer", "action_input": "42"}',
    ],
)
def test_answer_is_read_in_any_usual_spelling(reply):
    assert outcome(reply) == "42"


def test_several_calls_are_all_read():
    reply = "Action: now\nAction: total[1, 2]\nAction: lookup\nAction Input: x"
    assert outcome(reply) == [("now", {}), ("total", {"numbers": [1, 2]}), ("lookup", {"term": "x"})]


def test_reply_cut_off_by_the_token_limit_runs_only_if_its_call_was_over():
    assert outcome("Action: lookup\nAction Input: Treaty of West", cut_off=True) is None
    assert outcome("Final Answer: 12", cut_off=True) is None
    assert outcome("Action: now()\nPredictions:\n1. If it is", cut_off=True) == [("now", {})]


def test_commands_are_the_rest_of_the_line():
    assert read_reply("Thought: Up.\nAction: go north\nand so on", None).calls == [Call.of_command("go north")]


@given(term=st.text(), verdict=st.none() | st.integers(0, 3))
def test_written_step_reads_back(term, verdict):
    predictions = [Prediction("it is found", "I answer"), Prediction("it is not", "I try again")]
    step = Step("step", "Look.", [Call("lookup", {"term": term})], predictions, verdict=verdict)
    read = read_reply(write(step, with_predictions=True), TOOLS)
    assert read.thought == "Look."
    assert read.calls == step.calls
    assert read.predictions == predictions
    assert read.verdict == verdict


@given(term=st.text(), data=st.data())
def test_call_cut_anywhere_never_runs(term, data):
    whole = f"Action: {Call('lookup', {'term': term})}"
    assert outcome(whole[: data.draw(st.integers(0, len(whole) - 2))]) is None


PIECES = ["Action:", "Action Input:", "Final Answer:", "Thought:", "Observation:", "Predictions:", "Matched:", "add"]
PIECES += ["lookup", "```", "<think>", "</think>", '{"action":', '"term":', "1.", *"\n\n\n (){}[]\"',`*x=1"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_reply_is_a_valid_step_or_is_refused(reply):
    read = outcome(reply)
    if isinstance(read, list):
        tools = {tool.name: tool for tool in TOOLS}
        for name, args in read:
            assert tools[name].check(args) == args
    else:
        assert read is None or read.strip()
