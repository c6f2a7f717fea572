import pytest

from tests.support.needs import REPOSITORY


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path, monkeypatch):
    """Each example runs in an empty folder that has the repository's `examples`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
