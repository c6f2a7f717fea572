"""Language agents that plan. Everything public is named here."""

from forestep.agent import Agent
from forestep.core.errors import ContextOverflow, ForestepError, ServiceError, UsageError
from forestep.core.events import Event
from forestep.core.graph import Call, Step
from forestep.core.model import Abilities, Model, Reply, Request
from forestep.core.result import Result
from forestep.core.usage import Usage
from forestep.models import load_model
from forestep.models.scripted import ScriptedModel
from forestep.policy.policies import Act, PreAct, ReAct
from forestep.tools.calculator import calculator
from forestep.tools.database import Database
from forestep.tools.function import tool

__all__ = [
    "Abilities",
    "Act",
    "Agent",
    "Call",
    "ContextOverflow",
    "Database",
    "Event",
    "ForestepError",
    "Model",
    "PreAct",
    "ReAct",
    "Reply",
    "Request",
    "Result",
    "ScriptedModel",
    "ServiceError",
    "Step",
    "Usage",
    "UsageError",
    "calculator",
    "load_model",
    "tool",
]
