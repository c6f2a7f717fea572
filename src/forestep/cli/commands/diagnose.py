"""`forestep diagnose`: group the failures of stored runs."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Annotated

from rich.text import Text
from typer import Option

from forestep.cli import options
from forestep.cli.display import terminal
from forestep.cli.display.progress import counting, resumable
from forestep.core.concurrency import run_sync
from forestep.core.errors import ServiceError, UsageError, explain
from forestep.core.model import Model
from forestep.models import load_model
from forestep.report.diagnosis import groups
from forestep.report.diagnosis.causes import label_failures
from forestep.report.diagnosis.groups import Causes, Diagnosis, FailureGroup
from forestep.report.loading import RunData
from forestep.report.report import load_report
from forestep.report.wording import counted

MAX_GROUPS_SHOWN = 15
_SHORT_ID = 10
_INDENT = " " * 6


def diagnose(
    folders: options.Runs,
    variant: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this variant, as the report names it. Repeatable.")
    ] = None,
    model: Annotated[
        str | None,
        Option("--model", "-m", metavar="PROVIDER:NAME", help="Also ask this model for each failure's cause."),
    ] = None,
    model_option: options.ModelOptions = None,
    limit: Annotated[int | None, Option(metavar="N", help="Ask the model about a sample of N failures.")] = None,
    concurrency: Annotated[int, Option(metavar="N", help="Questions at once.")] = 8,
    show: Annotated[int, Option(metavar="N", min=0, help="Episodes to list for each group.")] = 2,
    as_json: options.Json = False,
) -> None:
    """Group the failures of stored runs by cause. With --model, the same command again resumes."""
    print_json = terminal.reserve_stdout() if as_json else None
    if model is None and (model_option or limit is not None):
        raise UsageError("--limit and --model-option are for the model that gives causes. Name one with --model.")
    report = load_report(*folders)
    runs = groups.narrowed(report.runs, variant) if variant else report.runs
    if model is None:
        diagnosis = groups.diagnose(runs)
    else:
        labeller = load_model(model, **options.pairs(model_option, "--model-option"))
        diagnosis = _diagnose_with(labeller, runs, limit, concurrency)
    pending = sum(row.pending for row in report.results)
    if pending:
        terminal.remark(f"Episodes that have not finished, and are left out: {pending:,}.")
    if print_json:
        print_json(asdict(diagnosis))
    else:
        _show_diagnosis(diagnosis, runs, show)


def _diagnose_with(model: Model, runs: Sequence[RunData], limit: int | None, concurrency: int) -> Diagnosis:
    """Ask a model for the causes that the runs lack, and return the diagnosis with only that model's causes."""
    try:
        with resumable("The causes so far are saved"), counting("steps of labelling") as show_progress:
            run_sync(label_failures(runs, model, limit=limit, concurrency=concurrency, on_progress=show_progress))
    except ServiceError as error:
        raise ServiceError(f"{explain(error)} The causes so far are saved; the same command resumes.") from error
    diagnosis = groups.diagnose(runs)
    return replace(diagnosis, causes=[causes for causes in diagnosis.causes if causes.model == model.name])


def _show_diagnosis(diagnosis: Diagnosis, runs: Sequence[RunData], episodes_shown: int) -> None:
    terminal.show(f"{diagnosis.failures:,} of {diagnosis.episodes:,} episodes failed.", "bold")
    if not all(run.setup.get("scorer") for run in runs):
        terminal.show("Without scores, an episode has failed if it gave no answer or had a write refused.", "dim")
    if diagnosis.unscored:
        terminal.show(f"Episodes with no score, which did not fail: {diagnosis.unscored:,}.", "dim")
    if not diagnosis.groups and not diagnosis.solved_anyway:
        return
    _show_groups(diagnosis.groups, episodes_shown)
    if diagnosis.solved_anyway:
        terminal.show("\nSolved all the same", "bold")
        _show_groups(diagnosis.solved_anyway, episodes_shown)
    for causes in diagnosis.causes:
        _show_causes(causes, episodes_shown)
    folders = shlex.join(run.name for run in runs)
    terminal.show(f"\nEvery group and episode: forestep view {folders} --diagnosis")


def _show_causes(causes: Causes, episodes_shown: int) -> None:
    terminal.show(f"\nCauses and suggestions, model-labelled by {causes.model}", "bold")
    if causes.unlabelled:
        terminal.show(f"Failures that have no cause from it: {causes.unlabelled:,}.", "dim")
    _show_groups(causes.groups, episodes_shown)


def _show_groups(all_groups: Sequence[FailureGroup], episodes_shown: int) -> None:
    for group in all_groups[:MAX_GROUPS_SHOWN]:
        _show_group(group, episodes_shown)
    rest = all_groups[MAX_GROUPS_SHOWN:]
    if rest:
        terminal.show(
            f"\nFurther groups: {len(rest):,}. Failures in them: {sum(group.count for group in rest):,}.", "dim"
        )


def _show_group(group: FailureGroup, episodes_shown: int) -> None:
    title = f"{group.title} ({group.subject})" if group.subject else group.title
    terminal.show(f"\n{group.count:>4,}  {title}", "bold")
    counts = [f"{count:,} under {variant}" for variant, count in group.by_variant.items()]
    _show_indented(terminal.plain(f"Episodes of {counted(group.tasks, 'task')}: {', '.join(counts)}", "dim"))
    _show_indented(Text("Try: ", "cyan") + terminal.plain(group.suggestion))
    for episode in group.episodes[:episodes_shown]:
        _show_indented(terminal.plain(f"Task {episode.task}, {episode.variant}: {episode.evidence}"))
        terminal.show(f"{_INDENT}  forestep view {shlex.quote(episode.run)} --episode {episode.id[:_SHORT_ID]}", "dim")


def _show_indented(text: Text) -> None:
    for line in text.wrap(terminal.out, max(20, terminal.out.width - len(_INDENT))):
        line.rstrip()
        terminal.out.print(Text(_INDENT) + line, soft_wrap=True)
