"""Every context, in one place."""

from forestep.policy.contexts.base import Context, GraphContext
from forestep.policy.contexts.textgraph import TextGraph
from forestep.policy.contexts.trained import EoT, SoftPrompt, Trained

__all__ = ["Context", "EoT", "GraphContext", "SoftPrompt", "TextGraph", "Trained"]
