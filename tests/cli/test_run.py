import json
import os
import signal
import subprocess
import time

import pytest

from tests.support.cli import COMMAND, forestep, forestep_here, json_here
from tests.support.needs import REPOSITORY, SMALL_MODEL
from tests.support.server import HANG, call, error, says

TOOLS = """
import asyncio, os, time
print("noise at import")

def noisy() -> str:
    os.system("echo noise from a child")
    return "[bold red]markup[/] \\x1b[2J\\x1b]0;title\\x07 " + os.environ.get("OPENAI_API_KEY", "")

async def hangs() -> None:
    await asyncio.to_thread(time.sleep, 600)
"""


@pytest.fixture
def run(server, tmp_path):
    (tmp_path / "tools.py").write_text(TOOLS)
    return lambda *flags, **options: forestep(
        "run", "Go.", "-m", "openai:m", "--tools", tmp_path / "tools.py", *flags, **options
    )


def test_json_is_the_only_standard_output(server, run):
    server.script = [says(None, call("noisy", {"thought": "Try."})), says("Done.")]
    done = run("--json")
    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert result["answer"] == "Done."
    assert result["status"] == "answered"
    assert result["usage"]["calls"] == 2
    assert result["steps"][0].keys() >= {"kind", "thought", "calls", "predictions", "matched_prediction"}
    assert result["steps"][0]["calls"][0].keys() == {"id", "tool", "args", "observation"}


def test_outside_text_is_shown_as_text_and_keys_never(server, run):
    server.script = [says(None, call("noisy", {})), says("[link=x]Done[/link] \x1b[31m sk-secret-0123456789")]
    done = run(env=os.environ | {"OPENAI_API_KEY": "sk-secret-0123456789"})
    assert r"[bold red]markup[/] \x1b[2J" in done.stderr
    assert r"[link=x]Done[/link] \x1b[31m" in done.stdout
    assert not any(text in done.stdout + done.stderr for text in ("\x1b", "\x07", "sk-secret"))


def test_process_exits_although_a_tool_still_hangs(server, tmp_path):
    """Not in a forked process, which ends in another way."""
    server.script = [says(None, call("hangs", {})), says("Gave up.")]
    (tmp_path / "tools.py").write_text(TOOLS)
    command = [*COMMAND, "run", "Go.", "-m", "openai:m", "--tools", tmp_path / "tools.py", "--tool-timeout", "0.2"]
    done = subprocess.run([*command, "--read-only"], input="", capture_output=True, text=True, timeout=240)
    assert done.returncode == 0
    assert ("timed out" in done.stderr) is True


@pytest.mark.parametrize(("said", "ran"), [("y\n", True), ("not today\n", False), ("", False)])
def test_approve_asks_before_a_write(server, run, said, ran):
    server.script = [says(None, call("noisy", {})), says("Done.")]
    assert ("noise from a child" in run("--approve", input=said).stdout) == ran


def test_failed_service_exits_with_1_and_keeps_the_steps(server, run):
    server.script = [says(None, call("noisy", {})), error(401, "Bad key.")]
    done = run("--json")
    assert done.returncode == 1
    assert len(json.loads(done.stdout)["steps"]) == 1
    assert "Bad key" in done.stderr.splitlines()[-1]


def test_interrupt_keeps_the_steps(server):
    server.script = [says(None, call("calculator", {"expression": "6 * 7"})), HANG]
    with subprocess.Popen([*COMMAND, "run", "Go.", "-m", "openai:m", "--json"], stdout=subprocess.PIPE) as process:
        while len(server.requests) < 2 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=30)[0])
    assert process.returncode == 130
    assert result["status"] == "interrupted"
    assert result["steps"][0]["calls"][0]["observation"] == "42"


@pytest.mark.parametrize(
    "flags", [["--tools", "nowhere.py"], ["--db", "nowhere.db"], ["-s", "nope"], ["--max-steps", "0"]]
)
def test_wrong_usage_exits_with_2_and_one_line(flags):
    done = forestep("run", "Go.", *flags)
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1
    assert done.stdout == ""


def test_example_tools_run_on_the_embedded_engine(small_model):
    tools = REPOSITORY / "examples/geometry.py"
    flags = ["-m", SMALL_MODEL, "--tools", tools, "--max-steps", 1]
    (call,) = json_here("run", "What is the area of a square with side 4?", *flags)["steps"][0]["calls"]
    assert call["tool"] in ("determine_formula", "calculate_expression")


def test_resumed_run_sees_its_earlier_changes_to_csv_tables(server, tmp_path):
    (tmp_path / "orders.csv").write_text("id\n1\n2\n")
    command = ["run", "Go.", "-m", "openai:m", "--db", tmp_path / "orders.csv", "--allow-writes", "--json"]
    server.script = [says(None, call("sql", {"query": "delete from orders where id = 1"})), error(400, "Down.")]
    assert forestep(*command, "--out", tmp_path / "run").returncode == 1
    server.script = [says(None, call("sql", {"query": "select id from orders"})), says("Done.")]
    steps = json.loads(forestep(*command, "--out", tmp_path / "run").stdout)["steps"]
    assert steps[1]["calls"][0]["observation"] == "id\n2"


def test_a_session_goes_on_in_another_command_until_it_is_forgotten(server, tmp_path, capfd):
    server.script = lambda request: says(f"Final Answer: {json.dumps(request).count('Larch')}")
    flags = ["-m", "openai:m", "--record", tmp_path, "--session", "one", "--no-stream", "--deps"]
    assert forestep_here("run", "I live in Larch Row.", *flags, "customer=c17") == 0
    assert forestep_here("run", "Where?", *flags, "customer=c18") == 2
    assert forestep_here("run", "Where?", *flags, "c17") == 2
    assert forestep_here("run", "Where?", *flags, "customer=c17") == 0
    assert [forestep_here("forget", tmp_path, "one") for _ in range(2)] == [0, 2]
    assert forestep_here("run", "Where?", *flags, "customer=c18") == 0
    assert capfd.readouterr().out.splitlines() == ["1", "1", "Deleted the session one.", "0"]
