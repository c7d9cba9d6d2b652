"""Any sweep: one setting goes along x, another size across panels, and the rest into curves."""

from collections import defaultdict
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from . import control
from .curves import Y_NAMES, draw_curves, log_x, log_y
from .drawing import Drawing
from .intervals import band_caption, summarise
from .markup import as_text
from .series import curve_name, label, setting_columns, setting_name, varying
from .sheet import finish, grid, record
from .style import look


class Panel(NamedTuple):
    summary: pd.DataFrame
    x: str | None  # None where nothing is swept
    y: str


def draw(frame: pd.DataFrame) -> Drawing:
    rows = control.final_rows(frame)
    shared = rows.groupby("task")["panel"].transform("nunique") > 1
    rows = rows.assign(task=rows["task"].mask(shared, rows["panel"] + ": " + rows["task"]))
    groups = [
        _panels(*group) for _, task in rows.groupby("panel", sort=False) for group in _split(task)
    ]
    panels = [panel for group in groups for panel in group]
    widest = max(map(len, groups))
    figure, axes = grid(len(panels), min(4, widest) if widest > 1 else 3)
    free = iter(axes)
    for group in groups:
        _draw_group([next(free) for _ in group], group)
    bands, about = band_caption(pd.concat(p.summary for p in panels)), control.caption(frame)
    figures = {"": finish(figure, frame, f"{bands} {about}".strip())}
    if frame["step"].notna().any():
        figures["-curves"] = control.learning_curves(frame)
    return Drawing(figures, "\n\n".join([*map(_table, groups), about]).rstrip())


def _draw_group(axes: list[Axes], panels: list[Panel]) -> None:
    """On one y scale, so that the panels can be compared."""
    for ax in axes[1:]:
        ax.sharey(axes[0])
    for ax, (summary, x, y) in zip(axes, panels, strict=True):
        title = summary["title"].iloc[0]
        if x:
            _curves(ax, summary, x)
        else:
            _points(ax, summary)
        ax.set(title=title if x else f"{title}, K = {summary['K'].iloc[0]}", ylabel=Y_NAMES[y])
    if panels[0].y == "suboptimality":
        log_y(axes[0], pd.concat(panel.summary for panel in panels))


def _split(task: pd.DataFrame) -> list[tuple[pd.DataFrame, list[str]]]:
    """Methods that can share an x axis, with the settings swept among them, most shared first."""
    numeric = [name for name in setting_columns(task) if _is_numeric(task[name])]
    own = {str(a): varying(rows, numeric, ["task"]) for a, rows in task.groupby("algorithm")}
    users = {name: sum(name in names for names in own.values()) for name in numeric}
    swept = sorted(filter(users.get, numeric), key=lambda n: (-users[n], -task[n].nunique()))
    by_axis: dict[str, list[str]] = defaultdict(list)
    for algorithm, names in own.items():
        if names:
            by_axis[next(name for name in swept if name in names)].append(algorithm)
    fixed = [algorithm for algorithm, names in own.items() if not names]
    return [
        (
            task[task["algorithm"].isin(some + fixed)],
            [n for n in swept if any(n in own[a] for a in some)],
        )
        for some in by_axis.values()
    ] or [(task, [])]


def _is_numeric(values: pd.Series) -> bool:
    return not any(isinstance(value, str | bool) for value in values.dropna().unique())


def _panels(rows: pd.DataFrame, swept: list[str]) -> list[Panel]:
    x, y = swept[0] if swept else None, control.measured(rows)
    facets = [name for name in swept[1:] if name in ("K", "m", "M")][:1]
    for name in facets:  # a method that lacks the setting appears in every panel
        rows = pd.concat(
            rows[rows[name].isna() | (rows[name] == value)].assign(**{name: value})
            for value in sorted(rows[name].dropna().unique())
        )
    summary = summarise(label(rows, x or "K", facets), x or "K", y)
    return [Panel(part, x, y) for _, part in summary.groupby("title", sort=False)]


def _table(panels: list[Panel]) -> str:
    table = pd.concat(panel.summary for panel in panels).drop(columns=["panel", "task", "band"])
    table = table if table["diverged"].any() else table.drop(columns="diverged")
    table = table.rename(columns={"title": "task", "value": "mean"}).rename(columns=setting_name)
    return f"{Y_NAMES[panels[0].y]}, with 95% intervals.\n{as_text(table)}"


def _curves(ax: Axes, summary: pd.DataFrame, x: str) -> None:
    draw_curves(ax, summary, x)
    values = summary[x].dropna().astype(float)
    if 0 < 8 * values.min() <= values.max():
        log_x(ax, values)
    elif values.min() == 0 and 30 * (least := values[values > 0].min()) <= values.max():
        ax.set_xscale("symlog", linthresh=least)
    elif values.nunique() <= 5:
        ax.set_xticks(values.unique())


def _points(ax: Axes, summary: pd.DataFrame) -> None:
    names = list(map(curve_name, summary["algorithm"], summary["variant"], strict=True))
    for place, row in enumerate(summary.to_dict("records")):
        _, color, marker = look(row["algorithm"])
        ax.vlines(place, row["low"], row["high"], color=color)
        ax.plot(place, row["value"], color=color, marker=marker, markersize=5)
    record(ax, summary, names)
    ax.set_xticks(range(len(names)), names, rotation=30, ha="right")
    ax.set_xlim(-0.5, len(names) - 0.5)
