"""How to reach one MCP server, and which parts of that are secret."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Self
from urllib.parse import unquote, urlsplit

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from forestep.core.text import keep_secret, scrub

_SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|auth(?!or\b|or_)|credential|cookie|signature", re.I)
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=.~-]{20,}")
_SHORTEST_HIDDEN = 4
_URL = re.compile(r"https?://([^@/?#]*@)?(?P<place>(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?)([/?#].*)?", re.I)
_LAUNCHER = re.compile(r"python[\d.]*|node|npx|bunx?|uvx?")


class Server(BaseModel):
    """One entry of an `mcpServers` file. Other programs' keys in it are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    name: str = ""
    """All that messages and stored runs say of it."""
    type: str = ""
    command: str = Field("", repr=False)
    args: list[str] = Field([], repr=False)
    env: dict[str, str] = Field({}, repr=False)
    cwd: str | None = None
    url: str = Field("", repr=False, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, str] = Field({}, repr=False)

    @model_validator(mode="after")
    def _settle(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.command:
            self.name = self.name or _program(self.command, self.args)
        elif found := _URL.fullmatch(self.url):
            self.name = self.name or found["place"]
        else:
            raise ValueError("write the url as http://HOST:PORT/PATH or with https, any password percent-encoded")
        if not all(value.isascii() and value.isprintable() for value in self.headers.values()):
            raise ValueError("a header may hold only printable ASCII")
        return self

    @property
    def uses_sse(self) -> bool:
        """Whether it speaks the HTTP transport of the protocol's first version."""
        return self.type == "sse" or (not self.type and urlsplit(self.url).path.rstrip("/").endswith("/sse"))

    def keep_secrets(self) -> None:
        """Have keys hidden everywhere. Not so other settings, such as a folder, which results may rightly name."""
        for name, value in self._settings():
            if _SECRET_NAME.search(name) or _LOOKS_RANDOM.fullmatch(value):
                keep_secret(value)

    def hide(self, diagnosis: str) -> str:
        """A failure's text without any setting's value, since any might be a secret."""
        for value in sorted({value for _, value in self._settings()}, key=len, reverse=True):
            if len(value) >= _SHORTEST_HIDDEN:
                diagnosis = diagnosis.replace(value, "[hidden]")
        return scrub(diagnosis)

    def _settings(self) -> Iterator[tuple[str, str]]:
        yield from self.env.items()
        for name, value in self.headers.items():
            yield from [(name, value), (name, value.rpartition(" ")[2])]  # The token of "Bearer TOKEN", too.
        for flag, word in zip(["", *self.args], self.args, strict=False):
            if flag.startswith("-") and _SECRET_NAME.search(flag) and "=" not in flag:
                yield flag, word
            elif (pair := re.fullmatch(r"([\w-]+)[=:].*?(\S+)", word)) and _SECRET_NAME.search(pair[1]):
                yield pair[1], pair[2]
        for text in (self.url, *self.args, *self.env.values()):
            for name, value in _inside_url(text):
                yield from [(name, value), (name, unquote(value))]


def _program(command: str, args: list[str]) -> str:
    """A name for a command. Of its arguments, only the script or package that a launcher runs is surely no secret."""
    program = PurePath(command.split(" -")[0]).name.partition(" ")[0].removesuffix(".exe")
    first = next((word for word in args if word not in ("-y", "-m", "-u", "run")), "-")
    return PurePath(first).stem if _LAUNCHER.fullmatch(program) and not first.startswith("-") else program


def _inside_url(text: str) -> Iterator[tuple[str, str]]:
    if "://" in text:
        yield from (("password", each) for each in re.findall(r"://(?:[^/:@]*:)?([^/]*)@", text))
        yield from re.findall(r"[?&]([^=&]*)=([^&#]*)", text)
        yield from (("path", each) for each in re.split(r"[/?#]", text)[3:] if _LOOKS_RANDOM.fullmatch(each))
