"""Reading an agent file. Every complaint names the file and the line, and none quotes a value that may be secret."""

import json
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from forestep.agent_file.keys import (
    KEYS,
    AgentEntry,
    AgentFile,
    DatabaseEntry,
    FunctionEntry,
    ModelEntry,
    ShellEntry,
    key_for,
    nearest,
)
from forestep.agent_file.paths import anchored
from forestep.core.errors import UsageError
from forestep.core.variables import expand, without_defaults
from forestep.core.yamltext import check_hashes
from forestep.tables.text import read_file, unify_line_ends

VERSION = 1
MAX_MEGABYTES = 5

_YAML_TAG = "tag:yaml.org,2002:"
_INNER_KEYS = {
    "tools": [key for entry in (FunctionEntry, DatabaseEntry, ShellEntry, AgentEntry) for key in entry.model_fields],
    "fallback_models": [*ModelEntry.model_fields],
}
_BODY_OPTIONS = ("extra_body", "extra-body", "model_settings", "model-settings")


def read_agent_file(path: Path) -> AgentFile:
    """Read an agent file's keys, with variables filled in and paths made absolute."""
    return anchored(_Reader(path).read(), path.parent)


class _Reader:
    """Reads a file from YAML's nodes, which know their lines and keep repeated keys."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[tuple[str | int, ...], int] = {}
        self.templates: dict[str, str] = {}
        self.seen: set[int] = set()

    def read(self) -> AgentFile:
        try:
            root = self._parse()
            self._check_version(root)
            values = self._mapping(root, ())
        except RecursionError:
            raise UsageError(f"{self.path} is nested too deeply.") from None
        values.pop("version", None)
        if values.get("instructions") and values.get("instructions_file"):
            raise self._error(self.lines["instructions_file",], "give instructions or instructions_file, not both.")
        given = {key: value for key, value in values.items() if value is not None or key == "tool_timeout"}
        try:
            return AgentFile.model_validate(given | {"templates": self.templates})
        except ValidationError as error:
            raise self._wrong_value(error) from None

    def _parse(self) -> yaml.MappingNode:
        text = unify_line_ends(read_file(self.path, MAX_MEGABYTES))
        try:
            root = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            line = mark.line + 1 if mark else 1
            advice = " Inside [ ] or { }, put ${NAME} in quotes." if "flow" in str(error.context) else ""
            raise self._error(line, f"this is not YAML ({error.problem}).{advice}") from None
        except yaml.reader.ReaderError as error:
            raise self._error(text[: error.position].count("\n") + 1, "this holds a control character.") from None
        if not isinstance(root, yaml.MappingNode):
            raise self._error(1, "an agent file holds keys with values, such as model: openai:NAME.")
        check_hashes(text, yaml.parse(text, yaml.SafeLoader), self.path)
        return root

    def _check_version(self, root: yaml.MappingNode) -> None:
        """Check the version before all else, since a later version may have keys that this one does not know."""
        for key, value in root.value:
            if key.value == "version" and value.value != str(VERSION):
                advice = "Upgrade Forestep if a later release wrote the file."
                raise self._error(_line(key), f"version is the file's format, and must be {VERSION}. {advice}")

    def _value(self, node: yaml.Node, place: tuple[str | int, ...]) -> Any:
        self.lines.setdefault(place, _line(node))
        if not node.tag.startswith(_YAML_TAG) or "python" in node.tag:
            raise self._error(_line(node), f"the tag {node.tag} has no meaning in an agent file.")
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, place)
        if id(node) in self.seen:  # Aliases of aliases can stand for billions of values.
            raise self._error(self.lines[place], "an alias may stand only for a single value. Write this one out.")
        self.seen.add(id(node))
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        return [self._value(item, (*place, index)) for index, item in enumerate(node.value)]

    def _mapping(self, node: yaml.MappingNode, place: tuple[str | int, ...]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key_node, value_node in node.value:
            line = _line(key_node)
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._error(line, "a key must be a word.")
            key = key_node.value if place else key_for(key_node.value)
            if not place and key not in [*KEYS, "version"]:
                raise self._unknown_key(line, key_node.value, KEYS)
            if key in values:
                first_line = self.lines[(*place, key)]
                raise self._error(line, f"{key_node.value} repeats the key {key} of line {first_line}. Keep one.")
            self.lines[(*place, key)] = line
            values[key] = self._value(value_node, (*place, key))
        return values

    def _scalar(self, node: yaml.ScalarNode, place: tuple[str | int, ...]) -> Any:
        """Return text, which the key's type then converts: so `no` and `1.10` stay as written where text is wanted."""
        kind = node.tag.removeprefix(_YAML_TAG)
        if kind == "null":
            return None
        if not node.style and (value := _untyped_option(node.value, place)) is not None:
            return value
        try:
            text = expand(node.value)
        except ValueError as error:
            raise self._error(_line(node), str(error)) from None
        template = without_defaults(node.value)  # A default may be a secret, which a saved file must not hold.
        if text != template:
            self.templates[text] = template
        return text

    def _wrong_value(self, error: ValidationError) -> UsageError:
        problems = error.errors()
        unknown = [problem for problem in problems if problem["type"] == "extra_forbidden"]
        problem = (unknown or problems)[0]
        place: tuple[str | int, ...] = ()
        for part in problem["loc"]:  # Some parts name a type, and not a place in the file.
            if (*place, part) in self.lines:
                place = (*place, part)
        key = str(place[0])
        if unknown:
            return self._unknown_key(self.lines[place], str(problem["loc"][-1]), _INNER_KEYS.get(key, ["file", "text"]))
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "It should").rstrip(".")
        return self._error(self.lines[place], f"wrong value for {key}. {cause.partition(', unable to')[0]}.")

    def _unknown_key(self, line: int, key: str, keys: list[str]) -> UsageError:
        return self._error(line, f"unknown key {key}. The nearest valid key is {nearest(key, keys)}.")

    def _error(self, line: int, problem: str) -> UsageError:
        return UsageError(f"{self.path}, line {line}: {problem}")


def _untyped_option(written: str, place: tuple[str | int, ...]) -> bool | float | None:
    """Return the number or boolean that an option with no declared type holds, or None if it is to stay text.

    A request's body takes JSON's numbers. An environment takes those that print as written, since `1.10` may be a code.
    """
    is_in_body = place[0] != "env_options" and any(("model_options", name) in pairwise(place) for name in _BODY_OPTIONS)
    if place[0] != "env_options" and not is_in_body:
        return None
    with suppress(ValueError):
        value = json.loads(written.lower().replace(".inf", "Infinity"))
        if isinstance(value, int | float) and (is_in_body or yaml.safe_dump(value).split()[0] == written.lower()):
            return value
    return None


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def with_sub_agents(file: AgentFile) -> dict[Path | None, AgentFile]:
    """Return a file under None, and by their paths the files of its sub-agents at any depth."""
    files: dict[Path | None, AgentFile] = {None: file}
    unread = [*file.tools]
    while unread:
        entry = unread.pop()
        if isinstance(entry, AgentEntry) and (path := Path(entry.agent).resolve()) not in files:
            files[path] = read_agent_file(path)
            unread += files[path].tools
    return files
