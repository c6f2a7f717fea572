"""Language agents that plan. Everything public is named here."""

from importlib import import_module
from typing import TYPE_CHECKING

from forestep.agent.agent import Agent
from forestep.core.environment import Environment, Observation, Rules
from forestep.core.errors import ContextOverflow, ForestepError, ServiceError, UsageError
from forestep.core.events import Event
from forestep.core.files import File
from forestep.core.graph import Call, Step
from forestep.core.model import Abilities, Message, Model, Reply, Request, ToolSpec
from forestep.core.result import Result
from forestep.core.run_context import RunContext
from forestep.core.task import Task
from forestep.core.usage import Usage
from forestep.eot.baselines import NodeList, SoftPrompt, TextGraph
from forestep.eot.soft_tokens import EoT
from forestep.learning.improvement import Improvement
from forestep.models import load_model
from forestep.models.scripted import ScriptedModel
from forestep.policy.policies import Act, CoT, ReAct
from forestep.policy.preact import PreAct
from forestep.report.compare.gate import Gate
from forestep.report.report import Report, load_report
from forestep.scoring.score import Score
from forestep.search.auto import Auto
from forestep.search.base import Search
from forestep.search.bfs import BFS
from forestep.search.episode import Episode
from forestep.search.lookahead import Lookahead
from forestep.search.mcts import MCTS
from forestep.search.refine import Refine
from forestep.search.reflexion import Reflexion
from forestep.search.retry import Retry
from forestep.search.vote import Vote
from forestep.tasks.files import read_tasks
from forestep.tools.calculator import calculator
from forestep.tools.database.tool import Database
from forestep.tools.function import tool
from forestep.tools.mcp.tool import mcp_tools
from forestep.tools.shell import Shell

if TYPE_CHECKING:
    from forestep.evaluation.evaluate import evaluate, evaluate_sync
    from forestep.learning.improve import improve, improve_sync
else:

    def __getattr__(name: str) -> object:
        """Give a function that evaluates. A program that asks for one has the files that it reads logged from then."""
        homes = {"evaluate": "forestep.evaluation.evaluate", "improve": "forestep.learning.improve"}
        if name.removesuffix("_sync") not in homes:
            raise AttributeError(f"module 'forestep' has no attribute {name!r}")
        import_module("forestep.evaluation.file_log").begin()
        return getattr(import_module(homes[name.removesuffix("_sync")]), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "BFS",
    "MCTS",
    "Abilities",
    "Act",
    "Agent",
    "Auto",
    "Call",
    "CoT",
    "ContextOverflow",
    "Database",
    "Environment",
    "EoT",
    "Episode",
    "Event",
    "File",
    "ForestepError",
    "Gate",
    "Improvement",
    "Lookahead",
    "Message",
    "Model",
    "NodeList",
    "Observation",
    "PreAct",
    "ReAct",
    "Refine",
    "Reflexion",
    "Reply",
    "Report",
    "Request",
    "Result",
    "Retry",
    "Rules",
    "RunContext",
    "Score",
    "ScriptedModel",
    "Search",
    "ServiceError",
    "Shell",
    "SoftPrompt",
    "Step",
    "Task",
    "TextGraph",
    "ToolSpec",
    "Usage",
    "UsageError",
    "Vote",
    "calculator",
    "evaluate",
    "evaluate_sync",
    "improve",
    "improve_sync",
    "load_model",
    "load_report",
    "mcp_tools",
    "read_tasks",
    "tool",
]
