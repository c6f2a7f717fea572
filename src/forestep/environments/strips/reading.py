"""Reading PDDL with the `pddl` package. Whatever goes beyond STRIPS, types, negation and equality is refused."""

import sys
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError, explain, require
from forestep.environments.strips.problem import Atom, Literals, Operator, Problem
from forestep.tables.text import read_file

MAX_MEGABYTES = 1


def read_text(file: Path) -> str:
    return read_file(file, MAX_MEGABYTES).lower()  # PDDL ignores case.


class Domain:
    def __init__(self, file: Path) -> None:
        require("pddl", "Reading PDDL", "pddl")
        from pddl.parser.domain import DomainParser
        from pddl.parser.problem import ProblemParser

        self._parsed = _parse(DomainParser(), file)
        self._problem_parser = ProblemParser()
        if self._parsed.derived_predicates:
            raise UsageError(f"{file} has derived predicates, which go beyond STRIPS.")
        self.predicates: dict[str, int] = {str(each.name): each.arity for each in self._parsed.predicates}
        actions = sorted(self._parsed.actions, key=lambda action: str(action.name))
        self.operators = {str(action.name): _operator(action, file) for action in actions}

    def problem(self, file: Path) -> Problem:
        parsed = _parse(self._problem_parser, file)
        if parsed.domain_name != self._parsed.name:
            raise UsageError(f"{file} is for the domain {parsed.domain_name}, not {self._parsed.name}.")
        things = sorted({*parsed.objects, *self._parsed.constants}, key=lambda thing: str(thing.name))
        objects = {str(thing.name): self._lineage(thing.type_tag) for thing in things}
        start = frozenset(atom for fact in parsed.init for atom in _literals(fact, file).true)
        goal = _literals(parsed.goal, file)
        for name, *terms in (*start, *goal.true, *goal.false):
            if (name != "=" and self.predicates.get(name) != len(terms)) or not objects.keys() >= set(terms):
                raise UsageError(
                    f"{file}: ({' '.join([name, *terms])}) does not fit the declared predicates and objects."
                )
        return Problem(self.operators, objects, start, goal)

    def _lineage(self, kind: Any) -> frozenset[str]:
        lineage = {"object"}
        while kind and str(kind) not in lineage:
            lineage.add(str(kind))
            kind = self._parsed.types.get(kind)
        return frozenset(lineage)


def _parse(parser: Any, file: Path) -> Any:
    text, limit = read_text(file), getattr(sys, "tracebacklimit", None)
    try:
        return parser(text)
    except Exception as error:
        raise UsageError(f"Cannot read {file} as PDDL: {explain(error)[:200]}") from None
    finally:
        sys.tracebacklimit = limit  # The parser sets it to 0, and leaves it so on an error.


def _operator(action: Any, file: Path) -> Operator:
    parameters = {f"?{each.name}": frozenset(map(str, each.type_tags or ["object"])) for each in action.parameters}
    operator = Operator(
        str(action.name), parameters, _literals(action.precondition, file), _literals(action.effect, file)
    )
    atoms = (atom for part in (operator.needs, operator.effect) for atom in (*part.true, *part.false))
    if stray := {word for atom in atoms for word in atom if word.startswith("?")} - parameters.keys():
        raise UsageError(f"{file}: the action {action.name} uses {min(stray)}, which is not one of its parameters.")
    return operator


def _literals(formula: Any, file: Path) -> Literals:
    from pddl.logic.base import And, Not, Or

    if formula is None or (isinstance(formula, Or) and not formula.operands):  # The parser's reading of `()`.
        return Literals()
    if isinstance(formula, And):
        parts = [_literals(operand, file) for operand in formula.operands]
        return Literals(sum((part.true for part in parts), ()), sum((part.false for part in parts), ()))
    return (
        Literals(false=(_atom(formula.argument, file),))
        if isinstance(formula, Not)
        else Literals((_atom(formula, file),))
    )


def _atom(formula: Any, file: Path) -> Atom:
    from pddl.logic.predicates import EqualTo, Predicate

    if isinstance(formula, Predicate):
        return (str(formula.name), *map(str, formula.terms))
    if isinstance(formula, EqualTo):
        return ("=", str(formula.left), str(formula.right))
    raise UsageError(f"{file}: {str(formula)[:80]} goes beyond STRIPS with types, negation and equality.")
