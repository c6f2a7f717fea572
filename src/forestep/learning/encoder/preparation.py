"""From folders and flags to a ready trainer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.encoder.config import Config, ExampleGraph
from forestep.learning.encoder.examples import Collection, Example, path_examples, read_collection, split
from forestep.learning.encoder.frozen import FrozenModel
from forestep.learning.encoder.trainer import Trainer
from forestep.learning.training_loop import Schedule, choose_hardware
from forestep.models.local import LocalModel

EXAMPLE_GRAPHS = 4

Objective = Literal["action", "path"]


def require_local(model: Model) -> LocalModel:
    if not isinstance(model, LocalModel):
        raise UsageError(f"This needs the model's own weights, which {model.name} does not give. Use a local: model.")
    return model


def examples_of(collections: Sequence[Collection], objective: Objective) -> list[Example]:
    examples = []
    for collection in collections:
        if objective == "action":
            examples += collection.examples
        else:
            examples += path_examples(collection.solved)
    if not examples:
        names = ", ".join(collection.name for collection in collections)
        raise UsageError(f"No search in {names} found a right path to use. Collect more, or use --from gold.")
    return examples


def unseen_examples(collections: Sequence[Collection], objective: Objective, held_out: float) -> list[Example]:
    """All of a run on test problems, and only the held-out tasks of any other."""
    examples = []
    for collection in collections:
        share = 1 if collection.test_split else held_out
        _, unseen = split(examples_of([collection], objective), share)
        examples += unseen
    if not examples:
        raise UsageError(
            "No task in these runs is held out. Collect more, or pass --held-out 1 if none was trained on."
        )
    return examples


def prepare(
    model: Model, runs: Sequence[Path], schedule: Schedule, *, objective: Objective, held_out: float, **shape: Any
) -> Trainer:
    local_model = require_local(model)
    if not 0 <= held_out < 1 or not schedule.learning_rate > 0:
        raise UsageError("--held-out must be from 0 to below 1, and --learning-rate above 0.")
    if not shape.get("projector", True) and shape.get("architecture") in ("none", "softprompt"):
        raise UsageError("--no-projector needs a graph layer to take its place. Use transformer or gcn.")
    collections = [read_collection(run) for run in runs]
    for collection in collections:
        if collection.test_split:
            raise UsageError(
                f"{collection.name} is a run on a benchmark's test problems, which must stay unseen. Use a train split."
            )
    training, validation = split(examples_of(collections, objective), held_out)
    if not training:
        raise UsageError("Every task fell among the held-out ones. Collect more, or lower --held-out.")
    accelerator, device = choose_hardware(local_model)
    frozen = FrozenModel(local_model, device)
    config = Config(
        base_model=frozen.identity(),
        token_scale=frozen.token_scale(),
        gold=any(collection.has_gold for collection in collections),
        examples=_example_graphs(collections[0], training),
        **shape,
    )
    return Trainer(frozen, config, schedule, training, validation, accelerator)


def _example_graphs(collection: Collection, training: Sequence[Example]) -> list[ExampleGraph]:
    """The first few graphs of training tasks that have wrong paths as well as right ones."""
    training_tasks = {example.task for example in training}
    graphs = {solved.task: solved.as_example_graph() for solved in collection.solved if solved.task in training_tasks}
    with_wrong_paths = [graph for graph in graphs.values() if len(graph.right) < len(graph.view.leaves)]
    return with_wrong_paths[:EXAMPLE_GRAPHS]
