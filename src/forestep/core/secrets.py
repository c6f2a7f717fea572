"""Keeping API keys out of prompts, stored runs and messages.

Text that enters an episode is masked: each key becomes a marker with a tag. The tag lets `unmask` put the key back for
a scorer, so that hiding changes no score. It is never put back for a tool, or the tag would work as the key. Text for
people is scrubbed: it gets the marker alone.
"""

import dataclasses
import functools
import hashlib
import os
import re
from collections.abc import Iterator
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from pydantic import BaseModel

T = TypeVar("T")

HIDDEN = "[key hidden]"
_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OLLAMA_API_KEY", "VLLM_API_KEY", "HF_TOKEN")
_MARKER = re.compile(r"\[key hidden ([0-9a-f]{10})\]")
_UNFINISHED_MARKER = re.compile(r"\[(k[a-z0-9 ]{0,20})?\Z")
_WORD = r"(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})"
_PLACEHOLDER = re.compile(rf"(?!sk-|hf_){_WORD}(?:[-_. ]{_WORD}){{0,2}}|\d{{1,15}}")
"""What people give a local server that wants no key, such as `anything` or `not-needed`."""
_JSON_ESCAPE = re.compile(r"\\u00([0-9a-fA-F]{2})")
_ENDING_LENGTH = 8
_LONG_RUN = re.compile(rf"\S{{{_ENDING_LENGTH},}}")
_FEW_KEYS = 32
URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)([^/\s]+)(?=@)")
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])(?=.*[^\W_]{16})[\w+=-]{20,}|[0-9a-f]{32,}")
"""The unbroken run of 16 tells a key from a name such as Meta-Llama-3-8B-Instruct."""
_SHELL_FOLDERS = ("PWD", "OLDPWD")

# These are matched against a name's words: `X-Api-Key` and `xApiKey` are both read as "x api key".
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SURE_WORDS = re.compile(r"api ?key|token$|secret|passw|passphrase")
_SECRET_WORDS = re.compile(
    rf"{_SURE_WORDS.pattern}|key|token|auth|credential|cookie|signature|pwd|sig\b|\b(pass|pw|sign)$"
)
"""Most count inside a word too, since names are often run together, as `PGPASSWORD` is."""
_ORDINARY_WORDS = re.compile(
    r"""
    \b(
        key(word|board|frame|point|space|stroke) | (mon|don|tur|hoc|hot)key
        | author(ed|ity|ities|ship)? | tokeni[sz][a-z]+ | secretar(y|ies)
        | ^primary\ ?key(?=s?$)  # With more to it, as in COSMOS_PRIMARY_KEY, it is how Azure names a secret.
        | (sort|order|group|foreign|partition|row|index|join|lookup|cache|unique|answer)\ ?key
        | (max|min|num)(\ [a-z]+)?\ token | (bos|eos|pad|stop)\ token
        | (key|token|auth)\ (name|type|method|column|field|file|path|url|limit|budget|count)(?=s?$)
    )s?\b
    """,
    re.VERBOSE,
)
_RANDOM_RUN = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{12}")

_keys_by_ending: dict[str, frozenset[str]] = {}
_keys_by_tag: dict[str, str] = {}


def is_secret_name(name: str, value: str = "", *, surely: bool = False) -> bool:
    """Return whether a variable, header, flag or argument of this name holds a secret.

    A name that may be a secret's counts as one, unless it is known to be ordinary, as `sort_key` and `author` are.

    Args:
        value: What it holds. If that looks random, even `primary_key` is a secret's name.
        surely: Leave out doubtful names, such as `key` and `color_key`, where a false alarm would do the harm.
    """
    words = " ".join(_NAME_WORD.findall(name)).lower()
    if _SECRET_WORDS.search(words) and _RANDOM_RUN.search(value):
        return True
    telling_words = _SURE_WORDS if surely else _SECRET_WORDS
    return bool(telling_words.search(_ORDINARY_WORDS.sub("", words)))


def hide_if_secret(name: str, value: str) -> None:
    """Hide an environment variable's value from now on if it is a key, or else the password in it."""
    if name in _SHELL_FOLDERS:
        return
    if is_secret_name(name, value) or _LOOKS_RANDOM.fullmatch(value):
        keep_secret(value)
    for _, password in URL_PASSWORD.findall(value):
        keep_secret(password)
        keep_secret(unquote(password))


def keep_secret(key: str) -> None:
    """Hide this key from now on, unless it is short or reads as ordinary words."""
    key = key.strip()
    if _PLACEHOLDER.fullmatch(key) or len(key) < _ENDING_LENGTH:
        return
    # A URL's spelling counts as another key, since a scorer must get it back as written. JSON's is undone by parsing.
    for spelling in {key, quote(key, errors="replace"), quote(key, safe="", errors="replace")}:
        ending = max(_unescaped(spelling).split(), key=len, default="")[-_ENDING_LENGTH:]
        if len(ending) == _ENDING_LENGTH:
            _keys_by_ending[ending] = _keys_by_ending.get(ending, frozenset()) | {spelling}


def keep_environment_secrets() -> None:
    """Hide the providers' keys that are set in the environment."""
    for name in _VARIABLES:
        if name in os.environ:
            keep_secret(os.environ[name])


def mask(text: str) -> str:
    """Replace each key, even one that JSON or a URL has escaped, with its tagged marker."""
    if not _keys_by_ending:
        return text
    for key in sorted(set(_likely_keys(text)), key=len, reverse=True):  # One key may hold another.
        text = _any_spelling(key).sub(functools.partial(_marker, key), text)
    return text


def holds_hidden_key(text: str) -> bool:
    return HIDDEN in without_tags(text)


def without_tags(text: str) -> str:
    """Replace each tagged marker with the plain one."""
    return _MARKER.sub(HIDDEN, text)


def without_unfinished_key(text: str) -> str:
    """Drop the end of a streamed text if it may be the start of a key or a marker, which cannot be masked yet."""
    if not _keys_by_ending:
        return text
    end = len(text)
    for keys in list(_keys_by_ending.values()):
        for key in keys:
            start = text.find(key[0], max(0, len(text) - len(key)))
            while start >= 0 and not key.startswith(text[start:]):
                start = text.find(key[0], start + 1)
            if start >= 0:
                end = min(end, start)
    return _UNFINISHED_MARKER.sub("", text[:end])


def unmask(value: T) -> T:
    """Return the value with its keys put back, in any text inside it. What holds no marker is not copied."""
    if not _keys_by_ending:
        return value
    unmasked: T = _unmasked(value)
    return unmasked


def _unmasked(value: Any) -> Any:
    if isinstance(value, str):
        return _MARKER.sub(_key_for, value) if _MARKER.search(value) else value
    if type(value) in (list, tuple):
        changed = _changed_items(dict(enumerate(value)))
        items = [changed.get(index, item) for index, item in enumerate(value)]
        return type(value)(items) if changed else value
    if type(value) is dict:
        pairs = list(value.items())
        unmasked = _unmasked(pairs)
        return value if unmasked is pairs else dict(unmasked)
    if isinstance(value, BaseModel):
        changed = _changed_items(dict(value))
        return value.model_copy(update=changed) if changed else value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        changed = _changed_items({name: getattr(value, name) for name in names})
        return dataclasses.replace(value, **changed) if changed else value
    return value


def _changed_items(items: dict[Any, Any]) -> dict[Any, Any]:
    changed = {}
    for name, item in items.items():
        unmasked = _unmasked(item)
        if unmasked is not item:
            changed[name] = unmasked
    return changed


def _likely_keys(text: str) -> Iterator[str]:
    """Yield the keys whose endings occur in the text. Past a few keys, the work depends only on the text's length."""
    text = _unescaped(text)
    if len(_keys_by_ending) <= _FEW_KEYS:
        for ending, keys in list(_keys_by_ending.items()):
            if ending in text:
                yield from keys
        return
    for run in _LONG_RUN.findall(text):
        for end in range(_ENDING_LENGTH, len(run) + 1):
            keys_here = _keys_by_ending.get(run[end - _ENDING_LENGTH : end])
            if keys_here:
                yield from keys_here


def _unescaped(text: str) -> str:
    """Return the form in which keys and texts are compared, which is the same however often they were escaped."""
    if "\\" not in text:
        return text
    return _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text).replace("\\", "")


@functools.lru_cache(maxsize=256)
def _any_spelling(key: str) -> re.Pattern[str]:
    """Return a pattern that matches a key, however JSON has escaped its characters."""
    pieces = []
    for character in key:
        backslashes = "" if character.isalnum() else r"\\{0,7}"
        code = f"(?i:{ord(character):02x})"
        pieces.append(rf"(?:\\{{1,4}}u00{code}|{backslashes}{re.escape(character)})")
    return re.compile("".join(pieces))


def _marker(key: str, found: re.Match[str]) -> str:
    return f"[key hidden {_tag(key)}]"


@functools.cache
def _tag(key: str) -> str:
    """Return a key's tag: the same in every process, so that a resumed run can unmask, and slow to guess from."""
    tag = hashlib.pbkdf2_hmac("sha256", key.encode(errors="replace"), b"forestep", 20_000, 5).hex()
    _keys_by_tag[tag] = key
    return tag


def _key_for(marker: re.Match[str]) -> str:
    if marker[1] not in _keys_by_tag:  # An earlier process masked it.
        for keys in list(_keys_by_ending.values()):
            for key in keys:
                _tag(key)
    return _keys_by_tag.get(marker[1], marker[0])
