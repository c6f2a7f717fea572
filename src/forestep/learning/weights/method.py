"""The `weights` method: LoRA on a `local:` model."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from forestep.agent.agent import Agent
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.strategy import Strategy
from forestep.agent.tuned import text_digests
from forestep.benchmarks.suite import Suite
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, UsageError, require
from forestep.learning.method import Candidate, Experience, Method, Training
from forestep.learning.weights.outcomes import goal_turns, outcome_turns, shuffle_outcomes
from forestep.learning.weights.probing import probe
from forestep.learning.weights.turns import (
    TrainingTurn,
    dialogue_for,
    learnable_policy,
    successes,
    turns,
    turns_to_learn,
    with_details_hidden,
    world_of,
)
from forestep.models.local import LocalModel
from forestep.models.local.adapter import RECORD_FILE, TuningRecord
from forestep.policy.formats.compact import CompactDialogue
from forestep.policy.policies import Policy
from forestep.report.wording import counted
from forestep.search.base import Search
from forestep.search.lookahead import Lookahead

ADAPTER_FOLDER = "adapter"


class Weights(Method):
    """Tunes the model on the successful episodes, as the compact prompt shows them.

    Attributes:
        rank: Of the adapter, which covers every linear layer.
        rate: Adam's learning rate, at the start of a cosine decay.
        epochs: Passes over the episodes.
        tokens: About the most tokens to train on, whatever `epochs` says. They decide how long it takes.
        batch: About how many tokens one optimiser step sees.
        processes: How many share each batch: one for each GPU, or for a part of the CPU's cores.
        predict: Whether it also learns the outcome of every call, in failed episodes too.
        others: With `predict`, how many other actions are tried from each state, in a world that can be copied.
        shuffle: With `predict`, a control: each action is taught the outcome of another.
    """

    name = "weights"

    rank: PositiveInt = 16
    rate: PositiveFloat = 1e-3
    epochs: PositiveFloat = 3
    tokens: PositiveInt | None = None
    batch: PositiveInt = 600
    seed: NonNegativeInt = 0
    processes: PositiveInt = 1
    predict: bool = False
    others: NonNegativeInt = 2
    shuffle: bool = False

    def check(self, agent: Agent[Any]) -> None:
        _model_to_tune(agent)
        if not self.predict and (self.shuffle or "others" in self.model_fields_set):
            raise UsageError("others and shuffle are about outcomes, which only weights:predict learns. Add :predict.")
        if self.predict and not agent.resolved.strategy.policy.takes_actions:
            raise UsageError("cot takes no actions, so weights:predict has no outcomes to learn. Use act.")
        require("tuning", "Tuning weights", "torch", "transformers", "llguidance", "peft", "accelerate")

    def options(self) -> dict[str, Any]:
        options = super().options()
        if not self.predict:  # The name of a method's folder comes from its options.
            del options["predict"], options["others"], options["shuffle"]
        return options

    @property
    def needs_successes(self) -> bool:
        return not self.predict

    async def propose(self, training: Training) -> list[Candidate]:
        imitated = successes(training)
        if not (imitated or self.predict):
            return []
        world = training.resolved.environment
        if self.predict and world and world.options.get("world") == "model":
            raise UsageError("With world=model every outcome is the model's own guess. Learn from world=simulator.")
        own_policy = training.resolved.strategy.policy
        policy = learnable_policy(own_policy, imitated)
        options: dict[str, Any] = {"compact_prompt": True}
        changes = ["Prompts now show the path alone, without instructions or examples."]
        if strategy := self.strategy_for(training.resolved, training.suite, policy):
            options["strategy"] = strategy
        if policy != own_policy:
            changes.append(f"The policy is now {policy}, since the episodes do not show all that {own_policy} writes.")
        if self.shuffle:
            changes.append("As a control, its outcomes were shuffled, the held-out ones too.")
        if self._adds_lookahead(training.resolved):
            changes.append("It now plans over its predictions, with lookahead.")

        adapters: list[Path] = []
        played = training.experiences
        observed: list[Experience] = []
        for number in range(1 + training.rounds):
            if number:
                training.report(f"Round {number}: the tuned agent plays the training tasks.")
                played = await training.try_out(options | {"adapter": adapters[-1]}, training.suite.tasks)
                training.report(_describe_round(played))
                imitated += successes(replace(training, experiences=played))
            if self.predict:
                observed += played
                observed += await probe(training, played, self.others, is_asked="others" in self.model_fields_set)
            folder = training.folder / f"round-{number}" if number else training.folder
            await self._tune(training, policy, imitated, observed, folder, adapters[-1] if number else None)
            adapters.append(folder / ADAPTER_FOLDER)
        return [Candidate(self.name, options | {"adapter": adapters[-1]}, [*_describe(adapters), *changes])]

    def strategy_for(self, agent: ResolvedAgent, suite: Suite, policy: Policy) -> str | None:
        """Return the tuned agent's strategy, or None if it stays as it is."""
        if self._adds_lookahead(agent):
            return f"{policy}+{Lookahead.name}"
        if policy == agent.strategy.policy:
            return None
        return str(replace(Strategy.of(agent.settings.strategy, suite.defaults), policy=policy))

    def _adds_lookahead(self, agent: ResolvedAgent) -> bool:
        """Say whether the agent gets a search, since a single path would never ask what it has learned to predict."""
        return self.predict and type(agent.strategy.search) is Search

    async def _tune(
        self,
        training: Training,
        policy: Policy,
        imitated: list[Experience],
        observed: list[Experience],
        folder: Path,
        start: Path | None,
    ) -> None:
        """Write an adapter in `folder` that learns the steps of the `imitated`, and the outcomes of the `observed`."""
        from forestep.learning.weights.processes import tune_in_processes
        from forestep.learning.weights.tuning import Tuning

        episodes = await _turns_by_question(training, policy, imitated, observed)
        if self.shuffle:
            shuffle_outcomes(list(chain.from_iterable(episodes.values())), self.seed)
        tuning = Tuning(
            model=_model_to_tune(training.agent),
            episodes=episodes,
            forecasts=self.predict,
            start=start,
            privileges=list(training.privileges),
            texts=text_digests(training.resolved.prompt),
            trained_on={
                "benchmark": training.suite.benchmark,
                "tasks": len({experience.task.id for experience in [*imitated, *observed]}),
                "episodes": len(imitated),
                "policy": str(policy),
            },
            rank=self.rank,
            rate=self.rate,
            epochs=self.epochs,
            most_tokens=self.tokens,
            batch_tokens=self.batch,
            seed=self.seed,
            checkpoints=folder,
            out=folder / ADAPTER_FOLDER,
        )
        cancelled = threading.Event()

        def check_cancelled() -> None:
            if cancelled.is_set():
                raise Abort("The tuning was stopped.")

        try:
            if self.processes == 1:
                await in_thread(tuning.run, training.report, check_cancelled)
            else:
                await in_thread(tune_in_processes, tuning, self.processes, training.report, check_cancelled)
        finally:
            cancelled.set()  # Cancelling this coroutine would leave the thread running.


def _model_to_tune(agent: Agent[Any]) -> LocalModel:
    model = agent.model
    if not isinstance(model, LocalModel):
        raise UsageError(
            f"weights tunes a local: model, which {model.name} is not. "
            "For a provider's own fine-tuning, write the episodes with --export FILE.jsonl."
        )
    if model.adapter:
        raise UsageError(
            f"This agent already has the adapter in {model.adapter.folder}, and weights starts from the base model. "
            "Remove the adapter. To learn from its episodes, pass a run of it as --from."
        )
    if model.precision == "int8":
        raise UsageError("Gradients cannot pass through int8 layers. Leave precision out, or choose float32.")
    return model


async def _turns_by_question(
    training: Training, policy: Policy, imitated: list[Experience], observed: list[Experience]
) -> dict[str, list[list[TrainingTurn]]]:
    agent = replace(training.resolved, prompt=replace(training.resolved.prompt, compact=True))
    # A compact prompt holds nothing of a task but its path, so one dialogue serves them all.
    first_task = [*imitated, *observed][0].task
    dialogue = await dialogue_for(agent, policy, first_task)
    episodes = defaultdict(list)
    if not observed:
        for experience in imitated:
            episodes[experience.path[0].text].append(turns_to_learn(training, dialogue, experience))
        return episodes

    assert isinstance(dialogue, CompactDialogue)
    async with world_of(agent, first_task) as world:
        is_asked_about_goal = world.takes_answer or world.read_outcome("") is None
    by_task: dict[str, list[TrainingTurn]] = defaultdict(list)  # Together, turns with one prompt can share it.
    for experience in imitated:
        by_task[experience.task.id] += turns(dialogue, experience.path)
        by_task[experience.task.id] += goal_turns(dialogue, experience.path) if is_asked_about_goal else []
    for experience in observed:
        by_task[experience.task.id] += outcome_turns(dialogue, experience.graph)
    for task in training.suite.tasks:
        if own := by_task[task.id]:
            episodes[task.question].append(with_details_hidden(training, task, own))
    return episodes


def _describe_round(played: Sequence[Experience]) -> str:
    solved = sum(experience.succeeded for experience in played)
    surprises = sum(step.as_imagined is False for experience in played for step in experience.path)
    return f"It solved {solved:,} of {len(played):,}, and met {counted(surprises, 'surprise')}."


def _describe(adapters: Sequence[Path]) -> list[str]:
    """Describe the last of the adapters, each of which went on from the one before."""
    records = [TuningRecord.model_validate_json((adapter / RECORD_FILE).read_bytes()) for adapter in adapters]
    last = records[-1]
    tokens = sum(record.training["tokens"] for record in records)
    source = f"{last.trained_on['episodes']:,} successful episodes"
    if last.forecasts:
        source += " and the outcomes of all"
    lines = [f"A LoRA adapter of rank {last.training['rank']} was trained on {source}, for {tokens:,} tokens."]
    right, count = last.held_out_forecasts
    if count:
        lines.append(f"On held-out tasks it predicts {right:,} of {count:,} outcomes exactly ({right / count:.0%}).")
    elif last.forecasts:
        lines.append("There were too few tasks to hold any out, so the accuracy of its predictions is unknown.")
    return lines
