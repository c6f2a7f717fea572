"""How facts and actions are put to a model, and read back from it."""

import re
from collections.abc import Iterable

from forestep.core.prompts import render
from forestep.environments.strips.problem import Atom, Literals, Problem, State


class Wording:
    """Writes and reads PDDL's own notation, which suits any domain. A subclass may use plainer words."""

    def rules(self, problem: Problem) -> str:
        return render("environments/strips/prompts/rules", problem=problem, wording=self)

    def most_actions(self, problem: Problem, *, any_state: bool) -> int:
        """Return a bound on the legal actions in one reachable state or, with `any_state`, a predicted one."""
        return sum(len(problem.objects) ** len(operator.parameters) for operator in problem.operators.values())

    def fact(self, fact: Atom) -> str:
        return f"({' '.join(fact)})"

    def action(self, action: Atom) -> str:
        return self.fact(action)

    def read_facts(self, text: str) -> State:
        return frozenset(tuple(found.split()) for found in re.findall(r"(?<!not )\(\s*([^()\s][^()]*)\)", text.lower()))

    def read_state(self, text: str) -> State:
        """Return the state that `facts` wrote, whether or not it was abridged since."""
        return self.read_facts(text)

    def read_action(self, line: str, problem: Problem) -> Atom | None:
        """Return the action on one line, or None."""
        words = re.findall(r"[\w-]+", line.lower())
        for position, word in enumerate(words):
            if word in problem.operators:
                arguments = [name for name in words[position + 1 :] if name in problem.objects]
                return (word, *arguments)
        return None

    def facts(self, facts: Iterable[Atom]) -> str:
        return ", ".join(sorted(map(self.fact, facts))) or "nothing"

    def literals(self, literals: Literals) -> str:
        true = [self.fact(fact) for fact in literals.true]
        false = [f"not {self.fact(fact)}" for fact in literals.false]
        return ", ".join(true + false) or "nothing"

    def task(self, problem: Problem, state: State) -> str:
        return f"The goal is: {self.literals(problem.goal)}. The state is: {self.facts(state)}."

    def abridge(self, text: str) -> str:
        """Return what `task` or `facts` wrote in fewer words, for a tuned model."""
        return text

    def plan(self, plan: Iterable[Atom]) -> str:
        return "\n".join(map(self.action, plan))

    def read_plan(self, text: str, problem: Problem) -> list[Atom]:
        plan = []
        for line in re.split(r"\n|(?<=\))[ ,]*(?=\()", text):  # One line may hold several bracketed actions.
            action = self.read_action(line, problem)
            if action:
                plan.append(action)
        return plan
