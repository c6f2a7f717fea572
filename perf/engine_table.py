"""Timing a piece of work, and printing it as a row."""

import time
from collections.abc import Callable
from typing import Any

misses = []


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def show(what: str, figure: str, met: bool = True) -> None:
    print(f"{what:58} {figure}{'' if met else '   TARGET MISSED'}", flush=True)
    if not met:
        misses.append(what)


def show_speed(what: str, ours: float, theirs: float, target: float = 0) -> None:
    show(what, f"{theirs / ours:5.2f}x  ({ours:.1f} s against {theirs:.1f} s)", theirs / ours >= target)
