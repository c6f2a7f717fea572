import os
import stat

import pytest

from forestep import Agent, ScriptedModel, evaluate_sync, load_report
from forestep.runs.writer import RunWriter
from tests.support.cli import forestep_here

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Only POSIX has these modes.")


@pytest.fixture(autouse=True)
def no_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def agent(**options):
    return Agent(ScriptedModel(lambda request: "Final Answer: Noted."), **options)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(folder):
    return [path.name for path in [folder, *folder.rglob("*")] if mode(path) != (0o700 if path.is_dir() else 0o600)]


def test_a_record_is_its_owners_alone_while_it_is_open(tmp_path):
    live = agent(record=tmp_path / "runs" / "live")
    live.run_sync("I live at 12 Larch Row.")
    assert (tmp_path / "runs" / "live" / "run.sqlite-wal").exists()
    assert open_to_others(tmp_path / "runs") == []


def test_an_evaluation_stays_its_owners_alone_when_it_is_read(tmp_path):
    evaluate_sync(agent(), [("I live at 12 Larch Row.", "Noted.")], out=tmp_path / "run")
    with RunWriter(tmp_path / "run") as run:
        run.note("stopped", "Ctrl-C.")
    load_report(tmp_path / "run")
    assert set(open_to_others(tmp_path / "run")) <= {"agent.yaml"}


@pytest.mark.parametrize("session", [None, "one"])
def test_a_record_that_was_left_open_is_closed_by_the_next_write(tmp_path, session):
    earlier = agent(record=tmp_path)
    earlier.run_sync("I live at 12 Larch Row.")
    for name in ["ended/0a.json", "locks/0a"]:
        (tmp_path / "pauses" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pauses" / name).touch()
    for path in [tmp_path, *tmp_path.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
    agent(record=tmp_path).run_sync("I have moved.", session=session)
    assert open_to_others(tmp_path) == []
    assert len(load_report(tmp_path).episodes) == 2


@pytest.mark.parametrize(("folder_mode", "own_files"), [(0o755, ["notes.txt", "pauses/rests.txt"]), (0o1777, [])])
def test_a_folder_of_the_users_own_keeps_its_mode(tmp_path, folder_mode, own_files):
    for name in own_files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    tmp_path.chmod(folder_mode)
    before = {path: mode(path) for path in [tmp_path, *tmp_path.rglob("*")]}
    agent(record=tmp_path).run_sync("I live at 12 Larch Row.")
    assert {path: mode(path) for path in before} == before
    assert mode(tmp_path / "run.sqlite") == 0o600


@pytest.mark.parametrize(
    ("command", "flag", "name"),
    [("tasks", "--out", "new.csv"), ("report", "--csv", "all.csv"), ("report", "--html", "all.html")],
)
def test_a_copy_of_a_records_text_is_its_owners_alone(tmp_path, command, flag, name):
    agent(record=tmp_path / "live").run_sync("I live at 12 Larch Row.")
    assert not forestep_here(command, tmp_path / "live", flag, tmp_path / name)
    assert mode(tmp_path / name) == 0o600
