import re
from pathlib import Path

from forestep.report.diagnosis.kinds import KINDS
from forestep.report.viewer.server import Viewer
from tests.support.manual import blocks, run_shell
from tests.support.needs import REPOSITORY
from tests.support.server import call, says


def gives_up_after_an_error(body):
    last = body["messages"][-1]
    if last["role"] != "tool":
        return says(None, call("find_order", {"number": int(re.search(r"order (\d+)", last["content"])[1])}))
    question = [message["content"] for message in body["messages"] if message["role"] == "user"][-1]
    field = re.search("item|city|status|total", question)[0]
    value = re.search(rf'"{field}":"?([\w.]+)', last["content"])
    return says(f"Final Answer: {value[1] if value else 'missing'}")


def test_the_example_diagnoses_the_failure_serves_the_run_and_saves_it(server, monkeypatch, capsys):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    monkeypatch.setattr(Viewer, "serve_forever", lambda viewer: None)
    server.script = gives_up_after_an_error
    opening, sharing, *_ = blocks("viewer.md", "sh")
    run_shell(opening + sharing, monkeypatch)
    printed = capsys.readouterr().out
    assert blocks("viewer.md", "text")[0] in printed
    assert re.search(r"http://127\.0\.0\.1:\d+/\w+/", printed)
    assert Path("report.html").is_file()


def test_every_kind_of_failure_is_listed():
    page = (REPOSITORY / "docs/viewer.md").read_text(encoding="utf-8")
    assert [kind.name for kind in KINDS if f"`{kind.name}`" not in page] == []
