"""A user's project on disk, evaluated each time in a process that has none of its modules yet."""

import gc
import logging
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from forestep import Agent, Call, Gate, ScriptedModel, evaluate_sync
from forestep.agent_file.references import load_reference
from tests.support.processes import FORKED


@dataclass
class Evaluated:
    passed: bool
    ran: list[str]
    """The variant of each episode that ran."""
    names: list[str]
    said: str
    """The warnings, the gate's result, and how the last variant differs from the first."""


def relay(request):
    """Call the tool `look`, and answer with its result."""
    last = request.messages[-1].content
    if last.startswith("Observation: "):
        return f"Final Answer: {last.removeprefix('Observation: ').splitlines()[0]}"
    return Call("look", {})


def agent(*tools, **options):
    return Agent(ScriptedModel(relay), tools, "act", **options)


def evaluate_here(agents, answer="good", tasks=1, **options):
    ran, said = [], []
    listener = logging.Handler()
    listener.emit = lambda record: said.append(record.getMessage())
    logging.getLogger("forestep").addHandler(listener)
    try:
        questions = [(f"Look {number}.", answer) for number in range(tasks)]
        options = {"out": "run", "allow_writes": True, "concurrency": 1} | options
        report = evaluate_sync(agents, questions, on_episode=lambda outcome: ran.append(outcome.variant), **options)
    finally:
        logging.getLogger("forestep").removeHandler(listener)
    gate = Gate(min_score=1).check(report)
    said += [str(gate), *report.differences(report.results[-1])]
    return Evaluated(gate.passed, ran, [row.name for row in report.results], "\n".join(said))


def _call(folder, reference, options):
    gc.freeze()  # A collection would copy all the memory that the fork shares.
    os.chdir(folder)
    sys.dont_write_bytecode = True  # Python trusts a `.pyc` after an edit of the same length in the same second.
    sys.path.insert(0, str(folder))
    return load_reference(reference)(**options)


class Project:
    """Its `main.py` has a function `run`, which by default evaluates an agent with the tool `look` of `tools.py`."""

    MAIN = """
from tests.support.project import agent, evaluate_here

def run(**options):
    from tools import look
    return evaluate_here(agent(look), **options)
"""

    def __init__(self, folder, files):
        self.folder = Path(folder)
        for name, text in ({"main.py": self.MAIN} | files).items():
            self.write(name, text)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def edit(self, name, old="good", new="poor"):
        file = self.folder / name
        assert old.encode() in file.read_bytes()
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))

    def evaluate(self, **options):
        with ProcessPoolExecutor(1, FORKED) as process:
            return process.submit(_call, self.folder, "main.py:run", options).result()
