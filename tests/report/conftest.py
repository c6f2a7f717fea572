import shutil

import pytest

from forestep import Agent, ScriptedModel, ServiceError, evaluate_sync, tool
from forestep.core.concurrency import run_sync
from forestep.report.judging.judge import judge_runs
from forestep.report.viewer import following
from tests.report.shop import run_shop
from tests.support import browser as browsing
from tests.support.copies import SEED_RUN, add_copies
from tests.support.needs import missing
from tests.support.scripts import Corridor, question_in

MARKUP = '</script><img src="x" onerror="alert(1)"><b>$x$</b>'
PREDICTIONS = "\nPredictions:\n1. If a number comes back, then I answer.\n2. If nothing comes back, then I retry."


@tool(read_only=True)
def look(number: int) -> str:
    if number == 3:
        raise ValueError("Broken.")
    return f"{2 * number} {MARKUP}"


def reply(request):
    """Only preact solves task 2. Under react, 3 fails in a tool, 4 loops and 5 meets an outage."""
    if request.purpose == "reflect":
        return f"Diagnosis: I guessed. {MARKUP}\nPlan: look."
    number, predicts = int(question_in(request).split()[1]), "Predictions" in request.messages[0].content
    if number == 5 and not predicts:
        return ServiceError("Down.")
    if not request.messages[-1].content.startswith("Observation") or (number == 4 and not predicts):
        return f"Thought: I look. {MARKUP}\nAction: look({number}){PREDICTIONS}"
    right = number == 1 or (predicts and number != 3) or "I guessed" in request.text
    return f"Matched: {'none' if number == 2 else 1}\nFinal Answer: {2 * number if right else 99}"


def add_episodes(folder, strategies, *, count=5, model="scripted", **options):
    tasks = [(f"Double {number} {MARKUP}", 2 * number) for number in range(1, count + 1)]
    return evaluate_sync(Agent(ScriptedModel(reply, name=model), [look]), tasks, strategies, out=folder, **options)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running, beside which no async test can start."""
    if not browsing.find_chromium():
        missing("Chromium is not installed")
    with browsing.chromium() as running:
        yield running


@pytest.fixture(scope="session")
def sample():
    """What test modules need of this one."""
    return MARKUP, add_episodes


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    add_episodes(folder, "react,preact,preact:history=0,react+reflexion:feedback=oracle")
    judge = ScriptedModel(lambda request: "First: 70\nSecond: 20\nScore: 2", name="judge")
    run_sync(judge_runs([folder], judge, ["diversity", "direction"]))
    return folder


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    run_shop(folder)
    return folder


@pytest.fixture(scope="session")
def search(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    agent = Agent(ScriptedModel([]), environment=Corridor, environment_options={"length": 3})
    evaluate_sync(agent, [{"question": "Reach the door."}], "act+mcts:iterations=1|4:evaluator=reward", out=folder)
    return folder


@pytest.fixture(scope="session")
def copied_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copied")
    exec(SEED_RUN, {"folder": folder})
    add_copies(folder, range(2, 220))
    return folder


@pytest.fixture
def large_run(copied_run, tmp_path, monkeypatch):
    """220 tasks under two variants, which the viewer treats as it would many thousands. A test may add to it."""
    monkeypatch.setattr(following, "SMALL_REPORT", 100)
    return shutil.copytree(copied_run, tmp_path / "large")


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """Twelve strategies with the same score and almost the same cost, so their points in a chart coincide."""
    folder = tmp_path_factory.mktemp("crowd")
    add_episodes(folder, [f"preact:history={history}" for history in range(1000, 1012)], count=1)
    return folder
