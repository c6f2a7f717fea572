"""Prompts, from template files beside the code that uses them. Values go in as text, never as template code."""

import functools
import json
from pathlib import Path
from typing import Any

import jinja2

from forestep.core.schema import describe_type
from forestep.core.text import digest


def render(template: str, /, **values: Any) -> str:
    """Fill in a template, named by its path in the package without `.jinja`."""
    return _templates().get_template(f"{template}.jinja").render(values).strip()


def transcripts(template: str) -> list[str]:
    """Return the worked examples in a template, which blank lines set apart."""
    return render(template).split("\n\n")


@functools.cache
def wording() -> str:
    """Return a digest of the templates of an episode's prompts. It differs if a release rewords them."""
    package = Path(__file__).parents[1]
    folders = ("policy", "search", "evaluation")
    files = sorted(file for folder in folders for file in (package / folder).rglob("*.jinja"))
    return digest([file.read_text(encoding="utf-8") for file in files])


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("forestep", ""),
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
    )
    templates.filters |= {"type": describe_type, "json": functools.partial(json.dumps, ensure_ascii=False)}
    return templates
