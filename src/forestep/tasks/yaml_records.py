"""The records of a YAML file, with every value left as it was typed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import ConstructorError

from forestep.core.errors import UsageError
from forestep.core.yamltext import check_hashes
from forestep.tasks.columns import Columns
from forestep.tasks.json_records import records_in
from forestep.tasks.records import Record

_TAG = "tag:yaml.org,2002:"
_PLAIN_TYPES = {
    "null": r"null|~|",
    "bool": r"true|false",
    "int": r"0|-?[1-9][0-9]{0,17}",
    "float": r"-?(0|[1-9][0-9]{0,7})\.(0|0{0,3}([1-9][0-9]{0,2})?[1-9])",
    "merge": r"<<",
}
"""The values that get a type: those that are written back unchanged. `no`, `007`, `1.10` and `12:30` stay text."""
_ALLOWED_TAGS = {_TAG + name for name in (*_PLAIN_TYPES, "str", "seq", "map")}
_MAX_DEPTH = 100
_VALUE_SIZE = 25
"""What a value counts toward the size limit, apart from its text, since even an empty one takes memory."""


# libyaml's is faster, and unlike PyYAML's own it reads `{question: Why?}`.
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):  # type: ignore[misc]
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


for _name, _pattern in _PLAIN_TYPES.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(rf"(?:{_pattern})\Z"), None)


def read_yaml(text: str, path: Path, columns: Columns, max_megabytes: int) -> Iterator[Record]:
    try:
        documents = list(_documents(text, path, max_megabytes))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(
            f"{path}, line {line}: cannot be read as YAML ({error.problem}). "
            "Check the indentation, and put quotes around text that holds a colon or starts with a symbol."
        ) from None
    except UsageError:
        raise
    except (yaml.YAMLError, ValueError, LookupError) as error:  # A control character, or `!!int` before a word.
        raise UsageError(f"{path} cannot be read as YAML ({' '.join(str(error).split())}). Correct it.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply, or has an alias inside its own anchor. Flatten it.") from None
    return records_in(iter(documents), path, columns)


def _documents(text: str, path: Path, max_megabytes: int) -> Iterator[tuple[str, Any]]:
    """Yield each document that holds anything, with the line on which it starts."""
    check_hashes(text, _events(text, path), path)
    loader = _Loader(text)
    size = 0
    while loader.check_node():
        node = loader.get_node()
        place = f"line {node.start_mark.line + 1}"
        size += _checked_size(node, {})
        if size > max_megabytes * 1_000_000:
            raise UsageError(
                f"{path} expands to more than the limit of {max_megabytes} MB. "
                "Use fewer aliases, or split it into smaller files."
            )
        document = loader.construct_document(node)
        if isinstance(document, list | dict):
            yield place, document
        elif document is not None:
            raise UsageError(f'{path}, {place}: this is no task. Start each one with "- question: ".')


def _events(text: str, path: Path) -> Iterator[yaml.Event]:
    """Yield the parser's events, and refuse deep nesting, on which libyaml's recursion would crash the process."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > _MAX_DEPTH:
            raise UsageError(f"{path} is nested more than {_MAX_DEPTH} levels deep. Flatten it.")
        yield event


def _checked_size(node: yaml.Node, sizes: dict[yaml.Node, int]) -> int:
    """Return the size that a node has with its aliases written out, and check its tags and keys on the way."""
    if node in sizes:
        return sizes[node]
    if node.tag not in _ALLOWED_TAGS:
        raise _fault(node, f"the tag {node.tag.replace(_TAG, '!!')} is not supported")
    size = _VALUE_SIZE
    if isinstance(node, yaml.MappingNode):
        _keep_keys_as_text(node)
        for key, value in node.value:
            size += len(key.value) + _checked_size(value, sizes)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            size += _checked_size(item, sizes)
    else:
        size += len(node.value)
    sizes[node] = size
    return size


def _keep_keys_as_text(mapping: yaml.MappingNode) -> None:
    """Tag every key as text, and refuse a repeated key, of which PyYAML would keep only the last."""
    seen = set()
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _fault(key, "a key is not text")
        if key.value in seen:
            raise _fault(key, f"the key {key.value[:40]!r} comes twice")
        seen.add(key.value)
        if key.tag != _TAG + "merge":
            key.tag = _TAG + "str"


def _fault(node: yaml.Node, problem: str) -> ConstructorError:
    return ConstructorError(problem=problem, problem_mark=node.start_mark)
