"""Two tools for geometry questions.

forestep run "What is the area of a circle with radius 7?" --tools examples/geometry.py
"""

from typing import Literal

from forestep import calculator, tool

Shape = Literal["rectangle", "square", "circle", "triangle", "parallelogram"]
Property = Literal["area", "perimeter", "diagonal", "circumference", "diameter", "hypotenuse"]

FORMULAS: dict[Shape, dict[Property, str]] = {
    "rectangle": {
        "area": "length * width",
        "perimeter": "2 * (length + width)",
        "diagonal": "sqrt(length ** 2 + width ** 2)",
    },
    "square": {"area": "side ** 2", "perimeter": "4 * side", "diagonal": "side * sqrt(2)"},
    "circle": {
        "area": "pi * radius ** 2",
        "perimeter": "2 * pi * radius",
        "circumference": "2 * pi * radius",
        "diameter": "2 * radius",
    },
    "triangle": {"area": "base * height / 2", "perimeter": "a + b + c", "hypotenuse": "sqrt(a ** 2 + b ** 2)"},
    "parallelogram": {
        "area": "base * height",
        "perimeter": "2 * (a + b)",
        "diagonal": "sqrt(a ** 2 + b ** 2 + 2 * a * b * cos(radians(angle)))",
    },
}


@tool(read_only=True)
def determine_formula(shape: Shape, property: Property) -> str:
    """Look up the formula for a property of a shape. Use this first."""
    if property not in FORMULAS[shape]:
        raise ValueError(f"a {shape} has formulas for: {', '.join(FORMULAS[shape])}")
    return FORMULAS[shape][property]


@tool(read_only=True)
def calculate_expression(expression: str) -> str:
    """Work out a formula, with the question's numbers in place of its names."""
    return calculator(expression)
