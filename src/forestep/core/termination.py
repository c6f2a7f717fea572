"""SIGTERM, handled like Ctrl-C, so that a run is closed properly before the process ends."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Termination:
    requested: bool = False


@contextmanager
def as_interrupt() -> Iterator[Termination]:
    """Raise `KeyboardInterrupt` on SIGTERM. A program that has its own handler keeps it."""
    termination = Termination()
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield termination
        return
    process = os.getpid()

    def interrupt(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A second one ends the process at once.
        if os.getpid() != process:  # A forked child has no run to close.
            signal.raise_signal(signal.SIGTERM)
        termination.requested = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield termination
    finally:
        if signal.getsignal(signal.SIGTERM) is interrupt:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def after_unwinding() -> Iterator[None]:
    """SIGTERM still ends the process, but only once the block has unwound."""
    with as_interrupt() as termination:
        try:
            yield
        finally:
            if termination.requested:
                signal.raise_signal(signal.SIGTERM)
