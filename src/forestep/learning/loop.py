"""The loop: gather episodes, build candidates, choose one on validation, and test it once against the original."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from forestep.agent.resolve import require_prices
from forestep.agent_file.saving import save_agent
from forestep.core.concurrency import in_thread
from forestep.core.errors import UsageError
from forestep.core.model import Reply, Request
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.evaluation.variants import Variant
from forestep.evaluation.workers import RunOptions
from forestep.learning.adoption import AdoptionDecision, comparable_usage, decide, mean_score
from forestep.learning.experiences import TrainingData, read_experiences
from forestep.learning.improvement import CANDIDATE_FILE, Improvement, save_summary
from forestep.learning.method import Candidate, Experience, Method, Training
from forestep.learning.plan import ORIGINAL, ImprovementPlan
from forestep.learning.stages import RUNS_FOLDER, Display, Stage, Stages
from forestep.learning.weights.export import export_chats
from forestep.report.wording import counted
from forestep.runs.identity import as_stored
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome

LEARNED_FOLDER = "learned"


class ImprovementLoop:
    """Carries out a plan. All its state is in stored runs, so running it again resumes it."""

    def __init__(self, plan: ImprovementPlan, options: RunOptions, display: Display) -> None:
        if options.budget.dollars:
            require_prices([plan.agent.model, plan.recipe.teacher_model])
        self.plan = plan
        self.stages = Stages(plan.out, options)
        self.display = display

    async def run(self) -> Improvement:
        plan = self.plan
        save_summary(plan.out, None)
        self.display.say(f"There are {plan.splits}.")

        data = await self._gather()
        if plan.recipe.export:
            await self._export(data, plan.recipe.export)
        candidates = await self._propose(data)
        chosen, validation = await self._choose(candidates)
        decision = await self._test(chosen)
        teacher_score = await self._score_teacher()

        agent = plan.agent
        candidate_file = None
        CANDIDATE_FILE.remove(plan.out)
        if chosen and decision.adopted:
            agent = agent.replace(**chosen.options)
        elif chosen:
            candidate_file = save_agent(agent.replace(**chosen.options), plan.out, CANDIDATE_FILE)
        improvement = Improvement(
            **vars(decision),
            agent=agent,
            file=save_agent(agent, plan.out),
            candidate_file=candidate_file,
            method=chosen.name if chosen else None,
            changes=chosen.changes if chosen else [],
            learned_from=data.source,
            privileges=data.privileges,
            validation=validation,
            teacher_score=teacher_score,
            usage=self.stages.usage,
            test_run=self.stages.folder("test") if chosen else None,
        )
        save_summary(plan.out, improvement)
        return improvement

    async def _gather(self) -> TrainingData:
        """Return the episodes to learn from: an earlier run's, new ones, or none if no method needs any."""
        plan = self.plan
        if not plan.recipe.needs_episodes:
            return plan.reused or TrainingData([], [], "its own trials on the training tasks")
        data = plan.reused or await self._explore()
        in_need = [method for method in plan.recipe.methods if method.needs_successes]
        if data.has_successes or not (in_need or plan.recipe.export):
            return data
        problem = _explain_no_success(data)
        if len(in_need) == len(plan.recipe.methods):
            raise UsageError(problem)
        self.display.say(problem)
        return data

    async def _explore(self) -> TrainingData:
        plan = self.plan
        self.display.say("Running the training tasks.")
        (outcomes,) = await self.stages.run("training", plan.exploration, self.display)
        experiences = read_experiences(self.stages.folder("training"), outcomes, plan.splits.training)
        player = "the agent itself"
        if teacher := plan.recipe.teacher_model:
            player = teacher.name
        elif plan.recipe.teacher:
            player = "the gold teacher"
        return TrainingData.of(experiences, plan.explorers_privileges, f"played by {player}")

    async def _export(self, data: TrainingData, file: Path) -> None:
        chats = await in_thread(export_chats, self._training(data, self.plan.out / RUNS_FOLDER), file)
        self.display.say(f"Wrote {counted(chats, 'chat')} to {file}.")

    async def _propose(self, data: TrainingData) -> list[Candidate]:
        candidates = []
        for method in self.plan.recipe.methods:
            if method.needs_successes and not data.has_successes:
                continue
            self.display.say(f"Learning {method.name}.")
            folder = self._folder_of(method, data)
            folder.mkdir(parents=True, exist_ok=True)
            is_only_one = [other.name for other in self.plan.recipe.methods].count(method.name) == 1
            for candidate in await method.propose(self._training(data, folder)):
                name = candidate.name if is_only_one else method.spelled(method.model_fields_set)
                candidates.append(replace(candidate, name=name))
        return candidates

    async def _choose(self, candidates: Sequence[Candidate]) -> tuple[Candidate | None, dict[str, float]]:
        """Return the best candidate on the validation tasks (the cheaper of equals), and every score by name."""
        if not candidates:
            return None, {}
        self.display.say("Choosing on the validation tasks.")
        outcomes = await self._validate(candidates)
        to_beat = mean_score(outcomes[ORIGINAL])
        gainers = [candidate for candidate in candidates if mean_score(outcomes[candidate.name]) > to_beat]
        if together := _combined(gainers):
            candidates = [*candidates, together]
            outcomes = await self._validate(candidates)
        scores = {name: mean_score(own) for name, own in outcomes.items()}
        used = dict(zip(outcomes, comparable_usage(list(outcomes.values())), strict=True))
        best = max(candidates, key=lambda each: (scores[each.name], -sum(usage.tokens for usage in used[each.name])))
        return best, scores

    async def _validate(self, candidates: Sequence[Candidate]) -> dict[str, list[Outcome]]:
        variants = [self.plan.original, *map(self._variant, candidates)]
        evaluation = self.plan.evaluation(variants, self.plan.splits.validation)
        outcomes = await self.stages.run("validation", evaluation, self.display)
        names = [ORIGINAL, *(candidate.name for candidate in candidates)]
        return dict(zip(names, outcomes, strict=True))

    async def _test(self, chosen: Candidate | None) -> AdoptionDecision:
        if chosen is None:
            return AdoptionDecision(adopted=False, reason="no other version was found to test")
        self.display.say("Running the test tasks.")
        evaluation = self.plan.on_test([self.plan.original, self._variant(chosen)])
        before, after = await self.stages.run("test", evaluation, self.display)
        with RunReader(self.stages.folder("test")) as run:
            tested = [variant for variant in run.variants() if variant.name != ORIGINAL]
        return decide(before, after, candidates_tested=len(tested))

    async def _score_teacher(self) -> float | None:
        if not self.plan.has_fair_teacher:
            return None
        (outcomes,) = await self.stages.run("teacher", self.plan.on_test([self.plan.explorer]), self.display)
        return mean_score(outcomes)

    def _variant(self, candidate: Candidate) -> Variant:
        return Variant(self.plan.agent.replace(**candidate.options), name=candidate.name)

    def _training(self, data: TrainingData, folder: Path) -> Training:
        plan = self.plan
        return _StoredTraining(
            agent=plan.agent,
            resolved=plan.resolved,
            suite=replace(plan.suite, tasks=plan.splits.training),
            experiences=data.experiences,
            privileges=data.privileges,
            teacher=plan.recipe.teacher_model,
            rounds=plan.recipe.rounds,
            folder=folder,
            plan=plan,
            stages=self.stages,
            display=self.display,
        )

    def _folder_of(self, method: Method, data: TrainingData) -> Path:
        """Return a folder named after all that goes into the method, so that it finds only its own work there."""
        identity = self.plan.identity
        # An episode's id says which task and variant it is, and its duration which run of them.
        episodes = [(experience.outcome.id, experience.outcome.seconds) for experience in data.experiences]
        inputs = digest(str(method), identity.strategy.name, as_stored(identity.setup), episodes)
        return self.plan.out / LEARNED_FOLDER / f"{method.name}-{inputs[:8]}"


def _explain_no_success(data: TrainingData) -> str:
    outcomes = [experience.outcome for experience in data.experiences]
    problem = f"None of the {len(outcomes):,} training episodes succeeded, so there are none to learn from."
    if all(outcome.is_error for outcome in outcomes):
        return f"{problem} All ended in an error. The last said: {outcomes[-1].error}"
    return (
        f"{problem} Name a stronger model with --teacher, "
        "search with --repeats 4 or --train-strategy react+retry:feedback=oracle, "
        "or learn from failures too with --methods weights:predict --rounds 1."
    )


def _combined(candidates: Sequence[Candidate]) -> Candidate | None:
    """Merge the candidates that change different options. A tuned one stays out, as its prompt is compact."""
    parts = []
    options: dict[str, Any] = {}
    changes: list[str] = []
    for candidate in candidates:
        if "adapter" not in candidate.options and options.keys().isdisjoint(candidate.options):
            parts.append(candidate.name)
            options |= candidate.options
            changes += candidate.changes
    return Candidate("+".join(parts), options, changes) if len(parts) > 1 else None


@dataclass(frozen=True, kw_only=True)
class _StoredTraining(Training):
    """Stores a method's own episodes and calls among the loop's stages, and pays for them from its budget."""

    plan: ImprovementPlan
    stages: Stages
    display: Display
    call_numbers: Iterator[int] = field(default_factory=count)

    async def try_out(self, options: Mapping[str, Any], tasks: Sequence[Task]) -> list[Experience]:
        stage: Stage = "trials"
        variant = Variant(self.agent.replace(**options), name="trial")
        if self._changes_nothing(options) and not self.teacher:  # Those episodes may be there already.
            stage = "training"
            variant = self.plan.original
        (outcomes,) = await self.stages.run(stage, self.plan.evaluation([variant], tasks), Display())
        experiences = read_experiences(self.stages.folder(stage), outcomes, self.suite.tasks)
        by_task = {experience.task.id: experience for experience in experiences}
        return [by_task[task.id] for task in tasks]

    async def ask(self, request: Request) -> Reply:
        return await self.stages.ask(self.teacher or self.agent.model, request, next(self.call_numbers))

    def report(self, progress: str) -> None:
        self.display.say(progress)

    def _changes_nothing(self, options: Mapping[str, Any]) -> bool:
        return all((value or None) == (getattr(self.agent.settings, name) or None) for name, value in options.items())
