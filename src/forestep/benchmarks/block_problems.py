"""Blocksworld problems for training: all of a given length that equal no test problem, even with blocks renamed."""

import random
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, permutations

from forestep.environments.strips.problem import Atom, Literals, Operator, Problem, State

BLOCKS = "abcde"

Shape = tuple[tuple[Atom, ...], tuple[Atom, ...]]


def shape(problem: Problem) -> Shape:
    """The same for two problems exactly when renaming blocks turns one into the other."""
    names = sorted(problem.objects)
    shapes = []
    for order in permutations(BLOCKS[: len(names)]):
        renamed = _rename_problem(problem, dict(zip(names, order, strict=True)))
        shapes.append((tuple(sorted(renamed.start)), tuple(sorted(renamed.goal.true))))
    return min(shapes)


def unseen_problems(
    operators: Mapping[str, Operator], tests: Iterable[Problem], length: int
) -> list[tuple[Problem, list[Atom]]]:
    """Problems with their shortest plans, in a fixed random order and with blocks named at random.

    No two have the same shape, and none has the shape of a test problem.
    """
    rng = random.Random(length)
    seen_shapes = {shape(problem) for problem in tests}
    unseen = []
    for problem, plan in _all_problems(operators, length):
        problem_shape = shape(problem)
        if problem_shape in seen_shapes:
            continue
        seen_shapes.add(problem_shape)
        blocks = list(problem.objects)
        names = dict(zip(blocks, rng.sample(blocks, len(blocks)), strict=True))
        renamed_plan = [_rename_atom(action, names) for action in plan]
        unseen.append((_rename_problem(problem, names), renamed_plan))
    return rng.sample(unseen, len(unseen))


def _all_problems(operators: Mapping[str, Operator], length: int) -> Iterator[tuple[Problem, list[Atom]]]:
    """Every problem of three or more blocks whose shortest plan has this length, with that plan."""
    for count in range(3, len(BLOCKS) + 1):
        blocks = BLOCKS[:count]
        objects = dict.fromkeys(blocks, frozenset({"object"}))
        for heights in _partitions(count, count):
            start = _towers(blocks, heights)
            plans = _shortest_plans(Problem(operators, objects, start, Literals()), length)
            for goal, plan in _goals(plans, length):
                yield Problem(operators, objects, start, Literals(goal)), plan


def _goals(plans: Mapping[State, list[Atom]], length: int) -> Iterator[tuple[tuple[Atom, ...], list[Atom]]]:
    """Each stacking that takes exactly `length` actions to reach, with its shortest plan."""
    for state, plan in plans.items():
        goal = _stacking(state)
        if len(plan) != length or not goal:
            continue
        # A goal says only what is on what, so a nearer state may meet it too.
        nearest = next(reached for reached in plans if reached.issuperset(goal))
        if len(plans[nearest]) == length:
            yield goal, plans[nearest]


def _partitions(total: int, tallest: int) -> Iterator[tuple[int, ...]]:
    """Every way to split `total` blocks into towers, as their heights from the tallest down."""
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
    """A shortest plan to each state within `longest` actions, nearest first."""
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
