"""An agent: what it is made of, and running it on one task."""

from forestep.agent.agent import Agent

__all__ = ["Agent"]
