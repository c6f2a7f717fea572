"""From stored runs and the flags of `forestep encoder train` to a trainer, refusing what cannot work."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.eot.config import EncoderConfig, ExampleGraph, Objective, rules_of, usual_shape
from forestep.eot.graph_view import PAPER
from forestep.eot.node_features import NodeFeatures
from forestep.eot.training.collect import GOLD_VALUES
from forestep.eot.training.examples import ActionExample, Collection, OfTask, examples_of, read_collection, split
from forestep.eot.training.rankings import FeaturedRanking, Ranking, Rankings, read_rankings
from forestep.eot.training.trainer import EvaluatorTrainer, SoftTokenTrainer
from forestep.models.fingerprint import FINGERPRINT_TEXT, BaseModelIdentity
from forestep.models.local import LocalModel
from forestep.models.local.ranks import Rank
from forestep.models.local.trainable import TrainableModel
from forestep.models.local.training import Schedule

EXAMPLE_GRAPHS = 4
_EVALUATOR_WIDTH = 128
_PATHS_PER_GRAPH = 6
"""They share their graph's tokens, so each further one costs little."""


def prepare(
    model: Model,
    runs: Sequence[Path],
    schedule: Schedule,
    *,
    objective: Objective,
    held_out: float,
    paper: bool = False,
    **shape: Any,
) -> SoftTokenTrainer:
    """Return a trainer of soft tokens for `model`.

    `shape` holds fields of `EncoderConfig`. Those that it lacks are our usual ones, or with `paper` the paper's.
    """
    local_model = require_local(model)
    _check_options(schedule, held_out, shape)
    if objective == "path" and ("nodes" in shape or "graph" in shape):
        raise UsageError("--objective path shows all the steps that a search kept, so it takes no --nodes or --graph.")
    if not paper:
        shape = usual_shape(shape.get("architecture", "transformer"), shape.get("text", "none")) | shape
    rules = rules_of(shape)
    collections = [read_collection(run, rules) for run in runs]
    has_gold = any(collection.has_gold for collection in collections)
    if has_gold and rules.form.values:
        raise UsageError(GOLD_VALUES)
    _refuse_test_splits(collections)
    examples = examples_of(collections, objective, 1 if paper else _PATHS_PER_GRAPH)
    compact = are_compact(examples)
    if compact and not paper:
        shape.setdefault("text", "none")
    training, validation = _split(examples, held_out)
    rank = Rank.join(local_model.device)
    frozen = TrainableModel(local_model, rank.device)
    config = EncoderConfig(
        base_model=frozen.identity(),
        token_scale=frozen.token_scale(),
        compact=compact,
        adapter_sha256=local_model.adapter.sha256 if local_model.adapter else "",
        gold=has_gold,
        examples=_example_graphs(collections[0], training),
        **shape,
    )
    return SoftTokenTrainer(
        frozen, config, schedule, training, validation, rank, by_graph=objective == "path" and not paper
    )


def prepare_evaluator(
    model: Model, runs: Sequence[Path], schedule: Schedule, *, held_out: float, **shape: Any
) -> EvaluatorTrainer:
    """Return a trainer of an evaluator, whose node features `model` gives. `shape` is as in `prepare`."""
    local_model = require_local(model)
    _check_options(schedule, held_out, shape)
    form = shape.get("form", PAPER)
    if form.values:
        raise UsageError("An evaluator makes the values, so it cannot learn from another's. Leave out values.")
    if shape.get("architecture") == "softprompt" or not shape.get("projector", True):
        raise UsageError("An evaluator makes no soft tokens, so softprompt and --no-projector mean nothing for it.")
    if shape.keys() & {"text", "nodes", "paper"}:
        raise UsageError("An evaluator writes no prompt, so --text, --nodes and --paper mean nothing for it.")
    if local_model.adapter:
        raise UsageError("An evaluator loads its model by name alone. Train it without the adapter.")
    collections = [read_rankings(run, form) for run in runs]
    _refuse_test_splits(collections)
    rankings: list[Ranking] = []
    for collection in collections:
        rankings += collection.rankings
    if not rankings:
        names = ", ".join(collection.name for collection in collections)
        raise UsageError(f"No solved episode in {names} had a right step beside a wrong one. Run a search there.")
    training, validation = _split(rankings, held_out)

    rank = Rank.join(local_model.device)
    (embedding,) = run_sync(local_model.embed([FINGERPRINT_TEXT]))
    config = EncoderConfig(
        base_model=BaseModelIdentity.of(local_model.name, embedding.tolist()),
        is_evaluator=True,
        hidden=_EVALUATOR_WIDTH,
        gold=any(collection.has_gold for collection in collections),
        **shape,
    )

    def read(rankings: list[Ranking]) -> list[FeaturedRanking]:
        features = NodeFeatures.of(local_model, config.features)
        rows = run_sync(features.rows_of_all([ranking.view for ranking in rankings], config))
        return list(map(FeaturedRanking, rankings, rows))

    return EvaluatorTrainer(config, schedule, read(training), read(validation), rank)


def _check_options(schedule: Schedule, held_out: float, shape: dict[str, Any]) -> None:
    if not 0 <= held_out < 1 or not schedule.learning_rate > 0:
        raise UsageError("--held-out must be from 0 to below 1, and --learning-rate above 0.")
    if not shape.get("projector", True) and shape.get("architecture") in ("none", "softprompt"):
        raise UsageError("--no-projector needs a graph layer to take its place. Use transformer or gcn.")
    if shape.get("architecture") != "softprompt":
        return
    if shape.get("features") == "hidden" or shape.get("shuffled_edges"):
        raise UsageError("softprompt ignores the graph, so it takes no --features or --shuffle-edges.")
    if shape.get("text", "none") == "none" and shape.get("form", PAPER) != PAPER:
        raise UsageError("softprompt ignores the graph, so it takes --show only beside --text.")


def require_local(model: Model) -> LocalModel:
    if not isinstance(model, LocalModel):
        raise UsageError(f"This needs the model's own weights, which {model.name} does not give. Use a local: model.")
    return model


def are_compact(examples: Sequence[ActionExample]) -> bool:
    """Say whether the examples have compact prompts. An encoder is used with one kind, so a mixture is refused."""
    kinds = {example.compact for example in examples}
    if len(kinds) > 1:
        raise UsageError(
            "Some of these searches have compact prompts and some full ones. "
            "Collect the compact ones again in a new folder, with --full-prompt."
        )
    return kinds == {True}


def _refuse_test_splits(collections: Sequence[Collection | Rankings]) -> None:
    for collection in collections:
        if collection.test_split:
            raise UsageError(
                f"{collection.name} is a run on a benchmark's test problems, which must stay unseen. Use a train split."
            )


def _split(examples: Sequence[OfTask], held_out: float) -> tuple[list[OfTask], list[OfTask]]:
    training, validation = split(examples, held_out)
    if not training:
        raise UsageError("Every task fell among the held-out ones. Collect more, or lower --held-out.")
    return training, validation


def _example_graphs(collection: Collection, training: Sequence[ActionExample]) -> list[ExampleGraph]:
    """Return the first few graphs of training tasks that have wrong paths as well as right ones, for `cot+eot`."""
    training_tasks = {example.task for example in training}
    graphs = {solved.task: solved.as_example_graph() for solved in collection.solved if solved.task in training_tasks}
    with_wrong_paths = [graph for graph in graphs.values() if len(graph.right) < len(graph.view.leaves)]
    return with_wrong_paths[:EXAMPLE_GRAPHS]
