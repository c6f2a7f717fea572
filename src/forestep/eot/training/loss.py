"""The encoder's losses. `action_loss` is the paper's "Training Objective":

    L = - sum of log P(a_t+1 | G_t, e_thought, s), over the steps t of the best paths

`ranking_loss` trains an evaluator, and is beyond the paper.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from forestep.eot.network import Encoder, stacked
from forestep.eot.training.frozen_model import FrozenModel, TokenizedExample
from forestep.eot.training.rankings import FeaturedRanking
from forestep.models.local.vocabulary import Token


def action_loss(frozen: FrozenModel, encoder: Encoder | None, batch: Sequence[TokenizedExample]) -> Tensor:
    """Return minus the log-probability of each example's action, given its prompt with the encoder's soft tokens.

    `batch` is one of `micro_batches`. Only the action's tokens count, and only the encoder gets gradients.
    """
    soft_tokens: Sequence[Tensor | None] = [None] * len(batch)
    if encoder is not None:
        views = [tokenized.example.view for tokenized in batch]
        soft_tokens = encoder.encode_all(frozen.node_features(views, encoder.config), views)
    logits = frozen.action_logits(batch, soft_tokens)
    targets: list[Token] = []
    for tokenized in batch:
        targets += tokenized.rest[-tokenized.target_count :]
    token_losses = cross_entropy(logits, torch.tensor(targets, device=frozen.device), reduction="none")
    by_example = token_losses.split([tokenized.target_count for tokenized in batch])
    return torch.stack([losses.sum() for losses in by_example])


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
