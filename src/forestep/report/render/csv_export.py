"""Episodes as a CSV file that is safe to open in a spreadsheet."""

import csv
import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.secrets import keep_environment_secrets, mask, without_tags
from forestep.report.loading import RunData
from forestep.runs.private import open_private
from forestep.runs.records import Outcome
from forestep.tables.delimited import escape_formula


def write_csv(path: str | os.PathLike[str], runs: Sequence[RunData]) -> None:
    keep_environment_secrets()
    checks = list(dict.fromkeys(name for run in runs for name in run.checks.names))
    has_files = any(task.all_files for run in runs for task in run.tasks.values())
    records = []
    for run in runs:
        for outcome in run.outcomes:
            files = {"files": "\n".join(file.name for file in run.tasks[outcome.task].all_files)} if has_files else {}
            records.append(_record(run, outcome) | _checks(run, outcome, checks) | files)
    try:
        with open(path, "w", newline="", encoding="utf-8-sig", opener=open_private) as file:
            # Every cell is quoted, or a spreadsheet that splits at semicolons would find new cells inside one.
            writer = csv.writer(file, quoting=csv.QUOTE_ALL)
            if records:
                writer.writerow(map(_safe, records[0]))
            for record in records:
                writer.writerow(_safe(cell) for cell in record.values())
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def _record(run: RunData, outcome: Outcome) -> dict[str, Any]:
    task = run.tasks[outcome.task]
    variant = run.variants[outcome.variant]
    fields = asdict(outcome)
    fields["seconds"] = round(outcome.seconds, 3)
    usage = fields.pop("usage")
    flags = {name: fields.pop(name) for name in ("unsure", "refused")}
    for name in ("variant", "reason", "user_usage", "error_code", "shortfall", "out_of_turns", "checks"):
        del fields[name]
    return {
        "run": run.name,
        "model": variant.model,
        **fields,
        "question": task.question,
        "expected": task.answer,
        "oracle": variant.strategy.oracle,
        **usage,
        **flags,  # New columns go last, since scripts may count the others.
        "alternatives": json.dumps(task.alternatives, ensure_ascii=False) if task.alternatives else None,
        "task_scorer": task.scorer,
        "variant": outcome.variant,
        "variant_name": run.short_names[outcome.variant],
        "reason": outcome.reason,
        "user_tokens": outcome.user_usage.tokens,
        "user_dollars": outcome.user_usage.dollars,
    }


def _checks(run: RunData, outcome: Outcome, names: Sequence[str]) -> dict[str, float | None]:
    """Return a column for each check, if there are several. It is empty where the check does not apply."""
    values = run.checks.values(outcome)
    return {f"check {name}": values.get(name) for name in names} if len(names) > 1 else {}


def _safe(cell: object) -> object:
    """Mask the keys in a cell, which format 1 kept in its tasks, and keep it from being read as a formula."""
    if not isinstance(cell, str):
        return cell
    return escape_formula(without_tags(mask(cell)))
