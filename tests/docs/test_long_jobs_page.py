"""The example of docs/long-jobs.md."""

import json

from tests.support.manual import blocks, run_python
from tests.support.server import call, says


def test_the_outer_agent_sees_only_its_sub_agents_answer(server, monkeypatch, capsys):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    server.script = [
        says(None, call("research", {"task": "Find when the mill was built."})),
        says(None, call("search", {"words": "mill"})),
        says("Final Answer: 1840"),
        says("Final Answer: 1840"),
    ]
    run_python(blocks("long-jobs.md", "python")[0])
    assert capsys.readouterr().out == "1840\n"
    *_, inner, outer = map(json.dumps, server.requests)
    assert "The mill was built in 1840." in inner
    assert "The mill was built in 1840." not in outer
    assert "1840" in outer
