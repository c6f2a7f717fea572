"""A report as JUnit XML, which CI services show as test results."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from forestep.core.task import Task
from forestep.core.text import scrub, shorten
from forestep.report.compare.gate import GateResult
from forestep.report.compare.summary import ReportRow
from forestep.report.diagnosis.failures import Failure
from forestep.report.loading import RunData
from forestep.report.report import Report
from forestep.report.wording import one_line, spell_out_controls
from forestep.runs.records import Outcome

MAX_TEXT_LENGTH = 2000
_MAX_MESSAGE_LENGTH = 300
_COUNTED_TAGS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def as_junit(report: Report, gate: GateResult | None = None) -> str:
    """Write a suite for the gate, and one for each variant just run, with a case for each task."""
    root = Element("testsuites", name="forestep")
    if gate is not None:
        root.append(_gate_suite(gate))
    for row in report.latest:
        root.append(_variant_suite(report.run_of(row), row))
    for element in [root, *root]:
        for attribute, tag in _COUNTED_TAGS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _gate_suite(gate: GateResult) -> Element:
    suite = Element("testsuite", name="gate")
    case = SubElement(suite, "testcase", classname="gate", name="gate")
    failures = [check.message for check in gate.checks if not check.passed]
    if failures:
        _add_result(case, "failure", failures[0], str(gate))
    else:
        SubElement(case, "system-out").text = _xml_text(str(gate))
    return suite


def _variant_suite(run: RunData, row: ReportRow) -> Element:
    name = _xml_text(row.name)
    suite = Element("testsuite", name=name, time=f"{row.seconds:.3f}")
    failures = run.failures_by_task(row.variant)
    repeats_by_task = defaultdict(list)
    for outcome in run.by_variant[row.variant]:
        repeats_by_task[outcome.task].append(outcome)
    for task in run.tasks.values():
        repeats = repeats_by_task[task.id]
        seconds = sum(outcome.seconds for outcome in repeats)
        case = SubElement(suite, "testcase", classname=name, name=_xml_text(task.id), time=f"{seconds:.3f}")
        if task.id in failures:
            _add_failure(case, task, repeats, failures[task.id])
        elif not repeats:
            SubElement(case, "skipped", message="Not run.")
        elif all(outcome.score is None for outcome in repeats):
            SubElement(case, "skipped", message=_xml_text(f"Not scored. {repeats[0].error or ''}".strip()))
    return suite


def _add_failure(case: Element, task: Task, repeats: Sequence[Outcome], failure: Failure) -> None:
    scores = [outcome.score for outcome in repeats if outcome.score is not None]
    reason = failure.reason(task.answer)
    lines = [reason, f"Question: {task.question}", f"Score: {fmean(scores):.3g}"]
    if len(scores) > 1:
        lines.append(f"Failed {sum(score < 1 for score in scores)} of {len(scores)} repeats.")
    tag = "error" if failure.outcome.is_error else "failure"
    _add_result(case, tag, reason, "\n".join(lines))


def _add_result(case: Element, tag: str, message: str, details: str) -> None:
    result = SubElement(case, tag, message=_xml_text(one_line(message, _MAX_MESSAGE_LENGTH)))
    result.text = _xml_text(details)


def _xml_text(text: str) -> str:
    """Shorten a text, and spell out its control characters, most of which XML cannot hold even escaped."""
    return spell_out_controls(shorten(scrub(text), MAX_TEXT_LENGTH))
