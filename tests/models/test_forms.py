"""Holding a served model to the text format, by a grammar or a schema."""

import json
import pickle
from dataclasses import asdict
from typing import Literal

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llguidance.gbnf_to_lark import gbnf_to_lark
from pydantic import BaseModel

from forestep import Abilities, Agent, ScriptedModel, load_model
from forestep.models import gbnf
from tests.support.server import Response, error, says
from tests.support.services import Ollama
from tests.support.tools import add

CALL = 'Thought: Add.\nAction: add({"a": 1, "b": 2})'
ANSWER = "Thought: Done.\nFinal Answer: 3"
NO_TOOLS = error(400, "This model does not support tools")


class Tree(BaseModel):
    name: str
    children: list["Tree"] = []


def plant(side: Literal["left", 'say "hi"'] = "left", depth: float | None = None, *, tree: Tree, wet: bool = False):
    """Plant a tree."""


def form_for(strategy, **options):
    model = ScriptedModel([ANSWER])
    model.abilities = Abilities(forms=True)
    Agent(model, [add, plant], strategy, max_steps=1, **options).run_sync("Go.")
    return model.requests[0].form


@pytest.fixture(scope="module")
def accepts(small_model):
    """Whether a GBNF grammar has a text, as llguidance's reader of GBNF finds."""
    vocabulary = small_model.engine.vocabulary

    def check(grammar, text):
        matcher = vocabulary.matcher(gbnf_to_lark(grammar))
        return matcher.consume_tokens(vocabulary.encode(text)) and matcher.is_accepting()

    return check


@pytest.mark.parametrize(
    ("reply", "is_usable"),
    [
        (CALL, True),
        ("Thought: Done.\nFinal Answer: " + "A long\nanswer. " * 200, True),
        (CALL.replace("add(", "search("), False),
        (CALL.replace("1,", '"1",'), False),
        (CALL.replace(', "b": 2', ""), False),
        (CALL.replace("2}", '2, "c": 3}'), False),
        (CALL + "\nObservation: 3", False),
        ("Final Answer: 3", False),
    ],
    ids=range(8),
)
def test_gbnf_has_the_usable_replies_and_no_others(accepts, reply, is_usable):
    assert accepts(gbnf.from_lark(form_for("react").grammar()), reply) == is_usable


def test_gbnf_asks_for_predictions_and_a_typed_answer(accepts):
    grammar = gbnf.from_lark(form_for("preact", output_type=Tree).grammar())
    assert accepts(grammar, CALL + "\nPredictions:\n1. If it works, then answer.\n2. If not, then retry.")
    assert not accepts(grammar, CALL)
    assert accepts(grammar, 'Thought: Done.\nFinal Answer: {"name": "oak"}')
    assert not accepts(grammar, ANSWER)


trees = st.recursive(
    st.fixed_dictionaries({"name": st.text('a"\\\né', max_size=4) | st.just(7)}),
    lambda inner: st.lists(inner, max_size=2).map(lambda children: {"name": "x", "children": children}),
    max_leaves=3,
)
optional = {
    "side": st.sampled_from(["left", 'say "hi"', "up"]),
    "depth": st.sampled_from([None, -1.5e-9, 3, "3"]),
    "tree": trees,
    "wet": st.sampled_from([True, 0]),
}


@pytest.fixture(scope="module")
def act_form():
    return form_for("act")


@given(arguments=st.fixed_dictionaries({}, optional=optional))
def test_gbnf_and_the_schema_take_the_same_arguments(accepts, act_form, arguments):
    fields = {"Action": "plant", "Arguments": {name: arguments[name] for name in optional if name in arguments}}
    is_valid = jsonschema.Draft202012Validator(act_form.schema()).is_valid(fields)
    assert accepts(gbnf.from_lark(act_form.grammar()), act_form.as_text(fields)) == is_valid


def from_llama_cpp(text, **message):
    return Response(says(text, **message).body | {"timings": {}})


def llama_cpp_without_tools(*replies, **message):
    return [from_llama_cpp("Hm.", **message), Response({"chat_template_caps": {"supports_tools": False}}), *replies]


def test_llama_cpp_gets_a_grammar_once_calls_are_text(server, accepts):
    server.script = llama_cpp_without_tools(from_llama_cpp(CALL), from_llama_cpp(ANSWER))
    assert Agent("openai:m", [add], "react").run_sync("1+2?").answer == "3"
    native, _, first, _ = server.requests
    assert "grammar" not in native
    assert accepts(first["grammar"], CALL)


def test_last_step_of_a_search_may_only_answer(server, accepts):
    server.script = [NO_TOOLS, says(CALL), says(ANSWER)]
    assert Agent("vllm:m", [add], "react+bfs:width=1:samples=1:depth=2:evaluator=random").run_sync("1+2?").answer == "3"
    closing = server.requests[-1]["structured_outputs"]["grammar"]
    assert accepts(closing, ANSWER)
    assert not accepts(closing, CALL)


def test_reasoning_model_is_left_free_to_think(server):
    server.script = llama_cpp_without_tools(from_llama_cpp(ANSWER), reasoning_content="Let me see.")
    assert Agent("openai:m", [add], "react").run_sync("1+2?").answer == "3"
    assert "grammar" not in server.requests[-1]


def test_grammar_can_be_switched_off(server):
    server.script = llama_cpp_without_tools(from_llama_cpp(ANSWER))
    Agent(load_model("openai:m", extra_body={"grammar": None}), [add], "react").run_sync("1+2?")
    assert "grammar" not in server.requests[-1]


def test_other_servers_get_no_grammar(server):
    server.script = [NO_TOOLS, says(CALL), says(ANSWER)]
    assert Agent("openai:m", [add], "react").run_sync("1+2?").answer == "3"
    assert "grammar" not in server.requests[-1]


def test_refused_grammar_is_left_out_from_then_on(server):
    server.script = [NO_TOOLS, error(400, "Invalid grammar specification"), says(CALL), says(ANSWER)]
    assert Agent("vllm:m", [add], "react").run_sync("1+2?").answer == "3"
    assert ["structured_outputs" in body for body in server.requests] == [False, True, False, False]


def test_ollama_gets_a_schema_and_its_json_becomes_a_step(server):
    action = {"Thought": "Add\nthem.", "Action": "add", "Arguments": {"a": 1, "b": 2}, "Predictions": ["Works.", "No."]}
    answer = {"Matched": "1", "Thought": "Done.", "Final Answer": "3"}
    server.script = [NO_TOOLS, Ollama().says(json.dumps(action)), Ollama().says(json.dumps(answer))]
    result = Agent("ollama:m", [add], "preact").run_sync("1+2?")
    assert result.answer == "3"
    assert result.steps[0].thought == "Add them."
    assert result.steps[0].calls[0].result == "3"
    assert [prediction.outcome for prediction in result.steps[0].predictions] == ["Works", "No"]
    jsonschema.validate(action, server.requests[1]["format"])
    jsonschema.validate(answer, server.requests[2]["format"])


def test_own_model_is_given_plain_data():
    model = ScriptedModel([CALL, ANSWER])
    Agent(model, [add], "react").run_sync("1+2?")
    assert json.loads(json.dumps(asdict(model.requests[-1])))["purpose"] == "policy"


def test_listener_hears_plain_data_when_the_server_got_a_form(server):
    def add(a: int, b: int) -> int:  # A local function cannot be pickled.
        return a + b

    server.script = [NO_TOOLS, says(CALL), says(ANSWER)]
    events = []
    Agent("vllm:m", [add], "react").run_sync("1+2?", on_event=events.append)
    requests = [event.request for event in events if event.kind == "model_call"]
    assert "structured_outputs" in server.requests[-1]
    assert len(requests) == 2
    assert pickle.loads(pickle.dumps(requests)) == requests
