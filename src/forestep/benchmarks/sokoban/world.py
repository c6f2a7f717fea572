"""Sokoban as an environment, and its boards as text."""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Self

from forestep.benchmarks.sokoban.board import CELLS, MOVES, SIZE, Board, Cell
from forestep.core.environment import Briefing, Environment, Observation
from forestep.core.graph import Call
from forestep.core.prompts import render
from forestep.core.task import Task

_COLUMNS = "abcd"
_NAMES = {(row, column): f"{_COLUMNS[column]}{row + 1}" for row, column in CELLS}
_LETTERS = dict(zip(CELLS, "ABCDEFGHIJKLMNOP", strict=True))
"""A tuned model's names for the cells, of one token each. Adapters depend on them, so they must not change."""
_CELLS_BY_WORD = {word: cell for words in (_NAMES, _LETTERS) for cell, word in words.items()}
_EXAMPLE = Board(frozenset({(0, 0), (3, 2)}), frozenset({(2, 3)}), (0, 1), ((1, 2),))
_EXAMPLE_PLAN = ("right", "down", "left", "down", "right")


class Sokoban(Environment):
    """One board. The reward is the share of the targets that have a box, and the answer is the moves."""

    takes_answer = False
    most_actions = len(MOVES)
    default_evaluator = "logprob"

    def __init__(self, task: Task, boards: Mapping[str, Board]) -> None:
        super().__init__(task)
        self.instructions = render("benchmarks/sokoban/instructions")
        self.examples = [_worked_example()]
        self._start = boards[task.id]

    async def reset(self) -> Observation:
        self._board = self._start
        self._moves: tuple[str, ...] = ()
        return replace(_observe(self._board), text="")

    async def step(self, action: Call) -> Observation:
        move = str(action).strip().lower()
        board = self._board.after(move) if move in MOVES else None
        if board is None:
            cause = "the way is blocked" if move in MOVES else f"the moves are {', '.join(MOVES)}"
            return replace(_observe(self._board), text=f"Nothing happens: {cause}.", failed=True)
        self._board = board
        self._moves += (move,)
        return replace(_observe(board), answer=" ".join(self._moves))

    async def fork(self) -> Self:
        return copy.copy(self)

    def read_outcome(self, text: str) -> Observation:
        cells = _cells_in(text)
        if len(cells) != 1 + len(self._start.boxes):
            return Observation(text, failed=True)
        return _observe(replace(self._start, player=cells[0], boxes=tuple(cells[1:])))

    def briefing(self) -> Briefing:
        plans = [(question(_EXAMPLE), "\n".join(_EXAMPLE_PLAN))]
        outcomes = []
        for before, move, after in _example_moves():
            outcomes.append((f"{question(_EXAMPLE, before)}\nAction: {move}", _state(after)))
        return Briefing(self.instructions, question(self._start, self._board), plans, ratings=[], outcomes=outcomes)

    def abridge(self, text: str) -> str:
        """Write a task or a state with one letter for each cell, and without the drawing."""
        setting, _, state = text.rpartition("The state is:")
        if not (cells := _cells_in(state)):
            return text
        brief = f"you {_letters(cells[:1])} boxes {_letters(cells[1:])}"
        if not setting:
            return brief
        targets, _, walls = setting.partition("Targets:")[2].partition("Walls:")
        return f"targets {_letters(_cells_in(targets))} walls {_letters(_cells_in(walls))}\n{brief}"


def question(board: Board, present: Board | None = None) -> str:
    """Write a board as a task: a drawing, and then in words its state, or the `present` one."""
    marks = {board.player: "@"} | dict.fromkeys(board.boxes, "$")
    floor = dict.fromkeys(board.targets, "x") | dict.fromkeys(board.walls, "#")
    lines = ["Push a box onto each target, from this start:", f"  {' '.join(_COLUMNS)}"]
    for row in range(SIZE):
        drawn = [(floor | marks).get((row, column), ".") for column in range(SIZE)]
        lines.append(f"{row + 1} {' '.join(drawn)}")
    fixed = f"Targets: {_names(sorted(board.targets))}. Walls: {_names(sorted(board.walls))}."
    return "\n".join([*lines, f"{fixed} The state is: {_state(present or board)}."])


def _observe(board: Board) -> Observation:
    is_won = board.progress == 1
    return Observation(
        _state(board), done=is_won, reward=board.progress, admissible=list(board.successors()), state=board.state
    )


def _state(board: Board) -> str:
    boxes = "a box" if len(board.boxes) == 1 else "boxes"
    return f"you at {_NAMES[board.player]}, {boxes} at {_names(board.boxes)}"


def _worked_example() -> str:
    lines = [f"Question: {question(_EXAMPLE)}"]
    for _, move, after in _example_moves():
        lines += [f"Action: {move}", f"Observation: {_state(after)}"]
    return "\n".join(lines)


def _example_moves() -> Iterator[tuple[Board, str, Board]]:
    """Return each move of the example, between the boards before and after it."""
    boards = _EXAMPLE.along(_EXAMPLE_PLAN)
    return zip(boards, _EXAMPLE_PLAN, boards[1:], strict=False)


def _names(cells: Iterable[Cell]) -> str:
    return " and ".join(_NAMES[cell] for cell in cells)


def _letters(cells: Iterable[Cell]) -> str:
    return " ".join(_LETTERS[cell] for cell in cells)


def _cells_in(text: str) -> list[Cell]:
    return [_CELLS_BY_WORD[word] for word in re.findall(r"\w+", text) if word in _CELLS_BY_WORD]
