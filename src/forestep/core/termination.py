"""What happens on SIGTERM. A program that has its own handler keeps it."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_last_acts: list[Callable[[], None]] = []
_watchers = 0
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_last_acts.clear)


@dataclass
class Termination:
    requested: bool = False


@contextmanager
def as_interrupt() -> Iterator[Termination]:
    """For the command line: SIGTERM raises `KeyboardInterrupt`, as Ctrl-C does."""
    termination = Termination()
    process = os.getpid()

    def interrupt(number: int, frame: object) -> None:
        if termination.requested or os.getpid() != process:  # A second signal, or a forked child.
            _end_process(number, frame)
        termination.requested = True
        raise KeyboardInterrupt

    if _may_handle():
        signal.signal(signal.SIGTERM, interrupt)
    try:
        yield termination
    finally:
        _stop_handling(interrupt)


@contextmanager
def before_ending(act: Callable[[], None]) -> Iterator[None]:
    """For a library call: SIGTERM still ends the process at once, but `act` comes first."""
    _last_acts.append(act)
    try:
        with watching():
            yield
    finally:
        if act in _last_acts:
            _last_acts.remove(act)


@contextmanager
def watching() -> Iterator[None]:
    """Only the main thread can set a handler, so it does that for the threads that it waits for."""
    global _watchers
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    if _may_handle():
        signal.signal(signal.SIGTERM, _end_process)
    _watchers += 1
    try:
        yield
    finally:
        _watchers -= 1
        if not _watchers:
            _stop_handling(_end_process)


def _end_process(number: int, frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for act in list(_last_acts):
        act()
    signal.raise_signal(signal.SIGTERM)


def _may_handle() -> bool:
    is_main_thread = threading.current_thread() is threading.main_thread()
    return is_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def _stop_handling(handler: Callable[[int, object], None]) -> None:
    if signal.getsignal(signal.SIGTERM) is handler:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
