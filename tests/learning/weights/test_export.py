import json

import jsonschema
import pytest

from forestep import Agent, Call, ScriptedModel, UsageError
from forestep.learning.weights.export import export_chats
from tests.support.tools import add
from tests.support.tuning import experience_of, training_on


def training(folder, *, native):
    answer = "3" if native else "Final Answer: 3"
    model = ScriptedModel([Call("add", {"a": 1, "b": 2}), answer, "Final Answer: 4"], native_tools=native)
    agent = Agent(model, [add], "act", instructions="Be exact.")
    won = experience_of(agent.run_sync("Sum?"), "Sum?")
    lost = experience_of(agent.run_sync("Other?"), "Other?", score=0)
    return training_on([won, lost], agent, folder)


def test_native_calls_are_exported_with_their_tools(tmp_path):
    assert export_chats(training(tmp_path, native=True), tmp_path / "chats.jsonl") == 1
    chat = json.loads((tmp_path / "chats.jsonl").read_text())
    system, question, calling, result, answer = chat["messages"]
    (call,) = calling["tool_calls"]
    assert "Be exact." in system["content"]
    assert question == {"role": "user", "content": "Sum?"}
    assert call["function"] == {"name": "add", "arguments": '{"a": 1, "b": 2}'}
    assert result == {"role": "tool", "tool_call_id": call["id"], "content": "3"}
    assert answer["tool_calls"][0]["function"] == {"name": "final_answer", "arguments": '{"answer": "3"}'}
    assert [tool["function"]["name"] for tool in chat["tools"]] == ["add", "final_answer"]


def exported(folder, agent, result):
    export_chats(training_on([experience_of(result, "Sum?")], agent, folder), folder / "chats.jsonl")
    return [json.loads(line) for line in (folder / "chats.jsonl").read_text().splitlines()]


def learned_arguments(chat):
    """Check each call against the tools beside it, and return the arguments of those that have weight."""
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in chat["tools"]}
    learned = []
    for message in chat["messages"]:
        for call in message.get("tool_calls", ()):
            arguments = json.loads(call["function"]["arguments"])
            jsonschema.validate(arguments, schemas[call["function"]["name"]])
            if message.get("weight") != 0:
                learned.append(arguments)
    return learned


@pytest.mark.parametrize("strategy", ["preact", "preact:history=1"])
def test_every_exported_call_fits_its_tool_and_a_typed_answer_is_a_value(tmp_path, strategy):
    predictions = [{"outcome": "a sum", "plan": "go on"}]
    first = Call("add", {"thought": "Add.", "a": 1, "b": 2, "predictions": predictions})
    last = Call("final_answer", {"matched_prediction": 1, "thought": "Done.", "answer": [3, 7]})
    model = ScriptedModel([[first, Call("add", {"a": 3, "b": 4})], first, last], native_tools=True)
    agent = Agent(model, [add], strategy, output_type=list[int])
    learned = [each for chat in exported(tmp_path, agent, agent.run_sync("Sum?")) for each in learned_arguments(chat)]
    assert len(learned) == 4
    assert learned[0] == {"matched_prediction": 0} | first.args
    assert learned[-1] == last.args


def test_an_earlier_answer_is_learned_as_a_call_and_then_shown_as_the_agent_shows_it(tmp_path):
    agent = Agent(ScriptedModel(["Of what?", "3"], native_tools=True), [add], "act")
    first, second = exported(tmp_path, agent, agent.run_sync("1 and 2.", previous=agent.run_sync("Sum?")))
    assert learned_arguments(first) == [{"answer": "Of what?"}]
    assert learned_arguments(second) == [{"answer": "3"}]
    assert second["messages"][2] == {"role": "assistant", "content": "Of what?", "weight": 0}


def test_worked_examples_in_an_export_have_no_weight(tmp_path):
    export_chats(training(tmp_path, native=False), tmp_path / "chats.jsonl")
    messages = json.loads((tmp_path / "chats.jsonl").read_text())["messages"]
    replies = [message for message in messages if message["role"] == "assistant"]
    learned = [reply["content"] for reply in replies if reply.get("weight") != 0]
    assert len(replies) > 2
    assert learned == ['Action: add({"a": 1, "b": 2})', "Final Answer: 3"]


def test_an_export_is_replaced_unless_it_was_edited(tmp_path):
    file = tmp_path / "chats.jsonl"
    export_chats(training(tmp_path, native=True), file)
    export_chats(training(tmp_path, native=False), file)
    assert "tools" not in json.loads(file.read_text())
    edited = file.read_text().replace("Sum?", "Total?")
    file.write_text(edited)
    with pytest.raises(UsageError, match="was edited"):
        export_chats(training(tmp_path, native=False), file)
    assert file.read_text() == edited


def test_an_export_never_replaces_another_file_of_the_users(tmp_path):
    file = tmp_path / "tasks.jsonl"
    file.write_text("mine")
    with pytest.raises(UsageError, match="not exported from here"):
        export_chats(training(tmp_path, native=True), file)
    assert file.read_text() == "mine"


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(UsageError, match="Cannot write"):
        export_chats(training(tmp_path, native=True), tmp_path)
