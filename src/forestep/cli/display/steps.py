"""Showing an episode's steps as they happen."""

from rich.table import Table

from forestep.cli.display import terminal
from forestep.core.events import Event
from forestep.core.graph import Call, Plan, Step, label
from forestep.core.text import shorten

_MAX_ROW_CHARACTERS = 1200


class StepPrinter:
    """An event listener that prints each step to standard error, and a streamed answer to standard output.

    As in the viewer, a step's number is its place in its trial. Branches share numbers, so a step is
    referred to by its action.
    """

    def __init__(self) -> None:
        self._printed: dict[int | None, tuple[Step, int]] = {}
        """Each step that has been printed, with its number, by its id."""
        self._last_step_id = 0
        self._checked: set[int] = set()
        self.has_shown_text = False

    def __call__(self, event: Event) -> None:
        step = event.step
        if event.kind == "text":
            self._print_text(event.text)
        elif event.kind == "step_added" and step and step.kind == "answer" and self.has_shown_text:
            pass  # It would land in the middle of the answer, whose last piece is still to come.
        elif event.kind == "notice":
            terminal.remark(event.text)
        elif event.kind == "step_added" and step:
            self._print_step(step)
        elif event.kind == "step_valued" and step and not step.visits:
            _print_row("Value", f"{step.value:.3g} for {label(step)}\n{step.feedback}".strip(), "dim")
        elif event.kind == "tool_call" and event.call:
            self._print_observation(event.call, step)
        elif event.kind == "step_checked" and step and step.checked:
            self._checked.add(step.id)
            _print_verdict(step.matched_prediction or 0)
        elif event.kind == "step_branched" and step:
            _print_row("Branching", f"because {step.branched}", "bold yellow")
        elif event.kind == "step_imagined" and step:
            _print_row("Imagined", f"{label(step)} would give: {step.imagined}", "dim")
        elif event.kind == "step_planned" and step and step.plan:
            _print_plan(step.plan)
        elif event.kind == "step_surprised" and step:
            _print_row("Surprise", f"it had imagined: {step.imagined}", "bold yellow")
        elif event.kind == "step_chosen" and step and step.why_chosen:
            _print_row("Chosen", f"{label(step)}, because {step.why_chosen}", "bold yellow")

    def end_text(self) -> None:
        if self.has_shown_text:
            terminal.out.print()

    def _print_text(self, piece: str) -> None:
        if not self.has_shown_text:
            terminal.err.print()
        self.has_shown_text = True
        terminal.out.print(terminal.plain(piece, "bold"), end="", soft_wrap=True)

    def _print_step(self, step: Step) -> None:
        parent, parents_number = self._printed.get(step.parent, (step, 0))
        number = 0 if step.kind in ("task", "reflection", "critique") else parents_number + 1
        self._printed[step.id] = step, number
        follows_the_last = step.parent == self._last_step_id
        self._last_step_id = step.id
        if step.kind == "task":
            _print_row("Question", step.text, "bold")
            return
        if step.parent not in self._checked:
            _print_verdict(step.verdict)

        terminal.err.print()
        if number:
            after = f", after {label(parent)}" if parents_number and not follows_the_last else ""
            terminal.err.print(terminal.plain(f"Step {number}{after}", "bold"))

        _print_row("Thought", step.thought, "cyan")
        for call in step.calls:
            _print_row("Action", str(call), "bold blue")
        for position, prediction in enumerate(step.predictions, 1):
            _print_row(f"Prediction {position}", str(prediction), "magenta")
        text_label = "Reply" if step.kind == "rejected" else step.kind.capitalize()
        _print_row(text_label, step.text, "yellow")
        _print_row("Rejected", step.notice, "red")
        _print_row("Answer", step.answer or "", "bold green")

    def _print_observation(self, call: Call, step: Step | None) -> None:
        if step and step.id != self._last_step_id:  # A search may run a step's calls after it has added other steps.
            _print_row("Ran", str(call), "bold blue")
        for inner_step in call.inner.path if call.inner else ():
            if inner_step.kind == "step":
                _print_row("Sub-agent", label(inner_step), "dim")
        _print_row("Observation", call.result, "red" if call.failed else "green")


def _print_plan(plan: Plan) -> None:
    actions = [f"{number}. {action}" for number, action in enumerate(plan.actions, 1)]
    aim = "It is expected to reach the goal." if plan.reaches_goal else "It is not expected to reach the goal."
    _print_row("Plan", "\n".join([*actions, aim]), "magenta")


def _print_verdict(verdict: int | None) -> None:
    if verdict:
        _print_row("As predicted", f"outcome {verdict}", "dim")
    elif verdict == 0:
        _print_row("Surprise", "no prediction came true", "bold yellow")


def _print_row(heading: str, text: str, style: str) -> None:
    """Print a text beside its heading. An empty text prints nothing."""
    if not text:
        return
    row = Table.grid(padding=(0, 1))
    row.add_column(width=13, justify="right", style=style)
    row.add_column(overflow="fold")
    row.add_row(heading, terminal.plain(shorten(text, _MAX_ROW_CHARACTERS)))
    terminal.err.print(row)
