"""An encoder's `encoder.json`: its shape, and how it was trained. Reading it needs no torch.

The defaults are the paper's "Model Setup". The other architectures, and `projector=False`, are its ablations.
"""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, PositiveFloat, PositiveInt
from pydantic_core import from_json

from forestep.core.errors import UsageError, explain
from forestep.eot.graph_view import PAPER, GraphForm, GraphView
from forestep.models.fingerprint import BaseModelIdentity

FORMAT = 2
CONFIG_FILE = "encoder.json"
WEIGHTS_FILE = "encoder.safetensors"

Architecture = Literal["transformer", "gcn", "none", "softprompt"]
Objective = Literal["action", "path", "value"]
FeatureKind = Literal["embeddings", "hidden"]


class ExampleGraph(BaseModel):
    """A solved task's search graph, to show in `cot+eot`."""

    view: GraphView
    right: list[int]
    """The leaves at which a correct path ends."""


class EncoderConfig(BaseModel):
    """An encoder's settings. Format 1 lacks those from `is_evaluator` to `features`, and means their defaults."""

    format: int = FORMAT
    base_model: BaseModelIdentity
    architecture: Architecture = "transformer"
    layers: PositiveInt = 2
    hidden: PositiveInt = 512
    heads: PositiveInt = 8
    projector: bool = True
    shuffled_edges: bool = False
    is_evaluator: bool = False
    """Whether it gives each node a score, and not a soft token."""
    form: GraphForm = PAPER
    graph: Literal["search", "tree"] = "search"
    """Which steps were in its training graphs, as in the option of `eot`."""
    features: FeatureKind = "embeddings"
    prompt_tokens: PositiveInt = 20
    """How many tokens a `softprompt` has."""
    token_scale: PositiveFloat = 1.0
    """The size of the model's own embeddings. The network works at size 1, and is scaled by this on both sides."""
    gold: bool = False
    """Whether it learned from known solutions, rather than only from the model's own."""
    examples: list[ExampleGraph] = []
    training: dict[str, object] = {}
    losses: list[dict[str, float]] = []
    weights_sha256: str = ""

    @property
    def has_paper_features(self) -> bool:
        """Whether the network's input is the paper's: each action's mean embedding, not standardised."""
        return self.form == PAPER and self.features == "embeddings" and not self.is_evaluator

    @classmethod
    def read(cls, folder: Path) -> "EncoderConfig":
        """Read the config in `folder`. Raises `UsageError` unless both it and the weights are whole."""
        try:
            fields = from_json((folder / CONFIG_FILE).read_bytes())
            _check_format(fields, folder)
            config = cls.model_validate(fields)
            weights = (folder / WEIGHTS_FILE).read_bytes()
        except OSError as error:
            raise UsageError(f"There is no finished encoder in {folder}: cannot read {error.filename}.") from None
        except UsageError:
            raise
        except ValueError as error:
            raise UsageError(f"{folder / CONFIG_FILE} is damaged: {explain(error)}") from None
        if hashlib.sha256(weights).hexdigest() != config.weights_sha256:
            raise UsageError(f"{folder / WEIGHTS_FILE} is damaged: its checksum is not the one in {CONFIG_FILE}.")
        return config

    def check_model(self, name: str, embedding: list[float], folder: Path) -> None:
        """Refuse a model unless its `embedding` of `FINGERPRINT_TEXT` is that of the model used in training."""
        if not self.base_model.matches(embedding):
            raise UsageError(
                f"The encoder in {folder} was trained for {self.base_model.name}, and {name} has other embeddings. "
                f"Pass --model {self.base_model.name}, or train an encoder for this one."
            )


def _check_format(fields: object, folder: Path) -> None:
    """Refuse a newer format before validation, which would call it damaged."""
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise UsageError(f"{folder} has format {version}, and this Forestep reads up to {FORMAT}. Upgrade it.")
