"""Blocksworld problems for training, generated so as to keep clear of the test problems."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, permutations

from forestep.environments.strips.problem import Atom, Literals, Operator, Problem, State

BLOCKS = "abcde"
_BLOCK_TYPES = frozenset({"object"})

Shape = tuple[tuple[Atom, ...], tuple[Atom, ...]]
Case = tuple[Problem, list[Atom]]
"""A problem with a shortest plan."""
Position = tuple[State, frozenset[Atom]]
"""A state and a goal."""

MIXED_LENGTHS = (4, 6, 8, 10, 12, 14)
_PROBLEMS_PER_LENGTH = {3: 8, 4: 60, 5: 12}
"""How many problems of a length to draw for each number of blocks, in about the tests' proportions."""
_DRAWS_PER_PROBLEM = 10


def shape(problem: Problem) -> Shape:
    """Return a key that two problems share exactly when renaming blocks turns one into the other."""
    names = sorted(problem.objects)
    shapes = []
    for order in permutations(BLOCKS[: len(names)]):
        renamed = _rename_problem(problem, dict(zip(names, order, strict=True)))
        shapes.append((tuple(sorted(renamed.start)), tuple(sorted(renamed.goal.true))))
    return min(shapes)


def unseen_problems(operators: Mapping[str, Operator], tests: Iterable[Problem], length: int) -> list[Case]:
    """Return problems with their shortest plans, in a fixed random order and with blocks named at random.

    No two have the same shape, and none has the shape of a test problem.
    """
    rng = random.Random(length)
    seen_shapes = {shape(problem) for problem in tests}
    unseen = []
    for problem, plan in _all_problems(operators, [length]):
        problem_shape = shape(problem)
        if problem_shape in seen_shapes:
            continue
        seen_shapes.add(problem_shape)
        blocks = list(problem.objects)
        names = dict(zip(blocks, rng.sample(blocks, len(blocks)), strict=True))
        renamed_plan = [_rename_atom(action, names) for action in plan]
        unseen.append((_rename_problem(problem, names), renamed_plan))
    return rng.sample(unseen, len(unseen))


def mixed_problems(operators: Mapping[str, Operator], tests: Iterable[Case]) -> list[Case]:
    """Return problems of mixed lengths, in a fixed random order, whose plans share no position with the tests'.

    Positions are compared with the blocks' names. Four blocks allow so few shapes that the tests hold most of them.
    """
    rng = random.Random(0)
    test_positions: set[Position] = set()
    for case in tests:
        test_positions |= positions(case)
    candidates: dict[tuple[int, int], list[Case]] = defaultdict(list)
    for problem, plan in _all_problems(operators, MIXED_LENGTHS):
        candidates[len(problem.objects), len(plan)].append((problem, plan))
    cases = []
    for (blocks, _), alike in sorted(candidates.items()):
        cases += _draw(alike, _PROBLEMS_PER_LENGTH[blocks], test_positions, rng)
    return rng.sample(cases, len(cases))


def positions(case: Case) -> set[Position]:
    """Return each state along the plan, from the start to the end, paired with the goal."""
    problem, plan = case
    goal = frozenset(problem.goal.true)
    return {(state, goal) for state in problem.states(plan)}


def _draw(candidates: Sequence[Case], count: int, avoided: set[Position], rng: random.Random) -> list[Case]:
    """Draw up to `count` different problems, each a candidate whose blocks are named at random."""
    drawn: list[Case] = []
    for _ in range(count * _DRAWS_PER_PROBLEM):
        problem, plan = rng.choice(candidates)
        names = dict(zip(problem.objects, rng.sample(BLOCKS, len(problem.objects)), strict=True))
        objects = dict.fromkeys(sorted(names.values()), _BLOCK_TYPES)
        renamed = replace(_rename_problem(problem, names), objects=objects)
        case = (renamed, [_rename_atom(action, names) for action in plan])
        is_new = all(renamed != earlier for earlier, _ in drawn)
        if is_new and avoided.isdisjoint(positions(case)):
            drawn.append(case)
        if len(drawn) == count:
            break
    return drawn


def _all_problems(operators: Mapping[str, Operator], lengths: Sequence[int]) -> Iterator[Case]:
    """Yield every problem of three or more blocks whose shortest plan has one of these lengths, with that plan."""
    for count in range(3, len(BLOCKS) + 1):
        blocks = BLOCKS[:count]
        objects = dict.fromkeys(blocks, _BLOCK_TYPES)
        for heights in _partitions(count, count):
            start = _towers(blocks, heights)
            plans = _shortest_plans(Problem(operators, objects, start, Literals()), max(lengths))
            for length in lengths:
                for goal, plan in _goals(plans, length):
                    yield Problem(operators, objects, start, Literals(goal)), plan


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
    return Problem(problem.operators, problem.objects, start, goal)
