"""What the package and the command line offer, as a list of lines."""

import dataclasses
import inspect

import typer
from pydantic import BaseModel

import forestep
from forestep.cli import app

OPEN_CLASSES = [
    "Agent",
    "Call",
    "Environment",
    "Model",
    "Report",
    "Request",
    "Result",
    "ScriptedModel",
    "Step",
    "Usage",
]
"""Those whose methods users call or write. A strategy's part offers only its options."""


def surface():
    return sorted({*library(), *commands(typer.main.get_command(app), "forestep")})


def library():
    for name in forestep.__all__:
        thing = getattr(forestep, name)
        yield name
        if isinstance(thing, type) and issubclass(thing, BaseModel):
            for option, field in thing.model_fields.items():
                yield f"{name}({option}={field.default!r})"
        elif not (isinstance(thing, type) and issubclass(thing, Exception) and "__init__" not in vars(thing)):
            yield from parameters(name, thing)
        if dataclasses.is_dataclass(thing):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
        if name in OPEN_CLASSES:
            yield from members(name, thing)


def members(name, kind):
    for member, value in inspect.getmembers(kind):
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(value):
                yield from parameters(f"{name}.{member}", value)


def parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{name}({parameter.name} in place {place})"
        else:
            yield f"{name}({parameter.name})"
        if parameter.default is not parameter.empty:
            yield f"{name}({parameter.name} is optional)"


def commands(command, name):
    yield name
    for parameter in command.params:
        yield from (f"{name} {flag}" for flag in [*parameter.opts, *parameter.secondary_opts])
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from commands(subcommand, f"{name} {word}")
