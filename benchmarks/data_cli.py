"""`viper-bench data`: the data sets of continuous control."""

from pathlib import Path
from typing import Any

import click

from ..envs.d4rl_facts import ROBOTS
from ..envs.errors import InputError
from ..envs.extras import require_control
from . import registry
from .options import COUNT, OUT

NAMES = click.argument("names", nargs=-1, required=True)


@click.group()
def data() -> None:
    """List, fetch, generate, import and check control data."""


@data.command("list")
def list_() -> None:
    """List the control tasks, and whether each is on disk."""
    require_control()
    import minari

    named = [name for name in registry.BUILT_IN["task"] if name.startswith(("d4rl/", "recipe/"))]
    for name in named:
        click.echo(f"{name:36}{'ready' if _task(name).is_ready() else '-'}")
    for dataset_id in minari.list_local_datasets():
        if not dataset_id.startswith("viper-bench/"):
            click.echo(f"{registry.MINARI + dataset_id:35} ready")


@data.command()
@NAMES
def fetch(names: tuple[str, ...]) -> None:
    """Find or download d4rl/ tasks, or generate recipe/ tasks. Runs also do this."""
    for name, task in {name: _task(name) for name in names}.items():
        task.fetch()
        _describe(name, task)


data.add_command(fetch, "generate")


@data.command()
@NAMES
def check(names: tuple[str, ...]) -> None:
    """Read every episode from the Minari store, and describe the data."""
    for name, task in {name: _task(name) for name in names}.items():
        from ..envs import minari_store

        if not task.is_ready():
            raise InputError(f"{name} is not on disk: fetch or import it first")
        minari_store.read(task.minari_id)
        _describe(name, task)


@data.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--env", required=True, help="The Gymnasium environment that scores policies.")
@click.option("--id", "name", required=True, help="The task becomes minari:ID.")
@click.option(
    "--reference",
    type=(float, float),
    metavar="LOW HIGH",
    help="The returns that score 0 and 100.  [default: D4RL's, on its three -v4 environments]",
)
@click.option("--replace", is_flag=True, help="Replace a data set of the same id.")
def import_(
    file: Path, env: str, name: str, reference: tuple[float, float] | None, replace: bool
) -> None:
    """Import a D4RL-style .hdf5 or .npz FILE into the Minari store."""
    name = registry.MINARI + name.removeprefix(registry.MINARI)
    task = _task(name)
    import numpy as np

    from ..envs import minari_store
    from ..envs.d4rl_file import read_episodes
    from ..envs.simulator import Simulator

    if task.minari_id.startswith("viper-bench/"):
        raise InputError("ids below viper-bench/ are kept for the d4rl/ and recipe/ tasks")
    if task.is_ready() and not replace:
        raise InputError(f"{name} exists: choose another --id, or add --replace")
    if reference and not -float("inf") < reference[0] < reference[1] < float("inf"):
        raise InputError("--reference needs finite LOW and HIGH, with LOW the smaller")
    reference = reference or next((r.reference for r in ROBOTS.values() if r.env == env), None)
    episodes = read_episodes(file)
    minari_store.write(task.minari_id, episodes, env, reference, f"Imported from {file.name}")
    _describe(name, task)
    actions, bounds = np.concatenate([episode.actions for episode in episodes]), Simulator(env)
    if clipped := (abs(actions - bounds.centre) > 1.001 * bounds.radius).sum():
        click.echo(
            f"{clipped:,} of {actions.size:,} action values exceed {env}'s bounds: runs clip them"
        )


@data.command()
@click.argument("robot", type=click.Choice(list(ROBOTS)))
@click.option("--updates", type=COUNT, default=400_000, show_default=True)
@OUT
def train(robot: str, updates: int, out: Path) -> None:
    """Train a robot's behaviour policies with SAC, as those in the package were."""
    require_control()
    from . import behaviour
    from .workers import workers

    if updates < behaviour.EVERY:
        raise InputError(f"--updates must be at least {behaviour.EVERY}")
    with workers(1) as worker:
        worker.submit(behaviour.train, robot, updates, out).result()
    click.echo(f"Wrote {out / robot}")


def _task(name: str) -> Any:
    from .choice import Choice

    return Choice.control_task(name).build()


def _describe(name: str, task: Any) -> None:
    logged = task.log()
    mean = float(logged.returns().mean())
    score = "no reference scores" if task.score(mean) is None else f"score {task.score(mean):.1f}"
    click.echo(
        f"{name}: {len(logged):,} transitions, {len(logged.lengths):,} episodes of which "
        f"{logged.terminals.sum():,} terminate, mean return {mean:.1f}, {score}"
    )
