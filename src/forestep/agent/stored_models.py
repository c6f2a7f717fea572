"""The models that stored work was made with. What cannot be read is left for its own reader to report."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from forestep.agent.checkpoint import Checkpoint
from forestep.agent.strategy import Strategy, StrategyLike
from forestep.core.errors import UsageError
from forestep.core.result import Result
from forestep.eot.config import Config
from forestep.eot.contexts import Trained
from forestep.models.local.adapter import Adapter
from forestep.runs.reader import RunReader


def of_runs(folders: Iterable[Path], variant_name: str | None = None) -> Iterator[str]:
    for folder in folders:
        with suppress(UsageError), RunReader(folder) as run:
            for variant in run.variants():
                if variant_name in (None, variant.name):
                    yield str(variant.setup.get("model"))


def of_judgements(folders: Iterable[Path]) -> Iterator[str]:
    for folder in folders:
        with suppress(UsageError), RunReader(folder) as run:
            for judgement in run.judgements():
                yield judgement.judge


def of_encoders(folders: Iterable[Path]) -> Iterator[str]:
    for folder in folders:
        with suppress(UsageError):
            yield Config.read(folder).base_model.name


def of_strategy(strategy: StrategyLike, default_encoder: Path | None) -> Iterator[str]:
    with suppress(UsageError):
        context = Strategy.of(strategy).context
        if isinstance(context, Trained) and (folder := context.encoder or default_encoder):
            yield from of_encoders([Path(folder)])


def of_adapter(folder: Path) -> Iterator[str]:
    yield Adapter.read(folder).base_model


def of_pause(paused: object) -> Iterator[str]:
    if isinstance(paused, Result) and paused.checkpoint:
        yield str(Checkpoint.read(paused.checkpoint).agent.get("model"))
