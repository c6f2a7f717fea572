"""Planning problems as tasks: the user's own folder of PDDL files, or a benchmark's."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.benchmarks.suite import WHOLE_SOLUTIONS, Suite
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.environments.factory import EnvironmentFactory
from forestep.environments.strips.demonstrations import Demonstrations
from forestep.environments.strips.pddl import Domain, defines_domain, read_text
from forestep.environments.strips.problem import Problem
from forestep.environments.strips.wording import Wording
from forestep.environments.strips.world import Planning, true_simulator


def planning_suite(
    problems: Mapping[str, Problem],
    demonstrations: Demonstrations,
    options: Mapping[str, Any],
    search_options: str = "",
) -> Suite:
    """Make a task of each problem. `search_options`, such as `:depth=4`, join the defaults of BFS and MCTS."""
    wording = demonstrations.wording
    searches = {
        "bfs": f"act+bfs:width=5{search_options}",
        "mcts": f"act+mcts:iterations=8:returns=sum{search_options}",
        "lookahead": "act+lookahead:width=5",
    }
    return Suite(
        [Task(task_id, wording.task(problem, problem.start)) for task_id, problem in problems.items()],
        world=EnvironmentFactory.of(Planning, options, problems, demonstrations),
        scorer=true_simulator,
        defaults=WHOLE_SOLUTIONS | searches,
    )


def load_folder(folder: Path, options: Mapping[str, Any]) -> Suite:
    """Make a suite from a folder that holds one PDDL domain and its problems."""
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() == ".pddl")
    domains = [file for file in files if defines_domain(file)]
    if len(domains) != 1 or len(files) < 2:
        raise UsageError(
            f"A folder of tasks must hold one PDDL domain and its problems, in .pddl files. "
            f"{folder} has {len(domains)} domains and {len(files) - len(domains)} problems."
        )
    domain = Domain(domains[0])
    problems = {}
    for file in files:
        if file not in domains:
            task_id = file.relative_to(folder).with_suffix("").as_posix()
            problems[task_id] = domain.problem(file)
    suite = planning_suite(problems, Demonstrations(Wording()), options)
    return replace(suite, benchmark={"name": "PDDL", "domain": digest(read_text(domains[0]))[:8]})
