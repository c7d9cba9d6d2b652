"""The `viper-bench` command. Heavy imports wait inside commands, so that help is instant."""

from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..envs.errors import InputError
from ..plots.venues import VENUES
from . import registry
from .data_cli import data
from .options import COUNT, DEFAULT_OUT, DEVICE, OUT, SETTINGS, list_option
from .registry import FIGURES
from .sweep_cli import drawn, figure, run, tune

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


for _command in (data, run, tune, *map(figure, FIGURES)):
    main.add_command(_command)


@main.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--venue", type=click.Choice(list(VENUES)), help="Draw at its exact text width.")
@list_option("--panel", "panels", item=COUNT, help="Draw these panels, from 1, each on its own.")
def plot(path: Path, **layout: Any) -> None:
    """Redraw every table in the folder PATH, or one parquet file, with no training."""
    if not path.is_dir():
        return click.echo(drawn(path, **layout))
    from .workers import cores, workers

    tables = _tables(path)
    with workers(min(cores(), len(tables))) as pool:
        for text in pool.map(partial(drawn, **layout), tables):
            click.echo(text)


@main.command()
@click.argument("folder", type=click.Path(True, False, path_type=Path), default=DEFAULT_OUT)
def report(folder: Path) -> None:
    """Judge the paper's claims by the tables in FOLDER, and write report.md there."""
    from ..plots.report import page
    from .store import frame

    text = page({table.name: frame(table) for table in _tables(folder)})
    (folder / "report.md").write_text(text, encoding="utf-8")
    click.echo(f"{text.partition('## ')[0]}Wrote {folder / 'report.md'}")


@main.command()
@click.argument("source")
@SETTINGS
def check(source: str, settings: dict[str, list[str]]) -> None:
    """Test your algorithm or task, FILE.py:Class, against what the runner expects of it."""
    from . import contract

    if swept := [name for name, given in settings.items() if len(given) > 1]:
        raise click.UsageError(f"give {swept[0]} one value")
    failed = 0
    for name, problem in contract.check(source, {k: v for k, (v,) in settings.items()}):
        click.echo(f"FAILED  {name}\n{problem}" if problem else f"ok      {name}")
        failed += bool(problem)
    if failed:
        raise click.ClickException(f"{failed} of the checks failed")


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
    for setting, default in defaults(registry.kind_of(name), name).items():
        click.echo(f"{setting} = {default}")


@main.command()
@click.option("--shapes", is_flag=True, help="Also time a wide range of shapes.")
@DEVICE
@OUT
def bench(shapes: bool, device: str, out: Path) -> None:
    """Time the trainer and NeuraLCB beside plain PyTorch and the arithmetic limit."""
    from . import speed

    click.echo(drawn(speed.run(out, device, shapes)))


@main.command()
@click.argument("python", type=click.Path(True, dir_okay=False, path_type=Path))
@click.option("--task", default="recipe/halfcheetah-medium", show_default=True)
@click.option("--seeds", type=click.IntRange(0), default=3, help="For the scores; 0 skips them.")
@OUT
def peers(python: Path, task: str, seeds: int, out: Path) -> None:
    """Compare speed and scores with d3rlpy, which is installed for the interpreter PYTHON."""
    from . import peers

    click.echo(drawn(peers.run(python, task, seeds, out)))


def _tables(folder: Path) -> list[Path]:
    if not (tables := sorted(folder.glob("[!.]*.parquet"))):
        raise InputError(f"{folder} holds no parquet tables")
    return tables
