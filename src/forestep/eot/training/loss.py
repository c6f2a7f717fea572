"""The encoder's losses. `action_loss` is the paper's "Training Objective":

    L = - sum of log P(a_t+1 | G_t, e_thought, s), over the steps t of the best paths

`ranking_loss` trains an evaluator, and is beyond the paper.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from forestep.eot.network import Encoder, stacked
from forestep.eot.training.graph_tokens import GraphTokens
from forestep.eot.training.rankings import FeaturedRanking
from forestep.models.local.packing import PackedRow
from forestep.models.local.trainable import TrainableModel


def action_loss(model: TrainableModel, tokens: GraphTokens | None, row: PackedRow) -> Tensor:
    """Return minus the log-probability of each action in a row, given its prompt with the encoder's soft tokens.

    Only the action's tokens count. The model is the paper's frozen "Generator", so only the encoder gets gradients.
    """
    return torch.stack([losses.sum() for losses in row.by_sequence(model.losses(row, tokens))])


def ranking_loss(encoder: Encoder, batch: Sequence[FeaturedRanking]) -> Tensor:
    """Return minus the log of the probability that each ranking's softmax gives to the siblings that succeeded."""
    losses = []
    for featured, scores in zip(batch, sibling_scores(encoder, batch), strict=True):
        succeeded = torch.tensor(featured.ranking.succeeded, device=scores.device)
        losses.append(scores.logsumexp(0) - scores[succeeded].logsumexp(0))
    return torch.stack(losses)


def sibling_scores(encoder: Encoder, batch: Sequence[FeaturedRanking]) -> list[Tensor]:
    """Return an evaluator's score for each sibling of each ranking."""
    device = next(encoder.parameters()).device
    rankings = [featured.ranking for featured in batch]
    features = [stacked(featured.rows, device) for featured in batch]
    scores = encoder.encode_all(features, [ranking.view for ranking in rankings])
    return [by_node[-len(ranking.succeeded) :] for ranking, by_node in zip(rankings, scores, strict=True)]
