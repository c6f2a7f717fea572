import gc
import os
import signal
import uuid

import pytest
from hypothesis import settings

from forestep import Agent, ScriptedModel, evaluate_sync, load_model
from forestep.models import session
from tests.support.needs import SMALL_MODEL, missing
from tests.support.scripts import Corridor
from tests.support.server import MockServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

gc.set_threshold(20_000)  # As the command line does. Importing torch is then much quicker.

# A shell ignores Ctrl-C for its background jobs, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


HEAVY_FIXTURES = {"small_model", "browser", "server", "cluster"}


def pytest_collection_modifyitems(items):
    """Mark what `make check` leaves out, and start the longest test first so that other cores have work meanwhile."""
    for item in items:
        if HEAVY_FIXTURES.intersection(item.fixturenames):
            item.add_marker("heavy")
    items.sort(key=lambda item: item.path.name != "test_structure.py")


def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait for a process or a timer."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    gc.freeze()  # Otherwise every full collection walks all that torch and the other libraries have loaded.


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test sees the user's own keys, model, data or decided pauses, or waits long between retries."""
    for name in list(os.environ):
        if name.startswith(("FORESTEP_MODEL", "FORESTEP_DATA", "OPENAI_", "ANTHROPIC_", "GEMINI_", "OLLAMA_", "VLLM_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / f"state-{uuid.uuid4().hex}"))
    monkeypatch.setattr(session, "FIRST_WAIT", 0.001)


@pytest.fixture
def server(monkeypatch):
    with MockServer() as running:
        for name in ("OPENAI_BASE_URL", "GEMINI_BASE_URL", "VLLM_BASE_URL"):
            monkeypatch.setenv(name, running.url)
        for name in ("ANTHROPIC_BASE_URL", "OLLAMA_HOST"):
            monkeypatch.setenv(name, running.origin)
        yield running


@pytest.fixture(scope="session")
def small_model():
    model = load_model(SMALL_MODEL, cache_gb=0.5)
    try:
        _ = model.engine
    except Exception as error:
        missing(f"{SMALL_MODEL} cannot be loaded: {error}")
    return model


@pytest.fixture(scope="session")
def tiny(small_model, tmp_path_factory):
    """The name of a tiny random model with a real tokenizer."""
    from tests.support.tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tiny"), small_model.engine.vocabulary.tokenizer)


@pytest.fixture(scope="session")
def searched(tmp_path_factory):
    """A stored search over a user's own tasks, made without any model."""
    folder = tmp_path_factory.mktemp("searched")
    tasks = [{"question": f"Reach door {number}."} for number in range(24)]
    agent = Agent(ScriptedModel([]), environment=Corridor, environment_options={"length": 3})
    evaluate_sync(agent, tasks, "act+bfs:evaluator=reward:merge=false", out=folder)
    return folder
