"""The `weights` method: LoRA on a `local:` model."""

import threading
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from forestep.agent.agent import Agent
from forestep.agent.strategy import Strategy
from forestep.agent.tuned import text_digests
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, UsageError, require
from forestep.learning.method import Candidate, Experience, Method, Training
from forestep.learning.weights.turns import TrainingTurn, dialogue_for, learnable_policy, successes, turns_to_learn
from forestep.models.local import LocalModel
from forestep.models.local.adapter import RECORD_FILE, TuningRecord
from forestep.policy.policies import Policy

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
    """

    name = "weights"

    rank: PositiveInt = 16
    rate: PositiveFloat = 1e-3
    epochs: PositiveFloat = 3
    tokens: PositiveInt | None = None
    batch: PositiveInt = 600
    seed: NonNegativeInt = 0
    processes: PositiveInt = 1

    def check(self, agent: Agent[Any]) -> None:
        _model_to_tune(agent)
        require("tuning", "Tuning weights", "torch", "transformers", "llguidance", "peft", "accelerate")

    async def propose(self, training: Training) -> list[Candidate]:
        experiences = successes(training)
        if not experiences:
            return []
        own_policy = training.resolved.strategy.policy
        policy = learnable_policy(own_policy, experiences)
        await self._tune(training, experiences, policy)

        adapter = training.folder / ADAPTER_FOLDER
        options: dict[str, Any] = {"adapter": adapter, "compact_prompt": True}
        changes = [_describe(adapter), "Prompts now show the path alone, without instructions or examples."]
        if policy != own_policy:
            written = Strategy.of(training.resolved.settings.strategy, training.suite.defaults)
            options["strategy"] = str(replace(written, policy=policy))
            changes.append(f"The policy is now {policy}, since the episodes do not show all that {own_policy} writes.")
        return [Candidate(self.name, options, changes)]

    async def _tune(self, training: Training, experiences: list[Experience], policy: Policy) -> None:
        from forestep.learning.weights.processes import tune_in_processes
        from forestep.learning.weights.tuning import Tuning

        tuning = Tuning(
            model=_model_to_tune(training.agent),
            episodes=await _turns_by_question(training, experiences, policy),
            privileges=list(training.privileges),
            texts=text_digests(training.resolved.prompt),
            trained_on={
                "benchmark": training.suite.benchmark,
                "tasks": len({experience.task.id for experience in experiences}),
                "episodes": len(experiences),
                "policy": str(policy),
            },
            rank=self.rank,
            rate=self.rate,
            epochs=self.epochs,
            most_tokens=self.tokens,
            batch_tokens=self.batch,
            seed=self.seed,
            checkpoints=training.folder,
            out=training.folder / ADAPTER_FOLDER,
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
    training: Training, experiences: list[Experience], policy: Policy
) -> dict[str, list[list[TrainingTurn]]]:
    spec = training.resolved
    spec = replace(spec, prompt=replace(spec.prompt, compact=True))
    # A compact prompt holds nothing of a task but its path, so one dialogue serves them all.
    dialogue = await dialogue_for(spec, policy, experiences[0].task)
    episodes = defaultdict(list)
    for experience in experiences:
        episodes[experience.path[0].text].append(turns_to_learn(training, dialogue, experience))
    return episodes


def _describe(adapter: Path) -> str:
    record = TuningRecord.model_validate_json((adapter / RECORD_FILE).read_bytes())
    episodes = record.trained_on["episodes"]
    rank = record.training["rank"]
    tokens = record.training["tokens"]
    return f"A LoRA adapter of rank {rank} was trained on {episodes:,} successful episodes, for {tokens:,} tokens."
