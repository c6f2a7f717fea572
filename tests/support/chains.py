"""A task that only the edges can solve: name the second node of a chain whose nodes are listed in random order."""

import random
from statistics import fmean

import torch

from forestep.core.model import Message
from forestep.eot.config import EncoderConfig
from forestep.eot.graph_view import GraphView
from forestep.eot.soft_tokens import as_nodes
from forestep.eot.training.examples import ActionExample
from forestep.eot.training.frozen_model import FrozenModel
from forestep.eot.training.trainer import SoftTokenTrainer
from forestep.models.local.ranks import Rank

WORDS = ["cat", "door", "rain", "gold", "ship", "tree", "milk", "king", "road", "fire", "snow", "book"]
PROMPT = (Message("system", "Be brief."), Message("user", "Which follows start?"))


def chains(count, nodes, seed, vocabulary=WORDS):
    chance = random.Random(seed)
    for number in range(count):
        words = chance.sample(vocabulary, nodes - 1)
        view = GraphView(("start", *words), (None, *range(nodes - 1))).reordered(chance.sample(range(nodes), nodes))
        yield ActionExample(str(number), view, PROMPT, "Answer:", f" {words[0]}")


def train(model, folder, examples, schedule, *, shuffled=False):
    """Return the frozen model, and an encoder that was trained through it."""
    rank = Rank.join(model.device)
    frozen = FrozenModel(model, rank.device)
    config = EncoderConfig(base_model=frozen.identity(), token_scale=frozen.token_scale(), shuffled_edges=shuffled)
    trainer = SoftTokenTrainer(frozen, config, schedule, examples, [], rank)
    trainer.train(folder, at_once=schedule.batch_size, save_every=schedule.steps, report=lambda entry: None)
    return frozen, trainer.encoder


@torch.no_grad()
def accuracy(frozen, encoder, examples):
    """Count how often the next token that the frozen model prefers is the right word."""
    batch = frozen.tokenize(examples, as_nodes)
    views = [example.view for example in examples]
    soft_tokens = encoder.encode_all(frozen.node_features(views, encoder.config), views)
    logits = frozen.action_logits(batch, soft_tokens).split([each.target_count for each in batch])
    return fmean(int(own[-1].argmax()) == each.rest[-1] for own, each in zip(logits, batch, strict=True))
