"""The world in which an agent does one household chore."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from forestep.benchmarks.household.process import GameProcess
from forestep.core.environment import Observation, Rules
from forestep.core.graph import Call
from forestep.core.prompts import render
from forestep.core.task import Task
from forestep.environments.replay import BlockingBackend, Replayed

MIN_BLEU = 0.01
_NOT_SHOWN = re.compile(r"\A-= .* =-\n\n|\AYou arrive at loc \d+\. |\n\nYour task is to: .*")
"""The banner, a place's number that no command uses, and the goal, which the question already holds."""
_ROOM = re.compile(r"You are in the middle of a room\. Looking quickly around you, you see (.+)\.")
_CONTENTS = re.compile(r"(?:You open the [\w ]+\. )?(?:On the [\w ]+|The [\w ]+ is open\. In it), you see (.+)\.")
_CLOSED = re.compile(r"The \w+ \d+ is closed\.")
_CONFIRMATION = re.compile(r"You (?:pick up|put|close|heat|cool|clean|turn on|turn off) the [\w /]+\.")
_NAME = re.compile(r"(\w+) (\d+)")


class Household(Replayed):
    """One ALFWorld game. An action is a command, and the game's own goal test ends the episode."""

    takes_answer = False

    def __init__(self, task: Task, games: Mapping[str, bytes], rules: Rules) -> None:
        super().__init__(task, _GameBackend(games[task.id]))
        self.rules = rules
        self.instructions = render("benchmarks/household/instructions")
        self.examples = [render("benchmarks/household/examples", chore=task.data["type"])]

    async def step(self, action: Call) -> Observation:
        command = nearest(action.command or "", self.latest.admissible or ())
        return await self.play(command)

    def abridge(self, text: str) -> str:
        return abridge(text)


class _GameBackend(BlockingBackend):
    def __init__(self, game: bytes) -> None:
        super().__init__()
        self._game = game
        self._process: GameProcess | None = None

    def restart_blocking(self) -> Observation:
        if self._process:
            return _observation(self._process.ask(None))
        self._process = GameProcess("play", self._game)
        return _observation(self._process.read())

    def step_blocking(self, action: str) -> Observation:
        assert self._process
        return _observation(self._process.ask(action))

    def close_blocking(self) -> None:
        if self._process:
            self._process.close()


def _observation(reply: Mapping[str, Any]) -> Observation:
    return Observation(
        _NOT_SHOWN.sub("", reply["text"]).strip(),
        done=reply["won"],
        reward=float(reply["won"]),
        admissible=reply["admissible"],
        state=reply["facts"],
        failed=reply["text"] == "Nothing happens.",
    )


def abridge(text: str) -> str:
    """Shorten the game's text for a tuned model, leaving out fixed phrases and what the command has just named.

    Adapters depend on this wording, so it must not change.
    """
    text = _ROOM.sub(_room, text)
    text = _CONTENTS.sub(_contents, text)
    text = _CLOSED.sub("Closed", text)
    return _CONFIRMATION.sub("OK", text)


def _room(sentence: re.Match[str]) -> str:
    """List each kind of place once. Places are numbered from 1, so the highest number stands for them all."""
    highest: dict[str, int] = {}
    for kind, number in _NAME.findall(sentence[1]):
        highest[kind] = max(int(number), highest.get(kind, 0))
    return "Room " + " ".join(f"{kind} {number}" for kind, number in highest.items())


def _contents(sentence: re.Match[str]) -> str:
    names = " ".join(name[0] for name in _NAME.finditer(sentence[1]))
    return f"See {names or 'nothing'}"


def nearest(written: str, admissible: Sequence[str]) -> str:
    """Read a command as the nearest admissible one, as AgentBench does, or as written if none is near."""
    command = written.strip().lower()
    if command in admissible:
        return command
    best = max(admissible, key=lambda candidate: bleu(candidate.split(), command.split()), default="")
    return best if bleu(best.split(), command.split()) > MIN_BLEU else command


def bleu(reference: Sequence[str], words: Sequence[str]) -> float:
    """Return sentence BLEU up to 4-grams as NLTK does, with smoothing method 4 of Chen and Cherry (2014)."""
    if not set(reference) & set(words):
        return 0.0
    precisions = []
    misses = 0
    for length in range(1, 5):
        ngrams = _ngrams(words, length)
        matches: float = (ngrams & _ngrams(reference, length)).total()
        if not matches:
            misses += 1
            matches = math.log(len(words)) / (5 * 2**misses)
        precisions.append(matches / max(1, ngrams.total()))
    brevity_penalty = min(1.0, math.exp(1 - len(reference) / len(words)))
    mean_log_precision = math.fsum(math.log(precision) / 4 for precision in precisions if precision)
    return brevity_penalty * math.exp(mean_log_precision)


def _ngrams(words: Sequence[str], length: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(words[start : start + length]) for start in range(len(words) - length + 1))
