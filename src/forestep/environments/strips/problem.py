"""The true simulator. A fact or an action is a tuple, such as ("on", "a", "b"), and a state is a set of facts."""

from collections.abc import Iterator, Mapping, Sequence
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
        true, false = (
            tuple(tuple(binding.get(word, word) for word in atom) for atom in atoms)
            for atoms in (self.true, self.false)
        )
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
        candidates = (
            (operator.name, *(binding[variable] for variable in operator.parameters))
            for operator in self.operators.values()
            for binding in self._bindings(operator, [atom for atom in operator.needs.true if atom[0] != "="], state, {})
        )
        return sorted({action for action in candidates if self.is_action(action) and not self.obstacles(state, action)})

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
            if not self.is_action(action) or self.obstacles(states[-1], action):
                break
            states.append(self.after(states[-1], action))
        return states

    def progress(self, state: State) -> float:
        """The share of the goal's facts that are met."""
        return 1 - len(self.goal.unmet(state)) / max(1, len(self.goal))

    def _binding(self, action: Atom) -> Binding:
        return dict(zip(self.operators[action[0]].parameters, action[1:], strict=True))

    def _bindings(self, operator: Operator, needs: list[Atom], state: State, binding: Binding) -> Iterator[Binding]:
        """Join the preconditions with the facts, which avoids trying every combination of objects."""
        if needs:
            extensions = (_unify(needs[0], fact, binding) for fact in state)
        elif free := [variable for variable in operator.parameters if variable not in binding]:
            extensions = (binding | {free[0]: name} for name in self.objects)
        else:
            yield binding
            return
        for extended in extensions:
            if extended is not None:
                yield from self._bindings(operator, needs[1:], state, extended)


def _holds(atom: Atom, state: State) -> bool:
    return atom[1] == atom[2] if atom[0] == "=" else atom in state


def _unify(pattern: Atom, fact: Atom, binding: Binding) -> Binding | None:
    if pattern[0] != fact[0] or len(pattern) != len(fact):
        return None
    extended = dict(binding)
    for word, name in zip(pattern, fact, strict=True):
        if (extended.setdefault(word, name) if word.startswith("?") else word) != name:
            return None
    return extended
