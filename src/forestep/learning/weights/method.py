"""The `weights` method: LoRA on a `local:` model."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from forestep.agent.agent import Agent
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.strategy import Strategy, StrategyLike
from forestep.agent.tuned import text_digests
from forestep.benchmarks.suite import Suite
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, UsageError, require
from forestep.eot.config import Architecture, GraphText, rules_of, usual_rate, usual_shape
from forestep.eot.graph_view import MAX_NODES, ViewRules
from forestep.eot.soft_tokens import GraphContext, SoftTokenContext
from forestep.learning.method import Candidate, Experience, Method, Training
from forestep.learning.weights.folders import ADAPTER_FOLDER, ENCODER_FOLDER, describe_adapters, describe_encoder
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
from forestep.policy.formats.compact import CompactDialogue
from forestep.policy.policies import Policy
from forestep.report.wording import counted
from forestep.search.base import Search
from forestep.search.lookahead import Lookahead

_FOR_PREDICT = ("predict", "others", "shuffle")
_FOR_ENCODER = ("encoder", "architecture", "graph", "nodes", "text", "encoder_rate")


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
        shuffle: A control. With `predict` each action is taught another's outcome, and an `encoder` gets wrong edges.
        encoder: Whether an Encoder of Thoughts is trained with the adapter, to show it the search's graph.
            `architecture`, `graph`, `nodes`, `text` and `encoder_rate` are as in `forestep encoder train`.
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
    encoder: bool = False
    architecture: Architecture = "transformer"
    graph: Literal["search", "tree"] | None = None
    nodes: int = Field(default=MAX_NODES, ge=2)
    text: GraphText | None = None
    encoder_rate: PositiveFloat | None = None

    def check(self, agent: Agent[Any]) -> None:
        _model_to_tune(agent)
        if stray := self.model_fields_set.difference(self.options(), [name for name, value in self if not value]):
            switch = "encoder" if min(stray) in _FOR_ENCODER else "predict"
            raise UsageError(f"{min(stray)} is an option of weights:{switch}. Add :{switch}.")
        if isinstance(agent.resolved.strategy.context, SoftTokenContext):
            raise UsageError(
                "An adapter would change how the model reads this agent's soft tokens. Remove its context."
            )
        if self.predict and (self.encoder or agent.resolved.strategy.context):
            raise UsageError("Only lookahead uses what weights:predict learns, and it shows no graph. Choose one.")
        if self.encoder and (agent.resolved.strategy.context or agent.settings.encoder):
            raise UsageError("weights:encoder gives the agent its context and its encoder. Remove those that it has.")
        if self.predict and not agent.resolved.strategy.policy.takes_actions:
            raise UsageError("cot takes no actions, so weights:predict has no outcomes to learn. Use act.")
        if self.shuffle and self.architecture == "softprompt":
            raise UsageError("softprompt ignores the graph, so it has no edges to shuffle.")
        require("tuning", "Tuning weights", "torch", "transformers", "llguidance", "peft", "accelerate")
        if self.encoder:
            require("encoder", "weights:encoder", "torch_geometric")

    def check_on_tasks(self, agent: ResolvedAgent) -> None:
        if self.predict and agent.environment and agent.environment.options.get("world") == "model":
            raise UsageError("With world=model every outcome is the model's own guess. Learn from world=simulator.")
        search = agent.strategy.search
        if self.encoder and not (search.grows_tree and search.uses_model):
            raise UsageError("weights:encoder shows a search's graph to the model. Search with it, as in -s bfs+eot.")

    def options(self) -> dict[str, Any]:
        """Leave out those of a switch that is off, since the name of a method's folder comes from its options."""
        unused = {*(() if self.predict else _FOR_PREDICT), *(() if self.encoder else _FOR_ENCODER)}
        if self.encoder:
            unused.discard("shuffle")
        return {name: value for name, value in super().options().items() if name not in unused}

    @property
    def needs_successes(self) -> bool:
        return not self.predict

    async def propose(self, training: Training) -> list[Candidate]:
        imitated = successes(training)
        if not (imitated or self.predict):
            return []
        policy = learnable_policy(training.resolved.strategy.policy, imitated)
        options: dict[str, Any] = {"compact_prompt": True}
        if strategy := self.strategy_for(training.resolved, training.suite, policy):
            options["strategy"] = strategy
        if self.encoder:
            _require_branches(imitated)
            options["strategy"] = self._with_context(strategy or training.resolved.settings.strategy, training.suite)

        adapters: list[Path] = []
        played = training.experiences
        observed: list[Experience] = []
        for number in range(1 + training.rounds):
            if number:
                training.report(f"Round {number}: the tuned agent plays the training tasks.")
                played = await training.try_out(options, training.suite.tasks)
                training.report(_describe_round(played))
                imitated += successes(replace(training, experiences=played))
            if self.predict:
                observed += played
                observed += await probe(training, played, self.others, is_asked="others" in self.model_fields_set)
            folder = training.folder / f"round-{number}" if number else training.folder
            await self._tune(training, policy, imitated, observed, folder, adapters[-1] if number else None)
            adapters.append(folder / ADAPTER_FOLDER)
            options["adapter"] = adapters[-1]
            if self.encoder:
                options["encoder"] = folder / ENCODER_FOLDER
        return [Candidate(self.name, options, list(self._changes(training.resolved, policy, adapters)))]

    def _changes(self, agent: ResolvedAgent, policy: Policy, adapters: Sequence[Path]) -> Iterator[str]:
        yield from describe_adapters(adapters)
        if self.encoder:
            yield describe_encoder(adapters[-1].with_name(ENCODER_FOLDER))
        yield "Prompts now show the path alone, without instructions or examples."
        if policy != (own := agent.strategy.policy):
            yield f"The policy is now {policy}, since the episodes do not show all that {own} writes."
        if self.shuffle and self.predict:
            yield "As a control, its outcomes were shuffled, the held-out ones too."
        if self._adds_lookahead(agent):
            yield "It now plans over its predictions, with lookahead."

    def strategy_for(self, agent: ResolvedAgent, suite: Suite, policy: Policy) -> str | None:
        """Return the tuned agent's policy and search, or None if it stays as it is."""
        if self._adds_lookahead(agent):
            return f"{policy}+{Lookahead.name}"
        if policy == agent.strategy.policy:
            return None
        return str(replace(Strategy.of(agent.settings.strategy, suite.defaults), policy=policy))

    @property
    def context(self) -> str:
        """The name of the context that shows its `encoder`'s tokens."""
        return "softprompt" if self.architecture == "softprompt" else "eot"

    def _with_context(self, strategy: StrategyLike, suite: Suite) -> StrategyLike:
        if isinstance(strategy, str):
            return f"{strategy}+{self.context}"
        return replace(Strategy.of(strategy, suite.defaults), context=Strategy.of(self.context).context)

    def _shape(self) -> dict[str, Any]:
        """Return the fields of the encoder's config. Beside an adapter, the tokens come with the list of nodes."""
        text = self.text or ("none" if self.architecture == "softprompt" else "nodes")
        shape = usual_shape(self.architecture, text) | {"text": text, "compact": True, "shuffled_edges": self.shuffle}
        return shape | self.model_dump(include={"architecture", "graph", "nodes"}, exclude_none=True)

    def view_rules(self, agent: ResolvedAgent) -> ViewRules | None:
        if self.encoder:
            return rules_of(self._shape())
        context = _graph_context(agent)
        return context.rules if context else None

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

        episodes = await _turns_by_question(training, policy, imitated, observed, self.view_rules(training.resolved))
        if self.shuffle and self.predict:
            shuffle_outcomes(list(chain.from_iterable(episodes.values())), self.seed)
        make_tuning: Callable[..., Tuning] = Tuning
        if self.encoder:
            from forestep.learning.weights.encoder import EncoderTuning

            rate = self.encoder_rate or usual_rate(self.architecture)
            make_tuning = partial(EncoderTuning, shape=self._shape(), encoder_rate=rate)
        tuning = make_tuning(
            model=_model_to_tune(training.agent),
            episodes=episodes,
            forecasts=self.predict,
            context=_graph_context(training.resolved),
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


def _require_branches(experiences: Sequence[Experience]) -> None:
    if not any(len(each.graph.children(step)) > 1 for each in experiences for step in each.graph):
        raise UsageError(
            "No successful episode has a branch for the encoder to learn from. Play them with bfs or mcts."
        )


def _graph_context(agent: ResolvedAgent) -> GraphContext | None:
    context = agent.strategy.context
    return context if isinstance(context, GraphContext) else None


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
    training: Training, policy: Policy, imitated: list[Experience], observed: list[Experience], rules: ViewRules | None
) -> dict[str, list[list[TrainingTurn]]]:
    agent = replace(training.resolved, prompt=replace(training.resolved.prompt, compact=True))
    # A compact prompt holds nothing of a task but its path, so one dialogue serves them all.
    first_task = [*imitated, *observed][0].task
    dialogue = await dialogue_for(agent, policy, first_task)
    episodes = defaultdict(list)
    if not observed:
        for experience in imitated:
            episodes[experience.path[0].text].append(turns_to_learn(training, dialogue, experience, rules))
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
