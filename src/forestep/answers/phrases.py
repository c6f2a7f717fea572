"""Whether an answer states a phrase: whole, asserted, and with no rival beside it."""

import contextlib
import json
import re
from datetime import datetime

from forestep.answers.notation import fold, plain
from forestep.answers.statements import asserts

_YES = ("yes", "true")
_NO = ("no", "false")
_STANDS_ALONE = r"(?= ?(?:[^\w\s]|\n|$)| (?:it|there|he|she|they|the|that|this|is|because|and)\b)"
_NAME = r"(?:[A-Z]\w*|\w+(?=[.!]?$))"
_FOLLOWED_BY_OTHERS = re.compile(rf",? (?:and|&) {_NAME}| / |, \w+(?:,| and| or) {_NAME}")
_PRECEDED_BY_OTHERS = re.compile(r"(?:(?:^\w+|[A-Z]\w*),? (?:and|&)| /|(?:^\w+|[A-Z]\w*), [A-Z]\w*,) $")
_WORDS = r"[^\W\d]+(?:[ -](?!are |were )[^\W\d]+){0,2}"
_ITEM_BEFORE = re.compile(rf"""(?:^|[\n,;:\[]|\b(?:are|were) )[-*• "']*({_WORDS})["']?[,;\n][-*•\s"']*$""")
_ITEM_AFTER = re.compile(rf"""["']?[,;\n][-*•\s"']*({_WORDS})["']?(?:[,;\n\]]|[.!]?$|\.\s)""")
_ITEM_END = re.compile(r"""["']?(?:[,;\n\].!]|$)""")
_WORD_BEFORE = re.compile(r"(?<![\w'])([^\W\d]+) $")
_WORD_AFTER = re.compile(r" ([^\W\d]+)(?![\w'])")
# Words that may open a sentence or follow a comma without being another name.
_FILLER = re.compile(
    r"a|an|the|i|it|its|in|at|on|to|of|by|for|from|with|as|is|was|not|and|but|so|then|thus|hence|only|just|yes|no|ok|okay"
    r"|well|sure|right|correct|however|therefore|indeed|overall|here|now|today|that|this|mr|mrs|ms|dr|customer|product"
    r"|\w{3,}(?:al|ous|e|nt|in|ab|ar|ct|ful)ly"
)
_MONTH = r"[A-Z][a-z]{2,8}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(rf"\b(?:{_MONTH} {_DAY}|{_DAY} {_MONTH}),? \d{{4}}\b")


def find_stated(expected: str, text: str, question: str) -> str | None:
    """The expected phrase as the text writes it, if the text commits to it."""
    text = _iso_dates(_unescaped(text))
    for rival in _rivals(expected, question):
        if _stated(rival, text, question):
            return None
    for synonym in _synonyms(_iso_dates(plain(expected))):
        if mention := _stated(synonym, text, question):
            return mention
    return None


def pattern_of(phrase: str) -> str:
    """A regular expression for the phrase as whole words, so 1.2 is not found in 1.2.3, nor "paid" in "pre-paid"."""
    words = phrase.removesuffix(".").replace(", ", " ").split() or [phrase]
    body = r",?\s+".join(map(re.escape, words))
    if quantity := re.fullmatch(r"(\d[\d.]*) ?([A-Za-z]{1,3})\.?", phrase):
        body = rf"{re.escape(quantity[1])}\s?{quantity[2]}"
    pattern = rf"(?<![\w-])(?<!\w[./:@'])(?<!\d,(?=\d)){body}(?![\w+#]|[-./:@]\w)"
    # "No" and "A" are also ordinary words: "no idea", "a guess".
    if _is_yes_or_no(phrase) or len(phrase) == 1:
        return pattern + _STANDS_ALONE
    return pattern


def _stated(phrase: str, text: str, question: str) -> str | None:
    """The phrase as the text writes it, if its last mention there is asserted and stands by itself."""
    mentions = list(re.finditer(pattern_of(phrase), text, re.IGNORECASE))
    if not mentions:
        return None
    start, end = mentions[-1].span()
    before = text[max(0, start - 80) : start]
    mention = text[start:end]
    after = text[end : end + 80]
    if _is_in_series(before, after) or _is_part_of_more(before, mention, after, question):
        return None
    return mention if asserts(text, start, end, question) else None


def _is_in_series(before: str, after: str) -> bool:
    """Whether what lies between these texts is joined to others, as in "Lisbon and Leeds" or "Leeds, Lisbon, Oslo"."""
    if _FOLLOWED_BY_OTHERS.match(after) or _PRECEDED_BY_OTHERS.search(before):
        return True
    return bool(re.search(r"[A-Z]\w*, $", before) and re.match(r", [A-Z]", after))


def _is_part_of_more(before: str, mention: str, after: str, question: str) -> bool:
    """Whether a mention is part of a longer name, as in "New York", or one item of two, as in "Lisbon, Leeds"."""
    if len(mention) == 1 or not mention[0].isalpha() or _is_yes_or_no(mention):
        return False
    question_words = {_singular(word) for word in re.findall(r"\w+", question.casefold())}
    heading = _singular(before.casefold().removesuffix("\n"))
    if heading == "name" or heading in question_words:  # The heading of a column is no item of it.
        before = ""
    return _has_neighbouring_item(before, mention, after) or _is_in_longer_name(before, mention, after, question_words)


def _has_neighbouring_item(before: str, mention: str, after: str) -> bool:
    next_item = _ITEM_AFTER.match(after)
    if next_item and _is_same_kind(next_item[1], mention):
        return True
    if not _ITEM_END.match(after):
        return False
    previous_item = _ITEM_BEFORE.search(before)
    return previous_item is not None and _is_same_kind(previous_item[1], mention)


def _is_in_longer_name(before: str, mention: str, after: str, question_words: set[str]) -> bool:
    """A word from the question does not lengthen a name: "Driver Ben" answers "Which driver?"."""
    if not mention[0].isupper():
        return False
    for neighbour in (_WORD_BEFORE.search(before), _WORD_AFTER.match(after)):
        if neighbour is None or not _is_same_kind(neighbour[1], mention):
            continue
        if _singular(neighbour[1].casefold()) not in question_words:
            return True
    return False


def _is_same_kind(neighbour: str, mention: str) -> bool:
    """Whether both are names, or both are common words of which the neighbour has no more than the mention."""
    words = neighbour.split()
    is_name = mention[0].isupper()
    if any(word[0].isupper() != is_name for word in words):
        return False
    if not is_name and len(words) > len(mention.split()):
        return False
    return not _FILLER.fullmatch(words[0].casefold())


def _singular(word: str) -> str:
    return word.removesuffix("s")


def _is_yes_or_no(phrase: str) -> bool:
    return fold(phrase) in _YES + _NO


def _synonyms(phrase: str) -> tuple[str, ...]:
    for synonyms in (_YES, _NO):
        if fold(phrase) in synonyms:
            return synonyms
    return (phrase,)


def _rivals(expected: str, question: str) -> list[str]:
    """The other side of a choice: "no" for "yes", or Leeds where the question asks "Lisbon or Leeds?"."""
    folded = fold(expected)
    if folded in _YES:
        return list(_NO)
    if folded in _NO:
        return list(_YES)
    phrase = pattern_of(plain(expected))
    link = r",? or (?:(?:in|the|an?) )*"
    rivals = []
    for earlier, later in re.findall(rf"\b(\w+){link}{phrase}|{phrase}{link}(\w+)", plain(question), re.IGNORECASE):
        rival = earlier or later
        if rival.casefold() not in folded.split():
            rivals.append(rival)
    return rivals


def _unescaped(text: str) -> str:
    """The text with JSON's escapes turned into letters, since a typed answer is JSON."""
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
