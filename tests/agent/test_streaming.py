import asyncio
import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from forestep import Agent, Model, Reply, ScriptedModel, UsageError
from forestep.core.model import Abilities, NativeCall
from forestep.core.secrets import keep_secret
from tests.support.cli import forestep
from tests.support.server import AWAIT_HANG_UP, DROP, error, says
from tests.support.services import SEAL, SERVICES, Chat
from tests.support.streams import streamed
from tests.support.tools import add

ANSWER = "It is 5.\nThat is the sum of 2 and 3 \U0001f600,\u2028no more and no less."
every_service = pytest.mark.parametrize("service", SERVICES, ids=lambda service: type(service).__name__)


class Typing(Model):
    """Writes each reply one character at a time. A dict is the arguments of a call to `final_answer`."""

    def __init__(self, *replies, cut_off=False):
        self.replies = list(replies)
        self.cut_off = cut_off
        self.abilities = Abilities(native_tools=isinstance(replies[0], dict))

    async def generate(self, request):
        written = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        text = json.dumps(written) if isinstance(written, dict) else written

        def up_to(end):
            if isinstance(written, dict):
                return Reply(calls=(NativeCall("c", "final_answer", text[:end]),), cut_off=self.cut_off)
            return Reply(text[:end], cut_off=self.cut_off)

        for end in range(len(text) if request.on_partial else 0):
            request.on_partial(up_to(end + 1))
        return up_to(len(text))


async def heard(agent, on_text=lambda: None):
    """The pieces of text, and the result."""
    pieces = []
    async for event in agent.stream("What is 2 + 3?"):
        if event.kind == "text":
            pieces.append(event.text)
            on_text()
    assert event.kind == "finished"
    return pieces, event.result


def text_reply(service, **options):
    return streamed(service.says(f"Thought: SECRET reasoning.\nFinal Answer: {ANSWER}", **options))


@every_service
async def test_text_arrives_before_the_model_has_finished(server, service):
    reply = text_reply(service)
    shown = threading.Event()
    waited = []
    reply.events.insert(-6, lambda connection: waited.append(shown.wait(10)))
    server.script = [streamed(service.says("Thought: SECRET.\nAction: add(2, 3)")), reply]
    pieces, result = await heard(Agent(service.model(), [add], "react", tool_calls="text"), shown.set)
    assert waited == [True]
    assert "".join(pieces) == ANSWER
    assert result.answer == ANSWER
    assert result.usage.tokens == 220
    assert result.usage.cached_tokens == 2 * service.cached


@every_service
async def test_native_calls_are_put_together_and_go_back_with_their_reasoning(server, service):
    calls = [("add", {"thought": "SECRET", "a": 2, "b": 3}), ("add", {"a": 1, "b": 1})]
    answer = ("final_answer", {"thought": "SECRET", "answer": ANSWER})
    server.script = [streamed(service.says("SECRET aside.", *calls)), streamed(service.says("", answer))]
    pieces, result = await heard(Agent(service.model(), [add], "react"))
    assert "".join(pieces) == ANSWER
    assert len(pieces) > 5 or service.spec.startswith(("gemini", "ollama"))
    assert [outcome for _, _, outcome in service.results(server.requests[1])] == ["5", "2"]
    assert service.seal(server.requests[1]) == SEAL
    assert result.status == "answered"


@every_service
@pytest.mark.parametrize("ending", [[], [DROP], [{"type": "error", "error": {"message": "Overloaded"}}]])
async def test_a_stream_that_breaks_off_is_no_answer_and_is_not_tried_again(server, service, ending):
    reply = text_reply(service)
    reply.events[-6:] = ending
    server.script = [reply, text_reply(service)]
    pieces, result = await heard(Agent(service.model(), [], "react"))
    assert pieces
    assert result.status == "service_error"
    assert result.answer is None
    assert len(server.requests) == 1


@every_service
async def test_a_stream_that_breaks_before_any_text_is_tried_again(server, service):
    broken = text_reply(service)
    broken.events[3:] = [DROP]
    server.script = [broken, text_reply(service)]
    pieces, _ = await heard(Agent(service.model(), [], "react"))
    assert "".join(pieces) == ANSWER


@every_service
async def test_an_answer_that_is_cut_off_ends_the_run(server, service):
    server.script = [text_reply(service, cut=True)]
    _, result = await heard(Agent(service.model(), [], "react"))
    assert result.status == "unreadable"
    assert "cut off" in result.error


async def test_leaving_the_loop_closes_the_request(server):
    reply = text_reply(Chat())
    reply.events.insert(-6, AWAIT_HANG_UP)
    server.script = [reply]
    async for event in Agent("openai:m", [], "react").stream("?"):
        if event.kind == "text":
            break
    assert await asyncio.to_thread(reply.hung_up.wait, 10)


@pytest.mark.parametrize("refusal", [None, "Unknown field: stream_options", "This model does not support streaming."])
async def test_a_server_that_cannot_stream_gives_the_answer_whole(server, refusal):
    server.script = [error(400, refusal)] * bool(refusal) + [says("Final Answer: 5")]
    pieces, _ = await heard(Agent("openai:m"))
    assert pieces == ["5"]
    assert ("stream_options" in server.requests[-1]) == (refusal is None)


LINES = [
    "Thought: SECRET",
    "Final Answer: five",
    "**Final Answer:** five",
    "more of it",
    "Predictions: x",
    "",
    "Note: a",
]
LINES += ["Matched: 1", "<think>\nFinal Answer: SECRET\n</think>", "Question: SECRET", "```", "Observation: 1", "a < b"]


@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=6))
def test_the_pieces_are_the_answer_that_a_run_without_streaming_gives(lines):
    replies = ["\n".join(lines), "Final Answer: again"]
    expected = Agent(Typing(*replies), [add], "react").run_sync("?")
    pieces, result = asyncio.run(heard(Agent(Typing(*replies), [add], "react")))
    assert result.answer == expected.answer
    assert "".join(pieces) == expected.answer


@given(st.text(min_size=1).filter(lambda text: text.strip() and "\ufdd0" not in text))
def test_any_text_in_a_native_answer_arrives_as_it_is(answer):
    pieces, result = asyncio.run(heard(Agent(Typing({"thought": "SECRET", "answer": answer}), [add], "react")))
    assert "".join(pieces) == answer.strip()
    assert result.status == "answered"


async def test_a_question_without_a_label_is_shown_once_it_is_whole():
    pieces, _ = await heard(Agent(Typing("Thought: SECRET?\nWhich two numbers?"), [add]))
    assert pieces == ["Which two numbers?"]


async def test_reasoning_whose_tag_was_in_the_prompt_is_not_shown():
    pieces, _ = await heard(Agent(Typing("Okay, so.\nFinal Answer: SECRET\n</think>\nFinal Answer: five")))
    assert "".join(pieces) == "five"


async def test_an_action_after_the_answer_began_ends_the_run_and_does_not_run():
    _, result = await heard(Agent(Typing("Final Answer: five\nAction: add(2, 3)"), [add]))
    assert result.status == "unreadable"
    assert result.steps == []


@pytest.mark.parametrize("strategy", ["vote:samples=3", "refine:rounds=1", "auto:answers:samples=2", "bfs"])
async def test_a_search_shows_only_the_answer_that_it_chose(strategy):
    agent = Agent(Typing("Final Answer: SECRET", "Final Answer: five"), [], f"act+{strategy}")
    checked = agent.replace(verify=lambda answer: answer == "five", evaluator=lambda steps: steps[-1].answer == "five")
    pieces, _ = await heard(checked)
    assert pieces == ["five"]


async def test_auto_streams_an_answer_unless_it_may_branch(monkeypatch):
    monkeypatch.setattr("forestep.core.secrets._keys_by_ending", {})  # A letter that starts a key is held back.
    pieces, _ = await heard(Agent(Typing("Action: add(2, 3)", "Final Answer: five"), [add], "act+auto"))
    assert pieces == list("five")
    replies = ["Action: add(2, 3)\nPredictions:\n1. If ok, then go.", "Matched: none\nFinal Answer: SECRET"]
    replies += ["Action: add(1, 4)", "Final Answer: five"]
    pieces, _ = await heard(Agent(Typing(*replies), [add], "preact+auto:samples=1"))
    assert "".join(pieces) == "five"


async def test_a_typed_answer_is_shown_once_it_fits():
    class Sum(BaseModel):
        total: int

    pieces, result = await heard(Agent(Typing("Final Answer: SECRET", 'Final Answer: {"total": 5}'), output_type=Sum))
    assert pieces == ['{"total": 5}']
    assert result.answer == Sum(total=5)


async def test_a_key_is_hidden_though_it_arrives_in_pieces():
    keep_secret("sk-streamed-0123456789")
    pieces, result = await heard(Agent(Typing("Final Answer: It is sk-streamed-0123456789, you see.")))
    assert "".join(pieces) == "It is [key hidden], you see."
    assert result.answer == "".join(pieces)


async def test_the_embedded_model_streams_what_it_would_have_said(small_model):
    agent = Agent(small_model, [], "act", max_steps=1, instructions="Answer in one short sentence.")
    pieces = []
    async for event in agent.stream("Where is Paris?"):
        pieces += [event.text] * (event.kind == "text")
    assert len(pieces) > 2
    assert "".join(pieces) == (await agent.run("Where is Paris?")).answer


async def test_a_mistake_is_raised_in_the_loop():
    with pytest.raises(UsageError, match="not empty"):
        await anext(Agent(ScriptedModel([])).stream(" "))


def test_the_command_streams_and_chat_keeps_the_conversation(server):
    server.script = [streamed(says(f"Final Answer: Reply number {number}.")) for number in (1, 2)]
    done = forestep("run", "--model", "openai:m", "--tool-calls", "text", "--chat", "Hello.", input="\nAnd then?\n")
    assert done.stdout == "Reply number 1.\nReply number 2.\n"
    assert done.returncode == 0
    assert server.requests[1]["stream"]
    assert [message["content"] for message in server.requests[1]["messages"][-2:]] == [
        "Final Answer: Reply number 1.",
        "User: And then?",
    ]
