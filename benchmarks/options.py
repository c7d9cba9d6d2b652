"""The command line's grammar for sweeps: lists of values, and settings."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., None]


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


COUNT = click.IntRange(1, 2**62)
OUT = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path("results/local"),
    show_default=True,
    help="Folder for the stored runs, the table and the figure.",
)
DEVICE = click.option("--device", default="cpu", show_default=True, help="cpu, cuda or cuda:N.")
SWEEP = [
    click.option("--preset", default="default", show_default=True, help="quick, default or paper."),
    list_option(
        "--algorithm",
        "algorithms",
        help="Built-in names, which replace a figure's, or FILE.py:Class, which joins them.",
    ),
    list_option("-K", "K", item=COUNT, help="Numbers of logged episodes, as in 500,1000."),
    list_option("-m", "m", item=COUNT, help="Network widths."),
    list_option("-M", "M", item=COUNT, help="Ensemble sizes."),
    _settings_option("--set", "settings", help="A setting of the algorithms. Commas sweep it."),
    _settings_option("--task-set", "task_settings", help="A setting of the task."),
    click.option("--seeds", type=COUNT, metavar="N", help="Run seeds 0 to N-1."),
    click.option(
        "--first-seed", type=click.IntRange(0, 2**31), metavar="N", help="Use 1000 to develop."
    ),
    click.option("--jobs", type=COUNT, metavar="N", help="Worker processes.  [default: all cores]"),
    DEVICE,
    OUT,
    click.option("--dry-run", is_flag=True, help="List what would run, and stop."),
]


def sweep_options(command: Command) -> Command:
    return functools.reduce(lambda inner, option: option(inner), reversed(SWEEP), command)
