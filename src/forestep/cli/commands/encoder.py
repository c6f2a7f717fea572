"""`forestep encoder`: collect graphs, train the Encoder of Thoughts, and measure it."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from forestep.agent.agent import Agent
from forestep.cli import options
from forestep.cli.display import tables, terminal
from forestep.cli.display.estimates import show_estimates
from forestep.cli.display.progress import run_with_progress
from forestep.core.errors import ForestepError, UsageError, require, require_positive
from forestep.core.model import Model
from forestep.eot.config import Architecture, FeatureKind, GraphText, Objective, usual_rate
from forestep.eot.graph_view import PAPER, GraphForm
from forestep.eot.training.collect import Source, collection
from forestep.eot.training.examples import read_collection
from forestep.evaluation.workers import RunOptions
from forestep.models import load_model
from forestep.runs.writer import RunWriter

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="The Encoder of Thoughts.")

Runs = Annotated[list[Path], Argument(metavar="RUN...", help="Stored searches.")]
Encoders = Annotated[list[Path] | None, Option("--encoder", metavar="DIR", help="A trained encoder. Repeatable.")]
HeldOut = Annotated[
    float, Option(metavar="SHARE", help="The share of a training run's tasks that is never trained on.")
]


@app.command()
def collect(
    name: Annotated[str, Argument(metavar="BENCHMARK", help="gsm8k, blocksworld, maze or countdown.")],
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder.")],
    source: Annotated[
        Source, Option("--from", help="The model's searches, known solutions, or searches by the world's reward.")
    ] = "model",
    model: options.ModelName = None,
    model_option: options.ModelOptions = None,
    strategy: Annotated[str | None, Option("--strategy", "-s", help="By default the paper's BFS.")] = None,
    split: Annotated[str | None, Option(metavar="NAME", help="By default train, or train-4 for blocksworld.")] = None,
    data: options.Data = None,
    env_option: options.EnvironmentOptions = None,
    limit: options.Limit = None,
    repeats: Annotated[int | None, Option(metavar="N", help="Searches for each task: 3, or 1 with no model.")] = None,
    concurrency: Annotated[int, Option(metavar="N", help="Episodes at once.")] = 8,
    full_prompt: Annotated[
        bool, Option("--full-prompt", help="With no model, store prompts with instructions, and not compact ones.")
    ] = False,
    ray: options.Cluster = None,
    seed: options.Seed = 0,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Gather search graphs to train on. The same command again resumes."""
    print_json = terminal.reserve_stdout() if as_json else None
    evaluation = collection(
        Agent(_model(model, model_option), seed=seed),
        name,
        source=source,
        strategy=strategy,
        split=split,
        data=data,
        options=options.pairs(env_option, "--env-option"),
        limit=limit,
        repeats=repeats,
        full_prompt=full_prompt,
    )
    if dry_run:
        show_estimates(evaluation.estimate(out), print_json)
        return
    stopped = run_with_progress(evaluation, out, RunOptions(concurrency, ray=ray))
    figures = read_collection(out).statistics()
    if print_json:
        print_json(figures)
    else:
        for figure, value in figures.items():
            terminal.out.print(f"{figure.replace('_', ' ').capitalize():22} {round(value, 2):>8,}")
    raise typer.Exit(1 if stopped else 0)


@app.command()
def train(
    runs: Runs,
    out: Annotated[Path, Option(metavar="DIR", help="The encoder's folder.")],
    model: options.ModelName = None,
    model_option: options.ModelOptions = None,
    paper: Annotated[
        bool, Option("--paper", help="The paper's form: unscaled tokens beside the kept steps' actions, and no more.")
    ] = False,
    architecture: Annotated[Architecture, Option(help="With none, only the projector is left.")] = "transformer",
    projector: Annotated[bool, Option(help="Without it, the last graph layer is as wide as the model.")] = True,
    shuffle_edges: Annotated[bool, Option("--shuffle-edges", help="Train and run on a tree dealt at random.")] = False,
    objective: Annotated[
        Objective, Option(help="Predict the next action, rebuild a path, or rank siblings as an evaluator.")
    ] = "action",
    show: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="What the graph holds besides actions: any of observations, values, path and siblings, or none. "
            "By default observations and siblings, and for an evaluator path too.",
        ),
    ] = None,
    graph: Annotated[Literal["search", "tree"] | None, Option(help="The kept steps, or by default every step.")] = None,
    nodes: Annotated[int | None, Option(metavar="N", min=2, help="The most nodes shown: 32.")] = None,
    text: Annotated[
        GraphText | None, Option(help="What is written beside the tokens: nodes, or on compact prompts none.")
    ] = None,
    features: Annotated[FeatureKind, Option(help="A text's input embeddings, or its hidden states.")] = "embeddings",
    steps: Annotated[int, Option(metavar="N")] = 2000,
    batch_size: Annotated[int, Option(metavar="N", help="Examples per step, over all processes.")] = 32,
    micro_batch: Annotated[
        int | None, Option(metavar="N", help="Examples per pass, by default what fits 512 tokens. Gradients add up.")
    ] = None,
    learning_rate: Annotated[
        float | None,
        Option(metavar="RATE", help="Adam's, before a cosine decay: 1e-4; softprompt 0.1; an evaluator 1e-3."),
    ] = None,
    held_out: HeldOut = 0.1,
    save_every: Annotated[int, Option(metavar="N", help="Steps between checkpoints and held-out losses.")] = 100,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Train an encoder for a frozen model. The same command again resumes."""
    print_json = terminal.reserve_stdout() if as_json else None
    require_positive(steps=steps, batch_size=batch_size, micro_batch=micro_batch, save_every=save_every)
    _require_extra()
    from forestep.eot.training.preparation import prepare, prepare_evaluator
    from forestep.eot.training.trainer import EvaluatorTrainer
    from forestep.models.local.training import Schedule, TrainingLog

    is_evaluator = objective == "value"
    if learning_rate is None:
        learning_rate = 1e-3 if is_evaluator else usual_rate(architecture)
    if is_evaluator:
        show = show or "observations,path,siblings"
        graph = "tree"
    asked: dict[str, Any] = {"form": show and _form(show), "graph": graph, "nodes": nodes, "text": text, "paper": paper}
    preparer = prepare_evaluator if is_evaluator else partial(prepare, objective=objective)
    trainer = preparer(
        _model(model, model_option),
        runs,
        Schedule(steps, batch_size, learning_rate, seed),
        held_out=held_out,
        architecture=architecture,
        projector=projector,
        shuffled_edges=shuffle_edges,
        features=features,
        **{name: value for name, value in asked.items() if value},
    )
    trainer.train(out, at_once=micro_batch, save_every=save_every, report=TrainingLog(steps, terminal.err.print))
    if not trainer.is_main:
        return
    config = trainer.encoder.config
    accuracy = trainer.held_out_accuracy() if isinstance(trainer, EvaluatorTrainer) else {}
    if print_json:
        losses = config.model_dump(include={"losses", "reference_losses"})
        print_json({"folder": str(out), "gold": config.gold, **config.training, **accuracy, **losses})
        return
    if accuracy:
        sentence = (
            "Its top choice led to success in {accuracy:.0%} of {held_out:,} held-out choices (chance: {chance:.0%})."
        )
        terminal.out.print(sentence.format(**accuracy, **config.training))
    if config.reference_losses:
        terminal.out.print(config.describe_losses())
    if config.gold:
        terminal.out.print(terminal.plain(f"Saved in {out}, labelled as trained on gold solutions"))
    else:
        terminal.out.print(terminal.plain(f"Saved in {out}"))


@app.command()
def loss(
    runs: Runs,
    encoder: Encoders = None,
    model: options.ModelName = None,
    model_option: options.ModelOptions = None,
    held_out: HeldOut = 0.1,
    as_json: options.Json = False,
) -> None:
    """The loss of the next action on unseen tasks: with no context, with a text graph, and with each encoder."""
    print_json = terminal.reserve_stdout() if as_json else None
    _require_extra()
    from forestep.eot.training.measuring import compare_losses

    language_model = _model(model, model_option)
    comparison = compare_losses(language_model, runs, held_out, encoder or [])
    if print_json:
        print_json(asdict(comparison))
        return
    table = tables.table("Context", "Nats per token", "95% interval")
    for row in [*comparison.losses, *comparison.differences]:
        interval = "{:.4f} to {:.4f}".format(*row.interval) if row.interval else "-"
        table.add_row(terminal.plain(row.name), f"{row.mean:.4f}", interval, end_section=row is comparison.losses[-1])
    terminal.out.print(table)
    terminal.out.print(f"Means over {comparison.tasks:,} tasks, with {comparison.examples:,} actions.", style="dim")


@app.command()
def probe(
    runs: Runs,
    encoder: Encoders = None,
    model: options.ModelName = None,
    model_option: options.ModelOptions = None,
    held_out: HeldOut = 0.1,
    as_json: options.Json = False,
) -> None:
    """The perplexity of rebuilding a path, by graph size: from nodes only, from a text graph, and with each encoder."""
    print_json = terminal.reserve_stdout() if as_json else None
    _require_extra()
    from forestep.eot.training.measuring import probe

    language_model = _model(model, model_option)
    rows = probe(language_model, runs, held_out, encoder or [])
    try:
        with RunWriter(runs[0]) as run:
            run.note("probe", rows)  # For its report's plot.
    except ForestepError as error:
        terminal.remark(f"The figures were not saved in the run. {error}")
    if print_json:
        print_json(rows)
        return
    table = tables.table("Nodes", "Paths")
    for name in rows[0]["perplexity"]:
        table.add_column(terminal.plain(name), justify="right", overflow="fold")
    for row in rows:
        perplexities = [f"{perplexity:.2f}" for perplexity in row["perplexity"].values()]
        table.add_row("{} to {}".format(*row["nodes"]), str(row["paths"]), *perplexities)
    terminal.out.print(table)


def _model(name: str | None, settings: list[str] | None) -> Model:
    return load_model(name, **options.pairs(settings, "--model-option"))


def _require_extra() -> None:
    require("encoder", "The encoder", "torch", "transformers", "llguidance", "torch_geometric", "scipy")


def _form(show: str) -> GraphForm:
    known = list(asdict(PAPER))
    names = {name.strip() for name in show.split(",")} - {"none"}
    if unknown := names.difference(known):
        raise UsageError(f"--show has no {min(unknown)!r}. It takes {', '.join(known)}, or none.")
    return GraphForm(**dict.fromkeys(names, True))
