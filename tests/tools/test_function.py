import datetime
import enum
import functools
import threading
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field

from forestep import UsageError, tool
from forestep.core.jsontext import loads
from forestep.tools.function import Tool
from forestep.tools.loading import public_functions


class Colour(enum.Enum):
    RED = "red"


class Point(BaseModel):
    x: int


async def received(annotation, written):
    got = []

    def take(value: annotation):
        got.append(value)

    made = Tool(take)
    await made.run(made.check({"value": loads(written)}))
    return got[0]


@pytest.mark.parametrize(
    ("annotation", "written", "value"),
    [
        (int, '"12"', 12),
        (int, "3.0", 3),
        (int, "123456789012345678901234567890", 123456789012345678901234567890),
        (float, "2", 2.0),
        (str, "2.50", "2.50"),
        (str, '"0044"', "0044"),
        (list[str], "[2.50, 3]", ["2.50", "3"]),
        (Decimal, "0.12345678901234567890", Decimal("0.12345678901234567890")),
        (Colour, '"red"', Colour.RED),
        (datetime.date, '"2026-02-03"', datetime.date(2026, 2, 3)),
        (list[Point], '[{"x": "1"}]', [Point(x=1)]),
        (int | None, "null", None),
        (object, "1.5", 1.5),
        (Annotated[int, AfterValidator(lambda number: number * 2)], '"4"', 8),
    ],
)
async def test_arguments_are_converted_to_their_types(annotation, written, value):
    got = await received(annotation, written)
    assert got == value
    assert type(got) is type(value)


@pytest.mark.parametrize(
    ("annotation", "written"),
    [
        (int, "2.5"),
        (int, "true"),
        (int, "9007199254740993.0"),
        (float, "9007199254740993"),
        (float, "NaN"),
        (float, '"nan"'),
        (list[int], "[1, false]"),
        (Point, '{"x": true}'),
        (str, "null"),
        (Annotated[int, Field(gt=0)], "0"),
    ],
)
async def test_conversion_that_would_lose_something_is_refused(annotation, written):
    with pytest.raises(ValueError):
        await received(annotation, written)


async def test_any_signature_works():
    async def odd(schema: str, /, _id: int = 1, *rest, json: "list[int] | None" = None, **more):
        """Do it.

        Args:
            schema: Its name.
        """
        return {"got": (schema, _id, json, more)}

    made = Tool(odd)
    assert made.description == "Do it."
    assert made.parameters["required"] == ["schema"]
    assert made.parameters["properties"]["schema"] == {"type": "string", "description": "Its name."}
    assert await made.run({"schema": "é", "z": 1}) == '{"got":["é",1,null,{"z":1}]}'


async def test_methods_and_partials_are_tools_and_bound_arguments_stay_hidden():
    class Shop:
        def price(self, item: str, secret: str) -> str:
            return item + secret

    made = Tool(tool(functools.partial(Shop().price, secret="!"), read_only=True))
    assert made.name == "price"
    assert made.read_only is True
    assert list(made.parameters["properties"]) == ["item"]
    assert await made.run({"item": "tea"}) == "tea!"


def test_function_that_cannot_be_a_tool_is_refused():
    def join(thread: threading.Thread): ...

    with pytest.raises(UsageError, match="join has a parameter"):
        Tool(join)
    with pytest.raises(UsageError, match="Give it one"):
        Tool(lambda: 1)


def test_file_gives_only_the_public_functions_that_it_defines(tmp_path):
    (tmp_path / "neighbour_module.py").write_text("def borrowed(): ...")
    (tmp_path / "json.py").write_text(
        "import functools\nfrom os.path import join\nfrom forestep import calculator, tool\n"
        "from neighbour_module import borrowed\n"
        "def plain(): ...\ndef _hidden(): ...\nclass Thing: ...\nalias = plain\n"
        "@functools.cache\ndef cached(): ...\n@tool(read_only=True)\nasync def marked(): ...\n"
    )
    assert list(public_functions(tmp_path / "json.py")) == ["plain", "cached", "marked"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [("x = 1", "no public function"), ("\nimport nowhere", "line 2.*nowhere"), ("def (", "SyntaxError")],
)
def test_broken_file_names_its_cause(tmp_path, source, cause):
    (tmp_path / "tools.py").write_text(source)
    with pytest.raises(UsageError, match=cause):
        public_functions(tmp_path / "tools.py")
