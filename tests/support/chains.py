"""A task that only the edges can solve: name the second node of a chain whose nodes are listed in random order."""

import random

import torch

from forestep.core.model import Message
from forestep.eot.config import EncoderConfig
from forestep.eot.graph_view import GraphView
from forestep.eot.training.examples import ActionExample
from forestep.eot.training.sequences import tokenize
from forestep.eot.training.trainer import SoftTokenTrainer
from forestep.models.local.ranks import Rank
from forestep.models.local.trainable import TrainableModel

WORDS = ["cat", "door", "rain", "gold", "ship", "tree", "milk", "king", "road", "fire", "snow", "book"]
PROMPT = (Message("system", "Be brief."), Message("user", "Which follows start?"))


def chains(count, nodes, seed, vocabulary=WORDS):
    chance = random.Random(seed)
    for number in range(count):
        words = chance.sample(vocabulary, nodes - 1)
        view = GraphView(("start", *words), (None, *range(nodes - 1))).reordered(chance.sample(range(nodes), nodes))
        yield ActionExample(str(number), view, PROMPT, "Answer:", f" {words[0]}")


def train(model, folder, examples, schedule):
    rank = Rank.join(model.device)
    frozen = TrainableModel(model, rank.device)
    config = EncoderConfig(base_model=frozen.identity(), token_scale=frozen.token_scale(), scaled=True)
    trainer = SoftTokenTrainer(frozen, config, schedule, examples, [], rank)
    trainer.train(folder, save_every=schedule.steps, report=lambda entry: None)
    return trainer


@torch.no_grad()
def accuracy(trainer, examples):
    """Count how often the next token that the frozen model prefers is the right word."""
    model = trainer.model
    hits = 0
    for row in model.packed.rows(tokenize(model, examples, trainer.tokens.block)):
        hits += int((model.logits(row, trainer.tokens).argmax(-1).cpu() == torch.tensor(row.targets)).sum())
    return hits / len(examples)
