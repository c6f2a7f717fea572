"""Sharing out a docstring between a tool's description and the schemas of its parameters."""

import re
from collections.abc import Container
from typing import Any

import docstring_parser
from docstring_parser import Docstring, DocstringParam, DocstringStyle

_TITLE = r"(?:Other[ ])?(?:Args|Arguments|Parameters|Params|Attributes)"
_EMPTY_SECTION = re.compile(rf"^{_TITLE}(?::[ \t]*$(?!\n+[ \t])|\n-+[ \t]*$(?!\n.))\n?", re.MULTILINE)


def describe(docstring: str, properties: dict[str, Any], hidden: Container[str]) -> str:
    """Move each parameter's entry into its schema, and return the rest of the docstring as it was written.

    The parser drops the sections that it does not know, so the description is not built from its result.

    Args:
        properties: The schemas, by parameter. One that has a description keeps it, and its entry stays in the text.
        hidden: Parameters that the model cannot pass. Their entries are left out.
    """
    for entry in _entries(docstring):
        name = entry.arg_name.lstrip("*")
        text = entry.description or ""
        if text and name in properties:
            properties[name].setdefault("description", text)
        is_in_schema = name in properties and text in ("", properties[name].get("description"))
        if is_in_schema or name in hidden:
            docstring = _without_entry(docstring, name, text)
    return re.sub(r"\n{3,}", "\n\n", _EMPTY_SECTION.sub("", docstring)).strip()


def _parse(docstring: str) -> Docstring:
    try:
        return docstring_parser.parse(docstring)
    except IndexError:  # Its reader of Sphinx fields fails on one without a name.
        return docstring_parser.parse(docstring, DocstringStyle.GOOGLE)


def _entries(docstring: str) -> list[DocstringParam]:
    parsed = _parse(docstring)
    if parsed.style not in (DocstringStyle.REST, DocstringStyle.EPYDOC):
        return parsed.params
    # Given the whole, the parser lets a field run on into the paragraphs after it.
    paragraphs = re.split(r"\n(?=\n\S)", docstring)
    return [entry for paragraph in paragraphs for entry in _parse(paragraph).params]


def _without_entry(docstring: str, name: str, text: str) -> str:
    """Remove a parameter's name, type and text, in the style of Google, NumPy, Sphinx or Epydoc."""
    name = rf"\**{re.escape(name)}"
    field = r"[:@]\w+[ ](?:[^:\n]*[ ])?"
    words = "".join(rf"\s*{re.escape(word)}" for word in text.split())
    entry = rf"^[ \t]*(?:{field})?{name}(?:[ ]*[:(].*?)?{words}[ \t]*$\n?"
    docstring = re.sub(entry, "", docstring, count=1, flags=re.MULTILINE)
    return re.sub(rf"^[:@]type[ ]{name}:.*\n?", "", docstring, flags=re.MULTILINE)


def outline(docstring: str, properties: dict[str, Any]) -> str:
    """Like `describe`, but with only what the parser knows. Stored runs hold this form, so it must not change."""
    parsed = _parse(docstring)
    lines = [(parsed.description or "").strip()]
    for section in parsed.meta:
        text = "\n".join(filter(None, [getattr(section, "snippet", None), section.description]))
        if isinstance(section, DocstringParam):
            name = section.arg_name.lstrip("*")
            if text and name in properties:
                properties[name].setdefault("description", text)
        elif text:
            lines.append(f"{section.args[0].capitalize()}: {text.strip()}")
    return "\n".join(lines).strip()
