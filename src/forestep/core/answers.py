"""Reading what an answer, written in English, commits to. Nothing here sees the expected answer."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

SENTENCE_END = re.compile(r"[.!?](?=\s|$)|\n")
_REACH = 120  # How many characters on each side of a phrase can deny it. Bounded, so that long answers stay fast.


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


# Notation

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+")
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_PUNCTUATION = str.maketrans(
    "\u2212\u2010\u2011\u2013\u2044\u2018\u2019\u201c\u201d\u00d7\u00b7", "----/''\"\"**", "`\r"
)
_REWRITES = [
    (re.compile(source), replacement)
    for source, replacement in [
        (r"\\(?:text|textbf|mathrm|mathbf|mbox)\{([^{}]*)\}", r"\1"),
        (r"(?<=\d)(?=\\[dt]?frac)", " "),
        (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
        (r"\\(?:times|cdot)\b", "*"),
        (r"\^\{?\\circ\}?", "°"),
        (r"\\([$%])", r"\1"),
        (r"\{,\}", ","),
        (r"\\[,!()\[\]]", ""),
        (r"\$\$?([^$\s](?:[^$\n]*[^$\s])?)\$\$?(?!\d)", r"\1"),
        (r"(?<=\d)\*\*(?=\d)", "^"),
        (r"(?<=\d) ?[*x] ?10\^\{?(-?\d+)\}?", r"e\1"),
        (r"[^\S\n]+", " "),
    ]
]


def plain(text: str) -> str:
    """The text with one way to write each thing: no Markdown, simple LaTeX or typographic signs."""
    return _typeset(text).replace("**", "").strip()


def _typeset(text: str) -> str:
    # Left to Unicode normalisation, 10² would become 102 and 1½ would become 11/2.
    text = _VULGAR_FRACTION.sub(r" \g<0>", _SUPERSCRIPT.sub(r"^\g<0>", text))
    text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def fold(text: str) -> str:
    """The text without its case, spacing, enclosing quotes or closing full stop."""
    return " ".join(plain(text).casefold().split()).lstrip("\"' ").rstrip("\"'. ")


# Hedges and denials

_NOT = r"(?:\b(?:not|never|neither|nor|cannot|no longer)\b|n't\b)"
_NEGATION = _pattern(_NOT)
_CLAUSE_END = _pattern(r"[,;:](?!\d)|[()=]| - |\u2014|\b(?:but|so|because|is|are|was|were)\b(?!n't)")
_DOUBT = _pattern(
    rf"{_NOT} (?:be )?(?:sure|certain|clear|known?|think|believe|tell|say|determine|confirm|true that)\b"
    r"|\b(?:maybe|perhaps|possibly|either|whether|unsure|unclear|doubt|(?:might|may|could) (?:also )?be)\b|^\W*not \w+:"
)
_SET_ASIDE = _pattern(r"\b(?:than|instead of|unlike|except|no|or,?) (?:(?:in|at|on|the|an?) )*[\"'($]*$")
_ALTERNATIVE = _pattern(
    r"\?|[\"'$)]*(?:, [a-z ]{1,20},)?[\s,.(]{0,9}"
    r"(?:or|maybe|perhaps|possibly|(?:\w+,? )?it (?:could|might|may) (?:also )?be)\b"
)
_REFUTED = _pattern(r"[\"']? (?:is|was)(?: wrong| incorrect|(?: not|n't) (?:it|right|correct|the answer))\b")
_DENIED = _pattern(rf"[\"']? (?:is|was) ?{_NOT}")


def asserts(text: str, start: int, end: int, question: str = "") -> bool:
    """Whether the text states `text[start:end]`, and does not deny it, doubt it or offer it as one choice of two."""
    before = SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1]
    if _DOUBT.search(before) or _SET_ASIDE.search(before) or _ALTERNATIVE.match(text, end) or _REFUTED.match(text, end):
        return False
    clause = _CLAUSE_END.split(before)[-1]
    if _NEGATION.search(question):  # "Which order is not paid?" invites a "not" that denies nothing.
        return not re.search(rf"{_NOT} (?:(?:in|at|on|the|an?|be) )*\W*$", clause, re.IGNORECASE)
    return not (_NEGATION.search(clause) or _DENIED.match(text, end))


# The conclusion

_DECLARATION = _pattern(r"\banswer(?:\*\*)?(?: is\b:?|:)(?:\*\*(?=\s))?|####(?= *[-$]*\d[\d,.]*\s*$)")
_BOX_LINK = _pattern(r"[\s$,]*(?:(?:and|or)[\s$]+)?")


@dataclass(frozen=True)
class Conclusion:
    text: str
    declared: bool
    """The answer marked this as its result, so the result comes first in `text` and any working after."""


def conclusion(answer: str) -> Conclusion:
    """The last `\\boxed{}`, else what follows the last "the answer is", "Answer:" or "####", else everything."""
    text, boxes = _unbox(answer)
    if boxes:
        start, end = boxes.pop()
        while boxes and _BOX_LINK.fullmatch(text, boxes[-1][1], start):
            start = boxes.pop()[0]
        if asserts(text, start, end):
            return Conclusion(text[start:end].strip(), declared=True)
    for marker in reversed(list(_DECLARATION.finditer(text))):
        if (rest := text[marker.end() :].strip()) and asserts(text, marker.start(), marker.end()):
            return Conclusion(rest, declared=True)
    return Conclusion(text.strip(), declared=False)


def stated_answer(solution: str) -> str | None:
    """The line that a worked solution marks as its result, if it marks one."""
    ending = conclusion(solution)
    if not ending.declared:
        return None
    return (ending.text if _BOX.search(solution) else ending.text.partition("\n")[0]).strip().removesuffix(".") or None


def _unbox(answer: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without its boxes, and where their contents now lie."""
    text, *pieces = _BOX.split(answer)
    boxes = []
    for piece in pieces:
        depth = 1
        for brace in re.finditer(r"\\.|[{}]", piece):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                boxes.append((len(text), len(text) + brace.start()))
                piece = piece[: brace.start()] + piece[brace.end() :]
                break
        text += piece
    return text, boxes


# Numbers

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_SCALES = {"dozen": 12, "hundred": 100, "k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALE = "(?a:dozen|hundred|thousand|million|billion)"
_UNIT_WORD = "(?:one|two|three|four|five|six|seven|eight|nine)"
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS.split())})[- ]{_UNIT_WORD}|{'|'.join(_WORDS)})\b"
_CURRENCY = "[$€£¥₹]"
_NUMBER = _pattern(
    rf"""(?x)
    (?<![\w^/{{]) (?<!\w[-.:]) (?<!\^-) (?<!\d,(?=\d{{3}}))     # not the tail of a code, a date or a power
    (?P<minus> -{_CURRENCY}? | {_CURRENCY}- | (?:minus|negative)[ ]{_CURRENCY}? )? \+? {_CURRENCY}?
    (?>
        (?:(?P<whole>\d{{1,300}})[ ])? (?P<over>\d{{1,300}})/(?P<under>[1-9]\d{{0,299}})
      | (?P<digits> (?:[1-9]\d{{0,2}}(?:[, ]\d{{3}}){{1,99}}(?!\d) | [1-9]\d{{0,299}} | 0) (?:\.\d{{1,300}})?
                  | \.\d{{1,300}} )
        (?:e(?P<power>[-+]?\d{{1,3}}))? (?P<scale>(?-i:k)\b | [ ]{_SCALE}\b)?
      | (?P<words> (?a: {_BELOW_100} (?:[ ]{_SCALE}\b (?:[ ](?:and[ ])?{_BELOW_100})?){{0,6}} ) )
    )
    (?! \d | [.:/]\d | -\d+-\d | [a-z]*+(?:_|\d\w|[014-9]) )    # nor the head of one; cm2 is a unit
    (?P<percent> [ ]?% | [ ]per[ ]?cent\b )?
    """
)
_OPERATOR = r"(?:[+*/^÷]|(?<= )[-x](?= )|\b(?:plus|minus|times|divided by)\b)"
_NOT_A_RESULT_AFTER = _pattern(
    rf"(?:[\w)%] ?{_OPERATOR} ?\(?|(?:√|sqrt)[ (]?|[<>≤≥≠]=? ?|\b(?:step|under|over|below|above|up to|out of) )$"
)
_NOT_A_RESULT_BEFORE = _pattern(
    rf"\)? ?{_OPERATOR} ?[-(${{.]*\d|\^|\+|-\d| ?\*? ?(?:π|√|\\?pi\b|\\?sqrt)|[xy]\b|[- ](?:third|quarter|fifth)s?\b"
    r"| and a half"
)
_LIMIT = _pattern(r"\bat (?:least|most) $")
_ASKS_FOR_LIMIT = _pattern(r"\b(?:least|most|minimum|maximum|fewest|needs?|needed)\b")
_ASKS_FOR_SCALE = _pattern(rf"\b(?:how many|in) ({_SCALE})s?\b")
_RANGE_OR_CHOICE = _pattern(r" to |(?: ?[a-z]+){0,2}[ ,.(]+or,? (?:[a-z']+ ){0,4}")
_ANOTHER = _pattern(r"(?:,|;|,? and) ?[-$]*\d")
_PRONOUN = _pattern(r"\b(?:the(?: \w+)?|this|that|which|each|any|every) $")
_STATED = _pattern(r"(?:\b(?:is|are|was|were|be|equals|total of)|[:=≈]) ?(?:(?:about|approximately|exactly|only) )?$")
_ASIDE = _pattern(r"\([^()\n]*\)|(?<=[\w,]) (?:because|since)\b.*?(?:\.\s|\n|$)|(?m:^ ?[-*•] .*)")
_BOLD = re.compile(r"\*\*(.+?)\*\*")
_NUMBERING = re.compile(r"(?m)^ ?\d{1,2}[.)] (?=\D)(?=.*\n+ ?\d{1,2}[.)] )|(?<=\n) ?\d{1,2}[.)] (?=\S)")


@dataclass(frozen=True)
class Number:
    text: str
    value: Fraction
    """As written: 50 for "50%"."""
    percent: bool
    step: Fraction | None
    """The place of a decimal's last digit. Whole numbers and fractions are exact, and have none."""


def as_number(text: str) -> Number | None:
    """The number that the whole text is, if it is one. Codes such as 0044, dates and versions are not."""
    found = _NUMBER.fullmatch(plain(text).removesuffix("."))
    return _number(found) if found else None


def read_number(answer: str, question: str = "") -> Number | None:
    """The one number that an answer gives as its result. None if it gives none, or several with equal claim."""
    ending = conclusion(answer)
    marked = _NUMBERING.sub("- ", _typeset(ending.text))
    if unit := _ASKS_FOR_SCALE.search(question):  # To "How many dozen?", "7 dozen" is 7.
        marked = marked.replace(f" {unit[1].lower()}", "")
    text = marked.replace("**", "")
    mentions = list(_NUMBER.finditer(text))
    numbers = {mention: _number(mention) for mention in mentions}
    given = {_number(mention).value for mention in _NUMBER.finditer(plain(question))}
    bold = {_number(mention) for phrase in _BOLD.findall(marked) for mention in _NUMBER.finditer(phrase)}
    aside = {place for found in _ASIDE.finditer(text) for place in range(*found.span())}
    sentence_ends = [found.start() for found in SENTENCE_END.finditer(text)]
    hedged = set(_hedged(mentions))

    def sentence(mention: re.Match[str]) -> int:
        return bisect_left(sentence_ends, mention.start())

    def computed(mention: re.Match[str]) -> bool:
        return _before(mention).rstrip().endswith(("=", "≈", "equals"))

    def declared(mention: re.Match[str]) -> bool:
        return ending.declared and not mention.start() and not _ANOTHER.match(text, mention.end())

    def prefer(test: Callable[[re.Match[str]], object]) -> None:
        candidates[:] = [mention for mention in candidates if test(mention)] or candidates

    repeated = given - {numbers[mention].value for mention in mentions if computed(mention)}
    candidates = [mention for mention in mentions if mention in hedged or _can_be_result(mention, question)]
    if not candidates:
        return None
    if ending.declared:
        opening = sentence(mentions[0])
        candidates = [mention for mention in candidates if sentence(mention) == opening]
    # Each preference narrows the field unless it would empty it. The strongest comes first.
    prefer(lambda mention: mention.start() not in aside)
    prefer(lambda mention: numbers[mention].value not in repeated or declared(mention))
    prefer(lambda mention: numbers[mention] in bold)
    last = max(map(sentence, candidates), default=0)
    prefer(lambda mention: sentence(mention) == last)
    if results := [mention for mention in candidates if computed(mention)]:
        candidates = results[-1:]
    prefer(lambda mention: _STATED.search(_before(mention)) or declared(mention))
    if hedged.intersection(candidates) or len({numbers[mention].value for mention in candidates}) != 1:
        return None
    return numbers[candidates[0]]


def _before(mention: re.Match[str]) -> str:
    return mention.string[max(0, mention.start() - 30) : mention.start()]


def _can_be_result(mention: re.Match[str], question: str) -> bool:
    """False for an operand, a bound, the pronoun "one" and a number that is denied."""
    text, before = mention.string, _before(mention)
    return not (
        _NOT_A_RESULT_AFTER.search(before)
        or _NOT_A_RESULT_BEFORE.match(text, mention.end())
        or (_LIMIT.search(before) and not _ASKS_FOR_LIMIT.search(question))
        or (mention[0].lower() == "one" and _PRONOUN.search(before))
        or not asserts(text, *mention.span(), question)
    )


def _hedged(mentions: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    """Both ends of "4 or 5", "4 to 5" and "between 4 and 5"."""
    for first, second in pairwise(mentions):
        link = first.string[first.end() : second.start()]
        if len(link) < _REACH and (_RANGE_OR_CHOICE.fullmatch(link) or _before(first).lower().endswith("between ")):
            yield from (first, second)


def _number(found: re.Match[str]) -> Number:
    step = None
    if digits := found["digits"]:
        scale = Fraction(10) ** int(found["power"] or 0) * _SCALES.get((found["scale"] or "").strip().casefold(), 1)
        value = Fraction(Decimal(digits.replace(",", "").replace(" ", ""))) * scale
        if places := len(digits.partition(".")[2]):
            step = scale / 10**places
    elif found["words"]:
        value = Fraction(_spelled(found["words"]))
    else:
        value = int(found["whole"] or 0) + Fraction(int(found["over"]), int(found["under"]))
    return Number(found[0], -value if found["minus"] else value, bool(found["percent"]), step)


def _spelled(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.casefold()):
        scale = _SCALES.get(word, 1)
        group = (group + _WORDS.get(word, 0)) * scale
        if scale >= 1000:
            total, group = total + group, 0
    return total + group


# Voting


def canonical(answer: str) -> str:
    """A key that is equal for answers that say the same. In doubt, two answers get different keys."""
    ending = conclusion(answer)
    text = plain(ending.text)
    opening = SENTENCE_END.split(text, maxsplit=1)[0] if ending.declared else text
    number = as_number(re.sub(r" (?:dollars?|euros?)\.?$", "", opening))
    if number and asserts(text, 0, len(opening)):
        return f"{number.value}{'%' * number.percent}"
    return fold(text)
