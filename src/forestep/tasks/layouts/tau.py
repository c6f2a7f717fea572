"""tau2-bench's `tasks.json`: a scenario for a simulated user, and the criteria by which the conversation is scored."""

from typing import Any

from pydantic import BaseModel, ValidationError

from forestep.core.errors import UsageError, explain
from forestep.tasks.records import Record

GREETING = "Hello."
"""Every task's question. The scenario is the user's secret, so they state their business once the agent replies."""

_SUPPORTED_CRITERIA = ("DB", "COMMUNICATE", "NL_ASSERTION")


class _Instructions(BaseModel):
    reason_for_call: str
    known_info: str | None = None
    unknown_info: str | None = None
    task_instructions: str | None = None


class _Scenario(BaseModel):
    persona: str | None = None
    instructions: _Instructions | str


class _Action(BaseModel):
    name: str
    arguments: dict[str, Any] = {}
    requestor: str = "assistant"


class _Criteria(BaseModel):
    actions: list[_Action] | None = None
    communicate_info: list[str] | None = None
    nl_assertions: list[str] | None = None
    reward_basis: list[str] = list(_SUPPORTED_CRITERIA)


class _Task(BaseModel):
    id: str | int | None = None
    user_scenario: _Scenario
    initial_state: dict[str, Any] | None = None
    evaluation_criteria: _Criteria | None = None


def flatten(record: Record) -> Record:
    """Return one of tau2-bench's tasks in our own columns, and any other record as it is."""
    fields = dict(record.fields)
    if not fields.keys() >= {"user_scenario", "evaluation_criteria"}:
        return record
    try:
        task = _Task.model_validate(fields)
    except ValidationError as error:
        raise UsageError(f"this is not a task as tau2-bench writes it: {explain(error)}") from None
    criteria = task.evaluation_criteria or _Criteria(reward_basis=[])
    _refuse_unsupported(task, criteria)
    columns: dict[str, Any] = {"id": task.id, "question": GREETING, "user": _brief(task.user_scenario)}
    if "DB" in criteria.reward_basis:  # Its actions are one way to the right state, and any other is as good.
        columns["expected_calls"] = [
            {"tool": action.name, "args": action.arguments, "effect_only": True} for action in criteria.actions or ()
        ]
    if "COMMUNICATE" in criteria.reward_basis and criteria.communicate_info:
        columns["must_say"] = criteria.communicate_info
    if "NL_ASSERTION" in criteria.reward_basis and criteria.nl_assertions:
        columns["assertions"] = criteria.nl_assertions
    return Record(record.place, list(columns.items()))


def _refuse_unsupported(task: _Task, criteria: _Criteria) -> None:
    """Refuse a task that would be set up or scored otherwise than tau2-bench does it."""
    needs = [f"the criterion {name}" for name in criteria.reward_basis if name not in _SUPPORTED_CRITERIA]
    if any((task.initial_state or {}).values()):
        needs.append("an initial_state")
    if any(action.requestor != "assistant" for action in criteria.actions or ()):
        needs.append("tools for the user")
    if needs:
        raise UsageError(f"this task of tau2-bench needs {' and '.join(needs)}, which Forestep lacks. Remove the task.")


def _brief(scenario: _Scenario) -> str:
    parts = {"Who you are": scenario.persona}
    instructions = scenario.instructions
    if isinstance(instructions, str):
        parts["What you want"] = instructions
    else:
        parts["What you want"] = instructions.reason_for_call
        parts["What you know"] = instructions.known_info
        parts["What you do not know"] = instructions.unknown_info
        parts["How you behave"] = instructions.task_instructions
    lines = [f"{label}: {text.strip()}" for label, text in parts.items() if text and text.strip(" .")]
    return "\n".join(["You are a customer who writes to a company for help.", *lines])
