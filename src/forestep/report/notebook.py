"""Results and reports in a notebook. The HTML has no script, so it also shows where a notebook is not trusted."""

import functools
from typing import TYPE_CHECKING, Any

import jinja2

from forestep.core.result import Result

if TYPE_CHECKING:
    from forestep.report.report import Report


def result_html(result: Result[Any]) -> str:
    return str(_macros().result(result))


def report_html(report: "Report") -> str:
    return str(_macros().report(report))


@functools.cache
def _macros() -> Any:
    loader = jinja2.PackageLoader("forestep.report", "")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("notebook.html").module
