"""Reading PDDL with the `pddl` package. Action costs are ignored, and whatever else goes beyond STRIPS is refused."""

import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError, explain, require
from forestep.environments.strips.problem import Atom, Literals, Operator, Problem
from forestep.tables.text import read_file

MAX_MEGABYTES = 1
_ROOT_TYPE = "any_object"
"""Stands for the type `object`, which the parser accepts only in some places."""

_GROUP = r"\([^()]*\)"
_UNNEEDED = re.compile(
    rf"""\(\s*:(?:requirements|functions|metric)\b(?:[^()]|\((?:[^()]|{_GROUP})*+\))*+\)
    | \(\s*increase\s*\(\s*total-cost\s*\)\s*(?:{_GROUP}|[\d.]+)\s*\)
    | \(\s*=\s*{_GROUP}\s*-?[\d.]+\s*\)""",
    re.VERBOSE,
)
"""Declarations, which files often get wrong, and action costs with their starting values."""
_DOMAIN_NAME = re.compile(r"\(\s*domain\s+[^\s()]+\s*\)")
_REQUIREMENTS = " (:requirements :strips :typing :equality :negative-preconditions)"
_BEYOND_STRIPS = {
    ":durative-action": "actions that take time",
    ":derived": "derived predicates",
    "when": "conditional effects",
    "forall|exists": "quantifiers",
    "or|imply": "disjunctions",
    "increase|decrease|assign|scale-up|scale-down|[<>]=?": "numbers other than action costs",
    ":constraints|preference": "preferences",
    "oneof|probabilistic": "uncertain effects",
}
_TYPES = re.compile(r"\(\s*:types\b([^()]*)\)")
_OF_ROOT_TYPE = re.compile(r"(?<=\s)-([ \t]*)object(?![\w-])")


def read_text(file: Path) -> str:
    return read_file(file, MAX_MEGABYTES).lower()  # PDDL ignores case.


def defines_domain(file: Path) -> bool:
    return re.search(r"\(\s*define\s*\(\s*domain\b", _without_comments(read_text(file))) is not None


class Domain:
    """A PDDL domain's predicates and operators, against which its problems are read."""

    def __init__(self, file: Path) -> None:
        require("pddl", "Reading PDDL", "pddl")
        from pddl.parser.domain import DomainParser
        from pddl.parser.problem import ProblemParser

        text = read_text(file)
        self._parsed = _parse(DomainParser(), text, file)
        self._parent_types = _parent_types(text)
        self._problem_parser = ProblemParser()
        self.predicates: dict[str, int] = {
            str(predicate.name): predicate.arity for predicate in self._parsed.predicates
        }
        actions = sorted(self._parsed.actions, key=lambda action: str(action.name))
        self.operators = {str(action.name): _operator(action, file) for action in actions}

    def problem(self, file: Path) -> Problem:
        parsed = _parse(self._problem_parser, read_text(file), file)
        if parsed.domain_name != self._parsed.name:
            raise UsageError(f"{file} is for the domain {parsed.domain_name}, not {self._parsed.name}.")
        declared = sorted({*parsed.objects, *self._parsed.constants}, key=lambda constant: str(constant.name))
        objects = {str(constant.name): self._with_ancestors(constant.type_tag) for constant in declared}
        start: set[Atom] = set()
        for fact in parsed.init:
            start.update(_literals(fact, file).true)
        goal = _literals(parsed.goal, file)
        for atom in (*start, *goal.true, *goal.false):
            name, *terms = atom
            fits_predicate = name == "=" or self.predicates.get(name) == len(terms)
            if not fits_predicate or not set(terms).issubset(objects):
                raise UsageError(f"{file}: ({' '.join(atom)}) does not fit the declared predicates and objects.")
        return Problem(self.operators, objects, frozenset(start), goal)

    def _with_ancestors(self, kind: Any) -> frozenset[str]:
        types = {"object"}
        unseen = [_type_name(kind)]
        while unseen:
            name = unseen.pop()
            if name not in types:
                types.add(name)
                unseen += self._parent_types.get(name, ())
        return frozenset(types)


def _type_name(kind: Any) -> str:
    return "object" if kind is None or kind == _ROOT_TYPE else str(kind)


def _parse(parser: Any, text: str, file: Path) -> Any:
    text = _as_strips(text, file)
    traceback_limit = getattr(sys, "tracebacklimit", None)
    try:
        return parser(text)
    except Exception as error:
        raise UsageError(f"Cannot read {file} as PDDL: {explain(error)[:200]}") from None
    finally:
        sys.tracebacklimit = traceback_limit  # The parser sets it to 0, and leaves it so on an error.


def _operator(action: Any, file: Path) -> Operator:
    parameters = {}
    for parameter in action.parameters:
        types = parameter.type_tags or ["object"]
        parameters[f"?{parameter.name}"] = frozenset(map(_type_name, types))
    needs = _literals(action.precondition, file)
    effect = _literals(action.effect, file)
    variables: set[str] = set()
    for atom in (*needs.true, *needs.false, *effect.true, *effect.false):
        variables.update(word for word in atom if word.startswith("?"))
    stray = variables - parameters.keys()
    if stray:
        raise UsageError(f"{file}: the action {action.name} uses {min(stray)}, which is not one of its parameters.")
    return Operator(str(action.name), parameters, needs, effect)


def _literals(formula: Any, file: Path) -> Literals:
    from pddl.logic.base import And, Not, Or

    if formula is None or (isinstance(formula, Or) and not formula.operands):  # The parser's reading of `()`.
        return Literals()
    if isinstance(formula, And):
        true: list[Atom] = []
        false: list[Atom] = []
        for operand in formula.operands:
            part = _literals(operand, file)
            true += part.true
            false += part.false
        return Literals(tuple(true), tuple(false))
    if isinstance(formula, Not):
        return Literals(false=(_atom(formula.argument, file),))
    return Literals(true=(_atom(formula, file),))


def _atom(formula: Any, file: Path) -> Atom:
    from pddl.logic.predicates import EqualTo, Predicate

    if isinstance(formula, Predicate):
        return (str(formula.name), *map(str, formula.terms))
    if isinstance(formula, EqualTo):
        return ("=", str(formula.left), str(formula.right))
    raise UsageError(f"{file}: {str(formula)[:80]} goes beyond STRIPS with types, negation and equality.")


def _as_strips(text: str, file: Path) -> str:
    """Make PDDL as the competitions write it fit for a parser that is stricter than their planners.

    Comments and costs go, all that we support is declared, and every line keeps its number.
    """
    text = _without_comments(text)
    text = _UNNEEDED.sub(_as_blank, text)
    for keywords, feature in _BEYOND_STRIPS.items():
        if found := re.search(rf"\(\s*({keywords})(?=\s*\(|(?<=:derived)|(?<=:durative-action))", text):
            line = text.count("\n", 0, found.start()) + 1
            raise UsageError(f"{file}, line {line}: it has {feature} ({found[1]}), which go beyond STRIPS.")
    types = f" (:types {' '.join({_ROOT_TYPE, *_parent_types(text)} - {'object'})})"
    text = _OF_ROOT_TYPE.sub(f"- {_ROOT_TYPE}", _TYPES.sub(_as_blank, text))
    return _DOMAIN_NAME.sub(lambda found: found[0] + _REQUIREMENTS + types, text, count=1)


def _parent_types(domain: str) -> dict[str, set[str]]:
    """Return the parents of each type. A type may be declared more than once, and so have several."""
    parents: dict[str, set[str]] = defaultdict(set)
    declared = " ".join(_TYPES.findall(_without_comments(domain)))
    words = iter(re.findall(r"-|[^\s-]\S*", declared))
    waiting: list[str] = []
    for word in words:
        if word == "-":
            word = next(words, "object")
            for child in waiting:
                parents[child].add(word)
            waiting = []
        else:
            waiting.append(word)
        parents.setdefault(word, set())
    return dict(parents)


def _without_comments(text: str) -> str:
    return re.sub(r";.*", "", text)


def _as_blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")
