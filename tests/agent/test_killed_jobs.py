"""A long job whose process is killed, and which is then resumed."""

import json
import signal
from pathlib import Path

import pytest

from tests.support.processes import run_module

pytestmark = pytest.mark.heavy


def run(folder, mode, *kill_at):
    return run_module("tests.support.killed_long_job", folder, mode, *kill_at, cwd=Path(__file__).parents[2])


def killed_and_resumed(folder, mode, moment):
    assert run(folder, mode, moment).returncode == -signal.SIGKILL
    resumed = run(folder, mode)
    assert resumed.returncode == 0, resumed.stderr
    assert (folder / "refunds.log").read_text() == "50\n"
    return json.loads(resumed.stdout)


@pytest.mark.parametrize("mode", ["saved", "paused"])
def test_a_kill_around_a_summary_or_a_sub_agents_write_changes_nothing(tmp_path, mode):
    calm = json.loads(run(tmp_path / "calm", mode).stdout)
    replies = (tmp_path / "calm" / "replies.log").read_text().splitlines()
    summaries = [place for place, reply in enumerate(replies) if reply.startswith("summary")]
    assert summaries[0] < replies.index("desk pays") < summaries[-1]
    around = [replies[place + offset] for place in (summaries[0], summaries[-1]) for offset in (0, 1)]
    for moment in [*around, "desk pays", "desk answers"]:
        assert killed_and_resumed(tmp_path / moment, mode, moment) == calm
        if mode == "saved":
            assert (tmp_path / moment / "replies.log").read_text().splitlines() == replies


@pytest.mark.parametrize("mode", ["saved", "paused"])
def test_a_kill_inside_a_sub_agents_write_leaves_it_in_doubt_and_unrepeated(tmp_path, mode):
    result = killed_and_resumed(tmp_path, mode, "write")
    (write,) = result["steps"][9]["calls"][0]["steps"][0]["calls"]
    assert result["answer"] == "All read."
    assert "may or may not" in write["observation"]
