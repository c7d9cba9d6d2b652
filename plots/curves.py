"""Draw summarised curves on one panel."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D

from .series import curve_name, setting_name
from .sheet import record, variant_number
from .style import DASHES, look

AXIS_NAMES = {"K": "Logged episodes K", "m": "Network width m", "M": "Ensemble size M"}
Y_NAMES = {"suboptimality": "Sub-optimality", "score": "Normalised score", "return": "Return"}


def line_style(algorithm: str, variant: int) -> dict[str, Any]:
    """With five dashes and hollow markers, ten variants of a method look different."""
    _, color, marker = look(algorithm)
    dashes, fill = DASHES[variant % len(DASHES)], "w" if variant % 2 else color
    return {"color": color, "marker": marker, "linestyle": dashes, "mfc": fill}


def draw_curves(ax: Axes, summary: pd.DataFrame, x: str) -> None:
    """A method to which `x` does not apply is a level line."""
    for algorithm, curves in summary.groupby("algorithm", sort=False):
        for variant, curve in curves.groupby("variant", sort=False):
            index = variant_number(ax, str(algorithm), str(variant))
            name = curve_name(str(algorithm), str(variant))
            line: Any = line_style(str(algorithm), index) | {"gid": name}
            band: Any = {"color": line["color"], "alpha": 0.15, "linewidth": 0}
            record(ax, curve.sort_values(x), name, x)
            if curve[x].isna().all():
                level = curve.iloc[0]
                ax.axhline(level["value"], **line, markevery=[1], clip_on=False)
                ax.axhspan(level["low"], level["high"], **band)
                continue
            curve = curve.astype({x: float}).sort_values(x)
            ax.plot(curve[x], curve["value"], **line)
            ax.fill_between(curve[x], curve["low"], curve["high"], **band)
    ax.set_xlabel(AXIS_NAMES.get(x, setting_name(x)))


def draw_published(ax: Axes, points: pd.DataFrame, x: str, y: str) -> Line2D:
    """Hollow markers on a dotted line. Returns their entry for the legend."""
    style: Any = {"linestyle": ":", "linewidth": 0.8, "mfc": "none", "mew": 0.6, "markersize": 4.5}
    for algorithm, curve in points.groupby("algorithm"):
        name, color, marker = look(str(algorithm))
        ax.plot(curve[x], curve[y], color=color, marker=marker, **style)
        record(ax, curve[[x]].assign(value=curve[y]), f"{name}, published (quoted)", x)
    return Line2D([], [], color="0.3", marker="o", gid="Published (quoted)", **style)


def log_y(ax: Axes, summary: pd.DataFrame) -> None:
    """Logarithmic; where a value is 0, linear below the smallest other, so that the 0 shows."""
    lines = [line for other in ax.get_shared_y_axes().get_siblings(ax) for line in other.lines]
    shown = np.concatenate([np.asarray(line.get_ydata(), float) for line in lines] or [[]])
    positive = shown[shown > 0]
    if not len(positive):
        ax.set_ylim(-0.05, 1)
        return
    top = np.nanmax([*positive, *summary["high"].clip(upper=3 * positive.max())])
    if (shown <= 0).any():
        floor = 10 ** np.floor(np.log10(positive.min()))
        ax.set_yscale("symlog", linthresh=floor, linscale=0.5)
        ax.set_ylim(-0.15 * floor, max(1.3 * top, 10 * floor))
        ax.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    else:
        bottom = np.nanmin([*positive, *summary["low"].clip(lower=positive.min() / 2)])
        room = max(1.1, (top / bottom) ** 0.04)
        ax.set_yscale("log")
        ax.set_ylim(bottom / room, top * room)
        _plain_ticks(ax.yaxis, top / bottom)


def log_x(ax: Axes, values: pd.Series[Any]) -> None:
    ticks = sorted(values.dropna().astype(float).unique())
    ax.set_xscale("log")
    if ticks:
        _plain_ticks(ax.xaxis, ticks[-1] / ticks[0] * 4)
    if 0 < len(ticks) <= 4:
        ax.xaxis.set_major_locator(ticker.FixedLocator(ticks))
        ax.xaxis.set_minor_locator(ticker.NullLocator())


def _plain_ticks(axis: Axis, ratio: float) -> None:
    multiples = (1,) if ratio > 1000 else (1, 3) if ratio > 40 else (1, 2, 5)
    sparse = ticker.LogLocator(subs=multiples, numticks=12)
    axis.set_major_locator(sparse if ratio > 6 else ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(ticker.NullFormatter())
