"""Blocksworld in English. The world itself is the general one for PDDL, in `environments/strips/`."""

import re
from itertools import pairwise

from forestep.core.prompts import render
from forestep.environments.strips.problem import Atom, Problem, State
from forestep.environments.strips.wording import Wording

_COLOURS = {"a": "red", "b": "blue", "c": "orange", "d": "yellow", "e": "white"}
_BLOCKS = {colour: block for block, colour in _COLOURS.items()}
_COLOUR = f"({'|'.join(_BLOCKS)})"
_TOWER = re.compile(rf"({_COLOUR} on )+table|holding {_COLOUR}")
_FACTS = {
    "on": "{} is on {}",
    "ontable": "{} is on the table",
    "clear": "{} is clear",
    "holding": "the hand holds {}",
    "handempty": "the hand is empty",
}
_ACTIONS = {
    "pick-up": "pick up the {} block",
    "put-down": "put down the {} block",
    "stack": "stack the {} block on the {} block",
    "unstack": "unstack the {} block from the {} block",
}


class English(Wording):
    """Names blocks by colour, and writes facts and actions as sentences."""

    def rules(self, problem: Problem) -> str:
        return render("benchmarks/blocksworld/rules")

    def most_actions(self, problem: Problem, *, any_state: bool) -> int:
        if any_state:
            return super().most_actions(problem, any_state=True)
        return len(problem.objects)

    def fact(self, fact: Atom) -> str:
        return _FACTS[fact[0]].format(*(_COLOURS[block] for block in fact[1:]))

    def action(self, action: Atom) -> str:
        return _ACTIONS[action[0]].format(*(_COLOURS[block] for block in action[1:]))

    def abridge(self, text: str) -> str:
        """Write a state, or a task's goal and state, as towers. Adapters depend on this, so it must not change."""
        goal, _, state = text.rpartition("The state is:")
        towers = _towers(self.read_facts(state))
        return f"Goal: {_towers(self.read_facts(goal))}\nState: {towers}" if goal else towers

    def read_state(self, text: str) -> State:
        parts = text.split(", ")
        return _read_towers(parts) if all(map(_TOWER.fullmatch, parts)) else self.read_facts(text)

    def read_facts(self, text: str) -> State:
        text = re.sub(rf"(?:the )?{_COLOUR}(?: block)?", r"\1", text.lower()).replace(" on top of ", " on ")
        facts = set()
        for name, phrase in _FACTS.items():
            for match in re.finditer(phrase.replace("{}", _COLOUR), text):
                blocks = [_BLOCKS[colour] for colour in match.groups()]
                facts.add((name, *blocks))
        return frozenset(facts)

    def read_action(self, line: str, problem: Problem) -> Atom | None:
        """Read a line as upstream does: a verb, and the right number of blocks in order of mention."""
        line = line.lower()
        verb = re.search(r"\b(unstack|stack|pick[ -]?up|put[ -]?down)\b", line)
        if verb is None:
            return None
        name = re.sub(r"(pick|put)[ -]?", r"\1-", verb[1])
        colours = dict.fromkeys(re.findall(rf"\b{_COLOUR}\b", line))
        if len(colours) != _ACTIONS[name].count("{}"):
            return None
        return (name, *(_BLOCKS[colour] for colour in colours))


def _towers(facts: State) -> str:
    """Write facts as in "red on blue on table, holding white". Which blocks are clear follows from that."""
    below = {}
    held = []
    for name, *blocks in sorted(facts):
        if name == "on":
            below[_COLOURS[blocks[0]]] = _COLOURS[blocks[1]]
        elif name == "ontable":
            below[_COLOURS[blocks[0]]] = "table"
        elif name == "holding":
            held.append(f"holding {_COLOURS[blocks[0]]}")
    towers = []
    for top in sorted(below.keys() - below.values()):
        tower = [top]
        while tower[-1] in below:
            tower.append(below.pop(tower[-1]))
        towers.append(" on ".join(tower))
    return ", ".join(towers + held)


def _read_towers(parts: list[str]) -> State:
    """Return the facts that `_towers` wrote, from its text between the commas."""
    facts: set[Atom] = set()
    is_hand_empty = True
    for part in parts:
        blocks = [_BLOCKS[colour] for colour in re.findall(_COLOUR, part)]
        if part.startswith("holding"):
            facts.add(("holding", blocks[0]))
            is_hand_empty = False
        else:
            facts |= {("clear", blocks[0]), ("ontable", blocks[-1])}
            facts |= {("on", upper, lower) for upper, lower in pairwise(blocks)}
    return frozenset(facts | {("handempty",)} if is_hand_empty else facts)
