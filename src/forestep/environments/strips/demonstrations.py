"""Solved problems, written out in each form that a prompt needs."""

import random
from collections.abc import Sequence
from functools import cached_property

from forestep.environments.strips.problem import Atom, Problem
from forestep.environments.strips.wording import Wording
from forestep.prompts import render

Pairs = list[tuple[str, str]]


class Demonstrations:
    def __init__(self, wording: Wording, solved: Sequence[tuple[Problem, Sequence[Atom]]] = ()) -> None:
        self.wording = wording
        self._solved = [(problem, plan, problem.states(plan)) for problem, plan in solved]

    @cached_property
    def transcripts(self) -> list[str]:
        return [
            render("plan_example", wording=self.wording, problem=problem, plan=plan, states=states)
            for problem, plan, states in self._solved
        ]

    @cached_property
    def solutions(self) -> list[str]:
        return [f"Question: {task}\nFinal Answer:\n{plan}" for task, plan in self.plans(0)]

    def plans(self, depth: int) -> Pairs:
        """Tasks with their plans. As in RAP, they lose two actions for every two steps that the agent has taken."""
        pairs = []
        for problem, plan, states in self._solved:
            done = max(0, min(depth - depth % 2, len(plan) - 2))
            pairs.append((self.wording.task(problem, states[done]), self.wording.plan(plan[done:])))
        return pairs

    @cached_property
    def ratings(self) -> Pairs:
        """From each plan, one of its actions and one that undoes the action before it."""
        pairs = []
        for number, (problem, plan, states) in enumerate(self._solved):
            at = 1 + number % (len(plan) - 1)
            back = [each for each in problem.actions(states[at]) if problem.after(states[at], each) == states[at - 1]]
            rated = [(plan[at], "good"), *((each, "bad") for each in back[:1])]
            random.Random(number).shuffle(rated)
            task = self.wording.task(problem, states[at])
            pairs += [(f"{task}\nAction: {self.wording.action(action)}", word) for action, word in rated]
        return pairs

    @cached_property
    def transitions(self) -> Pairs:
        """A state and an action, with the state that follows: one for each kind of action that the plans use."""
        steps = {
            action[0]: (self.wording.transition(before, action), self.wording.facts(after))
            for _, plan, states in self._solved
            for action, before, after in zip(plan, states, states[1:], strict=False)
        }
        return list(steps.values())
