"""An encoder's `encoder.json`: its shape, and how it was trained. Reading it needs no torch.

The fields' defaults are the paper's "Model Setup". The other architectures, and `projector=False`, are its ablations.
"""

import hashlib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt
from pydantic_core import from_json

from forestep.core.errors import UsageError, explain
from forestep.core.model import Model
from forestep.eot.graph_view import MAX_NODES, PAPER, GraphForm, GraphView, ViewRules
from forestep.models.fingerprint import BaseModelIdentity
from forestep.models.local import LocalModel

FORMAT = 3
CONFIG_FILE = "encoder.json"
WEIGHTS_FILE = "encoder.safetensors"

Architecture = Literal["transformer", "gcn", "none", "softprompt"]
Objective = Literal["action", "path", "value"]
FeatureKind = Literal["embeddings", "hidden"]
GraphText = Literal["nodes", "paths", "none"]


def usual_shape(architecture: Architecture, text: GraphText) -> dict[str, Any]:
    """Return the fields in which our soft tokens depart from the paper's, so that a small model can read them."""
    if architecture != "softprompt":
        form = GraphForm(observations=True, siblings=True)
        return {"scaled": True, "ends_with_here": True, "form": form, "graph": "tree"}
    form = GraphForm(observations=True, path=True) if text == "paths" else PAPER
    return {"scaled": True, "form": form, "graph": "search" if text == "none" else "tree"}


def usual_rate(architecture: Architecture) -> float:
    """Return the paper's learning rate. Prompt tuning moves its tokens directly, and needs a far higher one."""
    return 0.1 if architecture == "softprompt" else 1e-4


class ExampleGraph(BaseModel):
    """A solved task's search graph, to show in `cot+eot`."""

    view: GraphView
    right: list[int]
    """The leaves at which a correct path ends."""


class EncoderConfig(BaseModel):
    """An encoder's settings. An older format lacks some of them, and means their defaults."""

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
    nodes: int = Field(default=MAX_NODES, ge=2)
    features: FeatureKind = "embeddings"
    scaled: bool = False
    """Whether all texts' features are given one length, and every token that of the model's own embeddings."""
    ends_with_here: bool = False
    """Whether the block ends with the token of the step that is being expanded."""
    text: GraphText = Field(default_factory=lambda fields: "none" if _is_prompt_tuning(fields) else "nodes")
    """What is written of the graph beside the tokens."""
    compact: bool = False
    """Whether it was trained on the compact prompt."""
    adapter_sha256: str = ""
    """The checksum of the adapter that it was trained with, if any."""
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
    reference_losses: dict[str, float] = {}
    """The held-out loss of the `model` with no block, and that of the finished encoder on `shuffled` edges."""

    @property
    def rules(self) -> ViewRules:
        return ViewRules(self.form, self.graph == "tree", self.nodes, self.ends_with_here or self.form.path)

    @property
    def reads_edges(self) -> bool:
        return self.architecture in ("transformer", "gcn") and not self.shuffled_edges

    @property
    def shows_graph(self) -> bool:
        return self.architecture != "softprompt" or self.text != "none"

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

    def describe_losses(self) -> str:
        """Say what the held-out loss came to, beside the `reference_losses`."""
        words = {"model": "The model's own is", "shuffled": "With the graph's edges shuffled it is"}
        references = [f"{words[name]} {loss:.3f}." for name, loss in self.reference_losses.items()]
        return " ".join([f"The held-out loss is {self.losses[-1]['held_out_loss']:.3f} nats a token.", *references])

    def check_model(self, name: str, embedding: list[float], folder: Path) -> None:
        """Refuse a model unless its `embedding` of `FINGERPRINT_TEXT` is that of the model used in training."""
        if not self.base_model.matches(embedding):
            raise UsageError(
                f"The encoder in {folder} was trained for {self.base_model.name}, and {name} has other embeddings. "
                f"Pass --model {self.base_model.name}, or train an encoder for this one."
            )

    def check_adapter(self, model: Model, folder: Path) -> None:
        """Refuse a model that lacks the adapter with which the encoder was trained. Only that can read its tokens."""
        adapter = model.adapter if isinstance(model, LocalModel) else None
        if self.adapter_sha256 and not (adapter and adapter.sha256 == self.adapter_sha256):
            raise UsageError(
                f"The encoder in {folder} was trained with an adapter, which this model lacks. "
                "Use the agent file that improve wrote, or name that adapter too."
            )


def rules_of(shape: dict[str, Any]) -> ViewRules:
    """Return the rules of an encoder that will have these fields, before its model is loaded."""
    return EncoderConfig.model_construct(**shape).rules


def _is_prompt_tuning(fields: dict[str, Any]) -> bool:
    return fields.get("architecture") == "softprompt"


def _check_format(fields: object, folder: Path) -> None:
    """Refuse a newer format before validation, which would call it damaged."""
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise UsageError(f"{folder} has format {version}, and this Forestep reads up to {FORMAT}. Upgrade it.")
