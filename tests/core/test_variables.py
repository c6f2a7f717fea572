"""Agent files and MCP settings fill in variables alike."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestep import Agent, UsageError
from forestep.agent_file.reading import read_agent_file
from forestep.agent_file.saving import save_agent
from forestep.core.variables import escape, expand
from forestep.tools.mcp.config import read_servers


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setenv("SHOP_CITY", "Oslo")
    monkeypatch.setenv("SHOP_NOTE", "${SHOP_CITY}")
    monkeypatch.delenv("SHOP_UNSET", raising=False)


def in_agent_file(template, folder):
    (folder / "agent.yaml").write_text(json.dumps({"instructions": template}))
    return read_agent_file(folder / "agent.yaml").instructions


def in_mcp_settings(template, folder):
    (server,) = read_servers({"command": "shop", "args": [template]})
    return server.args[0]


@pytest.mark.parametrize("read", [in_agent_file, in_mcp_settings])
@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("in ${SHOP_CITY}, for $5", "in Oslo, for $5"),
        ("${env:SHOP_CITY}", "Oslo"),
        ("${SHOP_CITY:-Rome} ${SHOP_UNSET:-Rome}${SHOP_UNSET:-}", "Oslo Rome"),
        ("$${SHOP_CITY}", "${SHOP_CITY}"),
        ("${SHOP_NOTE}", "${SHOP_CITY}"),
    ],
)
def test_variable_is_filled_in_once(read, template, text, tmp_path):
    assert read(template, tmp_path) == text


@pytest.mark.parametrize("read", [in_agent_file, in_mcp_settings])
def test_unset_variable_is_named(read, tmp_path):
    with pytest.raises(UsageError, match="the variable SHOP_UNSET is not set"):
        read("${SHOP_UNSET}", tmp_path)


def test_shell_syntax_is_kept_for_a_server_and_refused_in_an_agent_file(tmp_path):
    assert in_mcp_settings("${file%.*}", tmp_path) == "${file%.*}"
    with pytest.raises(UsageError, match="write a variable as"):
        in_agent_file("${file%.*}", tmp_path)


@given(st.lists(st.sampled_from([*"${}:-a", "${", "${HOME}"])).map("".join))
def test_escaped_text_expands_to_itself(text):
    assert expand(escape(text)) == text


@pytest.mark.parametrize(("name", "saved_as"), [("SHOP_CITY", "${SHOP_CITY}"), ("SHOP_UNSET", "${AGENT_API_KEY}")])
def test_secret_default_is_not_saved(tmp_path, name, saved_as):
    (tmp_path / "given.yaml").write_text(f"model: openai:m\nmodel_options:\n  api_key: ${{{name}:-sesame}}\n")
    saved = save_agent(Agent.from_file(tmp_path / "given.yaml"), tmp_path).read_text()
    assert f"api_key: {saved_as}" in saved
    assert "sesame" not in saved
