"""Record what a release of run format 1 or 2 stores, for later releases to be tested against.

python -m tests.compatibility.record tests/compatibility/format_N
"""

import json
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import torch

from forestep import load_model, load_report
from forestep.eot.graph_view import GraphView
from forestep.eot.network import Encoder
from forestep.eot.training.preparation import prepare
from forestep.eot.training.trainer import Schedule
from tests.compatibility import scenarios
from tests.compatibility.restoring import dump
from tests.support.needs import SMALL_MODEL
from tests.support.server import MockServer


def figures(run):
    report = load_report(run).to_dict()
    return json.loads(json.dumps({name: report[name] for name in ("results", "comparisons", "curves")}))


def train_encoder(run, out):
    """The smallest that there can be. With a checkpoint in `out`, this resumes."""
    model = load_model(SMALL_MODEL, precision="float32", cache_gb=0.1)
    trainer = prepare(
        model, [run], Schedule(2, 2, 1e-3, 0), objective="action", held_out=0, paper=True, hidden=2, heads=1
    )
    steps = []
    trainer.train(out, at_once=2, save_every=2, report=steps.append)
    return steps


def soft_tokens(folder):
    """The start of each token that an encoder gives for one fixed graph."""
    encoder = Encoder.load(folder)
    features = torch.linspace(-0.2, 0.2, 3 * encoder.config.base_model.width).view(3, -1)
    return encoder(features, GraphView(("task", "left", "right"), (None, 0, 0)))[:, :4].flatten().tolist()


def record(folder):
    expected = {"runs": {}}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), MockServer() as server:
        os.environ["OPENAI_BASE_URL"] = server.url
        server.script = scenarios.reply
        scenarios.write_inputs(Path())
        for scenario in scenarios.SCENARIOS:
            run = Path(scenario.__name__)
            scenario(run)
            dump(run, folder / f"{run}.sql")
            expected["runs"][run.name] = figures(run)
        chosen = scenarios.without_naming_a_folder()
        dump(chosen, folder / "without_naming_a_folder.sql")
        expected["chosen_folder"] = chosen.as_posix()
        train_encoder(Path("own_environment"), folder / "encoder")
        expected["soft_tokens"] = soft_tokens(folder / "encoder")
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
