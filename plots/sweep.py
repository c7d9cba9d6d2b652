"""Any sweep: the longest axis goes along x, the next across panels, and the rest into curves."""

import pandas as pd
from matplotlib.axes import Axes

from .curves import Drawing, draw_curves, log_x, log_y
from .series import (
    TASK,
    as_text,
    band_caption,
    curve_name,
    label,
    setting_columns,
    setting_name,
    summarise,
    varying,
)
from .style import finish, grid, look


def draw(frame: pd.DataFrame) -> Drawing:
    wide, names = frame, setting_columns(frame)
    swept = [name for name in varying(wide, names, ["task", "algorithm"]) if _numeric(wide[name])]
    swept.sort(key=lambda name: (-wide[name].nunique(), name != "K"))
    x = swept[0] if swept else "K"
    facets = [name for name in swept[1:] if not name.startswith(TASK)][:1]
    for name in facets:
        wide = _in_every_facet(wide, name)
    summary = summarise(label(wide, x, facets), x)
    panels = [rows for _, rows in summary.groupby(["panel", "title"], sort=False)]
    figure, axes = grid(len(panels), min(4, wide[facets[0]].nunique()) if facets else 3)
    for ax, rows in zip(axes, panels, strict=True):
        (_curves if swept else _points)(ax, rows, x)
        ax.set_title(rows["title"].iloc[0] + ("" if swept else f", K = {rows['K'].iloc[0]}"))
        log_y(ax, summary[summary["task"] == rows["task"].iloc[0]])
    axes[0].set_ylabel("Sub-optimality")
    table = summary.drop(columns=["panel", "task"])
    table = table.rename(columns={"title": "task", "value": "mean", x: setting_name(x)})
    text = f"Sub-optimality, with 95% intervals.\n{as_text(table)}"
    return Drawing({"": finish(figure, frame, band_caption(summary))}, text)


def _numeric(values: pd.Series) -> bool:
    return not any(isinstance(value, str | bool) for value in values.dropna().unique())


def _in_every_facet(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Repeat the rows of methods that lack the setting, so that each panel has them."""
    values = sorted(frame[name].dropna().unique())
    return pd.concat(
        frame[frame[name].isna() | (frame[name] == value)].assign(**{name: value})
        for value in values
    ).sort_values("panel", kind="stable")


def _curves(ax: Axes, rows: pd.DataFrame, x: str) -> None:
    draw_curves(ax, rows, x)
    values = rows[x].dropna().astype(float)
    if 0 < 8 * values.min() <= values.max():
        log_x(ax, values)
    elif values.nunique() <= 5:
        ax.set_xticks(values.unique())


def _points(ax: Axes, rows: pd.DataFrame, x: str) -> None:
    for place, row in enumerate(rows.to_dict("records")):
        _, color, marker = look(row["algorithm"])
        name = curve_name(row["algorithm"], row["variant"])
        ax.vlines(place, row["low"], row["high"], color=color)
        ax.plot(place, row["value"], color=color, marker=marker, markersize=5, gid=name)
    names = map(curve_name, rows["algorithm"], rows["variant"])
    ax.set_xticks(range(len(rows)), list(names), rotation=30, ha="right")
    ax.set_xlim(-0.5, len(rows) - 0.5)
