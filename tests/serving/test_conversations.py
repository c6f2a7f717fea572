"""Sessions, retries and front ends, against the app itself. What needs a socket is in the other files."""

import asyncio
import json
import time

import httpx2
import pytest
from pydantic import BaseModel

from forestep import Agent, ContextOverflow, ScriptedModel, UsageError
from forestep.serving.app import make_app
from forestep.serving.guards import Access, Slots
from tests.agent.test_stored_sessions import Basket, with_own
from tests.support.desk import Desk


class Front:
    """A chat front end, which sends back the text of the whole chat."""

    def __init__(self, agent, access=None, name="desk"):
        transport = httpx2.ASGITransport(make_app(agent, name, access or Access()))
        self.http = httpx2.AsyncClient(transport=transport, base_url="http://localhost")

    async def post(self, messages, headers=None, **body):
        return await self.http.post("/v1/chat/completions", json={"messages": messages, **body}, headers=headers)

    async def say(self, chat, text, headers=None, **body):
        """Add a message and its reply to the chat, and return the reply."""
        chat.append(user(text))
        response = await self.post(chat, headers, **body)
        assert response.is_success, response.text
        chat.append({"role": "assistant", "content": content(response)})
        return content(response)

    async def waiting(self):
        return (await self.http.get("/v1/pauses")).json()["data"]


def user(text):
    return {"role": "user", "content": text}


def content(response):
    if response.headers["content-type"] == "application/json":
        return response.json()["choices"][0]["message"]["content"]
    chunks = [json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: {")]
    return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture
def front(desk, tmp_path):
    return Front(desk.agent(record=tmp_path))


@pytest.fixture
def pausing(desk, tmp_path):
    return Front(desk.agent(record=tmp_path, approve="pause"))


@pytest.mark.parametrize("stream", [False, True])
async def test_a_named_session_needs_no_history_and_belongs_to_its_metadata(desk, front, stream):
    metadata = {"session": "ticket/88", "customer": "ana"}
    await front.say([], "look", metadata=metadata, stream=stream)
    assert await front.say([], "recall", metadata=metadata, stream=stream) == "code-1"
    assert (desk.contexts[0].deps, desk.contexts[0].session) == ({"customer": "ana"}, "ticket/88")
    refused = await front.post([user("recall")], metadata=metadata | {"customer": "bo"}, stream=stream)
    assert refused.status_code == 403
    assert (await front.post([user("recall")], metadata={"session": 88}, stream=stream)).status_code == 400


@pytest.mark.parametrize(
    "caller",
    [
        lambda name: {"metadata": {"customer": name}},
        lambda name: {"user": name, "stream": True},
        lambda name: {"headers": {"X-OpenWebUI-User-Id": name}},
    ],
)
async def test_a_chat_is_known_by_its_text_among_its_callers_own(front, caller):
    chats = {"ana": [], "bo": []}
    for name, chat in chats.items():
        await front.say(chat, "look", **caller(name))
    assert await front.say(list(chats["ana"]), "recall", **caller("cy")) == "Unknown."
    assert [await front.say(chat, "recall", **caller(name)) for name, chat in chats.items()] == ["code-1", "code-2"]


async def test_another_agent_in_the_same_record_does_not_know_the_chat(desk, front, tmp_path):
    chat = []
    await front.say(chat, "look")
    assert await Front(desk.agent(record=tmp_path), name="other").say(chat, "recall") == "Unknown."


async def test_chats_that_read_alike_and_differ_unseen_are_not_guessed_at(front):
    chats = [[], []]
    for chat in chats:
        await front.say(chat, "look")
    assert [await front.say(chat, "recall") for chat in chats] == ["Unknown."] * 2


@pytest.mark.parametrize(("caller", "second"), [("ana", "code-2"), (None, "Unknown.")])
async def test_the_same_chat_held_again_is_its_own_unless_it_may_be_a_strangers_edit(front, caller, second):
    for code in ("code-1", second):
        chat = []
        await front.say(chat, "look", user=caller)
        assert await front.say(chat, "recall", user=caller) == code


@pytest.mark.parametrize("body", [{}, {"user": "ana"}, {"metadata": {"session": "one"}}])
@pytest.mark.parametrize("chats_alike", [0, 1, 2])
async def test_asking_for_another_reply_does_not_write_again(desk, front, body, chats_alike):
    for _ in range(chats_alike):
        await front.say([], "Hello.", **body)
    opening = [user("Hello."), {"role": "assistant", "content": "Unknown."}]
    for _ in range(2):
        chat = list(opening)
        assert await front.say(chat, "bag 1", **body) == "Done."
        await front.say(chat, "Thanks.", **body)
    assert len(desk.bags) == 1


async def test_a_new_chat_in_the_same_words_writes_again(desk, front):
    for _ in range(2):
        chat = []
        await front.say(chat, "Hello.")
        await front.say(chat, "bag 1")
    assert len(desk.bags) == 2


async def test_a_clock_in_the_system_message_loses_neither_a_known_callers_results_nor_a_pause(desk, pausing):
    async def at(hour, chat, text, **body):
        chat[:1] = [{"role": "system", "content": f"It is {hour}."}]
        return await pausing.say(chat, text, **body)

    chat = []
    await at(1, chat, "look", user="ana")
    assert await at(2, chat, "recall", user="ana") == "code-1"
    chat = []
    await at(3, chat, "bag 1")
    await at(4, chat, "No, stop.")
    assert await pausing.waiting() == []


async def test_the_retry_of_a_request_that_was_turned_away_is_no_repeat(desk, front, monkeypatch):
    metadata = {"session": "one"}
    await front.say([], "bag 1", metadata=metadata)
    with monkeypatch.context() as patch:
        patch.setattr(Slots, "is_full", True)
        assert (await front.post([user("bag 1")], metadata=metadata)).status_code == 429
    for retries in "12":
        await front.say([], "bag 1", {"x-stainless-retry-count": retries}, metadata=metadata)
    assert len(desk.bags) == 2


@pytest.mark.parametrize("change", ["time", "agent"])
async def test_a_message_is_not_stuck_on_a_try_that_failed_long_ago_or_with_another_agent(
    desk, front, tmp_path, monkeypatch, change
):
    desk.is_down_after_a_write = True
    assert (await front.post([user("bag 1")])).status_code == 502
    desk.is_down_after_a_write = False
    desk.requests.clear()
    if change == "time":
        later = time.time() + 86400
        monkeypatch.setattr(time, "time", lambda: later)
    else:
        front = Front(desk.agent(record=tmp_path, instructions="Be brief."))
    await front.say([], "bag 1")
    assert desk.requests[0].messages[-1].role == "user"
    assert ("added" in desk.requests[0].text) == (change == "agent")


async def test_deps_bring_no_hidden_key_back_and_a_secret_among_them_is_not_listed(pausing):
    assert (await pausing.post([user("bag 1")], metadata={"note": "[key hidden 0123456789]"})).status_code == 400
    await pausing.say([], "bag 1", metadata={"customer": "ana", "access_token": "t-1"})
    assert [pause["deps"] for pause in await pausing.waiting()] == [{"customer": "ana"}]


async def test_an_edited_message_drops_what_followed_unless_that_wrote(desk, front):
    chat = []
    await front.say(chat, "look", user="ana")
    await front.say(list(chat), "look again", user="ana")
    assert await front.say(list(chat), "recall", user="ana") == "code-1"
    await front.say(list(chat), "bag 1", user="ana")
    assert await front.say(list(chat), "bag 1", user="ana") == "Done."
    assert len(desk.bags) == 1
    await front.say(list(chat), "Hello.", user="ana")
    assert "added" in desk.requests[-1].text


async def test_anonymous_chats_with_the_same_opening_never_see_each_others_later_messages(desk, front):
    first = []
    await front.say(first, "Hello.")
    second = list(first)
    await front.say(first, "I live at Larch Row.")
    await front.say(first, "bag 1")
    await front.say(second, "I live at Elm Court.")
    assert "Larch Row" not in desk.requests[-1].text
    await front.say(second, "bag 2")
    await front.say(first, "Thanks.")
    assert "Larch Row" in desk.requests[-1].text
    assert "Elm Court" not in desk.requests[-1].text


async def test_an_anonymous_edit_takes_the_dropped_messages_pause_off_the_list(pausing):
    chat = []
    await pausing.say(chat, "Hello.")
    await pausing.say(list(chat), "bag 1")
    await pausing.say(list(chat), "bag 2")
    assert [pause["question"] for pause in await pausing.waiting()] == ["bag 2"]


async def test_an_idempotency_key_gives_the_same_reply_to_the_same_caller_and_request(desk, front):
    key = {"Idempotency-Key": "k1"}
    replies = await asyncio.gather(*(front.post([user("bag 1")], key, stream=each) for each in (False, True, False)))
    assert [content(reply) for reply in replies] == ["Done."] * 3
    assert (await front.post([user("bag 2")], key)).status_code == 422
    await front.say([], "bag 1", key, metadata={"customer": "bo"})
    await front.say([], "bag 1", {"Idempotency-Key": "k2"})
    assert desk.bags == [(None, 1), ("bo", 1), (None, 1)]


async def test_a_request_that_was_answered_is_a_retry_only_if_it_says_so(desk, front):
    metadata = {"session": "one"}
    for retries in "001":
        await front.say([], "bag 1", {"x-stainless-retry-count": retries}, metadata=metadata)
    assert len(desk.bags) == 2


async def test_after_an_outage_that_followed_a_write_neither_a_retry_nor_a_nudge_repeats_it(desk, front):
    desk.is_down_after_a_write = True
    for count in (1, 2):
        assert (await front.post([user(f"bag {count}")])).status_code == 502
    desk.is_down_after_a_write = False
    assert await front.say([], "bag 1") == "Done."
    await front.say([user("bag 2")], "Hello?")
    assert "added" in desk.requests[-1].text
    assert desk.bags == [(None, 1), (None, 2)]


async def test_the_approver_sees_the_conversation_and_corrects_the_call(desk, pausing):
    chat = []
    await pausing.say(chat, "look", metadata={"customer": "ana"})
    said = await pausing.say(chat, "bag 9", metadata={"customer": "ana"})
    (pause,) = await pausing.waiting()
    assert 'add_bags({"count": 9, "size": "small"})' in said
    assert pause["id"] in said
    assert pause["deps"] == {"customer": "ana"}
    assert [each["content"] for each in pause["conversation"]] == ["look", "code-1", "Done.", "bag 9"]

    calls = {pause["pending"][0]["id"]: {"count": 2}}
    assert content(await pausing.http.post(f"/v1/pauses/{pause['id']}/approve", json={"calls": calls})) == "Done."
    assert desk.bags == [("ana", 2)]
    assert (await pausing.http.delete(f"/v1/pauses/{pause['id']}")).status_code == 409
    await pausing.say(chat, "Well?", metadata={"customer": "ana"})
    assert "added" in desk.requests[-1].text


@pytest.mark.parametrize("metadata", [None, {"session": "one"}])
async def test_a_later_message_takes_a_pause_off_the_list(desk, pausing, metadata):
    chat = []
    await pausing.say(chat, "bag 1", metadata=metadata)
    (stale,) = await pausing.waiting()
    await pausing.say(chat, "No, bag 2", metadata=metadata)
    (pause,) = await pausing.waiting()
    statuses = [(await pausing.http.post(f"/v1/pauses/{each['id']}/approve")).status_code for each in (stale, pause)]
    assert statuses == [409, 200]
    assert desk.bags == [(None, 2)]


@pytest.mark.parametrize(("method", "route"), [("POST", "/refuse"), ("DELETE", "")])
async def test_a_pause_of_an_earlier_agent_can_be_refused_or_deleted(desk, pausing, tmp_path, method, route):
    desk.agent(record=tmp_path, approve="pause", instructions="Be polite.").run_sync("bag 1")
    (pause,) = await pausing.waiting()
    assert (await pausing.http.post(f"/v1/pauses/{pause['id']}/approve")).status_code == 409
    assert (await pausing.http.request(method, f"/v1/pauses/{pause['id']}{route}")).is_success
    assert await pausing.waiting() == []
    assert (await pausing.http.get(f"/v1/pauses/{pause['id']}")).json()["forestep"]["status"] == "withdrawn"
    assert desk.bags == []


async def test_an_expired_pause_leaves_the_list(desk, tmp_path):
    front = Front(desk.agent(record=tmp_path, approve="pause", pause_expiry=0.01))
    await front.say([], "bag 1")
    await asyncio.sleep(0.02)
    assert await front.waiting() == []


async def test_a_session_is_deleted_by_its_owner_or_the_approver(desk, tmp_path):
    front = Front(desk.agent(record=tmp_path), Access(token="client", approver_token="approver"))
    client, approver = ({"Authorization": f"Bearer {token}"} for token in ("client", "approver"))
    for session in ("a/1", "b"):
        await front.say([], "look", client, metadata={"session": session, "customer": "ana"})

    async def delete(session, headers, **metadata):
        body = {"metadata": metadata}
        return (await front.http.request("DELETE", f"/v1/sessions/{session}", headers=headers, json=body)).status_code

    assert await delete("a/1", client) == await delete("a/1", client, customer="bo") == 403
    assert await delete("a/1", client, customer="ana") == await delete("b", approver) == 200
    assert await delete("b", approver) == 404


def test_tools_whose_state_no_session_could_keep_are_not_served(tmp_path):
    with pytest.raises(UsageError, match="deps"):
        Front(with_own(lambda: [Basket().add], record=tmp_path))


async def test_what_front_ends_add_to_a_chat_does_not_fail_it(desk, front):
    picture = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,AAAA"}}]}
    messages = [
        picture,
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "Another model's result.", "tool_call_id": "1"},
        user("Hello."),
        {"role": "system", "content": "Be brief."},
    ]
    offered = [{"type": "function", "function": {"name": "clock"}}]
    assert content(await front.post(messages, tools=offered, response_format={"type": "text"})) == "Unknown."
    assert desk.requests[0].messages[-1].content.endswith("cannot read.)\n\nHello.\n\nBe brief.")
    assert "clock" not in [spec.name for spec in desk.requests[0].tools]


async def test_the_plain_model_has_no_tools_and_keeps_nothing(tmp_path):
    model = ScriptedModel("Final Answer: A title", native_tools=True)
    front = Front(Desk().agent(record=tmp_path / "live").replace(model=model))
    assert content(await front.post([user("Name this chat: bag 1")], model="desk-plain")) == "A title"
    assert "add_bags" not in model.requests[0].text
    assert not model.requests[0].tools
    assert not (tmp_path / "live").exists()


@pytest.mark.parametrize("metadata", [None, {"session": "one"}])
async def test_a_shortened_chat_keeps_the_clients_system_messages_once(tmp_path, metadata):
    def reply(request):
        if request.text.count("shelf") > 250:
            return ContextOverflow("Too long.")
        return f"Final Answer: {request.text.count('R-5512')} {request.text.count('in French')}"

    front = Front(Agent(ScriptedModel(reply), [], "act", record=tmp_path))
    chat = [{"role": "system", "content": "The reader has card R-5512."}]
    await front.say(chat, "Hello.", metadata=metadata)
    chat.append({"role": "developer", "content": "Answer in French."})
    assert {await front.say(chat, "shelf " * 100, metadata=metadata) for _ in range(6)} == {"1 1"}


class Day(BaseModel):
    day: str


@pytest.mark.parametrize("stream", [False, True])
async def test_a_request_for_json_gets_json_that_fits_or_an_error(desk, front, tmp_path, stream):
    def wanting(field):
        return {"type": "json_schema", "json_schema": {"name": "day", "schema": {"required": [field]}}}

    assert (await front.post([user("bag 1")], response_format={"type": "json_object"}, stream=stream)).is_error
    assert desk.requests == []
    model = ScriptedModel(lambda request: "Final Answer: {'day': 'Monday'}")
    typed = Front(Agent(model, output_type=Day, record=tmp_path / "typed"))
    fitting = await typed.post([user("When?")], response_format=wanting("day"), stream=stream)
    assert json.loads(content(fitting)) == {"day": "Monday"}
    unfit = await typed.post([user("When?")], response_format=wanting("month"), stream=stream)
    assert "unfit_answer" in unfit.text
    assert "Monday" not in unfit.text
