"""Telling which encoding a file is in."""

import codecs
import re
from pathlib import Path

import charset_normalizer

from forestep.core.errors import UsageError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ALPHABETIC = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "mac_roman"]
# The two bytes of each East Asian encoding's punctuation and everyday characters.
_EVERYDAY = {
    "cp949": rb"[\xa1-\xa3\xb0-\xc8][\xa1-\xfe]",
    "gb18030": rb"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]",
    "cp932": rb"[\x81-\x83\x88-\x98][\x40-\xfc]",
    "big5": rb"[\xa1-\xc6][\x40-\xfe]",
}
# Bytes that are ordinary within a word of one encoding, and odd in those that it is mistaken for.
_TELLTALES = {
    "cp1250": rb"[A-Za-z][\xb3\xb9\xec\xf9][a-z]",
    "cp1251": rb"[\xc0-\xdf][\xe0-\xff]{3}",
    "cp1254": rb"[\xf0\xfe]\xfd|\xfd[\xf0\xfe]|\xfdn\xfd",
    "mac_roman": rb"[A-Za-z][\x87\x88\x8e\x9f][a-z]",
}
# Western text has its accents one or two at a time, and detectors often mistake so little evidence.
_NOT_WESTERN = re.compile(b"|".join([rb"[\x80-\xff]{4}|[\x81\x83\x8d\x8f\x90\x9d]", *_TELLTALES.values()]))


def detect_encoding(data: bytes, path: Path) -> str:
    return _unicode_encoding(data) or _older_encoding(data, path)


def _unicode_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:1000:2].count(0), data[1:1000:2].count(0)
    if abs(even - odd) > 2:
        return "utf-16-le" if odd > even else "utf-16-be"
    # Other encodings seldom form UTF-8 by chance, so what is mostly UTF-8 is damaged, and no guess would mend it.
    readable = data.decode(errors="ignore")
    damaged = len(data) - len(readable.encode())
    return "utf-8" if len(readable) - len(readable.encode("ascii", errors="ignore")) >= damaged else None


def _older_encoding(data: bytes, path: Path) -> str:
    """The detector's choice, except where it has too little evidence and would pick by chance."""
    if not _NOT_WESTERN.search(data):
        return "cp1252"
    pairs = set(re.findall(rb"[\x80-\xff].", data[:1_000_000], re.DOTALL))
    asian = [
        encoding
        for encoding, pattern in _EVERYDAY.items()
        if sum(bool(re.match(pattern, pair)) for pair in pairs) >= 0.8 * len(pairs)
    ]
    if "cp949" in asian and len(pairs) >= 10:
        asian = ["cp949"]  # Its range lies within the Chinese ones, but Chinese would not keep to it for so long.
    guesses = list(charset_normalizer.from_bytes(data, cp_isolation=[*_ALPHABETIC, *asian]))
    if not guesses:
        return "utf-8"
    best = guesses[0]
    level = [
        guess.encoding for guess in guesses if guess.chaos <= best.chaos and guess.coherence > best.coherence - 0.1
    ]
    level = [name for name in level if name in _TELLTALES and re.search(_TELLTALES[name], data)] or level
    if len(level) > 1:
        raise UsageError(f"{path} could be in the encoding {level[0]} or {level[1]}. Save it as UTF-8.")
    return level[0]
