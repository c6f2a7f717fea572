"""The true simulator. A fact or an action is a tuple, such as ("on", "a", "b"), and a state is a set of facts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

Atom: TypeAlias = tuple[str, ...]
State: TypeAlias = frozenset[Atom]
Binding: TypeAlias = dict[str, str]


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
    name: str
    parameters: Mapping[str, frozenset[str]]
    """Each variable, with the types that it accepts."""
    needs: Literals
    effect: Literals


@dataclass(frozen=True)
class Problem:
    operators: Mapping[str, Operator]
    objects: Mapping[str, frozenset[str]]
    """Each object, with its type and all that type's ancestors."""
    start: State
    goal: Literals

    def actions(self, state: State) -> list[Atom]:
        """Every legal action, in a fixed order."""
        legal = set()
        for operator in self.operators.values():
            needed_facts = [atom for atom in operator.needs.true if atom[0] != "="]
            for binding in self._bindings(operator, needed_facts, state, {}):
                action = (operator.name, *_substitute(operator.parameters, binding))
                if self._is_legal(state, action):
                    legal.add(action)
        return sorted(legal)

    def is_action(self, action: Atom) -> bool:
        """Whether it names an operator, with objects of the right number and types."""
        operator = self.operators.get(action[0])
        if operator is None or len(action) != len(operator.parameters) + 1:
            return False
        pairs = zip(action[1:], operator.parameters.values(), strict=True)
        return all(types & self.objects.get(name, frozenset()) for name, types in pairs)

    def obstacles(self, state: State, action: Atom) -> Literals:
        return self.operators[action[0]].needs.bound(self._binding(action)).unmet(state)

    def after(self, state: State, action: Atom) -> State:
        effect = self.operators[action[0]].effect.bound(self._binding(action))
        return state.difference(effect.false).union(effect.true)

    def states(self, plan: Sequence[Atom]) -> list[State]:
        """The start and the state after each action, up to the first that is illegal."""
        states = [self.start]
        for action in plan:
            if not self._is_legal(states[-1], action):
                break
            states.append(self.after(states[-1], action))
        return states

    def progress(self, state: State) -> float:
        """The share of the goal's facts that are met."""
        return 1 - len(self.goal.unmet(state)) / max(1, len(self.goal))

    def _is_legal(self, state: State, action: Atom) -> bool:
        return self.is_action(action) and not self.obstacles(state, action)

    def _binding(self, action: Atom) -> Binding:
        return dict(zip(self.operators[action[0]].parameters, action[1:], strict=True))

    def _bindings(self, operator: Operator, needs: list[Atom], state: State, binding: Binding) -> Iterator[Binding]:
        """Join the preconditions with the facts, which avoids trying every combination of objects."""
        if needs:
            for fact in state:
                extended = _unify(needs[0], fact, binding)
                if extended is not None:
                    yield from self._bindings(operator, needs[1:], state, extended)
            return
        unbound = [variable for variable in operator.parameters if variable not in binding]
        if not unbound:
            yield binding
            return
        for name in self.objects:
            yield from self._bindings(operator, [], state, binding | {unbound[0]: name})


def _substitute(words: Iterable[str], binding: Binding) -> Atom:
    return tuple(binding.get(word, word) for word in words)


def _holds(atom: Atom, state: State) -> bool:
    if atom[0] == "=":
        return atom[1] == atom[2]
    return atom in state


def _unify(pattern: Atom, fact: Atom, binding: Binding) -> Binding | None:
    """The binding, extended so that the pattern equals the fact, or `None` if it cannot be."""
    if pattern[0] != fact[0] or len(pattern) != len(fact):
        return None
    extended = dict(binding)
    for word, name in zip(pattern, fact, strict=True):
        if word.startswith("?"):
            word = extended.setdefault(word, name)
        if word != name:
            return None
    return extended
