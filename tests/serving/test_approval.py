import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from forestep import load_report
from tests.support.cli import forestep
from tests.support.server import call, error, says
from tests.support.serving import clerk, make_shop, refunds, serving

pytestmark = pytest.mark.heavy


@pytest.fixture
def shop(server, tmp_path):
    server.script = clerk
    return make_shop(tmp_path)


def content(response):
    return response.json()["choices"][0]["message"]["content"]


def test_a_pause_survives_a_kill_and_its_write_happens_once(server, shop):
    with serving(shop, "--approve") as served:
        pause = served.ask("refund 7").forestep["pause"]
    assert [(call["tool"], call["args"]) for call in pause["pending"]] == [("refund", {"order": 7})]
    assert refunds(shop) == []

    with serving(shop, "--approve") as one, serving(shop, "--approve") as other, ThreadPoolExecutor() as pool:
        (listed,) = one.waiting()
        assert listed.items() >= pause.items()
        replies = pool.map(lambda served: served.decide(pause), [one, other, one, other])
        assert [content(reply) for reply in replies] == ["order 7 is refunded"] * 4
        assert other.waiting() == []
    assert refunds(shop) == ["7"]
    assert len(server.requests) == 2
    assert [episode.status for episode in load_report(shop.parent / "runs" / "live-shop-yaml").episodes] == ["answered"]


def test_a_kill_during_the_write_does_not_repeat_it(shop):
    shop.with_name("slow").touch()
    with ThreadPoolExecutor() as pool, serving(shop, "--approve") as served:
        pause = served.ask("refund 7").forestep["pause"]
        approving = pool.submit(served.decide, pause)
        while not refunds(shop) and not approving.done():
            time.sleep(0.01)
        served.process.kill()
    shop.with_name("slow").unlink()
    with serving(shop, "--approve") as served:
        served.decide(pause)
        assert served.waiting() == []
    assert refunds(shop) == ["7"]


def test_each_write_has_a_decision_of_its_own(server, shop):
    with serving(shop, "--approve") as served:
        *_, last = served.ask("refund 7 8 9", stream=True)
        first = last.forestep["pause"]
        second = served.decide(first).json()["forestep"]["pause"]
        assert served.decide(first).json()["forestep"]["pause"] == second
        assert refunds(shop) == ["7"]

        server.script = lambda request: error(403, "Closed.")
        assert served.decide(second).status_code == 502
        server.script = clerk
        (cut_short,) = served.waiting()
        third = served.decide(cut_short).json()["forestep"]["pause"]
        assert refunds(shop) == ["7", "8"]

        assert served.decide(third, calls={"other": True}).status_code == 409
        assert served.decide(third, resaon="A slip.").status_code == 400
        assert "Too late." in content(served.decide(third, "refuse", reason="Too late."))
        assert "Too late." in content(served.decide(third))
        assert "Too late." in content(served.http.get(f"/v1/pauses/{first['id']}"))
        for unknown in ["0123", "%2e%2e", "x" * 400]:
            assert served.decide({"id": unknown}).status_code == 404
    assert refunds(shop) == ["7", "8"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [([], "refund may write"), (["--allow-writes", "--host", "0.0.0.0"], "needs a token")],
)
def test_an_unsafe_server_does_not_start(shop, flags, message, monkeypatch):
    monkeypatch.delenv("FORESTEP_TOKEN", raising=False)
    done = forestep("serve", shop, "--port", "0", *flags)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_sub_agents_write_waits_for_the_servers_approver(server, shop):
    def team(request):
        if request["model"] == "m":
            return clerk(request)
        last = request["messages"][-1]
        return says(last["content"]) if last["role"] == "tool" else says(None, call("desk", {"task": "refund 7"}))

    server.script = team
    shop.rename(shop.with_name("desk.yaml"))
    shop.write_text("model: openai:lead\nstrategy: act\ntools: [desk.yaml]\n")
    with serving(shop, "--approve") as served:
        pause = served.ask("I want my money back.").forestep["pause"]
    assert [(each["tool"], each["args"]) for each in pause["pending"]] == [("refund", {"order": 7})]
    with serving(shop, "--approve") as served:
        assert [content(served.decide(pause)) for _ in range(2)] == ["order 7 is refunded"] * 2
    assert (refunds(shop), len(server.requests)) == (["7"], 4)
