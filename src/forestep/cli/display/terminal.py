"""Writing to the terminal. Text from models, tools and files never acts as markup or as a control code."""

import json
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.text import Text

from forestep.core.text import scrub
from forestep.report.wording import spell_out_controls

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def plain(text: str, style: str = "") -> Text:
    """Return text to print, with its keys masked and its control characters spelled out."""
    text = scrub(text).replace("\r\n", "\n")
    return Text(spell_out_controls(text), style)


def show(text: str, style: str = "") -> None:
    """Print text to standard output, unbroken, so that a command or a strategy in it can be copied."""
    out.print(plain(text, style), soft_wrap=True)


def complain(message: str) -> None:
    err.print(Text("Error: ", "bold red") + plain(message), soft_wrap=True)


def remark(message: str) -> None:
    err.print(plain(message, "yellow"), soft_wrap=True)


def reserve_stdout() -> Callable[[Any], None]:
    """Keep standard output for one JSON value, printed by the function returned. All else goes to standard error.

    This is never undone, because a tool that was given up on may still print, or start a program that does.
    """
    sys.stdout.flush()
    reserved = os.dup(1)
    os.dup2(2, 1)

    def print_json(value: Any) -> None:
        with os.fdopen(reserved, "w") as stdout:
            print(scrub(json.dumps(value, indent=2)), file=stdout)

    return print_json


class Notices(logging.Handler):
    """Shows log records as remarks."""

    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())
