"""Showing an episode's steps as they happen."""

from rich.table import Table
from rich.text import Text

from forestep.cli import terminal
from forestep.core.events import Event
from forestep.core.graph import Step
from forestep.core.text import shorten

_SHOWN = 1200


class StepPrinter:
    def __init__(self) -> None:
        self._last = 0

    def __call__(self, event: Event) -> None:
        if event.kind == "notice":
            terminal.remark(event.text)
        elif event.kind == "step_added" and event.step:
            self._step(event.step)
        elif event.kind == "step_valued" and event.step and not event.step.visits:
            _row("Value", f"{event.step.value:.3g} for step {event.step.id}. {event.step.feedback}", "dim")
        elif event.kind == "tool_call" and event.call:
            late = event.step and event.step.id != self._last
            _row(
                f"Step {event.step.id} saw" if late and event.step else "Observation",
                event.call.result,
                "red" if event.call.failed else "green",
            )

    def _step(self, step: Step) -> None:
        if step.kind == "task":
            _row("Question", step.text, "bold")
            return
        if step.verdict:
            _row("As predicted", f"outcome {step.verdict}", "dim")
        elif step.verdict == 0:
            _row("Surprise", "no prediction came true", "bold yellow")
        branch = "" if step.parent == self._last else f", from step {step.parent}"
        terminal.err.print(Text(f"\nStep {step.id}{branch}", "bold"))
        self._last = step.id
        _row("Thought", step.thought, "cyan")
        for call in step.calls:
            _row("Action", str(call), "bold blue")
        for number, prediction in enumerate(step.predictions, 1):
            _row(f"Prediction {number}", str(prediction), "magenta")
        _row("Reply" if step.kind == "rejected" else step.kind.capitalize(), step.text, "yellow")
        _row("Rejected", step.notice, "red")
        _row("Answer", step.answer or "", "bold green")


def _row(label: str, text: str, style: str) -> None:
    if not text:
        return
    row = Table.grid(padding=(0, 1))
    row.add_column(width=13, justify="right", style=style)
    row.add_column(overflow="fold")
    row.add_row(label, terminal.plain(shorten(text, _SHOWN)))
    terminal.err.print(row)
