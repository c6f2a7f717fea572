import pytest

from forestep import Agent, ScriptedModel, UsageError, evaluate_sync, load_model
from tests.support.server import says


def sent(server, agent):
    server.script = [says("Final Answer: 1")]
    agent.run_sync("One?")
    return server.requests[-1]


def test_requests_are_greedy_unless_told_otherwise(server):
    assert sent(server, Agent("openai:m"))["temperature"] == 0


def test_models_temperature_is_sent(server):
    assert sent(server, Agent(load_model("openai:m", temperature="0.4")))["temperature"] == 0.4


@pytest.mark.parametrize("temperature", [0, 0.9])
def test_agents_temperature_wins_over_its_models(server, temperature):
    agent = Agent(load_model("openai:m", temperature=0.4), temperature=temperature)
    assert sent(server, agent)["temperature"] == temperature


def test_default_leaves_the_temperature_to_the_server(server):
    assert "temperature" not in sent(server, Agent("openai:m", temperature="default"))


def test_backend_with_no_server_samples_at_1_by_default():
    model = ScriptedModel(["Final Answer: 1"])
    Agent(model, temperature="default").run_sync("One?")
    assert model.requests[0].temperature == 1


def test_repeats_get_seeds_of_their_own_and_the_judge_stays_greedy():
    requests = []

    def reply(request):
        requests.append(request)
        return "Final Answer: 1" if request.purpose == "policy" else "Verdict: correct"

    evaluate_sync(Agent(ScriptedModel(reply), temperature=0.7), [("One?", "1")], repeats=3, scorer="judge")
    assert len({request.seed for request in requests if request.purpose == "policy"}) == 3
    assert {request.temperature for request in requests if request.purpose == "scorer"} == {0}


@pytest.mark.parametrize("temperature", [-1, "hot", True, float("nan"), [0.5]])
def test_temperature_that_is_no_number_is_refused(temperature):
    with pytest.raises(UsageError, match="temperature must be a number"):
        Agent(ScriptedModel([]), temperature=temperature)
