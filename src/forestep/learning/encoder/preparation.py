"""From folders and flags to a ready trainer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from accelerate import Accelerator

from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.encoder.config import Config
from forestep.learning.encoder.examples import Collection, Example, path_examples, read_collection, split
from forestep.learning.encoder.frozen import FrozenModel
from forestep.learning.encoder.trainer import Schedule, Trainer
from forestep.models.local import LocalModel, weights

EXAMPLE_GRAPHS = 4

Objective = Literal["action", "path"]


def local(model: Model) -> LocalModel:
    if not isinstance(model, LocalModel):
        raise UsageError(f"This needs the model's own weights, which {model.name} does not give. Use a local: model.")
    return model


def examples_of(collections: Sequence[Collection], objective: Objective) -> list[Example]:
    examples = [
        example
        for each in collections
        for example in (each.examples if objective == "action" else path_examples(each.solved))
    ]
    if not examples:
        names = ", ".join(each.name for each in collections)
        raise UsageError(f"No search in {names} found a right path to use. Collect more, or use --from gold.")
    return examples


def unseen_examples(collections: Sequence[Collection], objective: Objective, held_out: float) -> list[Example]:
    """All of a run on test problems, and only the held-out tasks of any other."""
    examples = [
        example
        for each in collections
        for example in split(examples_of([each], objective), 1 if each.test_split else held_out)[1]
    ]
    if not examples:
        raise UsageError(
            "No task in these runs is held out. Collect more, or pass --held-out 1 if none was trained on."
        )
    return examples


def prepare(
    model: Model, runs: Sequence[Path], schedule: Schedule, *, objective: Objective, held_out: float, **shape: Any
) -> Trainer:
    own = local(model)
    if not 0 <= held_out < 1 or not schedule.learning_rate > 0:
        raise UsageError("--held-out must be from 0 to below 1, and --learning-rate above 0.")
    if not shape.get("projector", True) and shape.get("architecture") in ("none", "softprompt"):
        raise UsageError("--no-projector needs a graph layer to take its place. Use transformer or gcn.")
    collections = [read_collection(run) for run in runs]
    if tested := [each.name for each in collections if each.test_split]:
        raise UsageError(
            f"{tested[0]} is a run on a benchmark's test problems, which must stay unseen. Use a train split."
        )
    training, validation = split(examples_of(collections, objective), held_out)
    if not training:
        raise UsageError("Every task fell among the held-out ones. Collect more, or lower --held-out.")
    accelerator = Accelerator(cpu=weights.choose_device(own.device).type == "cpu")
    frozen = FrozenModel(
        own, accelerator.device if accelerator.num_processes > 1 else weights.choose_device(own.device)
    )
    trained = {example.task for example in training}
    graphs = {each.task: each.as_example_graph() for each in collections[0].solved if each.task in trained}
    config = Config(
        base_model=frozen.identity(),
        token_scale=frozen.token_scale(),
        gold=any(each.search == "gold" for collection in collections for each in collection.solved),
        examples=[graph for graph in graphs.values() if len(graph.right) < len(graph.view.leaves)][:EXAMPLE_GRAPHS],
        **shape,
    )
    return Trainer(frozen, config, schedule, training, validation, accelerator)
