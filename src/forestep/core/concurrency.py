"""Crossing between blocking and async code, and calling users' functions, without ever keeping the process alive."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import functools
import inspect
import logging
import os
import queue
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, ParamSpec, TypeVar

from forestep.core import termination
from forestep.core.errors import UsageError

log = logging.getLogger("forestep")

P = ParamSpec("P")
T = TypeVar("T")

_AGENT_THREAD = "forestep-agents"
_USER_CODE_THREAD = "forestep-user-code"
_MAX_IDLE_WORKERS = 32
_SECONDS_TO_CLEAN_UP = 5
_nesting = contextvars.ContextVar("nesting", default=0)
"""How many loops of user code are blocked, waiting for this run. Its own user code needs the next one."""
_loop_lock = threading.Lock()
_lasting: set[asyncio.Future[Any]] = set()
_unstoppable: set[asyncio.Future[Any]] = set()
"""The work that `to_the_end` is waiting for."""
_idle_workers: "list[queue.SimpleQueue[Callable[[], None]]]" = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_workers.clear)


def background_loop(name: str) -> asyncio.AbstractEventLoop:
    """Return the event loop of this name, which runs on a daemon thread of its own."""
    with _loop_lock:
        return _start_loop(name, os.getpid())


@functools.cache
def _start_loop(name: str, pid: int) -> asyncio.AbstractEventLoop:
    """Start one loop for each name and process, since a forked child does not inherit its parent's threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=_keep_running, args=(loop,), name=name, daemon=True).start()
    return loop


def _keep_running(loop: asyncio.AbstractEventLoop) -> None:
    """Run a loop, and restart it if a task exits the process.

    A listener does that when its pipe closes, and the loop would stop before the task's waiter had been told.
    """
    while True:
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Wait for a coroutine from blocking code, also where a loop is already running, as in a notebook."""
    if threading.current_thread().name == _AGENT_THREAD:
        coroutine.close()
        raise UsageError("A blocking run cannot start inside an event listener. Start it from a tool or a thread.")
    cleaned_up = threading.Event()
    nesting = _nesting.get() + threading.current_thread().name.startswith(_USER_CODE_THREAD)

    async def run_and_signal() -> T:
        _nesting.set(nesting)
        try:
            return await coroutine
        finally:
            cleaned_up.set()

    future = asyncio.run_coroutine_threadsafe(run_and_signal(), background_loop(_AGENT_THREAD))
    with termination.watching():
        try:
            return future.result()
        except KeyboardInterrupt:
            future.cancel()
            if not cleaned_up.wait(_SECONDS_TO_CLEAN_UP) and _unstoppable:
                log.warning("Waiting for a write to end. Another Ctrl-C leaves it half done.")
                while _unstoppable and not cleaned_up.wait(_SECONDS_TO_CLEAN_UP):
                    continue
                cleaned_up.wait(_SECONDS_TO_CLEAN_UP)
            raise


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """Return a blocking version of an async function, for code that is not async."""

    @functools.wraps(function)
    def blocking_function(*args: P.args, **kwargs: P.kwargs) -> T:
        return run_sync(function(*args, **kwargs))

    return blocking_function


async def in_thread(function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Run a function in a thread. Unlike in `asyncio.to_thread`, one that hangs blocks no pool, and not the exit."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()

    def work() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            future.set_exception(_as_ordinary_error(error))

    _give_to_worker(functools.partial(contextvars.copy_context().run, work))
    return await asyncio.wrap_future(future)


def _give_to_worker(work: Callable[[], None]) -> None:
    """Run `work` on an idle worker thread, or on a new one if all are busy.

    Threads are reused because starting one takes a fifth of the time of an agent's step.
    """
    try:
        _idle_workers.pop().put(work)
    except IndexError:
        inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        inbox.put(work)
        threading.Thread(target=_run_worker, args=(inbox,), daemon=True).start()


def _run_worker(inbox: "queue.SimpleQueue[Callable[[], None]]") -> None:
    """Do the work that arrives in the inbox, and end once enough other workers are idle."""
    while True:
        work = inbox.get()
        work()
        del work  # An idle worker must not keep the call's arguments and result alive.
        if len(_idle_workers) >= _MAX_IDLE_WORKERS:
            return
        _idle_workers.append(inbox)


async def call_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function, sync or async, so that it can be given up on."""
    if inspect.iscoroutinefunction(function):
        result = function(*args, **kwargs)
    else:
        result = await in_thread(function, *args, **kwargs)
    if not inspect.isawaitable(result):
        return result
    if threading.current_thread().name == _AGENT_THREAD:
        # On a separate loop, a function that blocks by mistake cannot stop the time limits.
        loop = background_loop(f"{_USER_CODE_THREAD}-{_nesting.get()}")
    elif isinstance(asyncio.current_task(), LastingTask):
        return await _await_safely(result)
    else:
        # The caller's own loop may hold resources that the function needs.
        loop = asyncio.get_running_loop()
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_await_safely(result), loop))


async def _await_safely(awaitable: Awaitable[T]) -> T:
    try:
        return await awaitable
    except (SystemExit, KeyboardInterrupt, asyncio.CancelledError) as error:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        raise _as_ordinary_error(error) from error


def _as_ordinary_error(error: BaseException) -> Exception:
    """Return the error in a form that fails only this call.

    Futures refuse StopIteration, and SystemExit or a stray cancellation would end more than the call.
    """
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    return RuntimeError(f"raised {error!r}")


class LastingTask(asyncio.Task[T]):
    """A task that its event loop waits for. As `asyncio.run` ends, it cancels every other task."""

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
        super().__init__(work)
        self._is_let_go = False
        self._is_loop_ending = False
        _lasting.add(self)  # A loop holds its tasks only weakly.
        self.add_done_callback(_lasting.discard)
        self.add_done_callback(lambda _: self.cancelled() or self.exception())  # Nobody may be left to read it.

    def cancel(self, msg: Any = None) -> bool:
        if self.get_loop().is_running() or self._is_let_go:  # Such as by a time limit inside the task.
            return super().cancel(msg)
        self._is_loop_ending = True
        return False

    def let_go(self) -> None:
        """Let it end with its loop."""
        self._is_let_go = True
        if self._is_loop_ending:
            self.cancel()


async def to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """Await work that must not be cut in half. A cancellation takes effect once it has ended."""
    task = LastingTask(work)
    _unstoppable.add(task)
    task.add_done_callback(_unstoppable.discard)
    cancellation = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error
    if cancellation:
        raise cancellation from (None if task.cancelled() else task.exception())
    return task.result()


async def gather(awaitables: Iterable[Awaitable[T]]) -> list[T]:
    """Await all, and return their results in order. The first failure cancels the rest, and is raised as itself."""
    tasks = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
