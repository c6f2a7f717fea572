import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep import Agent, ScriptedModel
from forestep.core.thinking import without_thinking
from forestep.policy.parsing.leaked_calls import holds_call, leaked_calls
from forestep.policy.parsing.replies import read_reply
from forestep.tools.function import Tool

ARGS = '{"boat": "Heron"}'
OBJECT = f'{{"name": "berth", "arguments": {ARGS}}}'
BEGIN, SEPARATOR, END = (f"<\uff5ctool\u2581{word}\uff5c>" for word in ("call\u2581begin", "sep", "call\u2581end"))
XML = "<function=berth>\n<parameter=boat>\nHeron\n</parameter>\n</function>"
RUN = [
    OBJECT,
    f"[{OBJECT}]",
    f"```json\n{OBJECT}\n```",
    f'{{"type": "function", "function": {{"name": "berth", "arguments": {ARGS!r}}}}}',
    f"[TOOL_CALLS]berth[ARGS]{ARGS}",
    f"[TOOL_CALLS] [{OBJECT}]",
    f'<|python_tag|>{{"name": "berth", "parameters": {ARGS}}}',
    f"<function=berth>{ARGS}</function>",
    f"{BEGIN}function{SEPARATOR}berth\n```json\n{ARGS}\n```{END}",
    f"I will look.{BEGIN}berth{SEPARATOR}{ARGS}{END}",
    f"<|tool_call_begin|>functions.berth:0<|tool_call_argument_begin|>{ARGS}<|tool_call_end|>",
    f"<|channel|>analysis<|message|>Hm.<|end|><|channel|>commentary to=functions.berth json<|message|>{ARGS}",
    f"<tool_call>\n{XML}\n</tool_call>",
    '<function_calls><invoke name="berth"><parameter name="boat">Heron</parameter></invoke></function_calls>',
    '<tool_call>{"name": "berth", "arguments": {"thought": "I look.", "boat": "Heron"}}</tool_call>',
    f"<tool_call>{OBJECT}</tool_call><tool_response>7</tool_response><tool_call>{OBJECT}</tool_call>",
]
MARKED = RUN[4:-2] + RUN[-1:]
TAGGED = [f"<tool_call>\n{XML}\n</tool_call>", f"<tool_call>\n{OBJECT}\n</tool_call>", f"[TOOL_CALLS]berth[ARGS]{ARGS}"]
QUOTATIONS = [
    "Write `{}` for that.",
    "It looks like this:\n```xml\n{}\n```",
    "It looks like this:\n```\n{}",
    "It looks like this:\n{}\nThat would look Heron up.",
    "Qwen would write {} here.",
    'The log says "{}',
    "The log says:\n> {}",
    "Not `{0}`, but:\n{0}",
]
ASKED_AGAIN = [
    'I will check.\n[berth(boat="Heron")]',
    '```tool_code\nprint(default_api.berth(boat="Heron"))\n```',
    f"I could call {OBJECT} for that.",
    f"The markup is `[TOOL_CALLS]berth[ARGS]{ARGS}`.",
    '[TOOL_CALLS]berth[ARGS]{"boat": "Her',
    "<tool_call>\n<function=berth>\n<parameter=boat>\nHer",
    "<function=berth><parameter=boat>Heron</function>",
    "<tool_call>berth<arg_key>boat</arg_key><arg_value>Heron</arg_value></tool_call>",
    "[TOOL_CALLS]unknown[ARGS]{}",
]
ANSWERS = [
    '{"name": "Heron", "length": 12}',
    '{"name": "Heron", "parameters": {"length": 12}}',
    "The berth (pier 7) is free (today)",
    "berth (pier 7)",
    "Use <thought> tags, or [THINK] ones, for that.",
    "[]",
]
BLOCKS = [
    ("[THINK]", "[/THINK]"),
    ("<thought>", "</thought>"),
    ("Well. <think>", "</think>"),
    ("", "</seed:think>"),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]


def run(reply, native_tools=True):
    asked = []

    def berth(boat: str) -> str:
        asked.append(boat)
        return "pier 7"

    model = ScriptedModel([reply, "Final Answer: done"], native_tools=native_tools)
    return asked, Agent(model, [berth], "react").run_sync("Where is Heron?").answer


@pytest.mark.parametrize("reply", RUN)
def test_a_call_in_a_models_markup_runs(reply):
    assert run(reply) == (["Heron"], "done")


@pytest.mark.parametrize("native_tools", [True, False])
@pytest.mark.parametrize("prose", ["", "I will look.\n", "Let me ask `berth`. ", "Thought: I will look.\n\n"])
def test_a_call_in_markup_runs_after_prose_in_either_format(prose, native_tools):
    assert [reply for reply in MARKED if run(prose + reply, native_tools) != (["Heron"], "done")] == []


@pytest.mark.parametrize("native_tools", [True, False])
@pytest.mark.parametrize("call", TAGGED)
def test_an_example_of_a_call_never_runs(call, native_tools):
    assert [each for each in QUOTATIONS if run(each.format(call), native_tools) != ([], "done")] == []
    assert run(f"Final Answer: Like this:\n{call}", native_tools) == ([], f"Like this:\n{call}")
    assert run(f"Thought: It is {call}\nFinal Answer: In tags.", native_tools) == ([], "In tags.")


@pytest.mark.parametrize("call", TAGGED)
@pytest.mark.parametrize(
    "reply",
    [
        "Action: {}",
        "{}\nI will wait for that.",
        "I will look.\n{}\nFinal Answer: pier 3",
        "I will look.\n{0}\nObservation: pier 3\n{0}",
        "I will look.\n{}\nAction: berth(Heron)",
    ],
)
def test_a_call_in_markup_among_labels_runs_once(reply, call):
    assert run(reply.format(call), native_tools=False) == (["Heron"], "done")


def test_calls_in_markup_keep_their_thought_predictions_and_exact_arguments():
    def log(text: str, hours: int) -> None: ...

    text = "Answer: 1.10\n  <b>`late`</b>"
    call = f"<tool_call><function=log><parameter=text>\n{text}\n</parameter><parameter=hours>2</parameter></function>"
    reply = f"I log it.\n{call}</tool_call>\n{call}</tool_call>\nPredictions:\n1. If it is saved, then I answer."
    step = read_reply(reply, [Tool(log)])
    assert step.thought == "I log it."
    assert [Tool(log).arguments(call.args) for call in step.calls] == [{"text": text, "hours": 2}] * 2
    assert len(step.predictions) == 1


@pytest.mark.parametrize("native_tools", [True, False])
@pytest.mark.parametrize("reply", ASKED_AGAIN)
def test_a_call_that_is_broken_or_only_quoted_is_asked_for_again(reply, native_tools):
    assert run(reply, native_tools) == ([], "done")


@pytest.mark.parametrize("reply", ANSWERS)
def test_what_only_resembles_a_call_is_the_answer(reply):
    assert run(reply) == ([], reply)


@pytest.mark.parametrize("native_tools", [True, False])
@pytest.mark.parametrize(("opening", "closing"), BLOCKS)
def test_a_draft_inside_reasoning_never_runs(opening, closing, native_tools):
    reply = f"{opening}\nAction: berth({ARGS})\n<tool_call>{OBJECT}</tool_call>\nNo.\n{closing}\nFinal Answer: Thursday"
    asked, answer = run(reply, native_tools)
    assert asked == []
    assert answer.endswith("Thursday")
    assert "Action" not in answer


def test_many_blocks_do_not_exhaust_the_stack():
    assert without_thinking("<think>a</think>\n" * 2000 + "b") == "b"


def test_markup_inside_an_argument_stays_text():
    (call,) = leaked_calls('[TOOL_CALLS]berth[ARGS]{"boat": "<function=sink>{}"}', ["berth", "sink"])
    assert call.name == "berth"


@given(st.sampled_from(RUN[4:]), st.data())
def test_a_call_that_is_cut_anywhere_runs_whole_or_not_at_all(reply, data):
    text = reply[: data.draw(st.integers(0, len(reply)))]
    calls = leaked_calls(text, ["berth"])
    assert all("Heron" in call.arguments for call in calls)
    assert "Her" not in text or holds_call(text, ["berth"])
