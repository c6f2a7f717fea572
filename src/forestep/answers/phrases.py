"""Whether an answer states a phrase: whole, asserted, and with no rival beside it."""

import contextlib
import json
import re
from datetime import datetime

from forestep.answers.statements import asserts, fold, plain

_YES, _NO = ("yes", "true"), ("no", "false")
_STANDS_ALONE = r"(?= ?(?:[^\w\s]|\n|$)| (?:it|there|he|she|they|the|that|this|is|because|and)\b)"
_NAME = r"(?:[A-Z]\w*|\w+(?=[.!]?$))"
_FOLLOWED_BY_OTHERS = re.compile(rf",? (?:and|&) {_NAME}| / |, \w+(?:,| and| or) {_NAME}")
_PRECEDED_BY_OTHERS = re.compile(r"(?:(?:^\w+|[A-Z]\w*),? (?:and|&)| /|(?:^\w+|[A-Z]\w*), [A-Z]\w*,) $")
_WORDS = r"[^\W\d]+(?:[ -](?!are |were )[^\W\d]+){0,2}"
_ITEM_BEFORE = re.compile(rf"""(?:^|[\n,;:\[]|\b(?:are|were) )[-*• "']*({_WORDS})["']?[,;\n][-*•\s"']*$""")
_ITEM_AFTER = re.compile(rf"""["']?[,;\n][-*•\s"']*({_WORDS})["']?(?:[,;\n\]]|[.!]?$|\.\s)""")
_WORD_BEFORE = re.compile(r"(?<![\w'])([^\W\d]+) $")
_WORD_AFTER = re.compile(r" ([^\W\d]+)(?![\w'])")
# Words that may open a sentence or follow a comma without being another name.
_FILLER = re.compile(
    r"a|an|the|i|it|its|in|at|on|to|of|by|for|from|with|as|is|was|not|and|but|so|then|thus|hence|only|just|yes|no|ok|okay"
    r"|well|sure|right|correct|however|therefore|indeed|overall|here|now|today|that|this|mr|mrs|ms|dr|customer|product"
    r"|\w{3,}(?:al|ous|e|nt|in|ab|ar|ct|ful)ly"
)
_MONTH, _DAY = r"[A-Z][a-z]{2,8}\.?", r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(rf"\b(?:{_MONTH} {_DAY}|{_DAY} {_MONTH}),? \d{{4}}\b")


def find_stated(expected: str, text: str, question: str) -> str | None:
    """The expected phrase as the text writes it, if the text commits to it."""
    phrase, text = _iso_dates(plain(expected)), _iso_dates(_unescaped(text))
    forms = next((words for words in (_YES, _NO) if fold(phrase) in words), (phrase,))
    found = next(filter(None, (_stated(form, text, question) for form in forms)), None)
    return None if any(_stated(rival, text, question) for rival in _rivals(expected, question)) else found


def pattern_of(phrase: str) -> str:
    """The phrase as whole words, so that 1.2 is not found in 1.2.3, nor "paid" in "pre-paid"."""
    words = phrase.removesuffix(".").replace(", ", " ").split() or [phrase]
    body = r",?\s+".join(map(re.escape, words))
    if quantity := re.fullmatch(r"(\d[\d.]*) ?([A-Za-z]{1,3})\.?", phrase):
        body = rf"{re.escape(quantity[1])}\s?{quantity[2]}"
    pattern = rf"(?<![\w-])(?<!\w[./:@'])(?<!\d,(?=\d)){body}(?![\w+#]|[-./:@]\w)"
    # "No" and "A" are also ordinary words: "no idea", "a guess".
    return pattern + _STANDS_ALONE if fold(phrase) in _YES + _NO or len(phrase) == 1 else pattern


def _stated(phrase: str, text: str, question: str) -> str | None:
    """The phrase as the text writes it, if its last mention there is asserted and stands by itself."""
    mentions = list(re.finditer(pattern_of(phrase), text, re.IGNORECASE))
    if not mentions:
        return None
    start, end = mentions[-1].span()
    before, mention, after = text[max(0, start - 80) : start], text[start:end], text[end : end + 80]
    in_series = (
        _FOLLOWED_BY_OTHERS.match(after)
        or _PRECEDED_BY_OTHERS.search(before)
        or (re.search(r"[A-Z]\w*, $", before) and re.match(r", [A-Z]", after))
    )
    if in_series or _has_company(before, mention, after, question):
        return None
    return mention if asserts(text, start, end, question) else None


def _has_company(before: str, mention: str, after: str, question: str) -> bool:
    """Whether a mention is part of a longer name, as in "New York", or one item of two, as in "Lisbon, Leeds"."""
    if len(mention) == 1 or not mention[0].isalpha() or fold(mention) in _YES + _NO:
        return False
    is_name = mention[0].isupper()
    asked = {word.removesuffix("s") for word in re.findall(r"\w+", question.casefold())}

    def is_alike(found: re.Match[str] | None) -> bool:
        words = found[1].split() if found else []
        return (
            bool(words)
            and all(word[0].isupper() == is_name for word in words)
            and (is_name or len(words) <= len(mention.split()))
            and not _FILLER.fullmatch(words[0].casefold())
        )

    def is_new(found: re.Match[str] | None) -> bool:
        return found is not None and is_alike(found) and found[1].casefold().removesuffix("s") not in asked

    if before.casefold().removesuffix("\n").removesuffix("s") in {*asked, "name"}:  # The heading of a column.
        before = ""
    following = _ITEM_AFTER.match(after)
    ends_item = re.match(r"""["']?(?:[,;\n\].!]|$)""", after)
    listed = is_alike(following) or (ends_item and is_alike(_ITEM_BEFORE.search(before)))
    return bool(listed or (is_name and (is_new(_WORD_BEFORE.search(before)) or is_new(_WORD_AFTER.match(after)))))


def _rivals(expected: str, question: str) -> list[str]:
    """The other side of a choice: "no" for "yes", or Leeds where the question asks "Lisbon or Leeds?"."""
    if fold(expected) in _YES + _NO:
        return list(_NO if fold(expected) in _YES else _YES)
    phrase, link = pattern_of(plain(expected)), r",? or (?:(?:in|the|an?) )*"
    choices = re.findall(rf"\b(\w+){link}{phrase}|{phrase}{link}(\w+)", plain(question), re.IGNORECASE)
    return [rival for first, second in choices if (rival := first or second).casefold() not in fold(expected).split()]


def _unescaped(text: str) -> str:
    """A typed answer is JSON, which may spell letters as escapes."""
    if "\\u" in text:
        with contextlib.suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text), ensure_ascii=False)
    return text


def _iso_dates(text: str) -> str:
    """Dates that name their month, rewritten as 2024-03-01. Those in digits alone are ambiguous, and stay."""

    def rewrite(found: re.Match[str]) -> str:
        bare = re.sub(r"(?<=\d)(?:st|nd|rd|th)|[.,]", "", found[0])
        for form in ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y"):
            with contextlib.suppress(ValueError):
                return datetime.strptime(bare, form).date().isoformat()
        return found[0]

    return _DATE.sub(rewrite, text)
