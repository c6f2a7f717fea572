"""The examples of docs/improve.md."""

import json
import re
from pathlib import Path

import pytest

from forestep.learning.plan import METHODS
from tests.support.manual import blocks, run_python, run_shell
from tests.support.needs import REPOSITORY
from tests.support.server import says


@pytest.fixture
def library(server, monkeypatch):
    """Replace the library's tasks by a few of the same names, and serve a model that needs examples for the test."""
    Path("examples").unlink()
    folder = Path("examples/library")
    folder.mkdir(parents=True)
    (folder / "db").symlink_to(REPOSITORY / "examples/library/db")
    for name, count in [("train", 36), ("test", 8)]:
        rows = [f"What is {name} number {number}?,{number}\n" for number in range(count)]
        (folder / f"{name}.csv").write_text("question,answer\n" + "".join(rows))

    def learner(body):
        *earlier, last = [str(message["content"]) for message in body["messages"]]
        asked = re.search(r"What is (\w+) number (\d+)", last)
        knows = asked and (asked[1] == "train" or "What is train number" in "".join(earlier))
        return says(f"Final Answer: {asked[2] if knows else 99}")

    server.script = learner
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")


def test_a_proved_gain_is_printed_and_is_in_the_agent_file_that_then_runs(library, server, monkeypatch, capsys):
    run_shell(blocks("improve.md", "sh")[0], monkeypatch)
    result = json.loads(Path("better/improve.json").read_text())
    assert (result["adopted"], result["before"], result["after"]) == (True, 0, 1)
    assert re.search(r"before +0.*after +100.*What examples changes", capsys.readouterr().out, re.DOTALL)
    last_request = json.dumps(server.requests[-1])
    assert "How many loans are marked returned?" in last_request
    assert "What is train number" in last_request


def test_without_a_gain_python_gets_the_original_back(library, capsys):
    names = run_python(blocks("improve.md", "python")[0])
    assert capsys.readouterr().out == "False 1.0 1.0\n"
    assert names["agent"].settings.memory is None


def test_the_table_gives_each_options_real_default():
    page = (REPOSITORY / "docs/improve.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (?:`(\w+)` )?\| `(\w+)` \| (?:(\S+) )?\|", page, re.MULTILINE)
    assert {name for name, _, _ in rows} == {"", *METHODS}
    method = None
    for name, option, default in rows:
        method = METHODS.get(name, method)
        assert method.model_fields[option].default == json.loads(default or "null"), option
