"""The commands that run experiments: the figures, `run` and `tune`."""

import dataclasses
import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..envs.errors import InputError
from . import registry
from .options import COUNT, LABEL, TASKS, sweep_options

if TYPE_CHECKING:
    from .experiment import Declaration, Experiment


@click.command()
@click.argument("file", required=False)
@TASKS
@LABEL
@sweep_options
def run(file: str | None, preset: str | None, **options: Any) -> None:
    """Sweep K, m, M or any setting, or run the experiment in a TOML FILE."""
    declaration = _declaration(file, preset, options)
    _execute(_changed(declaration.resolve(preset or "default"), options), options)


@click.command()
@click.argument("file", required=False)
@TASKS
@LABEL
@click.option("--trials", type=COUNT, default=8, show_default=True, help="For each method.")
@sweep_options
def tune(file: str | None, preset: str | None, trials: int, **options: Any) -> None:
    """Search the lists of settings in a figure, a TOML FILE or --set, and write the winners.

    It takes the preset `search` where there is one, and uses no reported seed or test context.
    """
    declaration = _declaration(file, preset, options)
    from . import store, tune

    preset = preset or ("search" if "search" in declaration.presets else "default")
    spaces = _changed(declaration.resolve(preset), options)
    searched = tune.search(spaces, declaration.resolve(), trials)
    if table := _execute(searched, options, strict=False):
        path = tune.write_winners(declaration, spaces, store.frame(table), trials, table.parent)
        click.echo(f"Winners {path}\nReport them with: viper-bench run {path} --preset tuned")


def figure(name: str) -> click.Command:
    def command(preset: str | None, **options: Any) -> None:
        from .experiment import Declaration

        _execute(_changed(Declaration.read(name).resolve(preset or "default"), options), options)

    return click.command(name, help=registry.FIGURES[name])(sweep_options(command))


def drawn(table: Path, **layout: Any) -> str:
    """Write the table's figures, and return what to tell the user."""
    from ..plots.render import render
    from . import store

    frame = store.frame(table)
    if "plot" not in frame:
        raise InputError(f"{table} is one stored run: finish its sweep, which writes the table")
    summary, paths = render(frame, table, **layout)
    for panel in layout.get("panels", []):
        if not any(path.name.endswith(f"-panel{panel}.pdf") for path in paths):
            summary += f"\nNo figure of {table.name} has a panel {panel}."
    return "\n".join([summary, "", *(f"Wrote {path}" for path in paths), f"Table {table}"])


def _declaration(file: str | None, preset: str | None, options: dict[str, Any]) -> Declaration:
    """Takes from `options` those that it uses."""
    tasks, label = options.pop("tasks"), options.pop("label")
    if file and tasks:
        raise click.UsageError("give FILE or --task, not both")
    if not file and not (tasks and options["algorithms"]):
        raise click.UsageError("give --task and --algorithm, or a FILE; see `viper-bench list`")
    if not file and preset not in (None, "default"):
        raise click.UsageError("--preset needs a FILE or a figure")
    from .experiment import Declaration

    if label is not None:
        options["task_settings"]["label"] = label
    if file:
        return Declaration.read(file)
    K, options["K"] = options["K"], []
    return Declaration.of(tasks, options["algorithms"], K)


def _changed(experiment: Experiment, options: dict[str, Any]) -> Experiment:
    from .overrides import Overrides, apply

    names = ["m", "M", *(field.name for field in dataclasses.fields(Overrides))]
    return apply(experiment, Overrides.of(**{name: options.pop(name) for name in names}))


def _execute(experiment: Experiment, options: dict[str, Any], strict: bool = True) -> Path | None:
    """The table, if one was written. Unless `strict`, failed runs are only reported."""
    from .runner import Place, Runner

    dry = options.pop("dry_run")
    runner = Runner(experiment, Place(**options), functools.partial(click.echo, err=True), dry)
    click.echo("\n".join([*(runner.listing() if dry else []), runner.status()]))
    if dry:
        return None
    outcome = runner.run()
    if outcome.table:
        click.echo(drawn(outcome.table))
    else:
        click.echo("Copy every shard's folder into one, and run there without --shard to draw.")
    if outcome.failures:
        click.echo(outcome.report(), err=True)
        if strict:
            raise click.ClickException(
                f"{len(outcome.failures)} failed; a rerun retries only those"
            )
    return outcome.table
