"""The `viper-bench` command. Heavy imports wait inside commands, so that help is instant."""

import functools
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..envs.errors import InputError
from . import registry
from .data_cli import data
from .options import DEVICE, OUT, list_option, sweep_options

if TYPE_CHECKING:
    from .experiment import Experiment

FIGURES = {
    "figure2": "Figure 2: episodic MDPs, sub-optimality against K.",
    "figure3": "Figure 3: contextual bandits, sub-optimality against K.",
    "figure4": "Figure 4: time to select actions, against K and m.",
    "figure5": "Figure 5: sub-optimality against ensemble size.",
    "table2": "Table 2: continuous control on D4RL.",
}
KEPT = "Finished runs are stored: run the same command to go on."


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except BrokenExecutor as error:
            raise click.ClickException(f"a worker died, perhaps for memory. {KEPT}") from error
        except KeyboardInterrupt:
            click.echo(f"\nInterrupted. {KEPT}", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="viper-bench")
def main() -> None:
    """Offline RL benchmarks that reproduce VIPeR."""


main.add_command(data)


def _figure(name: str, preset: str, **options: Any) -> None:
    from . import experiment

    _sweep(experiment.read(experiment.built_in(name), preset), **options)


for _name, _help in FIGURES.items():
    _command = functools.update_wrapper(functools.partial(_figure, _name), _figure)
    main.command(_name, help=_help)(sweep_options(_command))


@main.command()
@click.argument("file", required=False, type=click.Path(True, dir_okay=False, path_type=Path))
@list_option("--task", "tasks", help="Task names, or FILE.py:Class.")
@sweep_options
def run(file: Path | None, tasks: list[str], preset: str, **options: Any) -> None:
    """Sweep K, m, M or any setting, or run the experiment in a TOML FILE."""
    if file and tasks:
        raise click.UsageError("give FILE or --task, not both")
    if not file and not (tasks and options["algorithms"]):
        raise click.UsageError("give --task and --algorithm, or a FILE; see `viper-bench list`")
    if not file and preset != "default":
        raise click.UsageError("--preset needs a FILE or a figure")
    from . import experiment

    if file:
        return _sweep(experiment.read(file, preset), **options)
    common = {"K": options["K"], "algorithms": {a: {} for a in options["algorithms"]}}
    sweeps = {registry.row_name("task", task): common | {"task": task} for task in tasks}
    options["K"] = []
    _sweep(experiment.validate({"name": "sweep", "sweeps": sweeps}), **options)


@main.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
def plot(path: Path) -> None:
    """Redraw every table in the folder PATH, or one parquet file, with no training."""
    tables = sorted(path.glob("[!.]*.parquet")) if path.is_dir() else [path]
    if not tables:
        raise InputError(f"{path} holds no parquet tables")
    for table in tables:
        _draw(table)


@main.command("list")
@click.argument("name", required=False)
def list_(name: str | None) -> None:
    """List the tasks, algorithms and figures, or the settings of NAME."""
    if name is None:
        for kind, names in {**registry.BUILT_IN, "figure": FIGURES}.items():
            click.echo(f"{kind}s:\n  " + "\n  ".join(names))
        return
    from . import experiment
    from .choice import defaults

    if name in FIGURES:
        return click.echo(experiment.built_in(name).read_text(), nl=False)
    every = [*registry.BUILT_IN["task"], *registry.BUILT_IN["algorithm"], *FIGURES]
    if name not in every and ":" not in name:
        raise registry.unknown("name", name, every)
    kind = "task" if registry.is_built_in("task", name) else "algorithm"
    for setting, default in defaults(kind, name).items():
        click.echo(f"{setting} = {default}")


@main.command()
@click.option("--shapes", is_flag=True, help="Also time a wide range of shapes.")
@DEVICE
@OUT
def bench(shapes: bool, device: str, out: Path) -> None:
    """Time the trainer and NeuraLCB beside plain PyTorch and the arithmetic limit."""
    from . import speed

    _draw(speed.run(out, device, shapes))


@main.command()
@click.argument("python", type=click.Path(True, dir_okay=False, path_type=Path))
@click.option("--task", default="recipe/halfcheetah-medium", show_default=True)
@click.option("--seeds", type=click.IntRange(0), default=3, help="For the scores; 0 skips them.")
@OUT
def peers(python: Path, task: str, seeds: int, out: Path) -> None:
    """Compare speed and scores with d3rlpy, which is installed for the interpreter PYTHON."""
    from . import peers

    _draw(peers.run(python, task, seeds, out))


def _sweep(
    declared: "Experiment",
    m: list[int],
    M: list[int],
    settings: dict[str, Any],
    jobs: int | None,
    device: str,
    out: Path,
    dry_run: bool,
    **changes: Any,
) -> None:
    from .overrides import Overrides, apply
    from .runner import Runner

    sizes = {name: given for name, given in (("m", m), ("M", M)) if given}
    if twice := sizes.keys() & settings.keys():
        raise click.UsageError(f"{twice.pop()} is given both as an option and with --set")
    experiment = apply(declared, Overrides(settings=settings | sizes, **changes))
    runner = Runner(experiment, out, jobs, device, functools.partial(click.echo, err=True), dry_run)
    click.echo("\n".join([*(runner.listing() if dry_run else []), runner.status()]))
    if dry_run:
        return
    outcome = runner.run()
    _draw(outcome.table)
    if outcome.failures:
        click.echo(outcome.failures[0][1].trace, err=True)
        for run, (error, message, _) in outcome.failures[:10]:
            where = f"{run.algorithm.label} on {run.task.label}, K={run.K}, seed {run.seed}"
            click.echo(f"Failed: {where}: {error}: {message}", err=True)
        raise click.ClickException(f"{len(outcome.failures)} failed; a rerun retries only those")


def _draw(table: Path) -> None:
    from ..plots.render import render
    from .store import read

    frame = read(table).to_pandas()
    if "plot" not in frame:
        raise InputError(f"{table} is one stored run: finish its sweep, which writes the table")
    summary, paths = render(frame, table)
    click.echo("\n".join([summary, "", *(f"Wrote {path}" for path in paths), f"Table {table}"]))
