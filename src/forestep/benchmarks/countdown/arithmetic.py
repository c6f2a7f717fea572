"""Countdown's rules: what can be made of some numbers."""

import functools
from collections.abc import Iterator
from itertools import combinations
from typing import TypeAlias

Numbers: TypeAlias = tuple[int, ...]
"""The numbers that are left, the largest first."""


@functools.cache
def successors(numbers: Numbers) -> dict[str, Numbers]:
    """Return the numbers that each possible action leaves. An action names its larger number first."""
    found = {}
    for first, second in combinations(range(len(numbers)), 2):
        others = [number for place, number in enumerate(numbers) if place not in (first, second)]
        for action, result in _combine(numbers[first], numbers[second]):
            found[action] = largest_first([result, *others])
    return found


def solutions(numbers: Numbers, target: int) -> Iterator[list[str]]:
    """Yield every list of actions that leaves only the target."""
    if numbers == (target,):
        yield []
    for action, left in successors(numbers).items():
        if target in reachable(left):
            yield from ([action, *rest] for rest in solutions(left, target))


@functools.cache
def reachable(numbers: Numbers) -> frozenset[int]:
    """Return the targets that use up all of these numbers."""
    if len(numbers) == 1:
        return frozenset(numbers)
    return frozenset().union(*map(reachable, successors(numbers).values()))


def largest_first(numbers: list[int]) -> Numbers:
    return tuple(sorted(numbers, reverse=True))


def _combine(larger: int, smaller: int) -> Iterator[tuple[str, int]]:
    yield f"{larger}+{smaller}", larger + smaller
    if larger > smaller:
        yield f"{larger}-{smaller}", larger - smaller
    yield f"{larger}*{smaller}", larger * smaller
    if larger % smaller == 0:
        yield f"{larger}/{smaller}", larger // smaller
