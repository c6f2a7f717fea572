import asyncio
import json
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from forestep import Agent, Call, ScriptedModel, UsageError, evaluate_sync, load_report, tool
from forestep.core.graph import files_of
from forestep.evaluation.cluster.driver import Place, places
from forestep.evaluation.cluster.worker import Relay
from forestep.runs.journal import Saved
from forestep.runs.reader import RunReader
from tests.support.cli import COMMAND
from tests.support.cluster import ADDRESS, kill_tree, two_nodes, wait_for
from tests.support.tiny import save_random_adapter

NEIGHBOUR = "def twice(number):\n    return 2 * number\n"
TOOLS = """
import os
from neighbour import twice

def double(number: int) -> int:
    return twice(number)

def verify(answer):
    return True

def score(answer, steps):
    return not os.path.exists(__file__)
"""
DRIVER = """
import sys, time
from pathlib import Path
from forestep import Agent, Database, ScriptedModel, evaluate_sync, tool
from neighbour import twice

outside, ray = Path(sys.argv[1]), (sys.argv[2:] or [None])[0]

def note(name, line):
    with (outside / name).open("a") as file:
        file.write(f"{line}\\n")

def pay(number: int) -> int:
    note("paid", number)
    return twice(number)

@tool(read_only=True)
def wait() -> str:
    note("waiting", "")
    while not (outside / "go").exists():
        time.sleep(0.05)
    return "Go on."

def reply(request):
    turns = request.text.rpartition("Question: Pay ")[2]
    number, step = int(turns.split()[0]), turns.count("Observation:")
    note("asked", f"{number} {step}")
    steps = [f"Action: pay({number})", "Action: wait()", 'Action: sql("SELECT name FROM people")']
    return steps[step] if step < 3 else f"Final Answer: {2 * number + (number % 5 == 0)}"

agent = Agent(ScriptedModel(reply), [pay, wait, Database("people.csv")], tool_timeout=None)
tasks = [(f"Pay {number}", 2 * number) for number in range(20)]
report = evaluate_sync(agent, tasks, "act", out=outside / "run", ray=ray, concurrency=3, allow_writes=True)
sys.exit(report.stopped)
"""
VARIANTS = """
import json, os, sys
from forestep import Agent, ScriptedModel, evaluate_sync
from neighbour import twice

async def present(question, history):
    return "on the driver" if os.path.exists(__file__) else twice(len(history))

def agent(instructions):
    reply = lambda request: "Final Answer: " + ("0" if "Say zero" in request.text else "9")
    return Agent(ScriptedModel(reply), strategy="act", instructions=instructions)

tasks = [{"question": "Hello.", "answer": "0"}, {"question": "Hi.", "turns": ["And now?"], "answer": "4"}]
report = evaluate_sync({"present": present, "old": agent(""), "new": agent("Say zero.")}, tasks, ray=sys.argv[1])
print(json.dumps({row.name: row.solved for row in report.results}))
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    files = {"neighbour.py": NEIGHBOUR, "tools.py": TOOLS, "driver.py": DRIVER, "people.csv": "name\nAda\n"}
    files |= {"variants.py": VARIANTS, "tasks.csv": "question\nDouble 1\nDouble 2\n"}
    for name, text in files.items():
        (home / name).write_text(text)
    with two_nodes(home) as running:
        yield running


def lines(file):
    return file.read_text().splitlines() if file.exists() else []


def results(folder):
    with RunReader(folder / "run") as run:
        traces = [[step.to_dict() for step in run.trace(each.id)[0]] for each in run.outcomes()]
        return [replace(each, seconds=0) for each in run.outcomes()], traces


def test_an_embedded_model_and_the_users_files_reach_workers_that_cannot_see_them(cluster, tiny):
    save_random_adapter(tiny, cluster.hidden / "adapter")
    (cluster.hidden / "tuned.yaml").write_text("adapter: adapter\n")
    flags = ["--tools", "tools.py", "--scorer", "tools.py", "--read-only", "--max-steps", 1, "--model", tiny, "--json"]
    flags += ["--agent", "tuned.yaml"]
    command = [*COMMAND, "eval", "tasks.csv", "-s", "act", *flags, "--model-option", "max_tokens=20", "--ray", ADDRESS]
    with cluster.start(*command, cwd=cluster.hidden, stdout=subprocess.PIPE) as driver:
        (row,) = json.loads(driver.stdout.read())["results"]
    assert driver.returncode == 0
    assert row["solved"] == 2
    assert row["errors"] == 0
    assert row["usage"]["calls"] == 2


def test_agents_and_a_function_are_compared_on_the_workers(cluster):
    with cluster.start(sys.executable, "variants.py", ADDRESS, cwd=cluster.hidden, stdout=subprocess.PIPE) as driver:
        printed = driver.stdout.read()
    assert json.loads(printed.splitlines()[-1]) == {"present": 2, "old": 0, "new": 1}


PICTURES = """
import sys
from pathlib import Path
from forestep import Agent, File, ScriptedModel, evaluate_sync, tool

def make_tools():
    return [tool(lambda: File(data=b"GIF89a taken"), name="look", read_only=True)]

def reply(request):
    seen = [file.data[7:].decode() for message in request.messages for file in message.files]
    return "Action: look()" if len(seen) < 2 else "Final Answer: " + " ".join(seen)

Path("sent.gif").write_bytes(b"GIF89a sent")
Path("pictures.csv").write_text("question,answer,files\\nWhat?,sent taken,sent.gif")
agent = Agent(ScriptedModel(reply), make_tools=make_tools)
evaluate_sync(agent, "pictures.csv", "act", out=sys.argv[1], ray=sys.argv[2])
"""


def test_a_tasks_picture_reaches_a_worker_and_a_tools_comes_back(cluster, tmp_path):
    with cluster.start(sys.executable, "-c", PICTURES, tmp_path, ADDRESS, cwd=cluster.hidden):
        pass
    with RunReader(tmp_path) as run:
        (outcome,) = run.outcomes()
        assert outcome.score == 1
        assert [file.data for file in files_of(run.path(outcome.id))] == [b"GIF89a sent", b"GIF89a taken"]


READING = """
import sys
from pathlib import Path
from forestep import evaluate_sync

word = Path(sys.argv[1], "word.txt")
for text in ("good", "poor"):
    word.write_text(text)
    report = evaluate_sync(lambda question: word.read_text(), [("Say.", "good")], out=sys.argv[1], ray=sys.argv[2])
print([row.solved for row in report.results])
"""


def test_an_edit_to_a_file_that_only_a_worker_opened_is_a_new_variant(cluster, tmp_path):
    command = [sys.executable, "-c", READING, tmp_path, ADDRESS]
    with cluster.start(*command, cwd=cluster.hidden, stdout=subprocess.PIPE) as driver:
        assert json.loads(driver.stdout.read().splitlines()[-1]) == [1, 0]


IMPROVE = """
import sys
from forestep import Agent, ScriptedModel, improve_sync

def reply(request):
    number = int(request.text.rpartition("Double ")[2].split()[0])
    return f"Final Answer: {2 * number * (number < 10 or request.text.count('Question: Double') > 1)}"

tasks = [(f"Double {number}", 2 * number) for number in range(1, 19)]
agent = Agent(ScriptedModel(reply), strategy="act")
print(improve_sync(agent, tasks[:10], test=tasks[10:], out="better", methods="examples", ray=sys.argv[1]).adopted)
"""


def test_what_improve_learns_reaches_workers_that_cannot_see_its_folder(cluster):
    with cluster.start(sys.executable, "-c", IMPROVE, ADDRESS, cwd=cluster.hidden, stdout=subprocess.PIPE) as driver:
        assert driver.stdout.read() == "True\n"


def test_killing_a_node_loses_and_doubles_nothing(cluster, tmp_path):
    alone, spread = tmp_path / "alone", tmp_path / "spread"
    alone.mkdir(), spread.mkdir(), (alone / "go").touch()
    subprocess.run([sys.executable, "driver.py", alone], cwd=cluster.hidden, check=True)

    def all_saved():
        with RunReader(spread / "run") as run:
            return run._value("SELECT count(*) FROM model_calls") == 12

    with cluster.start(sys.executable, "driver.py", spread, ADDRESS, cwd=cluster.hidden) as driver:
        try:
            wait_for(lambda: len(lines(spread / "waiting")) == 6 and all_saved())  # Three on each node.
            kill_tree(cluster.nodes[1])
            (spread / "go").touch()
            assert driver.wait(180) == 0
        finally:
            driver.kill()
    assert len(lines(spread / "waiting")) == 20 + 3  # Only the reads that the node died in ran again.
    assert sorted(map(int, lines(spread / "paid"))) == list(range(20))
    assert sorted(lines(spread / "asked")) == sorted(lines(alone / "asked"))
    assert results(spread) == results(alone)
    assert load_report(spread / "run").results[0].solved == 16


async def test_a_write_waits_until_the_driver_has_recorded_it():
    relay = Relay(Saved({}, {}), None)
    writing = asyncio.create_task(relay.begin("key", Call("pay", {})))
    assert [method for method, _ in await relay.collect()] == ["begin"]
    await asyncio.sleep(0.01)
    assert not writing.done()
    collecting = asyncio.create_task(relay.collect())
    await asyncio.wait_for(writing, 10)
    collecting.cancel()


def test_an_embedded_model_gets_each_gpu_or_else_each_whole_node():
    def node(name, alive=True, **resources):
        return {"NodeID": name, "Alive": alive, "Resources": resources}

    plain = [node("head"), node("a", CPU=8), node("gone", False, CPU=8)]
    assert places(plain, embedded=True) == [Place("a", 8)]
    assert places([*plain, node("b", CPU=4, GPU=2)], embedded=True) == [Place("b", 0, 1)] * 2
    assert places([*plain, node("b", CPU=4, GPU=2)], embedded=False) == [Place("a", 1), Place("b", 1)]


def test_what_cannot_travel_and_a_wrong_address_are_refused_before_connecting():
    lock = threading.Lock()

    @tool(read_only=True)
    def locked() -> bool:
        return lock.locked()

    with pytest.raises(UsageError, match=r"cannot be sent.*lock"):
        evaluate_sync(Agent(ScriptedModel([]), [locked]), [("1+1?", 2)], ray="nowhere")
    with pytest.raises(UsageError, match="Write HOST:PORT"):
        evaluate_sync(Agent(ScriptedModel([])), [("1+1?", 2)], ray="nowhere")
