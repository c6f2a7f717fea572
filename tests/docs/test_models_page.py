"""The examples of docs/models.md."""

from tests.support.manual import blocks, run_python
from tests.support.server import call, error, says


def test_a_named_model_gets_its_options(server, capsys):
    server.script = [says(None, call("calculator", {"expression": "0.17 * 2340"})), says("Final Answer: 397.8")]
    run_python(blocks("models.md", "python")[0])
    assert capsys.readouterr().out == "397.8 openai:gpt-4.1-mini\n"
    assert server.requests[0]["model"] == "gpt-4.1-mini"
    assert server.requests[0]["max_completion_tokens"] == 500


def test_a_fallback_answers_when_the_account_fails(server, capsys):
    server.script = [error(401, "invalid x-api-key"), says("Final Answer: 397.8")]
    run_python(blocks("models.md", "python")[1])
    assert [request["model"] for request in server.requests] == ["claude-haiku-4-5", "gpt-4.1-mini"]
    assert capsys.readouterr().out == "openai:gpt-4.1-mini\n"


def test_a_scripted_model_keeps_what_it_was_asked():
    first, second = run_python(blocks("models.md", "python")[2])["model"].requests
    assert "397.8" not in first.text
    assert "397.8" in second.text
