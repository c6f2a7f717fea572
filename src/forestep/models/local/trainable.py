"""A local model loaded for training: gradients pass through it, to an adapter or to the soft tokens in its prompt."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from forestep.core.errors import UsageError
from forestep.models.fingerprint import FINGERPRINT_TEXT, BaseModelIdentity
from forestep.models.local import LocalModel, weights
from forestep.models.local.devices import has_fast_bfloat16
from forestep.models.local.network import context_length, logits_from
from forestep.models.local.packing import PackedNetwork, PackedRow, SoftTokens
from forestep.models.local.vocabulary import Vocabulary


class TrainableModel:
    """A model's network, whose own weights never change, with its vocabulary."""

    def __init__(self, model: LocalModel, device: torch.device) -> None:
        precision = _training_precision(model.precision, device)
        self.model = model
        self.device = device
        self.network, tokenizer = weights.load(
            model.source, device, precision, differentiable=True, adapter=model.adapter
        )
        self.vocabulary = Vocabulary(tokenizer, self.network)
        self.context = context_length(self.network)
        self.packed = PackedNetwork(self.network)

    def logits(self, row: PackedRow, soft_tokens: SoftTokens | None = None) -> Tensor:
        """Return the logits for each of a row's targets. They cost a small model a fifth of its time, so no others."""
        return logits_from(self.network, self.packed.hidden_states(row, soft_tokens))

    def losses(self, row: PackedRow, soft_tokens: SoftTokens | None = None) -> Tensor:
        """Return minus the log-probability of each of a row's targets."""
        targets = torch.tensor(row.targets, device=self.device)
        return cross_entropy(self.logits(row, soft_tokens), targets, reduction="none")

    def embed(self, *texts: str) -> Tensor:
        """Return the mean input embedding of each text."""
        return self.vocabulary.mean_embeddings(texts, self.network.get_input_embeddings())

    def fingerprint(self) -> list[float]:
        """Return the embedding by which an encoder or an adapter recognises this model."""
        return self.embed(FINGERPRINT_TEXT)[0].tolist()

    def identity(self) -> BaseModelIdentity:
        return BaseModelIdentity.of(self.model.name, self.fingerprint())

    def token_scale(self) -> float:
        """Return the root mean square of the model's own embeddings, to which soft tokens are scaled."""
        return float(self.sample_embeddings().square().mean().sqrt())

    def sample_embeddings(self) -> Tensor:
        """Return the input embeddings of tokens from all over the vocabulary."""
        embeddings = self.network.get_input_embeddings()
        sample: Tensor = embeddings(torch.arange(0, embeddings.num_embeddings, 16, device=self.device))
        return sample.float()


def _training_precision(precision: str, device: torch.device) -> str:
    if precision == "int8":
        raise UsageError("Gradients cannot pass through int8 layers. Choose precision=float32 or bfloat16.")
    if precision != "auto":
        return precision
    return "bfloat16" if has_fast_bfloat16(device) else "float32"
