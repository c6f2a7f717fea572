"""The loop runs without scipy, which only the encoder extra installs."""

import subprocess
import sys

WITHOUT_SCIPY = "import sys; sys.modules['scipy'] = None\n"
LOOP = """
from forestep import Agent, ScriptedModel, evaluate_sync, improve_sync, load_report

agent = Agent(ScriptedModel(lambda request: "Thought: Easy.\\nFinal Answer: 3"))
tasks = [(f"What is {number} plus {number % 2 + 3 - number}?", str(number % 2 + 3)) for number in range(30)]
evaluate_sync(agent, tasks, ["act", "react"], out="run")
assert load_report("run").comparisons
improve_sync(agent.replace(strategy="react"), tasks, out="better", methods="examples")
"""


def run_without_scipy(code, folder):
    command = [sys.executable, "-c", WITHOUT_SCIPY + code]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, cwd=folder)


def test_evaluating_comparing_and_improving_need_no_scipy(tmp_path):
    done = run_without_scipy(LOOP, tmp_path)
    assert done.returncode == 0, done.stderr


def test_encoder_loss_names_the_extra_that_brings_scipy(tmp_path):
    done = run_without_scipy(
        "sys.argv[1:] = ['encoder', 'loss', 'run']; from forestep.cli import main; main()", tmp_path
    )
    assert done.returncode == 2
    assert "scipy. Install the encoder extra" in " ".join(done.stderr.split())
