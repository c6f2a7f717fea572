"""What the user docs of a release showed is still there. `surface.txt` lists it, and grows with each release."""

import dataclasses
import inspect
from pathlib import Path

import typer
from pydantic import BaseModel

import forestep
from forestep.cli import app


def test_every_documented_name_parameter_command_and_flag_is_still_there():
    documented = Path(__file__).with_name("surface.txt").read_text().splitlines()
    offered = {*library(), *commands("forestep", typer.main.get_command(app))}
    assert [line for line in documented if line not in offered] == []


def library():
    for name in forestep.__all__:
        thing = getattr(forestep, name)
        yield name
        yield from parameters(name, thing)
        if isinstance(thing, type):
            yield from members(name, thing)


def members(name, kind):
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(kind))
    for member in dir(kind):
        yield f"{name}.{member}"
        if not member.startswith("_") and callable(method := getattr(kind, member)):
            yield from parameters(f"{name}.{member}", method)


def parameters(name, function):
    """A parameter by its name, and also by its place if it may be given without one."""
    if isinstance(function, type) and issubclass(function, BaseModel):
        yield from (f"{name}({option}={field.default!r})" for option, field in function.model_fields.items())
        return
    try:
        signature = inspect.signature(function)
    except ValueError:  # What is inherited from a built-in type has none.
        return
    given = [parameter for parameter in signature.parameters.values() if parameter.name != "self"]
    for place, parameter in enumerate(given):
        yield f"{name}({parameter.name})"
        if parameter.kind <= parameter.VAR_POSITIONAL:
            yield f"{name}({parameter.name} in place {place})"


def commands(name, command):
    yield name
    for parameter in command.params:
        yield from (f"{name} {flag}" for flag in [*parameter.opts, *parameter.secondary_opts])
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", subcommand)
