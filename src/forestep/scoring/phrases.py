"""Whether an answer states a phrase and nothing else.

No rule here tries to understand a sentence. A phrase is stated only if every other word is accounted for, so wording
that nobody foresaw leaves an answer in doubt, and never earns it credit.
"""

import re
import unicodedata
from dataclasses import dataclass

from forestep.policy.answers.statements import NEGATIONS, RESERVATIONS, is_denied, reservations, words_in

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: each character counts as a word.
_TOKEN = re.compile(
    rf"(?:(?<!\w)-)?\d+(?:(?:[-.:/]|,(?=\d{{3}}\b))\d+)*|[{_UNSPACED}]"
    rf"|[^\W\d_{_UNSPACED}]+(?:(?<=n)'t|[+#]+(?!\w)|-(?![\w-]))?|(?<=\w)'s\b|[^\s\"'.,]"
)
_PUNCTUATION = frozenset("()[]{}:;!*_#$€£|-\u2014\u2022。")
_COPULAS = frozenset({"is", "are", "was", "were", ":"})
_ARTICLES = frozenset({"the", "a", "an"})
_NEUTRAL_WORDS = """
    i we you it its 's they their he she his her this that these those there here which who whose one ones
    been has have had do does did in at on to of by for from with as and all any each both
    so thus hence therefore yes ok okay sure definitely clearly indeed currently now
    answer result correct right final option choice name id named called found checked shows based according following
    data database table records query information provided given listed
    total number count amount value worth price priced cost costing dollar unit item
"""
NEUTRAL = frozenset(_NEUTRAL_WORDS.split()) | _COPULAS | _ARTICLES | _PUNCTUATION
_RANKS = frozenset(
    {"second", "third", "next", "last", "after", "before", "behind", "runner", "other", "former", "previous"}
)
_HIGH = frozenset({"most", "highest", "largest", "biggest", "top", "best", "latest"})
_LOW = frozenset({"least", "lowest", "smallest", "fewest", "cheapest", "worst", "earliest"})
_MOST_REWORDED = 3
"""How many new words may reword the question in "The most expensive product is X"."""


@dataclass(frozen=True)
class _Token:
    text: str
    start: int
    end: int

    @property
    def key(self) -> str:
        if self.is_number:
            return self.text.replace(",", "")
        return self.text.casefold()

    @property
    def is_number(self) -> bool:
        return self.text[-1].isdigit()

    @property
    def is_name(self) -> bool:
        return self.text[0].isupper()


def stated(phrase: str, text: str, question: str) -> str | None:
    """Return the phrase as the text writes it, or None unless the text says that and no more."""
    tokens = _tokens(text)
    places = _places(phrase, tokens)
    if not places or any(is_denied(text, tokens[place.start].start) for place in places):
        return None
    context = _Context(phrase, question)
    if not all(context.stands_apart(text, tokens, place) for place in places):
        return None
    inside = set().union(*places)
    others = [index for index in range(len(tokens)) if index not in inside]
    if reservations(" ".join(tokens[index].text for index in others), question):
        return None
    if context.offers_phrase and re.search(r"[,;.\n]\s*\w|\band\b", text.replace(phrase, "")):
        return None  # A second clause may be about another of the question's candidates.
    unknown = [index for index in others if not context.accounts_for(tokens[index])]
    if unknown and not _rewords_question(text, tokens, places[-1], unknown, context):
        return None
    return text[tokens[places[-1][0]].start : tokens[places[-1][-1]].end]


def holds(phrase: str, text: str, question: str) -> bool:
    """Whether the text has the phrase, a part of it or another spelling of it, other than right after "not"."""
    tokens = _tokens(text)
    places = _places(phrase, tokens)
    if places:
        return not all(is_denied(text, tokens[place.start].start) for place in places)
    wanted = _tokens(phrase)
    if _is_spelled_otherwise(wanted, tokens) or _denies_root(text, phrase) or _denies_root(phrase, text):
        return True
    asked = {token.key for token in _tokens(question)}
    wanted_numbers = {token.key for token in wanted if token.is_number}
    numbers = {token.key for token in tokens if token.is_number}
    if wanted_numbers - numbers and numbers - wanted_numbers - asked:
        return False  # It has another number in the place of one that is wanted.
    wanted_keys = {token.key for token in wanted} - NEUTRAL
    keys = {token.key for token in tokens} - NEUTRAL
    if wanted_keys - asked:
        wanted_keys -= asked
    return any(_resemble(key, keys, asked) for key in wanted_keys)


def is_neutral(text: str) -> bool:
    """Whether the text has only words such as "In all", which name nothing."""
    return all(token.key in NEUTRAL for token in _tokens(text))


class _Context:
    """What the question lets an answer say besides the phrase."""

    def __init__(self, phrase: str, question: str) -> None:
        tokens = _tokens(question)
        self.offers_phrase = bool(_places(phrase, tokens))
        self.rivals = _candidates_in(question) if self.offers_phrase else set()
        self.stems = {_stem(token.key) for token in tokens if token.key not in self.rivals | {"?", "/"}}
        words = words_in(question)
        self.is_negative = bool(words & NEGATIONS)
        self.links = _COPULAS | {"in", "on", "at"} | words & {"to", "from", "by"}
        self.opposites: set[str] = set()
        if words & _HIGH:
            self.opposites |= _LOW
        if words & _LOW:
            self.opposites |= _HIGH
        self.asked_for = set(re.findall(r"\b(?:which|what) (\w+)", question.casefold()))
        self.wants_number = any(token.is_number for token in _tokens(phrase))
        self.wants_letter = len(phrase) == 1
        self.wants_symbol = any(map(_is_symbol, _tokens(phrase)))

    def accounts_for(self, token: _Token) -> bool:
        if token.is_number:
            return token.key in self.stems or not self.wants_number
        if token.key in NEGATIONS or token.key.endswith("n't"):
            return self.is_negative
        if self.wants_letter and len(token.text) == 1 and token.is_name:
            return False
        if self.wants_symbol and _is_symbol(token):
            return token.key == ":"
        return token.key in NEUTRAL or token.key.removesuffix("s") in NEUTRAL or _stem(token.key) in self.stems

    def may_reword(self, token: _Token) -> bool:
        is_common_word = token.text.isalpha() and token.text.islower()
        return is_common_word and token.key not in self.rivals | self.opposites | _RANKS

    def stands_apart(self, text: str, tokens: list[_Token], place: range) -> bool:
        """Whether no neighbour may be part of the same name or value, as in "New York", "half paid" or "Gate 2"."""
        if place.start > 0:
            before = tokens[place.start - 1]
            gap = text[before.end : tokens[place.start].start]
            if gap in ("", " ") and self._may_extend(before, qualifies=self.offers_phrase):
                return False
        if place.stop < len(tokens):
            after = tokens[place.stop]
            gap = text[tokens[place.stop - 1].end : after.start]
            if after.key == "'s" or (gap in ("", " ", ".") and self._may_extend(after, qualifies=False)):
                return False
        return True

    def _may_extend(self, neighbour: _Token, *, qualifies: bool) -> bool:
        if neighbour.key in NEUTRAL or neighbour.key in self.asked_for:
            return False
        return qualifies or neighbour.is_name or neighbour.is_number or neighbour.key in ("no", "not")


def _rewords_question(text: str, tokens: list[_Token], place: range, unknown: list[int], context: _Context) -> bool:
    """Whether a few unknown words, in one clause with the phrase, only reword what was asked.

    They may come before it, as in "The priciest is X" and "She resides in X", or after it, as in "X spent the most".
    """
    if len(unknown) > _MOST_REWORDED or not all(context.may_reword(tokens[index]) for index in unknown):
        return False
    keys = [token.key for token in tokens]
    if unknown[-1] < place.start:
        link = [key for key in keys[unknown[-1] + 1 : place.start] if key not in _ARTICLES]
        is_linked = bool(link) and link[-1] in context.links
        clause = text[tokens[unknown[0]].start : tokens[place.start].start]
    else:
        after_verb = keys[place.stop + 1 : place.stop + 2]
        is_linked = unknown[0] >= place.stop and after_verb in (["the"], ["most"])
        clause = text[tokens[place.start].start : tokens[unknown[-1]].end]
    return is_linked and not re.search(r"[,;(]|\.\s|\n|\band\b", clause.replace(":\n", ":"))


def _candidates_in(question: str) -> set[str]:
    """Return the words that may be rival answers in a question: those around its "or", or else its names."""
    tokens = _tokens(question)
    if "or" not in words_in(question):
        return {token.key for token in tokens if token.is_name} - NEUTRAL
    pairs = re.findall(r"(\w+)(?=(?:,? or|,) (?:(?:in|the|an?) )*(\w+))", question.casefold())
    return set().union(*pairs) - NEUTRAL


def _tokens(text: str) -> list[_Token]:
    """Split a text into words, numbers and symbols, without quotes, commas, full stops or hyphens between words."""
    text = re.sub(r"(?<=[^\W\d])-(?=\w)", " ", text)
    return [_Token(found[0], found.start(), found.end()) for found in _TOKEN.finditer(text)]


def _places(phrase: str, tokens: list[_Token]) -> list[range]:
    """Return where the phrase is. One that is also an ordinary word, such as May or IT, must keep its capitals."""
    wanted = _tokens(phrase)
    if not wanted:
        return []
    if len(wanted) == 1 and wanted[0].is_name and wanted[0].key in NEUTRAL | RESERVATIONS:
        return [range(index, index + 1) for index, token in enumerate(tokens) if token.text == wanted[0].text]
    wanted_keys = [token.key for token in wanted]
    keys = [token.key for token in tokens]
    size = len(wanted)
    return [range(start, start + size) for start in range(len(keys)) if keys[start : start + size] == wanted_keys]


def _is_spelled_otherwise(wanted: list[_Token], tokens: list[_Token]) -> bool:
    """Whether some run of tokens differs only in accents, spaces and punctuation, as "U.S.A." does from "USA"."""
    target = "".join(_letters(token.key) for token in wanted)
    if not target or target in NEUTRAL | RESERVATIONS:
        return False
    letters = [_letters(token.key) for token in tokens]
    for start in range(len(letters)):
        run = ""
        for piece in letters[start : start + len(target)]:
            run += piece
            if run == target:
                return True
            if not target.startswith(run):
                break
    return False


def _denies_root(denial: str, other: str) -> bool:
    """Whether one text denies a word that the other has with a short prefix, as with "not valid" and "invalid"."""
    words = words_in(denial)
    if not words & NEGATIONS:
        return False
    roots = {word for word in words - NEUTRAL if len(word) > 2 and word.isalpha()}
    return any(roots & {word[1:], word[2:], word[3:]} for word in words_in(other))


def _resemble(key: str, others: set[str], asked: set[str]) -> bool:
    """Whether another word is the same, or one is short for the other: "rugs" and "rug", "Sept" and "September"."""
    if key in others:
        return True
    for other in others - asked:
        shorter, longer = sorted((_stem(_letters(key)), _letters(other)), key=len)
        if len(shorter) >= 3 and shorter.isalpha() and longer.startswith(shorter):
            return True
    return False


def _is_symbol(token: _Token) -> bool:
    return not any(map(str.isalnum, token.text))


def _letters(key: str) -> str:
    return re.sub(r"[^\w+#.-]|_|^-$", "", unicodedata.normalize("NFKD", key))


def _stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(?:ing|ies|ed|es|[esy])$", "", word)
