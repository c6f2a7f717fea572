"""The user's `make_tools`, which builds an episode's own tools, and the `state` that reads what they changed."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from forestep.core.task import Task
from forestep.tools.function import is_marked


def takes_task(make_tools: Callable[..., Any]) -> bool:
    """Tell whether `make_tools` wants the task. A `task` that a default or a partial fills is the user's own."""
    try:
        parameter = inspect.signature(make_tools).parameters.get("task")
    except (TypeError, ValueError):
        return False
    if parameter is None or (isinstance(make_tools, functools.partial) and "task" in make_tools.keywords):
        return False
    return parameter.default is parameter.empty or parameter.default is None


def build(make_tools: Callable[..., Any], task: Task | None) -> Any:
    """Call `make_tools`. One that takes a task builds nothing until there is one."""
    if not takes_task(make_tools):
        return make_tools()
    if task is None:
        return []
    return make_tools(task=task.without_expected())


def is_state_function(function: object) -> bool:
    """Tell whether a function called `state` reads the tools' state.

    One that takes anything but `tools`, or is marked with `@tool`, is an ordinary tool.
    """
    if not inspect.isfunction(function) or is_marked(function):
        return False
    return inspect.signature(function).parameters.keys() <= {"tools"}


def reads_globals(state: Callable[..., Any]) -> bool:
    """Tell whether `state` does not take `tools`, and so can only read what all episodes share."""
    return "tools" not in inspect.signature(state).parameters
