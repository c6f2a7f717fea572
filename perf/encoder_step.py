"""Time the Encoder of Thoughts' training step at the paper's size, on random weights of Llama-3-8B's shape.

python perf/encoder_step.py [--micro-batch 4 8] [--layers 32] [--device cuda]

A batch has 32 examples, and a graph 11 nodes, the paper's mean. The paper gives no lengths, so those below are ours.
"""

import argparse
import random
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median
from unittest import mock

import torch
import transformers
from engine_load import LLAMA_3_8B, SMALL, WORDS, random_8b

from forestep.core.model import Message
from forestep.eot.config import EncoderConfig
from forestep.eot.graph_view import GraphView
from forestep.eot.training.examples import ActionExample
from forestep.eot.training.trainer import SoftTokenTrainer
from forestep.models.local import LocalModel, weights
from forestep.models.local.ranks import Rank
from forestep.models.local.trainable import TrainableModel
from forestep.models.local.training import Schedule

NODES = 11
INSTRUCTION_TOKENS = 600
STATE_TOKENS = 150
ACTION_TOKENS = 25
WARM_UP_STEPS = 2


def text(tokens: int, chance: random.Random) -> str:
    return " ".join(chance.choices(WORDS, k=tokens))


def example(seed: int) -> ActionExample:
    chance = random.Random(seed)
    parents = (None, *(chance.randrange(node) for node in range(1, NODES)))
    view = GraphView(tuple(text(ACTION_TOKENS, chance) for _ in parents), parents)
    instructions = Message("system", text(INSTRUCTION_TOKENS, random.Random(0)))
    state = Message("user", text(STATE_TOKENS, chance))
    return ActionExample(str(seed), view, (instructions, state), "Action:", f" {text(ACTION_TOKENS, chance)}")


def time_steps(frozen: TrainableModel, schedule: Schedule, at_once: int) -> None:
    config = EncoderConfig(base_model=frozen.identity(), token_scale=frozen.token_scale())
    examples = list(map(example, range(schedule.steps * schedule.batch_size)))
    trainer = SoftTokenTrainer(frozen, config, schedule, examples, [], Rank(frozen.device))
    times = []
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(
            Path(folder), at_once=at_once, save_every=schedule.steps, report=lambda _: times.append(time.perf_counter())
        )
    # The last step also saves a checkpoint.
    seconds = [after - before for before, after in pairwise(times[WARM_UP_STEPS - 1 : -1])]
    shared = len(trainer.training[0].prefix)
    own = fmean(group.size for group in trainer.training)
    line = f"--micro-batch {at_once}: {median(seconds):.2f} s a step ({min(seconds):.2f} to {max(seconds):.2f})"
    line += f", with {shared} shared tokens and {own:.0f} of each example's own"
    if frozen.device.type == "cuda":
        line += f", {torch.cuda.max_memory_allocated(frozen.device) / 1e9:.1f} GB at the peak"
        torch.cuda.reset_peak_memory_stats(frozen.device)
    print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="A torch device.")
    parser.add_argument("--micro-batch", type=int, nargs="+", default=[1, 4, 8])
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--batch-size", type=int, default=Schedule.batch_size)
    parser.add_argument("--layers", type=int, default=LLAMA_3_8B["num_hidden_layers"])
    flags = parser.parse_args()
    network = random_8b(flags)
    with mock.patch.object(weights, "load", return_value=(network, transformers.AutoTokenizer.from_pretrained(SMALL))):
        frozen = TrainableModel(LocalModel("random-8b"), network.device)
    for at_once in flags.micro_batch:
        time_steps(frozen, Schedule(flags.steps, flags.batch_size), at_once)
