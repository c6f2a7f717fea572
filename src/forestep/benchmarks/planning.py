"""Planning problems as tasks: the user's own folder of PDDL files, or a benchmark's."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.environments.factory import EnvironmentFactory
from forestep.environments.strips.demonstrations import Demonstrations
from forestep.environments.strips.planning import Planning, true_simulator
from forestep.environments.strips.problem import Problem
from forestep.environments.strips.reading import Domain, read_text
from forestep.environments.strips.wording import Wording
from forestep.tasks.suite import WHOLE_SOLUTIONS, Suite


def planning_suite(
    problems: Mapping[str, Problem], demonstrations: Demonstrations, options: Mapping[str, Any], limits: str = ""
) -> Suite:
    """`limits` holds more default options for both tree searches."""
    return Suite(
        [Task(name, demonstrations.wording.task(problem, problem.start)) for name, problem in problems.items()],
        world=EnvironmentFactory.of(Planning, options, problems, demonstrations),
        scorer=true_simulator,
        defaults=WHOLE_SOLUTIONS
        | {"bfs": f"act+bfs:width=5{limits}", "mcts": f"act+mcts:iterations=8:returns=sum{limits}"},
    )


def load_folder(folder: Path, options: Mapping[str, Any]) -> Suite:
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() == ".pddl")
    domains = [file for file in files if re.search(r"\(\s*define\s*\(\s*domain\b", re.sub(r";.*", "", read_text(file)))]
    if len(domains) != 1 or len(files) < 2:
        raise UsageError(
            f"A folder of tasks must hold one PDDL domain and its problems, in .pddl files. "
            f"{folder} has {len(domains)} domains and {len(files) - len(domains)} problems."
        )
    domain = Domain(domains[0])
    problems = {
        file.relative_to(folder).with_suffix("").as_posix(): domain.problem(file)
        for file in files
        if file != domains[0]
    }
    suite = planning_suite(problems, Demonstrations(Wording()), options)
    return replace(suite, benchmark={"name": "PDDL", "domain": digest(read_text(domains[0]))[:8]})
