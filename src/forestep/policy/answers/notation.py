"""Evening out Markdown, LaTeX and typography, so that texts can be compared."""

import re
import unicodedata
from collections.abc import Iterator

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
    """Return the text with one way to write each thing: no Markdown, simple LaTeX or typographic signs."""
    # Left to Unicode normalisation, 10² would become 102 and 1½ would become 11/2.
    text = _SUPERSCRIPT.sub(r"^\g<0>", text)
    text = _VULGAR_FRACTION.sub(r" \g<0>", text)
    text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.replace("**", "").strip()


def fold(text: str) -> str:
    """Return the text without its case, spacing, enclosing quotes or closing full stop."""
    return " ".join(plain(text).casefold().split()).lstrip("\"' ").rstrip("\"'. ")


def brace_depths(latex: str) -> Iterator[tuple[int, int]]:
    """Yield the position of each brace that is not escaped, and how many braces are open after it."""
    depth = 0
    for token in re.finditer(r"\\.|[{}]", latex):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
        else:
            continue
        yield token.start(), depth


def caseless(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)
