"""How to reach one MCP server, and which parts of that are secret."""

import difflib
import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import PurePath
from typing import Self
from urllib.parse import unquote, urlsplit

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from forestep.core.errors import UsageError
from forestep.core.secrets import is_secret_name, keep_secret
from forestep.core.text import scrub

_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=.~-]{20,}")
_SHORTEST_HIDDEN = 4
_URL = re.compile(r"https?://([^@/?#]*@)?(?P<place>(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?)([/?#].*)?", re.I)
_LAUNCHER = re.compile(r"python[\d.]*|node|npx|bunx?|uvx?")
_LAUNCHER_WORDS = ("-y", "-m", "-u", "run")
_NAME_AND_VALUE = re.compile(r"([\w-]+)[=:].*?(\S+)")


class ServerConfig(BaseModel):
    """One entry of an `mcpServers` file. Other programs' keys in it are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    name: str = ""
    """The server's name, which is all that messages and stored runs say of it."""
    type: str = ""
    command: str = Field("", repr=False)
    args: list[str] = Field([], repr=False)
    env: dict[str, str] = Field({}, repr=False)
    env_file: str = Field("", validation_alias=AliasChoices("envFile", "env_file"))
    disabled_tools: list[str] = Field(
        [], validation_alias=AliasChoices("disabledTools", "excludeTools", "disabled_tools")
    )
    enabled_tools: list[str] | None = Field(
        None, validation_alias=AliasChoices("enabledTools", "includeTools", "enabled_tools")
    )
    cwd: str | None = None
    url: str = Field("", repr=False, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, str] = Field({}, repr=False)

    @model_validator(mode="after")
    def _check_and_name(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.command:
            self.name = self.name or _program_name(self.command, self.args)
        elif found := _URL.fullmatch(self.url):
            self.name = self.name or found["place"]
        else:
            raise ValueError("write the url as http://HOST:PORT/PATH or with https, any password percent-encoded")
        if not all(value.isascii() and value.isprintable() for value in self.headers.values()):
            raise ValueError("a header may hold only printable ASCII")
        return self

    def allowed(self, offered: Collection[str]) -> list[str]:
        """Return the names of the offered tools that the model may get. A misspelt name must not let a tool through."""
        for name in self.disabled_tools:
            if name not in offered:
                closest = ", ".join(difflib.get_close_matches(name, offered, cutoff=0))
                raise UsageError(
                    f"disabledTools names {name}, which is no tool of the MCP server {self.name}. "
                    f"The nearest names are {closest}."
                )
        enabled = offered if self.enabled_tools is None else self.enabled_tools
        return [name for name in offered if name in enabled and name not in self.disabled_tools]

    @property
    def uses_sse(self) -> bool:
        """Whether it speaks the HTTP transport of the protocol's first version."""
        if self.type:
            return self.type == "sse"
        return urlsplit(self.url).path.rstrip("/").endswith("/sse")

    def keep_secrets(self) -> None:
        """Register its keys to be hidden in all output. Other settings, such as a folder, may rightly be shown."""
        for name, value in self._settings():
            if is_secret_name(name, value) or _LOOKS_RANDOM.fullmatch(value):
                keep_secret(value)

    def hide(self, diagnosis: str) -> str:
        """Return a failure's text without any setting's value, since any might be a secret."""
        values = {value for _, value in self._settings()}
        for value in sorted(values, key=len, reverse=True):
            if len(value) >= _SHORTEST_HIDDEN:
                diagnosis = diagnosis.replace(value, "[hidden]")
        return scrub(diagnosis)

    def _settings(self) -> Iterator[tuple[str, str]]:
        """Yield the name and value of each setting that could be a secret."""
        yield from self.env.items()
        for name, value in self.headers.items():
            yield name, value
            yield name, value.rpartition(" ")[2]  # The token of "Bearer TOKEN", too.
        yield from _secret_arguments(self.args)
        for text in (self.url, *self.args, *self.env.values()):
            for name, value in _url_settings(text):
                yield name, value
                yield name, unquote(value)


def _program_name(command: str, args: list[str]) -> str:
    """Name a command. Of its arguments, only the script or package that a launcher runs is surely no secret."""
    path = command.split(" -")[0]
    program = PurePath(path).name.partition(" ")[0].removesuffix(".exe")
    if not _LAUNCHER.fullmatch(program):
        return program
    words = [word for word in args if word not in _LAUNCHER_WORDS]
    if not words or words[0].startswith("-"):
        return program
    return PurePath(words[0]).stem


def _secret_arguments(args: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and value in `--token VALUE`, `token=VALUE` and `Authorization: Bearer VALUE`."""
    for previous, word in pairwise(["", *args]):
        follows_flag = previous.startswith("-") and "=" not in previous
        pair = _NAME_AND_VALUE.fullmatch(word)
        if follows_flag and is_secret_name(previous, word):
            yield previous, word
        elif pair and is_secret_name(pair[1], pair[2]):
            yield pair[1], pair[2]


def _url_settings(text: str) -> Iterator[tuple[str, str]]:
    """Yield a URL's password, its query parameters, and the parts of its path that look like keys."""
    if "://" not in text:
        return
    for password in re.findall(r"://(?:[^/:@]*:)?([^/]*)@", text):
        yield "password", password
    yield from re.findall(r"[?&]([^=&]*)=([^&#]*)", text)
    after_host = re.split(r"[/?#]", text)[3:]
    for segment in after_host:
        if _LOOKS_RANDOM.fullmatch(segment):
            yield "path", segment
