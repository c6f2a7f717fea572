"""Blocksworld (Valmeekam and colleagues, 2022), in RAP's `split_v2`: a split holds the problems of one plan length."""

import json
import random
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.agent.strategy import Strategy
from forestep.benchmarks.benchmark import Benchmark
from forestep.benchmarks.block_problems import unseen_problems
from forestep.benchmarks.download import Download
from forestep.benchmarks.planning import planning_suite
from forestep.environments.strips.demonstrations import Demonstrations
from forestep.environments.strips.problem import Atom, Problem, State
from forestep.environments.strips.reading import Domain
from forestep.environments.strips.wording import Wording
from forestep.prompts import render
from forestep.tasks.suite import Move, Suite

SHOTS = 4
_LISTS = "examples/CoT/blocksworld/data"
_DOMAIN = f"{_LISTS}/generated_domain.pddl"
_SPLIT, _FULL = f"{_LISTS}/split_v2/split_v2_step_{{}}_data.json", f"{_LISTS}/full_data/step_{{}}.json"

_COLOURS = {"a": "red", "b": "blue", "c": "orange", "d": "yellow", "e": "white"}
_BLOCKS = {colour: block for block, colour in _COLOURS.items()}
_COLOUR = f"({'|'.join(_BLOCKS)})"
_FACTS = {
    "on": "{} is on {}",
    "ontable": "{} is on the table",
    "clear": "{} is clear",
    "holding": "the hand holds {}",
    "handempty": "the hand is empty",
}
_ACTIONS = {
    "pick-up": "pick up the {} block",
    "put-down": "put down the {} block",
    "stack": "stack the {} block on the {} block",
    "unstack": "unstack the {} block from the {} block",
}


class English(Wording):
    def rules(self, problem: Problem) -> str:
        return render("blocksworld")

    def most_actions(self, problem: Problem, *, any_state: bool) -> int:
        return super().most_actions(problem, any_state=True) if any_state else len(problem.objects)

    def fact(self, fact: Atom) -> str:
        return _FACTS[fact[0]].format(*(_COLOURS[block] for block in fact[1:]))

    def action(self, action: Atom) -> str:
        return _ACTIONS[action[0]].format(*(_COLOURS[block] for block in action[1:]))

    def read_facts(self, text: str) -> State:
        text = re.sub(rf"(?:the )?{_COLOUR}(?: block)?", r"\1", text.lower()).replace(" on top of ", " on ")
        return frozenset(
            (name, *(_BLOCKS[colour] for colour in found.groups()))
            for name, phrase in _FACTS.items()
            for found in re.finditer(phrase.replace("{}", _COLOUR), text)
        )

    def read_action(self, line: str, problem: Problem) -> Atom | None:
        """As upstream reads it: a verb, and the right number of blocks in order of mention."""
        line = line.lower()
        verb = re.search(r"\b(unstack|stack|pick[ -]?up|put[ -]?down)\b", line)
        if verb is None:
            return None
        name = re.sub(r"(pick|put)[ -]?", r"\1-", verb[1])
        blocks = [_BLOCKS[colour] for colour in dict.fromkeys(re.findall(rf"\b{_COLOUR}\b", line))]
        return (name, *blocks) if len(blocks) == _ACTIONS[name].count("{}") else None


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    length = int(split.removeprefix("train-"))
    tested, everything = (json.loads((folder / name.format(length)).read_text()) for name in (_SPLIT, _FULL))
    domain, wording = Domain(folder / _DOMAIN), English()

    def solved(row: list[str]) -> tuple[Problem, list[Atom]]:
        return domain.problem(folder / row[0]), [tuple(line.strip("()").split()) for line in row[1].splitlines()]

    shown = random.Random(seed).sample([row for row in everything if row not in tested], SHOTS)
    if split.startswith("train"):
        # Renaming keeps a problem's length, so only upstream's problems of this length can be equal to one of ours.
        unseen = unseen_problems(domain.operators, (solved(row)[0] for row in everything), length)
        cases = {f"{split}/{place}": case for place, case in enumerate(unseen)}
    else:
        cases = {"/".join(Path(row[0]).with_suffix("").parts[-2:]): solved(row) for row in tested}

    def privileges(strategy: Strategy) -> list[str]:
        return ["depth limit is the shortest plan's length"] * (getattr(strategy.search, "depth", None) == length)

    problems = {name: problem for name, (problem, _) in cases.items()}
    suite = planning_suite(problems, Demonstrations(wording, list(map(solved, shown))), options, f":depth={length}")
    return replace(
        suite, privileges=privileges, solution=lambda task: [Move(wording.action(it)) for it in cases[task][1]]
    )


BENCHMARK = Benchmark(
    "blocksworld",
    [f"{kind}{length}" for kind in ("", "train-") for length in (4, 2, 6, 8, 10, 12)],
    [
        Download(
            "https://raw.githubusercontent.com/maitrix-org/llm-reasoners/f94e5ac2cb9788c3d7d7dbf2173884ed4088e4b2",
            [_DOMAIN, *(name.format(length) for length in range(2, 13, 2) for name in (_SPLIT, _FULL))],
            "d3e56f34d276b06fe05156379bfd73aea9cebb00438de9c6964faf059f9fde30",
        ),
        Download(
            "https://raw.githubusercontent.com/karthikv792/LLMs-Planning/34e6841f81ca7708f2f8b8241504bfe8a908e40b",
            [
                f"llm_planning_analysis/instances/blocksworld/{kind}/instance-{number}.pddl"
                for kind, count in (("generated_basic", 501), ("generated_basic_3", 101))
                for number in range(1, count + 1)
            ],
            "af10d6c780411aee6def067edf0c851ef62b2f3cd6cf1cafec8b9bc6d5edbf69",
            into="LLMs-Planning",
        ),
    ],
    load,
)
