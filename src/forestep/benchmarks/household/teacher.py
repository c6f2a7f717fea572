"""A scripted player that sees what an agent sees: the goal, the observations and the admissible commands.

It is written to be easy to imitate. Every search follows one order of places, so the next place follows from the last.
That order comes from where things lie in the training games, and from common sense.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from forestep.core.errors import ForestepError

_SEARCH_ORDER = (
    "countertop",
    "diningtable",
    "desk",
    "dresser",
    "coffeetable",
    "tvstand",
    "sidetable",
    "bed",
    "sofa",
    "armchair",
    "toilet",
    "cart",
    "bathtubbasin",
    "handtowelholder",
    "toiletpaperhanger",
    "stoveburner",
    "coffeemachine",
    "sinkbasin",
    "fridge",
    "microwave",
    "garbagecan",
    "shelf",
    "safe",
    "cabinet",
    "drawer",
)
_FOOD = {"apple", "bread", "egg", "lettuce", "potato", "tomato"}
_DISHES = {"bowl", "cup", "mug", "plate"}
_COOKWARE = {"kettle", "pan", "pot"}
_CUTLERY = {"butterknife", "fork", "knife", "ladle", "spatula", "spoon"}
_ONLY_HOLDS = {
    "handtowelholder": {"handtowel"},
    "toiletpaperhanger": {"toiletpaper"},
    "stoveburner": _COOKWARE,
    "coffeemachine": {"mug"},
    "fridge": _FOOD | _DISHES | _COOKWARE | {"glassbottle", "winebottle"},
    "microwave": _FOOD | _DISHES,
}
_SELDOM_HOLDS = {"garbagecan": _DISHES | _COOKWARE | _CUTLERY, "cabinet": _CUTLERY}

_TREATMENTS = {"clean": "clean", "cool": "cool", "heat": "heat", "hot": "heat"}
"""The command for each word that a goal may use."""
_APPLIANCES = {"clean": "sinkbasin 1", "cool": "fridge 1", "heat": "microwave 1"}

_LAMP_GOAL = re.compile(r"(?:look at|examine the) (\w+) (?:under|with) the (\w+)\.")
_PUT_GOAL = re.compile(r"to: (.+?) (\w+) (?:and put \w+ )?(?:in|on) (\w+)\.")
_NAME = re.compile(r"\ba (\w+ \d+)")


@dataclass(frozen=True)
class TeacherMove:
    """A command of the teacher's, with the thought that leads to it."""

    command: str
    thought: str
    sought: str | None = None
    """The kind of thing that the command may bring into view."""


class Teacher:
    """Plays one chore. Take a move from `turns`, play it, and pass what came back to `see` before the next."""

    def __init__(self, opening: str, admissible: Sequence[str]) -> None:
        """Start from the opening text, which holds the goal and the room."""
        self._opening = opening
        self._places: list[str] = _NAME.findall(opening)
        self._contents: dict[str, list[str]] = {}
        """What was seen in each place that has been searched."""
        self._observation = ""
        self._admissible = admissible

    def see(self, observation: str, admissible: Sequence[str]) -> None:
        self._observation = observation
        self._admissible = admissible

    def in_view(self, kind: str) -> str | None:
        """Return the first thing of this kind in the latest observation, or None."""
        return _first_of_kind(_NAME.findall(self._observation), kind)

    def turns(self) -> Iterator[TeacherMove]:
        """Yield the moves that do the chore. They end early if no place is left to search."""
        lamp_goal = _LAMP_GOAL.search(self._opening)
        if lamp_goal:
            return self._examine(kind=lamp_goal[1], lamp_kind=lamp_goal[2])
        put_goal = _PUT_GOAL.search(self._opening)
        if not put_goal:
            raise ForestepError(f"The teacher does not know this kind of chore: {self._opening.splitlines()[0]}")
        words = put_goal[1].split()
        kind = put_goal[2]
        destination = f"{put_goal[3]} 1"
        for word in words:
            if word in _TREATMENTS:
                return self._treat_and_put(kind, _TREATMENTS[word], destination)
        return self._move(kind, destination, count=2 if "two" in words else 1)

    def _examine(self, kind: str, lamp_kind: str) -> Iterator[TeacherMove]:
        if not (yield from self._fetch(kind)):
            return
        place = self._where_seen(lamp_kind)
        if place is None:
            place = yield from self._search(lamp_kind)
        if place:
            thought = f"I turn on the {lamp_kind}."
            yield from self._go_to(place, thought)
            yield TeacherMove(f"use {_first_of_kind(self._contents[place], lamp_kind)}", thought)

    def _treat_and_put(self, kind: str, verb: str, destination: str) -> Iterator[TeacherMove]:
        found = yield from self._fetch(kind)
        if found:
            thing, _ = found
            thought = f"I {verb} the {kind}."
            yield from self._go_to(_APPLIANCES[verb], thought)
            yield TeacherMove(f"{verb} {thing} with {_APPLIANCES[verb]}", thought)
            yield from self._put(thing, destination)

    def _move(self, kind: str, destination: str, count: int) -> Iterator[TeacherMove]:
        # What is in the right kind of place already would have won the game, or helped to.
        self._places = [place for place in self._places if _kind(place) != _kind(destination)]
        for remaining in reversed(range(count)):
            found = yield from self._fetch(kind)
            if not found:
                return
            thing, source = found
            yield from self._put(thing, destination)
            if remaining:
                del self._contents[source]  # The search goes on where it stopped, with another look there.

    def _fetch(self, kind: str) -> Generator[TeacherMove, None, tuple[str, str] | None]:
        """Find a thing of this kind and take it. Return its name and where it was."""
        place = yield from self._search(kind)
        thing = self.in_view(kind)
        if not place or not thing:
            return None
        yield TeacherMove(f"take {thing} from {place}", f"I take the {kind}.")
        return thing, place

    def _search(self, kind: str) -> Generator[TeacherMove, None, str | None]:
        """Look in each place not yet searched until one holds a thing of this kind, and return that place."""
        thought = f"I look for the {kind}."
        for place in search_order(self._places, kind):
            if place in self._contents:
                continue
            if f"go to {place}" in self._admissible:
                yield TeacherMove(f"go to {place}", thought, kind)
            elif f"open {place}" not in self._admissible:  # Some places share a spot, so there is no way to go.
                yield TeacherMove(f"examine {place}", thought, kind)
            if f"open {place}" in self._admissible:
                yield TeacherMove(f"open {place}", thought, kind)
            self._contents[place] = _NAME.findall(self._observation)
            if self.in_view(kind):
                return place
        return None

    def _where_seen(self, kind: str) -> str | None:
        for place, things in self._contents.items():
            if _first_of_kind(things, kind):
                return place
        return None

    def _put(self, thing: str, place: str) -> Iterator[TeacherMove]:
        thought = f"I put the {_kind(thing)} in the {_kind(place)}."
        yield from self._go_to(place, thought)
        if f"open {place}" in self._admissible:
            yield TeacherMove(f"open {place}", thought)
        yield TeacherMove(f"put {thing} in/on {place}", thought)

    def _go_to(self, place: str, thought: str) -> Iterator[TeacherMove]:
        is_elsewhere = f"go to {place}" in self._admissible
        if is_elsewhere:
            yield TeacherMove(f"go to {place}", thought)


def search_order(places: Sequence[str], kind: str) -> list[str]:
    """Order the places in which to look for a kind of thing, with those that seldom hold it last.

    Places of one kind count down, as the room lists them. Then 1 is always the last, however many there are.
    """

    def rank(place: str) -> tuple[bool, int, int]:
        place_kind, number = place.split()
        if place_kind not in _SEARCH_ORDER:
            return True, len(_SEARCH_ORDER), -int(number)
        return _is_unlikely(place_kind, kind), _SEARCH_ORDER.index(place_kind), -int(number)

    return sorted(places, key=rank)


def _is_unlikely(place_kind: str, kind: str) -> bool:
    if place_kind in _ONLY_HOLDS:
        return kind not in _ONLY_HOLDS[place_kind]
    return kind in _SELDOM_HOLDS.get(place_kind, ())


def _kind(name: str) -> str:
    return name.split()[0]


def _first_of_kind(names: Sequence[str], kind: str) -> str | None:
    return next((name for name in names if _kind(name) == kind), None)
