"""Blocksworld problems for training. No plan of theirs passes through a test problem, whatever the blocks are called.

The tests hold nearly every way to stack three or four blocks, so these problems stack five.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, permutations

from forestep.environments.strips.problem import Atom, Literals, Operator, Problem, State

BLOCKS = "abcde"
_BLOCK_TYPES = frozenset({"object"})

Case = tuple[Problem, list[Atom]]
"""A problem with a shortest plan."""
Position = tuple[State, frozenset[Atom]]
"""A state and a goal."""

_STACKINGS_BY_LENGTH = {4: 40, 6: 70, 8: 80, 10: 70, 12: 40, 14: 20}
_DIGS_BY_BLOCKS = {3: 30, 4: 120}


def unseen_problems(operators: Mapping[str, Operator], tests: Iterable[Problem], length: int) -> list[Case]:
    """Return every stacking problem of a length, in a fixed random order. No two are equal under a renaming."""
    rng = random.Random(f"{length} steps")
    tested = _under_any_renaming(tests)
    seen: set[Position] = set()
    unseen = []
    for case in _stacking_problems(operators, length):
        problem, _ = case
        if _start_of(problem) not in seen and tested.isdisjoint(positions(case)):
            seen |= _under_any_renaming([problem])
            unseen.append(_named_at_random(case, rng))
    return rng.sample(unseen, len(unseen))


def mixed_problems(operators: Mapping[str, Operator], tests: Iterable[Problem]) -> list[Case]:
    """Return problems of mixed lengths, in a fixed random order.

    Those of three and four blocks ask for a block to be dug out, as no test does. They show states of the tests' sizes.
    """
    rng = random.Random(0)
    tested = _under_any_renaming(tests)
    cases = []
    for length, count in _STACKINGS_BY_LENGTH.items():
        unseen = [case for case in _stacking_problems(operators, length) if tested.isdisjoint(positions(case))]
        cases += _draw(unseen, count, rng)
    for blocks, count in _DIGS_BY_BLOCKS.items():
        cases += _draw(list(_digging_problems(operators, blocks)), count, rng)
    return rng.sample(cases, len(cases))


def positions(case: Case) -> set[Position]:
    """Return each state along the plan, from the start to the end, paired with the goal."""
    problem, plan = case
    goal = frozenset(problem.goal.true)
    return {(state, goal) for state in problem.states(plan)}


def _start_of(problem: Problem) -> Position:
    return problem.start, frozenset(problem.goal.true)


def _under_any_renaming(problems: Iterable[Problem]) -> set[Position]:
    """Return the problems' starts and goals, under every way to name their blocks."""
    renamed: set[Position] = set()
    for problem in problems:
        if _start_of(problem) in renamed:
            continue
        for order in permutations(BLOCKS, len(problem.objects)):
            names = dict(zip(problem.objects, order, strict=True))
            renamed.add(_start_of(_rename_problem(problem, names)))
    return renamed


def _draw(candidates: Sequence[Case], count: int, rng: random.Random) -> list[Case]:
    """Draw `count` different problems, each a candidate whose blocks are named at random."""
    drawn: dict[Position, Case] = {}
    while len(drawn) < count:
        problem, plan = _named_at_random(rng.choice(candidates), rng)
        drawn[_start_of(problem)] = problem, plan
    return list(drawn.values())


def _named_at_random(case: Case, rng: random.Random) -> Case:
    problem, plan = case
    names = dict(zip(problem.objects, rng.sample(BLOCKS, len(problem.objects)), strict=True))
    return _rename_problem(problem, names), [_rename_atom(action, names) for action in plan]


def _stacking_problems(operators: Mapping[str, Operator], length: int) -> Iterator[Case]:
    """Yield the problems of five blocks whose shortest plan has this length, with that plan."""
    for start in _starts(operators, len(BLOCKS)):
        for goal, plan in _goals(_shortest_plans(start, length), length):
            yield replace(start, goal=Literals(goal)), plan


def _digging_problems(operators: Mapping[str, Operator], blocks: int) -> Iterator[Case]:
    """Yield the problems whose goal is to hold a block that has others on it."""
    for start in _starts(operators, blocks):
        plans = _shortest_plans(start, 2 * blocks)
        for block in start.objects:
            goal = ("holding", block)
            if ("clear", block) not in start.start:
                plan = next(plan for state, plan in plans.items() if goal in state)
                yield replace(start, goal=Literals((goal,))), plan


def _starts(operators: Mapping[str, Operator], count: int) -> Iterator[Problem]:
    """Yield a problem, with no goal yet, for each way to stand `count` blocks in towers."""
    blocks = BLOCKS[:count]
    for heights in _partitions(count, count):
        yield Problem(operators, dict.fromkeys(blocks, _BLOCK_TYPES), _towers(blocks, heights), Literals())


def _goals(plans: Mapping[State, list[Atom]], length: int) -> Iterator[tuple[tuple[Atom, ...], list[Atom]]]:
    """Yield each stacking that takes exactly `length` actions to reach, with its shortest plan."""
    for state, plan in plans.items():
        goal = _stacking(state)
        if len(plan) != length or not goal:
            continue
        # A goal says only what is on what, so a nearer state may meet it too.
        nearest = next(reached for reached in plans if reached.issuperset(goal))
        if len(plans[nearest]) == length:
            yield goal, plans[nearest]


def _partitions(total: int, tallest: int) -> Iterator[tuple[int, ...]]:
    """Yield every way to split `total` blocks into towers, as their heights from the tallest down."""
    if not total:
        yield ()
    for first in range(min(total, tallest), 0, -1):
        for rest in _partitions(total - first, first):
            yield (first, *rest)


def _towers(blocks: str, heights: tuple[int, ...]) -> State:
    facts: set[Atom] = {("handempty",)}
    for height in heights:
        tower, blocks = blocks[:height], blocks[height:]
        facts.add(("clear", tower[0]))
        facts.add(("ontable", tower[-1]))
        for upper, lower in pairwise(tower):
            facts.add(("on", upper, lower))
    return frozenset(facts)


def _shortest_plans(problem: Problem, longest: int) -> dict[State, list[Atom]]:
    """Return a shortest plan to each state within `longest` actions, nearest first."""
    plans: dict[State, list[Atom]] = {problem.start: []}
    queue = [problem.start]
    for state in queue:
        if len(plans[state]) == longest:
            continue
        for action in problem.actions(state):
            after = problem.after(state, action)
            if after not in plans:
                plans[after] = [*plans[state], action]
                queue.append(after)
    return plans


def _stacking(state: State) -> tuple[Atom, ...]:
    return tuple(sorted(fact for fact in state if fact[0] == "on"))


def _rename_atom(atom: Atom, names: Mapping[str, str]) -> Atom:
    return (atom[0], *(names[block] for block in atom[1:]))


def _rename_problem(problem: Problem, names: Mapping[str, str]) -> Problem:
    goal = Literals(tuple(sorted(_rename_atom(fact, names) for fact in problem.goal.true)))
    start = frozenset(_rename_atom(fact, names) for fact in problem.start)
    objects = dict.fromkeys(sorted(names.values()), _BLOCK_TYPES)
    return Problem(problem.operators, objects, start, goal)
