"""The true simulator. A fact or an action is a tuple, such as ("on", "a", "b"), and a state is a set of facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

from forestep.core.errors import UsageError

Atom: TypeAlias = tuple[str, ...]
State: TypeAlias = frozenset[Atom]
Binding: TypeAlias = dict[str, str]

MAX_GROUNDINGS = 100_000


@dataclass(frozen=True)
class Literals:
    """A conjunction. As a condition it tests a state; as an effect it changes one. Variables begin with `?`."""

    true: tuple[Atom, ...] = ()
    false: tuple[Atom, ...] = ()

    def bound(self, binding: Binding) -> "Literals":
        true = tuple(_substitute(atom, binding) for atom in self.true)
        false = tuple(_substitute(atom, binding) for atom in self.false)
        return Literals(true, false)

    def unmet(self, state: State) -> "Literals":
        return Literals(
            tuple(atom for atom in self.true if not _holds(atom, state)),
            tuple(atom for atom in self.false if _holds(atom, state)),
        )

    def __len__(self) -> int:
        return len(self.true) + len(self.false)


@dataclass(frozen=True)
class Operator:
    """An action with variables in place of objects."""

    name: str
    parameters: Mapping[str, frozenset[str]]
    """Each variable, with the types that it accepts."""
    needs: Literals
    effect: Literals


@dataclass(frozen=True)
class Problem:
    """A start and a goal, with the operators and objects that lead from one to the other."""

    operators: Mapping[str, Operator]
    objects: Mapping[str, frozenset[str]]
    """Each object, with its type and all that type's ancestors."""
    start: State
    goal: Literals

    def actions(self, state: State) -> list[Atom]:
        """Return every legal action, in a fixed order."""
        facts = _Facts(state)
        legal = set()
        for operator in self.operators.values():
            needed = [atom for atom in operator.needs.true if atom[0] != "="]
            for count, binding in enumerate(self._bindings(operator, needed, facts, {})):
                if count == MAX_GROUNDINGS:
                    raise UsageError(f"The action {operator.name} can be taken in over {count:,} ways in one state.")
                if not operator.needs.bound(binding).unmet(state):
                    legal.add((operator.name, *_substitute(operator.parameters, binding)))
        return sorted(legal)

    def is_action(self, action: Atom) -> bool:
        """Tell whether a tuple names an operator, with objects of the right number and types."""
        operator = self.operators.get(action[0])
        if operator is None or len(action) != len(operator.parameters) + 1:
            return False
        return self._fits_types(operator, self._binding(action))

    def obstacles(self, state: State, action: Atom) -> Literals:
        """Return the action's preconditions that the state does not meet."""
        return self.operators[action[0]].needs.bound(self._binding(action)).unmet(state)

    def after(self, state: State, action: Atom) -> State:
        effect = self.operators[action[0]].effect.bound(self._binding(action))
        return state.difference(effect.false).union(effect.true)

    def states(self, plan: Sequence[Atom]) -> list[State]:
        """Return the start and the state after each action, up to the first that is illegal."""
        states = [self.start]
        for action in plan:
            if not self.is_action(action) or self.obstacles(states[-1], action):
                break
            states.append(self.after(states[-1], action))
        return states

    def progress(self, state: State) -> float:
        """Return the share of the goal's facts that are met."""
        return 1 - len(self.goal.unmet(state)) / max(1, len(self.goal))

    def _binding(self, action: Atom) -> Binding:
        return dict(zip(self.operators[action[0]].parameters, action[1:], strict=True))

    def _bindings(self, operator: Operator, needs: list[Atom], facts: "_Facts", binding: Binding) -> Iterator[Binding]:
        """Join the preconditions with the facts, always taking next the one that the fewest facts can meet."""
        if needs:
            need = min(needs, key=lambda atom: len(facts.like(atom, binding)))
            others = [atom for atom in needs if atom != need]
            for fact in facts.like(need, binding):
                extended = _unify(need, fact, binding)
                if extended is not None and self._fits_types(operator, extended):
                    yield from self._bindings(operator, others, facts, extended)
            return
        choices = {}
        for variable in operator.parameters:
            if variable not in binding:
                choices[variable] = [name for name in self.objects if self._fits_types(operator, {variable: name})]
        for names in product(*choices.values()):
            yield binding | dict(zip(choices, names, strict=True))

    def _fits_types(self, operator: Operator, binding: Binding) -> bool:
        return all(operator.parameters[word] & self.objects.get(name, frozenset()) for word, name in binding.items())


class _Facts:
    """A state, indexed by each predicate and by each object in each of its places."""

    def __init__(self, state: State) -> None:
        self._index: defaultdict[tuple[str, int, str], list[Atom]] = defaultdict(list)
        for fact in state:
            for place, word in enumerate(fact):
                self._index[fact[0], place, word].append(fact)

    def like(self, pattern: Atom, binding: Binding) -> list[Atom]:
        """Return a short list that holds every fact that matches the pattern."""
        known = [(place, word) for place, word in enumerate(_substitute(pattern, binding)) if not word.startswith("?")]
        return min((self._index[pattern[0], place, word] for place, word in known), key=len)


def _substitute(words: Iterable[str], binding: Binding) -> Atom:
    return tuple(binding.get(word, word) for word in words)


def _holds(atom: Atom, state: State) -> bool:
    if atom[0] == "=":
        return atom[1] == atom[2]
    return atom in state


def _unify(pattern: Atom, fact: Atom, binding: Binding) -> Binding | None:
    """Extend the binding so that the pattern equals the fact, or return None if it cannot."""
    if pattern[0] != fact[0] or len(pattern) != len(fact):
        return None
    extended = dict(binding)
    for word, name in zip(pattern, fact, strict=True):
        if word.startswith("?"):
            word = extended.setdefault(word, name)
        if word != name:
            return None
    return extended
