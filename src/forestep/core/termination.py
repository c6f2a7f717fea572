"""What happens on SIGTERM. A program that has its own handler keeps it."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_cleanups: list[Callable[[], None]] = []
_watchers = 0
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_cleanups.clear)


@dataclass
class Termination:
    """Tells a `KeyboardInterrupt` that SIGTERM caused from one that Ctrl-C did."""

    requested: bool = False


@contextmanager
def as_interrupt() -> Iterator[Termination]:
    """Make SIGTERM raise `KeyboardInterrupt`, as Ctrl-C does. The command line uses this."""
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
def before_ending(cleanup: Callable[[], None]) -> Iterator[None]:
    """Call `cleanup` if SIGTERM arrives, and then let it end the process at once. Library calls use this."""
    _cleanups.append(cleanup)
    try:
        with watching():
            yield
    finally:
        if cleanup in _cleanups:
            _cleanups.remove(cleanup)


@contextmanager
def watching() -> Iterator[None]:
    """Handle SIGTERM for the threads that the main thread waits for, since only it can set a handler."""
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
    for cleanup in list(_cleanups):
        cleanup()
    signal.raise_signal(signal.SIGTERM)


def _may_handle() -> bool:
    is_main_thread = threading.current_thread() is threading.main_thread()
    return is_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def _stop_handling(handler: Callable[[int, object], None]) -> None:
    if signal.getsignal(signal.SIGTERM) is handler:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
