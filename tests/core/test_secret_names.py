"""One rule says which names are a secret's, wherever a name is met."""

import functools
import re

import pytest

from forestep import Agent, ScriptedModel, evaluate_sync, load_model
from forestep.agent_file.saving import save_agent
from forestep.core.secrets import hide_if_secret, is_secret_name, mask
from forestep.tools.mcp.config import read_servers
from tests.support.scripts import Corridor

SECRETS = """
    key api_key apikey x_api_key openai_api_key stripe_key api_key_2 api_keys key_for_openai aws_access_key_id
    ocp_apim_subscription_key cosmos_primary_key private_key accesskey token access_token accesstoken github_token_prod
    api_tokens input_token secret client_secret secret_url clientsecret password pgpassword passwd passphrase db_pass
    db_pw mysql_pwd auth oauth authorization authentication proxy_authorization credentials cookie sig x_amz_signature
    sign sort_key_secret author_token
"""
ORDINARY = """
    sort_key primary_key foreign_keys orders_partition_key key_column key_file max_tokens max_new_tokens token_budget
    eos_token tokenizer keyword keywords monkey author author_name authority auth_type secretary design signal
    passenger bypass pass_rate model base_url
"""
AZURE_KEY = "C2y6yDjf5/R+ob0N8A7Cgv30VRDJIWEHLM+4QDU5DE2nQ9nDuVTqobD4b8mGGyPM=="
TASKS = [("What is 1 plus 1?", "2")]


def spellings(name):
    camel = re.sub(r"_(\w)", lambda letter: letter[1].upper(), name)
    return [name, name.upper(), camel, name.title().replace("_", "-"), "--" + name.replace("_", "-")]


@pytest.mark.parametrize("name", SECRETS.split())
def test_secret_is_known_in_every_spelling(name):
    assert [spelling for spelling in spellings(name) if not is_secret_name(spelling)] == []


@pytest.mark.parametrize("name", ORDINARY.split())
def test_ordinary_name_is_no_secret_in_any_spelling(name):
    assert [spelling for spelling in spellings(name) if is_secret_name(spelling, "created_at")] == []


class SortedCorridor(Corridor):
    def __init__(self, task, *, sort_key: str = "", primary_key: str = ""):
        super().__init__(task)


def test_agent_with_a_sort_key_is_saved_to_a_file_that_loads(tmp_path):
    agent = Agent("local:some/model", environment=SortedCorridor, environment_options={"sort_key": "created_at"})
    loaded = Agent.from_file(save_agent(agent, tmp_path))
    assert loaded.settings.environment_options == {"sort_key": "created_at"}


def test_random_value_under_an_ordinary_name_is_not_saved(tmp_path):
    agent = Agent("local:some/model", environment=SortedCorridor, environment_options={"primary_key": AZURE_KEY})
    assert "primary_key: ${AGENT_PRIMARY_KEY}" in save_agent(agent, tmp_path).read_text()


def test_key_in_an_address_and_cookie_are_hidden_and_not_saved(tmp_path):
    address = "http://127.0.0.1:9/v1?key=in-url-4711&sort_key=by-day-4711"
    model = load_model("openai:m", base_url=address, headers={"Cookie": "id=jar-4711"})
    saved = save_agent(Agent(model), tmp_path).read_text()
    for text in (saved, mask(f"{address} id=jar-4711")):
        assert "in-url-4711" not in text
        assert "jar-4711" not in text
        assert "by-day-4711" in text


def test_mcp_server_hides_its_token_but_not_its_sort_key():
    (server,) = read_servers("shop --sort-key by-week-0815 --accessToken let-in-0815")
    server.keep_secrets()
    assert mask("by-week-0815") == "by-week-0815"
    assert "0815" not in mask("let-in-0815")


def test_current_folder_is_no_password():
    hide_if_secret("PWD", "/srv/shop/2024")
    assert mask("/srv/shop/2024") == "/srv/shop/2024"


@pytest.mark.parametrize("argument", ["sort_key", "secret_word"])
def test_no_name_hides_a_changed_setting_from_an_evaluation(tmp_path, argument):
    def orders(sort_key="", secret_word="") -> str:
        """List the orders."""
        return "None."

    for value in ("day", "price"):
        bound = functools.partial(orders, **{argument: value})
        agent = Agent(ScriptedModel(lambda request: "Final Answer: 2"), [bound], "react")
        report = evaluate_sync(agent, TASKS, out=tmp_path, allow_writes=True)
    assert len(report.results) == 2
