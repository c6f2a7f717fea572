"""A task that only the edges can solve: name the second node of a chain whose nodes are listed in random order."""

import random

import torch
from accelerate import Accelerator

from forestep.core.model import Message
from forestep.eot.config import Config
from forestep.eot.contexts import as_nodes
from forestep.eot.graph_view import GraphView
from forestep.eot.training.examples import Example
from forestep.eot.training.frozen import FrozenModel
from forestep.eot.training.trainer import Trainer

WORDS = ["cat", "door", "rain", "gold", "ship", "tree", "milk", "king", "road", "fire", "snow", "book"]
PROMPT = (Message("system", "Be brief."), Message("user", "Which follows start?"))


def chains(count, nodes, seed):
    chance = random.Random(seed)
    for number in range(count):
        words = chance.sample(WORDS, nodes - 1)
        view = GraphView(("start", *words), (None, *range(nodes - 1))).reordered(chance.sample(range(nodes), nodes))
        yield Example(str(number), view, PROMPT, "Answer:", f" {words[0]}")


def accuracy(model, folder, *, shuffled, nodes, schedule, tests=200):
    """Train an encoder, and count how often the next token that the frozen model prefers is the right word."""
    frozen = FrozenModel(model, torch.device("cpu"))
    config = Config(base_model=frozen.identity(), token_scale=frozen.token_scale(), shuffled_edges=shuffled)
    training = list(chains(schedule.steps * schedule.batch_size, nodes, seed=0))
    trainer = Trainer(frozen, config, schedule, training, [], Accelerator(cpu=True))
    trainer.train(folder, at_once=schedule.batch_size, save_every=schedule.steps, report=lambda entry: None)
    right = 0
    with torch.no_grad():
        for each in frozen.encode(list(chains(tests, nodes, seed=1)), as_nodes):
            hidden = frozen._hidden(frozen.embed([each], trainer.encoder)[0][None, :-1], each.prefix)
            right += int(frozen.network.get_output_embeddings()(hidden[0, -1]).argmax()) == each.rest[-1]
    return right / tests
