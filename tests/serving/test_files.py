"""Images and PDFs as content parts."""

import httpx2
import pytest

from forestep import Agent, Call, File, ScriptedModel, Task, evaluate
from forestep.serving.app import make_app
from forestep.serving.guards import Access
from tests.support.pictures import DENT, INVOICE, SCRATCH, blind, png, recognise, refusing_images, shown


def image(url):
    return {"type": "image_url", "image_url": {"url": url}}


def user(text, *parts):
    return {"role": "user", "content": [{"type": "text", "text": text}, *parts]}


def client(agent, **access):
    transport = httpx2.ASGITransport(make_app(agent, "shop", Access(**access)))
    return httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1")


async def chat(http, *messages, **fields):
    return await http.post("/v1/chat/completions", json={"messages": messages, **fields})


def said(response):
    return response.json()["choices"][0]["message"]


@pytest.mark.parametrize("is_recorded", [False, True])
async def test_a_conversation_with_files_gives_the_same_requests_however_it_is_run(tmp_path, is_recorded):
    def agent(**options):
        return Agent(ScriptedModel(["Final Answer: a dent", "Final Answer: paid"]), [], "act", **options)

    run, measured, served = agent(), agent(), agent(record=tmp_path if is_recorded else None)
    await run.run("And this?", files=[INVOICE], previous=await run.run("What?", files=[DENT]))
    await evaluate(measured, [Task("1", "What?", "paid", turns=["And this?"], files=[DENT], later_files=[[INVOICE]])])
    async with client(served) as http:
        first = user("What?", image(DENT.data_url))
        pdf = {"type": "file", "file": {"filename": "invoice.pdf", "file_data": INVOICE.data_url}}
        await chat(http, first, said(await chat(http, first)), user("And this?", pdf))
    assert shown(served.model.requests[-1]) == [DENT, INVOICE]
    assert run.model.requests == measured.model.requests == served.model.requests


async def test_equal_words_with_another_picture_are_no_retry(tmp_path):
    async with client(Agent(ScriptedModel(recognise), record=tmp_path)) as http:
        http.headers["x-stainless-retry-count"] = "1"
        replies = [said(await chat(http, user("", image(file.data_url)))) for file in (DENT, SCRATCH)]
    assert [reply["content"] for reply in replies] == ["dent", "scratch"]


async def test_nothing_is_fetched_and_a_chat_goes_on_after_a_part_that_was_refused(server, tmp_path):
    (tmp_path / "dent.png").write_bytes(DENT.data)
    urls = [
        f"http://127.0.0.1:{server.server_port}/a.png",
        (tmp_path / "dent.png").as_uri(),
        str(tmp_path / "dent.png"),
    ]
    parts = [*map(image, urls), image("data:image/png;base64,AAAA"), {"type": "file", "file": {"file_id": "f"}}]
    async with client(Agent(ScriptedModel(recognise))) as http:
        for part in parts:
            assert (await chat(http, user("What?", part))).json()["error"]["code"] == "unsupported_content"
            assert said(await chat(http, user("What?", part), user("Never mind.")))["content"] == "nothing"
    assert server.requests == []


@pytest.mark.parametrize(
    ("model", "cause"), [(blind, "cannot read images"), (refusing_images, "cannot read the image")]
)
async def test_a_model_that_cannot_see_refuses_only_the_message_with_the_picture(tmp_path, model, cause):
    asked = user("What?", image(DENT.data_url))
    async with client(Agent(model(recognise), record=tmp_path)) as http:
        refusal = await chat(http, asked)
        assert refusal.status_code == 400
        assert cause in refusal.text
        for between in ([], [{"role": "assistant", "content": "Sorry."}]):
            assert said(await chat(http, asked, *between, user("Never mind.")))["content"] == "nothing"


async def test_files_have_a_limit_of_their_own():
    small, large = (image(File(data=png(0, side)).data_url) for side in (40, 80))
    async with client(Agent(ScriptedModel(lambda request: "Final Answer: ok")), max_body=500, max_files=10_000) as http:
        assert (await chat(http, user("What?", small))).status_code == 200
        assert (await chat(http, user("What?", large))).status_code == 413
        assert (await chat(http, user("What?" * 200, small))).status_code == 413
        assert (await chat(http, user("What?"), metadata={"url": "x" * 600})).status_code == 413


async def test_only_the_approver_can_fetch_the_picture_that_a_pause_is_about(tmp_path):
    def refund() -> str:
        return "Refunded."

    agent = Agent(ScriptedModel([Call("refund", {})]), [refund], "act", approve="pause", record=tmp_path)
    async with client(agent, approver_token="approver-secret") as http:
        await chat(http, user("Refund it.", image(DENT.data_url)))
        as_approver = {"authorization": "Bearer approver-secret"}
        (pause,) = (await http.get("/v1/pauses", headers=as_approver)).json()["data"]
        address = f"/v1/pauses/{pause['id']}/files/{pause['conversation'][0]['files'][0]['digest']}"
        assert (await http.get(address, headers=as_approver)).content == DENT.data
        assert (await http.get(address)).status_code == 401
