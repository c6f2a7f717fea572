"""Keys stay out of prompts and stored files, yet tools and scorers get what was meant."""

import json
import re
from typing import Annotated
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from forestep import Agent, Call, Database, ScriptedModel, ServiceError, Task, evaluate_sync, load_report, tool
from forestep.core import secrets
from forestep.core.secrets import keep_secret, mask, unmask
from forestep.core.text import scrub

KEY = 'sk-7Hq/2"Lm+x\\9Tz=Vb41Rw0p'
PLAIN_KEY = "sk-test-4fQ9zLm27XbT0cVw81KdYs63"


@pytest.fixture(autouse=True)
def new_process(monkeypatch):
    def forget():
        monkeypatch.setattr(secrets, "_keys_by_ending", {})
        monkeypatch.setattr(secrets, "_keys_by_tag", {})
        secrets._tag.cache_clear()

    forget()
    return forget


@pytest.mark.parametrize("word", ["anything", "placeholder", "not-needed", "Postgres", "NO_KEY_HERE", "12345678", "x1"])
def test_ordinary_words_are_left_alone(word, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", word)
    assert scrub(f"Say {word} now.") == f"Say {word} now."


@pytest.mark.parametrize("key", [KEY, "hf_" + "aBcDeF" * 6, "hunter2hunter2", "sk-abcdefghijkl"])
def test_a_key_is_hidden(key):
    keep_secret(key)
    assert scrub(f"Use x{key}y.") == "Use x[key hidden]y."


@pytest.mark.parametrize("others", [0, 100])
@pytest.mark.parametrize(
    "escape",
    [
        json.dumps,
        lambda key: json.dumps(json.dumps(key)),
        lambda key: json.dumps(key).replace("/", "\\/").replace("=", "\\u003D"),
        lambda key: '"' + "".join(f"\\u{ord(character):04x}" for character in key) + '"',
        lambda key: f'"{quote(key, safe="")}"',
    ],
)
def test_an_escaped_key_is_hidden_and_its_json_stays_valid(escape, others):
    for number in range(others):
        keep_secret(f"sk-other-{number:020}")
    keep_secret(KEY)
    assert json.loads(scrub(escape(KEY))).strip('"') == "[key hidden]"


@given(st.lists(st.text("ab \n%0") | st.sampled_from([KEY, PLAIN_KEY])))
def test_unmasking_undoes_masking(pieces):
    keep_secret(KEY)
    keep_secret(PLAIN_KEY)
    text = "".join(pieces)
    masked = mask(text)
    assert KEY not in masked
    assert PLAIN_KEY not in masked
    assert unmask({"rows": [masked]}) == {"rows": [text]}


def passing_on_the_key(received, fail=False):
    @tool(read_only=True)
    def settings() -> str:
        return f"key: {PLAIN_KEY}"

    @tool(read_only=True)
    def log_in(key: str) -> str:
        received.append(key)
        return "ok"

    def reply(request):
        assert PLAIN_KEY not in request.text
        seen = re.search(r"key: (.*)", request.text)
        if not seen:
            return Call("settings", {})
        if fail:
            return ServiceError("Down.")
        return f"Final Answer: {seen[1]}" if received else Call("log_in", {"key": seen[1]})

    return Agent(ScriptedModel(reply), [settings, log_in], "act")


def test_a_key_does_not_pass_from_tool_to_tool_even_after_a_restart(tmp_path, monkeypatch, new_process):
    monkeypatch.setenv("OPENAI_API_KEY", PLAIN_KEY)
    received = []
    assert passing_on_the_key(received, fail=True).run_sync("Log in.", out=tmp_path).status == "service_error"
    new_process()
    result = passing_on_the_key(received).run_sync("Log in.", out=tmp_path)
    assert received == [mask(PLAIN_KEY)] != [PLAIN_KEY]
    assert result.answer == "[key hidden]"
    assert PLAIN_KEY.encode() not in (tmp_path / "run.sqlite").read_bytes()


@pytest.mark.parametrize("scorer", ["auto", "exact", "contains", lambda answer: answer == PLAIN_KEY])
def test_a_key_is_scored_as_it_was_written_and_stored_nowhere(tmp_path, monkeypatch, scorer):
    monkeypatch.setenv("OPENAI_API_KEY", PLAIN_KEY)
    escaped = "".join(f"\\u{ord(character):04x}" for character in PLAIN_KEY)
    received = []

    @tool(read_only=True, description=f"Try {PLAIN_KEY}.")
    def check(key: str) -> str:
        received.append(key)
        raise ValueError(f"{key} is revoked")

    model = ScriptedModel([f'Action: check({{"key": "{escaped}"}})', f"Final Answer: {PLAIN_KEY}"])
    agent = Agent(model, [check], "act", instructions=f"The key is {PLAIN_KEY}.")
    task = Task("1", f"Repeat {PLAIN_KEY}.", PLAIN_KEY, {"note": PLAIN_KEY}, alternatives=(f"It is {PLAIN_KEY}",))
    for _ in range(2):
        report = evaluate_sync(agent, [task], scorer=scorer, out=tmp_path / "run")
        assert report.episodes[0].score == 1
    assert received == [mask(PLAIN_KEY)] != [PLAIN_KEY]
    report.to_csv(tmp_path / "run/episodes.csv")
    for file in (tmp_path / "run").iterdir():
        assert PLAIN_KEY.encode() not in file.read_bytes()
        assert b"u0073" not in file.read_bytes()


def test_a_tool_gets_no_spelling_of_a_key():
    keep_secret(KEY)
    received = []

    @tool(read_only=True)
    def fetch(url: str, key: str, names: dict) -> None:
        received.append({"url": url, "key": key, "names": names})

    args = {"url": f"/files?key={quote(KEY, safe='')}", "key": KEY, "names": {KEY: 1}}
    result = Agent(ScriptedModel([Call("fetch", args), "Final Answer: ok"]), [fetch]).run_sync("Fetch it.")
    assert json.dumps(received).count("[key hidden") == 3
    assert "7Hq" not in json.dumps(received)
    assert "7Hq" not in json.dumps(result.to_dict())


def test_a_typed_answer_that_must_be_the_key_is_given_it():
    keep_secret(PLAIN_KEY)
    agent = Agent(ScriptedModel([f"Final Answer: {PLAIN_KEY}"]), output_type=Annotated[str, Field(min_length=20)])
    assert agent.run_sync("Which key?").answer == PLAIN_KEY


def test_a_long_key_in_a_sample_row_is_hidden_before_it_is_cut(tmp_path, monkeypatch):
    key = "sk-proj-" + "Zq81" * 40
    monkeypatch.setenv("OPENAI_API_KEY", key)
    (tmp_path / "keys.csv").write_text(f"service,key\nmail,{key}\n")
    model = ScriptedModel(["Final Answer: ok"])
    Agent(model, [Database(tmp_path / "keys.csv")]).run_sync("Look.")
    assert "mail | [key hidden" in model.requests[0].text
    assert "Zq81" not in model.requests[0].text


def test_a_question_is_the_same_one_once_its_key_becomes_known(tmp_path):
    agent = Agent(ScriptedModel(["Final Answer: done"]))
    agent.run_sync(f"Revoke {PLAIN_KEY}.", out=tmp_path)
    keep_secret(PLAIN_KEY)
    assert agent.run_sync(f"Revoke {PLAIN_KEY}.", out=tmp_path).answer == "done"
    load_report(tmp_path).to_csv(tmp_path / "episodes.csv")
    assert PLAIN_KEY not in (tmp_path / "episodes.csv").read_text()


def test_a_run_in_which_the_first_release_hid_a_placeholder_is_still_the_same(tmp_path):
    model = ScriptedModel(["Final Answer: done"])
    for word in ("[key hidden]", "anything"):  # What that release stored, then what its user wrote.
        result = Agent(model, instructions=f"Never guess {word}.").run_sync(f"Change {word}?", out=tmp_path)
        assert result.answer == "done"
    assert len(model.requests) == 1
