"""Putting `${NAME}` in place of each secret, when an agent is saved as a file."""

import os
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from forestep.core.secrets import URL_PASSWORD, is_secret_name, keep_environment_secrets, mask, unmask
from forestep.core.variables import escape

_URL_PARAMETER = re.compile(r"([?&]([\w-]+)=)([^&#\s]+)")
_MASKED_KEY = re.compile(r"\[key hidden \w+\]")


class SecretRemover:
    """Turns values into what an agent file holds for them, which `expand` turns back.

    Args:
        templates: For each text that came from a file, how that file wrote it.
    """

    def __init__(self, templates: Mapping[str, str]) -> None:
        keep_environment_secrets()
        self._templates = templates
        self._new_variables: dict[str, str] = {}

    @property
    def unset_variables(self) -> list[str]:
        """The variables that were made up for secrets that no variable holds."""
        return list(self._new_variables.values())

    def clean(self, value: Any, name: str = "") -> Any:
        """Return a value with variables in place of its secrets. `name` is the key or flag that it belongs to."""
        if isinstance(value, dict):
            return {key: self._clean_entry(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.clean(item, _flag_name(previous)) for previous, item in pairwise(["", *value])]
        if isinstance(value, str):
            return self._clean_text(value, name)
        return value

    def _clean_entry(self, key: str, value: Any) -> Any:
        if key == "tool_descriptions":  # Its keys are tools, and one may be called get_token.
            return {tool: self.clean(description) for tool, description in value.items()}
        return self.clean(value, str(key))

    def _clean_text(self, text: str, name: str) -> str:
        if text and is_secret_name(name, text) and text not in self._templates:
            return self._variable_for(text, name)
        template = self._templates.get(text, escape(text))
        flag, equals, value = template.partition("=")
        if equals and is_secret_name(_flag_name(flag), value):
            return f"{flag}={self._variable_for(value, flag)}"
        template = URL_PASSWORD.sub(lambda found: found[1] + self._variable_for(found[2], "password"), template)
        template = _URL_PARAMETER.sub(self._clean_parameter, template)
        return _MASKED_KEY.sub(self._clean_masked_key, mask(template))

    def _clean_parameter(self, found: re.Match[str]) -> str:
        if not is_secret_name(found[2], found[3]):
            return found[0]
        return found[1] + self._variable_for(found[3], found[2])

    def _clean_masked_key(self, found: re.Match[str]) -> str:
        secret = unmask(found[0])
        if secret == found[0]:
            return secret
        return self._variable_for(secret, "secret")

    def _variable_for(self, secret: str, name: str) -> str:
        if re.fullmatch(r"\$\{(env:)?\w+\}", secret):
            return secret
        holders = [variable for variable, value in os.environ.items() if value == secret and variable.isidentifier()]
        if holders:
            return "${" + max(holders, key=is_secret_name) + "}"
        if secret not in self._new_variables:
            variable = "AGENT_" + re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_").upper()
            if variable in self.unset_variables or variable in os.environ:
                variable += f"_{len(self._new_variables) + 2}"
            self._new_variables[secret] = variable
        return "${" + self._new_variables[secret] + "}"


def _flag_name(word: Any) -> str:
    """Return the name in a command's `--name`, or an empty text for any other word."""
    if isinstance(word, str) and re.fullmatch(r"--?[\w-]+", word):
        return word.lstrip("-")
    return ""
