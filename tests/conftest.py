import pytest
from hypothesis import settings

from forestep import load_model
from forestep.models import caller
from tests.support.needs import SMALL_MODEL, missing
from tests.support.server import MockServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """No test sees the user's own keys, model or data, or waits long between retries."""
    for name in ("FORESTEP_MODEL", "FORESTEP_DATA", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(caller, "FIRST_WAIT", 0.001)


@pytest.fixture
def server(monkeypatch):
    with MockServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


@pytest.fixture(scope="session")
def small_model():
    model = load_model(SMALL_MODEL, cache_gb=0.5)
    try:
        _ = model.engine
    except Exception as error:
        missing(f"{SMALL_MODEL} cannot be loaded: {error}")
    return model
