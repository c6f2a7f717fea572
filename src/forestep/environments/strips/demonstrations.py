"""Solved problems, written out in each form that a prompt needs."""

import random
from collections.abc import Sequence
from functools import cached_property

from forestep.core.prompts import render
from forestep.environments.strips.problem import Atom, Problem
from forestep.environments.strips.wording import Wording

Pairs = list[tuple[str, str]]


class Demonstrations:
    def __init__(self, wording: Wording, solved: Sequence[tuple[Problem, Sequence[Atom]]] = ()) -> None:
        self.wording = wording
        self._solved = [(problem, plan, problem.states(plan)) for problem, plan in solved]

    @cached_property
    def transcripts(self) -> list[str]:
        return [
            render(
                "environments/strips/prompts/plan_example",
                wording=self.wording,
                problem=problem,
                plan=plan,
                states=states,
            )
            for problem, plan, states in self._solved
        ]

    @cached_property
    def solutions(self) -> list[str]:
        return [f"Question: {task}\nFinal Answer:\n{plan}" for task, plan in self.plans(0)]

    def plans(self, depth: int) -> Pairs:
        """Return tasks with their plans. As in RAP, a plan loses two actions for every two steps already taken."""
        pairs = []
        for problem, plan, states in self._solved:
            even_depth = depth - depth % 2
            skipped = max(0, min(even_depth, len(plan) - 2))
            pairs.append((self.wording.task(problem, states[skipped]), self.wording.plan(plan[skipped:])))
        return pairs

    @cached_property
    def ratings(self) -> Pairs:
        """Rated actions: from each plan, a good one, and a bad one that undoes the action before it."""
        pairs = []
        for number, (problem, plan, states) in enumerate(self._solved):
            step = 1 + number % (len(plan) - 1)
            rated = [(plan[step], "good")]
            for action in problem.actions(states[step]):
                if problem.after(states[step], action) == states[step - 1]:
                    rated.append((action, "bad"))
                    break
            random.Random(number).shuffle(rated)
            task = self.wording.task(problem, states[step])
            for action, rating in rated:
                pairs.append((f"{task}\nAction: {self.wording.action(action)}", rating))
        return pairs

    @cached_property
    def outcomes(self) -> Pairs:
        """A task and an action, with the state that follows: one for each kind of action that the plans use."""
        by_operator = {}
        for problem, plan, states in self._solved:
            for action, before, after in zip(plan, states, states[1:], strict=False):
                asked = f"{self.wording.task(problem, before)}\nAction: {self.wording.action(action)}"
                by_operator[action[0]] = (asked, self.wording.facts(after))
        return list(by_operator.values())
