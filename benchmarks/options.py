"""The command line's grammar for sweeps: lists of values, and settings."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., None]
DEFAULT_OUT = Path("results/local")


class Commas(click.ParamType):  # pyright: ignore[reportMissingTypeArgument]
    """`500,1000`. The option may also be repeated."""

    name = "list"

    def __init__(self, item: Any = click.STRING) -> None:
        self.item = item

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> list[Any]:
        items = [item.strip() for item in value.split(",")]
        if "" in items:
            self.fail(f"{value!r} has an empty item", param, ctx)
        return [self.item.convert(item, param, ctx) for item in items]


def _joined(ctx: click.Context, param: click.Parameter, lists: tuple[list[Any], ...]) -> list[Any]:
    return list(dict.fromkeys(item for items in lists for item in items))


def _settings(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals) or "=" in text:
            raise click.BadParameter(
                f"{pair!r} is not NAME=VALUE; give the option once per setting"
            )
        if name in settings:
            raise click.BadParameter(f"{name} is set twice; to sweep it, write {name}=1,2")
        settings[name] = Commas().convert(text, param, ctx)
    return settings


def list_option(*names: str, help: str, item: Any = click.STRING) -> Callable[[Command], Command]:
    return click.option(*names, type=Commas(item), multiple=True, callback=_joined, help=help)


def _settings_option(*names: str, help: str) -> Callable[[Command], Command]:
    return click.option(*names, multiple=True, callback=_settings, metavar="NAME=VALUE", help=help)


def _shard(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter(f"{text!r} is not I/N, with I from 1 to N")
    return int(found[1]), int(found[2])


COUNT = click.IntRange(1, 2**62)
OUT = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=DEFAULT_OUT,
    show_default=True,
    help="Folder for the stored runs, the table and the figure.",
)
DEVICE = click.option(
    "--device", default="cpu", show_default=True, help="cpu, cuda (every GPU) or cuda:N."
)
TASKS = list_option("--task", "tasks", help="Task names, table:FILE, or FILE.py:Class.")
LABEL = click.option("--label", help="A table's label column: its name, or its position from 0.")
SETTINGS = _settings_option(
    "--set", "settings", help="A setting of the algorithms. Commas sweep it."
)
SWEEP = [
    click.option("--preset", help="quick, default, tuned or paper: see `viper-bench list FIGURE`."),
    list_option(
        "--algorithm",
        "algorithms",
        help="Built-in names, which replace a figure's, or FILE.py:Class, which joins them.",
    ),
    list_option("-K", "K", item=COUNT, help="Numbers of logged episodes, as in 500,1000."),
    list_option("-m", "m", item=COUNT, help="Network widths."),
    list_option("-M", "M", item=COUNT, help="Ensemble sizes."),
    SETTINGS,
    _settings_option("--task-set", "task_settings", help="A setting of the task."),
    click.option("--seeds", type=COUNT, metavar="N", help="Run seeds 0 to N-1."),
    click.option(
        "--first-seed", type=click.IntRange(0, 2**31), metavar="N", help="Use 1000 to develop."
    ),
    click.option("--jobs", type=COUNT, metavar="N", help="Worker processes.  [default: all cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    click.option("--shard", metavar="I/N", callback=_shard, help="Run only part I of N."),
    DEVICE,
    OUT,
    click.option("--dry-run", is_flag=True, help="List what would run, and stop."),
]


def sweep_options(command: Command) -> Command:
    return functools.reduce(lambda inner, option: option(inner), reversed(SWEEP), command)
