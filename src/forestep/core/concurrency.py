"""Crossing between blocking and async code, in ways that never keep the process alive."""

import asyncio
import concurrent.futures
import contextvars
import functools
import inspect
import os
import queue
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, ParamSpec, TypeVar

from forestep.core.errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")

_AGENTS = "forestep-agents"
_USER_CODE = "forestep-user-code"
_MOST_IDLE = 32
_starting = threading.Lock()
_idle: "list[queue.SimpleQueue[Callable[[], None]]]" = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def background_loop(name: str) -> asyncio.AbstractEventLoop:
    with _starting:
        return _start_loop(name, os.getpid())


@functools.cache
def _start_loop(name: str, process: int) -> asyncio.AbstractEventLoop:
    """One loop for each name and process: a forked child does not inherit its parent's threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=name, daemon=True).start()
    return loop


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Wait for a coroutine from blocking code, also where a loop is already running, as in a notebook."""
    if threading.current_thread().name == _AGENTS:
        coroutine.close()
        raise UsageError("A blocking run cannot start inside an event listener. Start it from a tool or a thread.")
    unwound = threading.Event()

    async def watched() -> T:
        try:
            return await coroutine
        finally:
            unwound.set()

    future = asyncio.run_coroutine_threadsafe(watched(), background_loop(_AGENTS))
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        unwound.wait(timeout=5)
        raise


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """An async function's twin, for code that is not async."""

    @functools.wraps(function)
    def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return run_sync(function(*args, **kwargs))

    return twin


async def in_thread(function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Like `asyncio.to_thread`, but a function that never returns blocks neither a pool nor the interpreter's exit."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()

    def work() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            future.set_exception(_deliverable(error))

    _hand_over(functools.partial(contextvars.copy_context().run, work))
    return await asyncio.wrap_future(future)


def _hand_over(work: Callable[[], None]) -> None:
    """To an idle thread, since starting one costs a fifth of an agent's step. It never waits for a busy one."""
    try:
        _idle.pop().put(work)
    except IndexError:
        inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        inbox.put(work)
        threading.Thread(target=_serve, args=(inbox,), daemon=True).start()


def _serve(inbox: "queue.SimpleQueue[Callable[[], None]]") -> None:
    inbox.get()()
    while len(_idle) < _MOST_IDLE:
        _idle.append(inbox)
        inbox.get()()


async def call_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function, sync or async, so that it can be given up on."""
    if inspect.iscoroutinefunction(function):
        result = function(*args, **kwargs)
    else:
        result = await in_thread(function, *args, **kwargs)
    if not inspect.isawaitable(result):
        return result
    # A caller's own loop may hold resources that the function needs. Ours holds none, so there it gets a loop
    # apart, where blocking by mistake cannot stop the time limits.
    ours = threading.current_thread().name == _AGENTS
    loop = background_loop(_USER_CODE) if ours else asyncio.get_running_loop()
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_contained(result), loop))


async def _contained(awaitable: Awaitable[T]) -> T:
    try:
        return await awaitable
    except (SystemExit, KeyboardInterrupt, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise _deliverable(error) from error


def _deliverable(error: BaseException) -> Exception:
    """Futures refuse StopIteration, and SystemExit or a stray cancellation would end more than this one call."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    return RuntimeError(f"raised {error!r}")


async def gather(awaitables: Iterable[Awaitable[T]]) -> list[T]:
    """Results in order. The first failure cancels the rest and is raised as itself, not in a group."""
    tasks = [asyncio.ensure_future(each) for each in awaitables]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
