"""An edit to the code that a tool or a function relies on makes a new variant. No other edit does."""

import importlib
import sys

import pytest

from forestep import Agent, Call, ScriptedModel, evaluate_sync
from forestep.evaluation.user_code import reached_code

FILES = {
    "shop_rules.py": "DAYS = 30\nUNUSED = 1\n",
    "shop_texts.py": "def greeting():\n    return 'Hello'\n",
    "prompt.txt": "Be kind.",
    "shop_app.py": """
import logging
from pathlib import Path

import shop_texts
from shop_rules import DAYS as LIMIT

log = logging.getLogger("shop")
PROMPT = Path(__file__).with_name("prompt.txt").read_text()
tasks = ["one"]
calls = []

class Bot:
    def __init__(self, tone):
        self.tone = tone

    def add(self, function):
        return function

    def ask(self, question):
        return self.tone

bot = Bot("dry")
bot.add("search")

@bot.add
def lookup():
    return "found"

def is_recent(days):
    return days <= LIMIT

def refund(days: int):
    tasks = [days]
    calls.append(tasks)
    log.info(shop_texts.greeting())
    return is_recent(days)

def answer(question):
    return bot.ask(PROMPT + question)

def make(tone):
    return lambda question: tone + str(is_recent(1))

log.info(tasks)
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives the app as a new process would find it, after replacing one text with another in its files."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in ("shop_app", "shop_rules", "shop_texts"):
            sys.modules.pop(name, None)

    def load_app(old="", new=""):
        folder = tmp_path / f"copy{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            (folder / name).write_text(text.replace(old, new))
        forget()
        monkeypatch.syspath_prepend(folder)
        return importlib.import_module("shop_app")

    yield load_app
    forget()


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("days <= LIMIT", "days < LIMIT", True),
        ("DAYS = 30", "DAYS = 7", True),
        ("DAYS as LIMIT", "UNUSED as LIMIT", True),
        ("'Hello'", "'Hi'", True),
        ("UNUSED = 1", "UNUSED = 2", False),
        ('["one"]', '["one", "two"]', False),
        ('"dry"', '"warm"', False),
    ],
)
def test_a_tool_is_known_by_the_definitions_that_it_reaches(load, old, new, counts):
    before = reached_code([load().refund])
    assert (reached_code([load(old, new).refund]) != before) is counts


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("Be kind.", "Be brief.", True),
        ('"dry"', '"warm"', True),
        ('"search"', '"browse"', True),
        ('"found"', '"lost"', True),
        ("return self.tone", "return question", True),
        ("DAYS = 30", "DAYS = 7", False),
    ],
)
def test_a_function_is_known_by_its_prompt_and_by_how_its_objects_were_set_up(load, old, new, counts):
    before = reached_code([load().answer], with_texts=True)
    assert (reached_code([load(old, new).answer], with_texts=True) != before) is counts


def test_a_method_is_known_by_how_its_object_was_built(load):
    assert reached_code([load().bot.ask]) != reached_code([load('"dry"', '"warm"').bot.ask])


def test_a_closure_is_known_by_its_texts_and_its_helpers(load):
    def known(app, tone):
        return reached_code([app.make(tone)], with_texts=True)

    before = known(load(), "dry")
    assert known(load(), "dry") == before
    assert known(load(), "warm") != before
    assert known(load("DAYS = 30", "DAYS = 7"), "dry") != before


def test_an_edited_constant_is_a_new_variant_and_a_tools_state_is_not(load, tmp_path):
    def reply(request):
        if "Observation: " in request.messages[-1].content:
            return f"Final Answer: {request.messages[-1].content.split()[1]}"
        return Call("refund", {"days": 10})

    def run(app):
        agent = Agent(ScriptedModel(reply), [app.refund], strategy="act")
        return evaluate_sync(agent, [("Refund?", "true")], out=tmp_path / "run", allow_writes=True)

    app = load()
    run(app)
    assert len(run(app).results) == 1
    report = run(load("DAYS = 30", "DAYS = 7"))
    assert [row.name for row in report.results] == ["tools v1", "tools v2"]
    assert [row.solved for row in report.results] == [1, 0]
    assert report.differences(report.results[1]) == ["the code of DAYS differs"]
