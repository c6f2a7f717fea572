"""What `--dry-run` prints."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from forestep.cli.display import terminal
from forestep.core.usage import total_dollars
from forestep.evaluation.estimates import Estimate
from forestep.report import wording


def show_estimates(estimates: list[Estimate], print_json: Callable[[Any], None] | None) -> None:
    total = Estimate(
        strategy="In all",
        episodes=sum(estimate.episodes for estimate in estimates),
        most_calls=sum(estimate.most_calls for estimate in estimates),
        dollars=total_dollars(estimate.dollars for estimate in estimates),
        measured=all(estimate.measured for estimate in estimates),
    )
    if print_json:
        figures = {"episodes": total.episodes, "most_calls": total.most_calls, "dollars": total.dollars}
        print_json(figures | {"strategies": [asdict(estimate) for estimate in estimates]})
        return
    for estimate in estimates:
        terminal.show(_describe(estimate.name, estimate))
        if estimate.name != estimate.strategy:
            terminal.show(f"  = {estimate.strategy}", "dim")
    terminal.show(_describe(total.strategy, total))


def _describe(name: str, estimate: Estimate) -> str:
    line = f"{name}: {estimate.episodes:,} episodes to run, at most {estimate.most_calls:,} model calls"
    if estimate.assumes_branching:
        line += ", if the environment lists no more actions than there are samples"
    if estimate.dollars is None:
        line += "; cost unknown"
    elif estimate.dollars:
        basis = "going by the episodes so far" if estimate.measured else "if all those calls are made"
        line += f"; about {wording.dollars(estimate.dollars)} {basis}"
    return line
