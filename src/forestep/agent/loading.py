"""An agent from names and paths, as the command line gives them."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.tool_sources import ToolSources
from forestep.environments.factory import environment_in
from forestep.models import load_model
from forestep.tables.text import read_file
from forestep.tools.loading import function_in

log = logging.getLogger("forestep")
_MAX_EXAMPLE_MEGABYTES = 1


def load_agent(
    model: str | None,
    model_options: Mapping[str, Any],
    sources: ToolSources,
    *,
    env: Path | None = None,
    verify: Path | None = None,
    evaluator: Path | None = None,
    examples: Sequence[Path] = (),
    instructions: str = "",
    scorer: object = None,
    on_benchmark: bool = False,
    **options: Any,
) -> Agent[Any]:
    """An agent that would have nothing to act with gets the calculator.

    Args:
        scorer: The evaluation's scorer, which may share a file with the tools but must not become one.
        on_benchmark: A benchmark will bring the environment.
        options: Passed to `Agent` as they are.
    """
    if os.path.isfile(instructions):  # noqa: PTH113 (Path.is_file raises for a text that is too long to be a name.)
        log.warning(
            '--instructions takes the text itself, not a file. For the contents, write "$(cat %s)".', instructions
        )
    verify_function = function_in(verify, "verify") if verify else None
    evaluate_function = function_in(evaluator, "evaluate") if evaluator else None
    if sources.is_empty and not env and not on_benchmark:
        sources = replace(sources, calculator=True)
    loaded_model = load_model(model, **model_options)  # First, so that its key is hidden in a database's sample rows.
    loaded = sources.load(hidden=[scorer, verify_function, evaluate_function])
    return Agent(
        loaded_model,
        loaded.tools,
        make_tools=loaded.make_tools,
        state=loaded.state,
        environment=environment_in(env) if env else None,
        verify=verify_function,
        evaluator=evaluate_function,
        instructions=instructions,
        examples=[read_file(file, _MAX_EXAMPLE_MEGABYTES, sources.encoding) for file in examples],
        **options,
    )
