"""The texts that a resumed run must still share, beyond its setup: what the model is shown, and where it is asked.

Each is stored under the words that a refusal names it by. Our own wording is left out, so that we may edit it.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeAlias

from forestep.agent.fingerprints import is_built_in
from forestep.agent.spec import AgentSpec
from forestep.core.environment import Environment
from forestep.core.model import Model, ToolSpec
from forestep.core.task import Task
from forestep.tools.calculator import calculator
from forestep.tools.database.tool import Database
from forestep.tools.mcp.tool import MCPTool
from forestep.tools.shell import Shell

Details: TypeAlias = dict[str, str]


def agent_details(spec: AgentSpec) -> Details:
    details = model_details("the model", spec.model) | model_details("the host model", spec.host)
    details["the examples"] = "\n".join(spec.prompt.examples)
    data_may_change = any(not tool.read_only for tool in spec.tools)
    for tool in spec.all_tools():
        if isinstance(tool, Database):
            details |= _database_details(tool, is_copied=tool in spec.copied, data_may_change=data_may_change)
        elif not isinstance(tool, Shell | MCPTool) and tool.function is not calculator:
            details[f"the description of {tool.name}"] = _definition(tool)
    return details


async def environment_details(spec: AgentSpec, task: Task) -> Details:
    """What the user's own environment shows for one task, which may come from another file."""
    if spec.environment is None or is_built_in(spec.environment.kind):
        return {}
    details = {}
    with suppress(Exception):  # The task's episode will report a broken environment.
        environment = spec.environment.make(task)
        try:
            details[f"the environment's text for task {task.id}"] = "\n".join(_environment_text(environment))
        finally:
            await environment.close()
    return details


def model_details(role: str, model: Model | None) -> Details:
    if model is None or model.address is None:
        return {}
    return {f"the address of {role}": model.address}


def _database_details(database: Database, *, is_copied: bool, data_may_change: bool) -> Details:
    details = {f"max_rows of {database.name}": str(database.max_rows)}
    if is_copied:
        details[f"the data of {database.name}"] = database.content_digest()
    if not data_may_change:
        details[f"the tables of {database.name}"] = "\n".join(database.table_lines)
    return details


def _environment_text(environment: Environment) -> Iterator[str]:
    yield environment.instructions
    yield environment.cot_instructions or ""
    yield from environment.examples
    yield from environment.cot_examples
    for action in environment.actions or ():
        yield f"{action.name}: {_definition(action)}"


def _definition(tool: ToolSpec) -> str:
    return f"{tool.description}\n{json.dumps(tool.parameters, indent=1, ensure_ascii=False, sort_keys=True)}"
