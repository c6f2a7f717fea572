"""How facts and actions are put to a model, and read back from it."""

import re
from collections.abc import Iterable

from forestep.environments.strips.problem import Atom, Literals, Problem, State
from forestep.prompts import render


class Wording:
    """PDDL's own notation, which suits any domain."""

    def rules(self, problem: Problem) -> str:
        return render("strips", problem=problem, wording=self)

    def most_actions(self, problem: Problem, *, any_state: bool) -> int:
        """A bound on the actions that are legal in one reachable state or, with `any_state`, a predicted one."""
        return sum(len(problem.objects) ** len(operator.parameters) for operator in problem.operators.values())

    def fact(self, fact: Atom) -> str:
        return f"({' '.join(fact)})"

    def action(self, action: Atom) -> str:
        return self.fact(action)

    def read_facts(self, text: str) -> State:
        return frozenset(tuple(found.split()) for found in re.findall(r"(?<!not )\(\s*([^()\s][^()]*)\)", text.lower()))

    def read_action(self, line: str, problem: Problem) -> Atom | None:
        """The action on one line, if it has one."""
        words = re.findall(r"[\w-]+", line.lower())
        start = next((place for place, word in enumerate(words) if word in problem.operators), None)
        return (
            None if start is None else (words[start], *(word for word in words[start + 1 :] if word in problem.objects))
        )

    def facts(self, facts: Iterable[Atom]) -> str:
        return ", ".join(sorted(map(self.fact, facts))) or "nothing"

    def literals(self, literals: Literals) -> str:
        return (
            ", ".join([*map(self.fact, literals.true), *(f"not {self.fact(fact)}" for fact in literals.false)])
            or "nothing"
        )

    def task(self, problem: Problem, state: State) -> str:
        return f"The goal is: {self.literals(problem.goal)}. The state is: {self.facts(state)}."

    def transition(self, state: State, action: Atom) -> str:
        return f"State: {self.facts(state)}\nAction: {self.action(action)}"

    def plan(self, plan: Iterable[Atom]) -> str:
        return "\n".join(map(self.action, plan))

    def read_plan(self, text: str, problem: Problem) -> list[Atom]:
        lines = re.split(r"\n|(?<=\))[ ,]*(?=\()", text)
        return [action for line in lines if (action := self.read_action(line, problem))]
