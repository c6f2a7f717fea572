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
    renamed = (_renamed(problem, dict(zip(names, order, strict=True))) for order in permutations(BLOCKS[: len(names)]))
    return min((tuple(sorted(each.start)), tuple(sorted(each.goal.true))) for each in renamed)


def unseen_problems(
    operators: Mapping[str, Operator], tests: Iterable[Problem], length: int
) -> list[tuple[Problem, list[Atom]]]:
    """With their shortest plans, in a fixed random order and with blocks named at random. No two have one shape."""
    taken, found, chance = {shape(problem) for problem in tests}, [], random.Random(length)
    for count in range(3, len(BLOCKS) + 1):
        blocks = BLOCKS[:count]
        for heights in _partitions(count, count):
            world = Problem(
                operators, dict.fromkeys(blocks, frozenset({"object"})), _towers(blocks, heights), Literals()
            )
            plans = _shortest_plans(world, length)
            for goal in (goal for state, plan in plans.items() if len(plan) == length and (goal := _stacking(state))):
                if len(plan := next(plan for state, plan in plans.items() if state.issuperset(goal))) < length:
                    continue
                problem = Problem(operators, world.objects, world.start, Literals(goal))
                if (its_shape := shape(problem)) not in taken:
                    taken.add(its_shape)
                    names = dict(zip(blocks, chance.sample(blocks, count), strict=True))
                    found.append((_renamed(problem, names), [_rename(action, names) for action in plan]))
    return chance.sample(found, len(found))


def _partitions(total: int, tallest: int) -> Iterator[tuple[int, ...]]:
    if not total:
        yield ()
    for first in range(min(total, tallest), 0, -1):
        yield from ((first, *rest) for rest in _partitions(total - first, first))


def _towers(blocks: str, heights: tuple[int, ...]) -> State:
    facts: set[Atom] = {("handempty",)}
    for height in heights:
        tower, blocks = blocks[:height], blocks[height:]
        facts |= {("clear", tower[0]), ("ontable", tower[-1]), *(("on", *pair) for pair in pairwise(tower))}
    return frozenset(facts)


def _shortest_plans(problem: Problem, longest: int) -> dict[State, list[Atom]]:
    """For each state in reach, nearest first."""
    plans: dict[State, list[Atom]] = {problem.start: []}
    queue = [problem.start]
    for state in queue:
        for action in problem.actions(state) if len(plans[state]) < longest else ():
            if (after := problem.after(state, action)) not in plans:
                plans[after] = [*plans[state], action]
                queue.append(after)
    return plans


def _stacking(state: State) -> tuple[Atom, ...]:
    return tuple(sorted(fact for fact in state if fact[0] == "on"))


def _rename(atom: Atom, names: Mapping[str, str]) -> Atom:
    return (atom[0], *(names[block] for block in atom[1:]))


def _renamed(problem: Problem, names: Mapping[str, str]) -> Problem:
    goal = Literals(tuple(sorted(_rename(fact, names) for fact in problem.goal.true)))
    return Problem(problem.operators, problem.objects, frozenset(_rename(fact, names) for fact in problem.start), goal)
