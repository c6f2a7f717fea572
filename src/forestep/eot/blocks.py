"""A graph as the text of a prompt's block, with a `SOFT` mark wherever a soft token stands."""

from collections.abc import Sequence

from forestep.core.prompts import render
from forestep.core.text import SOFT
from forestep.eot.config import EncoderConfig
from forestep.eot.graph_view import GraphView
from forestep.policy.context import ContextBlock


def block_of(view: GraphView, config: EncoderConfig, tokens: Sequence[bytes]) -> ContextBlock:
    """Lay out an encoder's `tokens` for a view, as it was trained."""
    is_prompt_tuning = config.architecture == "softprompt"
    if config.text == "nodes" and not is_prompt_tuning:
        text = as_nodes(view, SOFT)
    else:
        text = SOFT * len(tokens)
        if config.text != "none":
            text += as_nodes(view) if config.text == "nodes" else as_paths(view)
    if config.ends_with_here and view.here is not None:
        return ContextBlock(text, (*tokens, tokens[view.here]), ending=SOFT)
    return ContextBlock(text, tuple(tokens))


def as_nodes(view: GraphView, mark: str = "-", *, hide_task: bool = True) -> str:
    """Write each node once, after a `mark`. The task is hidden, since the prompt has it."""
    return render("eot/prompts/graph_nodes", view=view, mark=mark, hide_task=hide_task)


def as_paths(view: GraphView) -> str:
    """Write out every path of the graph."""
    return render("eot/prompts/graph_paths", view=view)
