"""`${NAME}` in agent files and MCP settings: filling it in from the environment."""

import os
import re
from collections.abc import Mapping

from forestep.core.errors import UsageError
from forestep.core.secrets import hide_if_secret

_VARIABLE = re.compile(r"\$\$\{|\$\{(?:(?:env:)?(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^}]*))?\})?")


def expand(template: str, known: Mapping[str, str] | None = None, *, strict: bool = True) -> str:
    """Fill in each `${NAME}`, `${env:NAME}` and `${NAME:-default}`, once, and hide the values that are secrets.

    `$${` stands for `${` itself.

    Args:
        known: Variables that come before the environment's.
        strict: Refuse any other `${`. Otherwise it is kept, since it may be meant for another program.
    """

    def value_of(variable: re.Match[str]) -> str:
        name = variable["name"]
        if name is None:
            if strict and variable[0] == "${":
                raise UsageError("write a variable as ${NAME}, or $${ for the characters themselves.")
            return "${"
        if known and name in known:
            return known[name]
        value = os.environ.get(name, variable["default"])
        if value is None:
            raise UsageError(f"the variable {name} is not set. Set it, or write $${{{name}}} for the text itself.")
        hide_if_secret(name, value)
        return value

    return _VARIABLE.sub(value_of, template)


def escape(text: str) -> str:
    """Return the template that `expand` turns into this text."""
    return text.replace("${", "$${")


def without_defaults(template: str) -> str:
    """Turn each `${NAME:-default}` into `${NAME}` if that is set, and otherwise into the default's own text."""

    def settled(variable: re.Match[str]) -> str:
        if variable["default"] is None:
            return variable[0]
        if variable["name"] in os.environ:
            return "${" + variable["name"] + "}"
        return escape(variable["default"])

    return _VARIABLE.sub(settled, template)
