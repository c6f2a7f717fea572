"""Matching words, dates, yes or no, symbols and JSON objects."""

import contextlib
import json
import re
from typing import Any

from forestep.policy.answers.notation import fold, plain
from forestep.policy.answers.statements import conclusion
from forestep.scoring.question import read_question
from forestep.scoring.resemblance import resembles
from forestep.scoring.score import Match, right, unsure, wrong
from forestep.scoring.sentences import repeats, states
from forestep.scoring.words import ARTICLES, Word, stems_of, words_of

_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


def match_text(answer: str, expected: str, *, question: str = "") -> Match:
    """Match whole words in any case. Yes and no, dates, bare symbols and JSON objects are compared by their value."""
    text = conclusion(answer)
    opened, closed = (sum(map(expected.count, brackets)) for brackets in ("([{", ")]}"))
    if opened != closed or not any(map(str.isalnum, expected)):
        return _match_symbols(text, expected)
    found_json = as_json(text)
    if isinstance(found_json, dict):
        if isinstance(wanted_json := as_json(expected), dict):
            return _match_objects(found_json, wanted_json, text)
        text = json.dumps(found_json, ensure_ascii=False)  # A typed answer is JSON, which may escape letters.
    text = plain(text)
    if fold(expected) in (fold(text), fold(answer)):
        return right(text)
    if fold(expected) in _TRUTH:
        return _match_yes_or_no(text, _TRUTH[fold(expected)], question)
    if is_stated(expected, text, question):
        return right(text)
    if is_stated(f"not {expected}", text, question):
        return wrong(text)
    whole = words_of(answer if found_json is None else text)  # "Bo. The answer is based on the table."
    return unsure(text) if resembles(whole, _phrase(expected), question) else wrong(text)


def is_stated(expected: str, text: str, question: str) -> bool:
    """Whether a text is the expected words, alone or in a plain sentence."""
    words = words_of(text)
    phrase = _phrase(expected)
    if not phrase:
        return False
    wanted = [word.key for word in phrase]
    found = [word.key for word in words]
    if not stems_of(phrase):  # A value that is also a filler, such as IT, must keep its capitals.
        wanted = [word.text for word in phrase]
        found = [word.text for word in words]
    starts = [start for start in range(len(words)) if found[start : start + len(wanted)] == wanted]
    return any(states(words, start, start + len(wanted), question) for start in starts)


def _phrase(expected: str) -> list[Word]:
    """Return the words of an expected value, without an opening article or the brackets of "(C)"."""
    words = words_of(re.sub(r"^\((\w)\)$", r"\1", expected.strip()))
    return words[1:] if len(words) > 1 and words[0].key in ARTICLES else words


def _match_yes_or_no(text: str, wanted: bool, question: str) -> Match:
    """Match a yes or no that stands alone, or opens a sentence that repeats the question."""
    words = words_of(text)
    said = next((word for word in words if not word.is_filler), None)
    if said is None or said.key not in _TRUTH:
        return unsure(text)
    rest = words[words.index(said) + 1 :]
    if rest and rest[0].key in (",", ".", "!", "-"):
        rest = rest[1:]
    if rest and not _TRUTH[said.key]:
        if Word("not") not in rest:  # "No, it is paid."
            return unsure(text)
        rest.remove(Word("not"))
    if not repeats(rest, read_question(question)):
        return unsure(text)
    return Match(_TRUTH[said.key] == wanted, said.text)


def _match_symbols(text: str, expected: str) -> Match:
    """Match symbols as they are written, ignoring space, since Markdown's marks may be among them."""
    wanted = "".join(expected.split())
    found = "".join(text.split())
    marks = "".join(set(".`\"'*") - set(wanted))
    if found.strip(marks) == wanted:
        return right(text)
    may_hold_them = any(map(str.isalpha, found)) or found == f"{wanted}."
    return unsure(text) if may_hold_them else wrong(text)


def _match_objects(found: dict[str, Any], wanted: dict[str, Any], text: str) -> Match:
    if json.dumps(found, sort_keys=True) == json.dumps(wanted, sort_keys=True):
        return right(text)
    has_all_wanted = all(key in found and fold(str(found[key])) == fold(str(wanted[key])) for key in wanted)
    return unsure(text) if has_all_wanted or found == wanted else wrong(text)


def as_json(text: str) -> Any:
    """Return the value of a text in JSON, fenced or not, or None if it is no such text."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text.strip().strip("`").removeprefix("json"))
    return None
