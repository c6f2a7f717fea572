import functools
from typing import Annotated

import pytest

from forestep import Agent, RunContext, ScriptedModel
from forestep.tools.function import Tool

DAY = "Monday is 1,\nand Sunday is 7."
STYLES = {
    "google": (
        "Args:\n    day (int): Monday is 1,\n        and Sunday is 7.\n    depot: Internal.\n    context: The caller.",
        "Note:\n    Children ride free.\n\nReturns:\n    day: The day again.\n\nRaises:\n    KeyError: On holidays.\n\n"
        "Examples:\n    >>> fare(1)\n    250\n\nWarning: It charges the card.\n\nNever guess a day.",
    ),
    "numpy": (
        "Parameters\n----------\nday : int\n    Monday is 1,\n    and Sunday is 7.\n"
        "depot : str\n    Internal.\ncontext : RunContext",
        "Never guess a day.\n\nRaises\n------\nKeyError\n    On holidays.\n\nLimits\n------\nChildren ride free.",
    ),
    "sphinx": (
        ":param str depot: Internal.\n:param context: The caller.\n:type day: int\n"
        ":param day: Monday is 1,\n    and Sunday is 7.",
        "Never guess a day.\n\n.. warning:: It charges the card.\n\n:raises KeyError: On holidays.\n:rtype: int",
    ),
    "epydoc": (
        "@param depot: Internal.\n@param day: Monday is 1,\n    and Sunday is 7.\n@type day: int",
        "Never guess a day.\n\n@note: Children ride free.",
    ),
}


def fare_with(docstring):
    def fare(context: RunContext, day: int, depot: str): ...

    fare.__doc__ = docstring
    return functools.partial(fare, depot="north")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("ending", [True, False])
def test_the_parameters_go_in_the_schema_and_all_else_stays_as_written(style, ending):
    parameters, rest = STYLES[style]
    rest = f"\n\n{rest}" if ending else ""
    made = Tool(fare_with(f"Look up a fare.\n\n{parameters}{rest}"))
    assert made.description == f"Look up a fare.{rest}"
    assert made.parameters["properties"] == {"day": {"type": "integer", "description": DAY}}


@pytest.mark.parametrize(
    "docstring",
    [
        "Look up a fare.\n\nArgs:\n    day - Monday is 1.\n\nNote:\n    Children ride free.",
        "Look up a fare.\n\nKeyword Args:\n    dogs: They pay half.",
        "Look up a fare.\n\nArgs:\n    Note: Children ride free.",
        "Look up a fare.\n\n: : Off-peak only.",
    ],
)
def test_what_is_no_parameters_entry_is_not_lost(docstring):
    assert Tool(fare_with(docstring)).description == docstring


def test_entries_that_the_schema_has_no_place_for_stay_in_the_description():
    def fare(zone: Annotated[int, "From 1 to 4"], day: int, **extras: int):
        """Look up a fare.

        Args:
            zone: The harbour is in 2.
            day: Monday is 1.
            **extras: Bicycles and dogs.
        """

    made = Tool(fare)
    assert [each["description"] for each in made.parameters["properties"].values()] == ["From 1 to 4", "Monday is 1."]
    assert made.description.endswith("Args:\n    zone: The harbour is in 2.\n    **extras: Bicycles and dogs.")


def test_the_text_prompt_sets_the_arguments_off_from_the_last_section():
    model = ScriptedModel(["Final Answer: 250"])
    Agent(model, [fare_with("Look up a fare.\n\nNote:\n    Children ride free.")]).run_sync("How much?")
    assert '    Children ride free.\nThe arguments of fare:\n    "day" (integer)' in model.requests[0].text
