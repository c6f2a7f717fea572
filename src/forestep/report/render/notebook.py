"""Results and reports in a notebook. The HTML has no script, so it also shows where a notebook is not trusted."""

import functools
from typing import Any

import jinja2

from forestep.core.result import Result


def result_html(result: Result[Any]) -> str:
    return str(_macros().show_result(result))


def report_html(report: object) -> str:
    """Render a `Report`. That class cannot be named here, since its file imports this one."""
    return str(_macros().show_report(report))


@functools.cache
def _macros() -> Any:
    loader = jinja2.PackageLoader("forestep.report.render", "")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    return environment.get_template("notebook.html").module
