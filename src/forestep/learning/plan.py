"""What one `improve` will run: which methods, which agents on which tasks, and at most at what cost."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

from forestep.agent.agent import Agent
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.strategy import StrategyLike, parse_part, split
from forestep.benchmarks.suite import Suite
from forestep.core.errors import UsageError, require_positive
from forestep.core.model import Model
from forestep.core.task import Task
from forestep.core.usage import Usage
from forestep.eot.training.collect import GOLD_VALUES
from forestep.evaluation.estimates import Estimate
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.variants import Variant, prepare
from forestep.learning.examples import Examples
from forestep.learning.experiences import reuse_run
from forestep.learning.improvement import check_folder
from forestep.learning.instructions.method import Instructions
from forestep.learning.method import Method
from forestep.learning.splits import Splitter
from forestep.learning.stages import Stage, stage_folder
from forestep.learning.teacher import gold_label, gold_strategy
from forestep.learning.weights.method import Weights
from forestep.models import load_model
from forestep.models.local import LocalModel
from forestep.runs.variants import AgentIdentity

log = logging.getLogger("forestep")

ORIGINAL = "original"
EXPLORING_TEMPERATURE = 0.7
_FEW_TEST_TASKS = 30
_TEACHERS_CALL = Usage(calls=1, input_tokens=3000, output_tokens=300)

METHODS: dict[str, type[Method]] = {method.name: method for method in (Examples, Instructions, Weights)}
DEFAULT_METHODS = "examples,instructions"
"""The methods that work on any model."""


def choose_methods(written: str | Sequence[str] | None, agent: Agent[Any], *, exports: bool) -> list[Method]:
    """Parse `--methods`, such as `examples,weights:epochs=2`. With `exports`, the default is none.

    Each is checked against the agent, so that one which cannot improve it is refused before anything is spent.
    """
    if written is None:
        if exports:
            return []
        written = DEFAULT_METHODS
    methods = _parse_methods(written if isinstance(written, str) else ",".join(written))
    if exports and not isinstance(agent.model, LocalModel):  # Its provider does the tuning.
        methods = [method for method in methods if not isinstance(method, Weights)]
    for method in methods:
        method.check(agent)
    return methods


def before_training(strategy: str, methods: str) -> str:
    """Return `--strategy` without the context that `--methods` is to train, since that cannot run yet."""
    trainers = [method for method in _parse_methods(methods) if isinstance(method, Weights) and method.encoder]
    if not trainers:
        return strategy
    context = trainers[0].context
    parts = split(strategy, "+")
    if any(part.lower().startswith(f"{context}:") for part in parts):
        raise UsageError(f"Write {context} with no options. Give them to the method, as in weights:encoder:nodes=16.")
    return "+".join(part for part in parts if part.lower() != context) or "bfs"


def _parse_methods(written: str) -> list[Method]:
    methods = []
    for text in split(written, ","):
        name = split(text, ":")[0].lower()
        if name not in METHODS:
            raise UsageError(f"There is no method called {name!r}. Choose from {', '.join(METHODS)}.")
        methods.append(parse_part(METHODS[name], text))
    if len(set(methods)) < len(methods):
        raise UsageError("Give each method only once.")
    return methods


def load_teacher(teacher: str | Model | None) -> Model | Literal["gold"] | None:
    if teacher == "gold":
        return "gold"
    return load_model(teacher) if teacher else None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to improve an agent. The fields are `improve`'s arguments."""

    methods: Sequence[Method]
    teacher: Model | Literal["gold"] | None = None
    from_run: Path | None = None
    train_strategy: "StrategyLike | None" = None
    repeats: int = 1
    rounds: int = 0
    limit: int | None = None
    max_validation: int | None = None
    max_test: int | None = None
    export: Path | None = None
    allow_writes: bool = False
    scoring: Mapping[str, Any] = field(default_factory=dict)
    """For every `Evaluation`: the scorer, the judge and the simulated user."""

    def __post_init__(self) -> None:
        require_positive(
            repeats=self.repeats, limit=self.limit, max_validation=self.max_validation, max_test=self.max_test
        )
        if not isinstance(self.rounds, int) or self.rounds < 0:
            raise UsageError(f"rounds must be a whole number of 0 or more, not {self.rounds!r}.")
        if self.rounds and not any(isinstance(method, Weights) for method in self.methods):
            raise UsageError("--rounds tunes a tuned agent further, so it needs --methods weights or weights:predict.")
        explores = self.train_strategy or self.repeats > 1
        if explores and (self.from_run or self.teacher == "gold"):
            raise UsageError(
                "With --from or --teacher gold no model explores, so leave out --repeats and --train-strategy."
            )
        if self.from_run and self.teacher == "gold":
            raise UsageError("--from and --teacher gold both supply the episodes to learn from. Give one of them.")
        if self.export and (self.export.is_dir() or not self.export.parent.is_dir()):
            raise UsageError(f"Cannot write {self.export}: it must be a file in a folder that exists.")

    @property
    def teacher_model(self) -> Model | None:
        return self.teacher if isinstance(self.teacher, Model) else None

    @property
    def needs_episodes(self) -> bool:
        return bool(self.export) or any(method.needs_episodes for method in self.methods)


class ImprovementPlan:
    """The splits and evaluations of one `improve`. Making it checks all that can be checked without a model.

    With a `test` suite, no task of `suite` is kept back for testing.
    """

    def __init__(self, agent: Agent[Any], suite: Suite, test: Suite | None, out: Path, recipe: Recipe) -> None:
        check_folder(out, agent)
        self.agent = agent
        self.suite = suite
        self.test_suite = test or suite
        self.out = out
        self.recipe = recipe
        self.original = Variant(agent, name=ORIGINAL)
        self.resolved, self.identity = self._prepare(self.original)
        for method in recipe.methods:
            method.check_on_tasks(self.resolved)
        self.explorer = self._choose_explorer()
        splitter = Splitter.of(agent.resolved, suite)
        self.splits = splitter.split(suite.tasks[: recipe.limit], test, recipe.max_validation, recipe.max_test)
        self.exploration = self.evaluation([self.explorer], self.splits.training, recipe.repeats)
        self.original_on_test = self.on_test([self.original])
        for stage in get_args(Stage):
            self.original_on_test.check_models(stage_folder(out, stage))
        self.reused = reuse_run(recipe.from_run, self.splits.training, splitter) if recipe.from_run else None
        if recipe.methods and len(self.splits.test) < _FEW_TEST_TASKS:
            log.warning("With %d test tasks, only a very large gain can be shown.", len(self.splits.test))

    def evaluation(
        self, variants: Sequence[Variant], tasks: Sequence[Task], repeats: int = 1, suite: Suite | None = None
    ) -> Evaluation:
        return Evaluation(
            variants,
            suite or self.suite,
            default_from=self.agent,  # Neither a teacher nor a tuned candidate becomes the judge or the user.
            only=[task.id for task in tasks],
            repeats=repeats,
            allow_writes=self.recipe.allow_writes,
            **self.recipe.scoring,
        )

    def on_test(self, variants: Sequence[Variant]) -> Evaluation:
        return self.evaluation(variants, self.splits.test, suite=self.test_suite)

    @property
    def explorers_privileges(self) -> Sequence[str]:
        """What the player of the training tasks is told that a shipped agent would not know."""
        if self.recipe.teacher == "gold":
            return [gold_label(self.suite)]
        _, identity = self._prepare(self.explorer)
        return list(identity.strategy.privileges)

    @property
    def has_fair_teacher(self) -> bool:
        """Whether the teacher is scripted and is not told the solutions, so that its own score means something."""
        if self.recipe.teacher != "gold":
            return False
        _, identity = self._prepare(self.explorer)
        return not identity.strategy.oracle

    def estimate(self) -> list[Estimate]:
        """Estimate what is still to run. Candidates do not exist yet, so each counts as the original, in full."""
        estimates = []
        if self.recipe.needs_episodes and not self.reused:
            estimates.append(self._estimate("training", self.exploration))
        on_validation = self.evaluation([self.original], self.splits.validation)
        (one_agent,) = on_validation.estimate(None)
        for method in self.recipe.methods:
            estimates.append(self._estimate_method(method, one_agent))
            if self.recipe.rounds and isinstance(method, Weights):
                estimates.append(self._estimate_rounds(method))
        if candidates := len(self.recipe.methods):
            combined = 1 if candidates > 1 else 0
            estimates.append(self._estimate("validation", on_validation))
            estimates.append(_times(one_agent, candidates + combined, "validation, candidates"))
            estimates.append(_times(self.original_on_test.estimate(None)[0], 1, "test, the chosen candidate"))
            estimates.append(self._estimate("test", self.original_on_test))
        return estimates

    def _estimate(self, stage: Stage, evaluation: Evaluation) -> Estimate:
        (estimate,) = evaluation.estimate(stage_folder(self.out, stage))
        return replace(estimate, name=f"{stage}, {estimate.name}")

    def _estimate_method(self, method: Method, usual: Estimate) -> Estimate:
        """Estimate a method's own calls, each priced as the dearer of the agent's and the teacher's."""
        calls = method.most_calls(usual.most_calls // usual.episodes)
        teacher = self.recipe.teacher_model
        teachers_price = teacher.price(_TEACHERS_CALL) if teacher else 0.0
        dollars = None if calls else 0.0
        if usual.dollars is not None and teachers_price is not None:
            dollars = calls * max(usual.dollars / max(usual.most_calls, 1), teachers_price)
        return Estimate(str(method), episodes=0, most_calls=calls, dollars=dollars, name=method.name)

    def _estimate_rounds(self, method: Weights) -> Estimate:
        strategy = method.strategy_for(self.resolved, self.suite, self.resolved.strategy.policy)
        (one_round,) = self.evaluation([Variant(self.agent, strategy)], self.splits.training).estimate(None)
        return _times(one_round, self.recipe.rounds, f"{method.name}, rounds")

    def _prepare(self, variant: Variant) -> tuple[ResolvedAgent, AgentIdentity]:
        return prepare(variant, self.suite, allow_writes=self.recipe.allow_writes)

    def _choose_explorer(self) -> Variant:
        """Return the variant that plays the training tasks."""
        recipe = self.recipe
        if recipe.teacher == "gold":
            own = self.resolved.strategy
            shown = list(filter(None, (method.view_rules(self.resolved) for method in recipe.methods)))
            if any(rules.form.values for rules in shown):
                raise UsageError(GOLD_VALUES)
            strategy = gold_strategy(self.suite, own.policy, like=own.search if shown else None)
            # It reads no prompt, so its stored episodes serve either kind.
            return Variant(self.agent.replace(compact_prompt=None), strategy, name="teacher")
        agent = self.agent
        if recipe.teacher:
            agent = agent.replace(model=recipe.teacher, adapter=None, compact_prompt=None)
        if recipe.repeats > 1 and not agent.resolved.settings.temperature:  # Greedy repeats would be copies.
            agent = agent.replace(temperature=EXPLORING_TEMPERATURE)
        return Variant(agent, recipe.train_strategy, name="teacher" if recipe.teacher else ORIGINAL)


def _times(estimate: Estimate, count: int, name: str) -> Estimate:
    dollars = estimate.dollars and estimate.dollars * count
    return replace(
        estimate, name=name, episodes=estimate.episodes * count, most_calls=estimate.most_calls * count, dollars=dollars
    )
