"""The rules of Sokoban, and its shortest plans."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Self, TypeAlias

SIZE = 4
"""The floor's width and height. A wall runs around it."""
Cell: TypeAlias = tuple[int, int]
"""A row, from the top, and a column, from the left."""
CELLS: list[Cell] = list(product(range(SIZE), range(SIZE)))
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


@dataclass(frozen=True)
class Board:
    """The walls and the targets, and where the player and the boxes stand."""

    walls: frozenset[Cell]
    targets: frozenset[Cell]
    player: Cell
    boxes: tuple[Cell, ...]
    """A box keeps its place in this order, so that a move changes as little of a board's text as can be."""

    @property
    def state(self) -> tuple[Cell, frozenset[Cell]]:
        return self.player, frozenset(self.boxes)

    @property
    def progress(self) -> float:
        """The share of the targets that have a box."""
        return len(self.targets.intersection(self.boxes)) / len(self.targets)

    def after(self, move: str) -> Self | None:
        """Return the board after a move, or None if the way is blocked."""
        ahead = _beside(self.player, move)
        beyond = _beside(ahead, move)
        if not self._is_floor(ahead):
            return None
        if ahead in self.boxes and (beyond in self.boxes or not self._is_floor(beyond)):
            return None
        boxes = tuple(beyond if box == ahead else box for box in self.boxes)
        return replace(self, player=ahead, boxes=boxes)

    def successors(self) -> dict[str, Self]:
        """Return the board after each move that is possible."""
        return {move: board for move in MOVES if (board := self.after(move))}

    def along(self, plan: Iterable[str]) -> list[Self]:
        """Return this board, and the board after each move of a legal plan."""
        boards = [self]
        for move in plan:
            boards.append(boards[-1].successors()[move])
        return boards

    def is_plainly_lost(self) -> bool:
        """Say whether more boxes than targets lie along an outer wall, from which no push can take a box."""
        for axis, edge in product((0, 1), (0, SIZE - 1)):
            if sum(box[axis] == edge for box in self.boxes) > sum(target[axis] == edge for target in self.targets):
                return True
        return False

    def shortest_plan(self, longest: int) -> list[str] | None:
        """Return the fewest moves that put a box on every target, or None if that takes more than `longest`."""
        plans: dict[object, list[str]] = {self.state: []}
        queue = [self]
        for board in queue:
            plan = plans[board.state]
            if board.progress == 1:
                return plan
            for move, after in board.successors().items():
                if len(plan) < longest and after.state not in plans:
                    plans[after.state] = [*plan, move]
                    queue.append(after)
        return None

    def shape(self) -> tuple[tuple[Cell, ...], ...]:
        """Return a key that two boards share exactly when a rotation or a reflection turns one into the other."""
        parts = (self.walls, self.targets, [self.player], self.boxes)
        return min(tuple(tuple(sorted(image[cell] for cell in part)) for part in parts) for image in _SYMMETRIES)

    def _is_floor(self, cell: Cell) -> bool:
        row, column = cell
        return 0 <= row < SIZE and 0 <= column < SIZE and cell not in self.walls


def _beside(cell: Cell, move: str) -> Cell:
    down, right = MOVES[move]
    return cell[0] + down, cell[1] + right


def _symmetries() -> Iterator[dict[Cell, Cell]]:
    """Yield where each of the square's eight rotations and reflections takes every cell."""
    image = {cell: cell for cell in CELLS}
    for _ in range(4):
        image = {cell: (column, SIZE - 1 - row) for cell, (row, column) in image.items()}
        yield image
        yield {cell: (column, row) for cell, (row, column) in image.items()}


_SYMMETRIES = list(_symmetries())
