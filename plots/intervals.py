"""Statistics across seeds: means and medians with their bands, and log-log slopes."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import stats

Statistic = Literal["mean", "median"]


def summarise(
    frame: pd.DataFrame,
    x: str,
    y: str = "suboptimality",
    statistic: Statistic = "mean",
    extremes: bool = False,
) -> pd.DataFrame:
    """Across seeds: the mean with a 95% Student t interval, or the median with the quartiles.

    A sub-optimality's interval is that of the log of its mean, so it never reaches below 0.
    With `extremes`, the band runs from the lowest seed to the highest instead.
    """
    keys = ["panel", "title", "task", "algorithm", "variant", x]
    runs = frame.assign(diverged=frame["status"] == "diverged").groupby(
        keys, sort=False, dropna=False
    )
    groups, n = runs[y], runs[y].count()
    if statistic == "mean":
        value, half = groups.mean(), half_width(groups.std(), n)
        low, high, band = value - half, value + half, "95% Student t intervals"
        if y == "suboptimality":
            factor = np.exp(half / value.where(value > 0, 1))
            low, high, band = value / factor, value * factor, f"{band} of the log mean"
    else:
        value, low, high = groups.median(), groups.quantile(0.25), groups.quantile(0.75)
        band = "the quartiles"
    if extremes:
        low, high, band = groups.min(), groups.max(), "the seeds' range"
    bounds = {"low": low.where(n > 1), "high": high.where(n > 1)}
    about = {"n": n, "diverged": runs["diverged"].sum(), "band": band}
    return pd.DataFrame({"value": value, **bounds, **about}).reset_index()


def half_width(std: Any, n: Any) -> Any:
    """Of the 95% Student t interval around a mean of n values."""
    return std / n**0.5 * stats.t.ppf(0.975, np.maximum(n - 1, 1))


def band_caption(summary: pd.DataFrame, statistic: Statistic = "mean") -> str:
    fewest, most = int(summary["n"].min()), int(summary["n"].max())
    if most <= 1:
        return "One seed, so no band."
    band = " and ".join(summary["band"].unique())
    n = str(most) if fewest == most else f"{fewest} to {most}"
    return f"{statistic.capitalize()} over n = {n} seeds; bands are {band}."


def mean_and_bounds(values: pd.Series[float]) -> tuple[float, float, float]:
    """With its 95% Student t interval, which is NaN for one value."""
    mean, half = values.mean(), half_width(values.std(), values.count())
    return mean, mean - half, mean + half


def interval(values: pd.Series[float]) -> str:
    mean, low, high = mean_and_bounds(values)
    return f"{mean:.3g}" if np.isnan(low) else f"{mean:.3g} [{low:.3g}, {high:.3g}]"


def log_slope(rows: pd.DataFrame, x: str, y: str) -> float:
    """The least-squares slope of log y against log x."""
    rows = rows[rows[y] > 0]
    if rows[x].nunique() < 2:
        return float("nan")
    logs = np.log(rows[[x, y]].to_numpy(float))
    return float(np.polyfit(logs[:, 0], logs[:, 1], 1)[0])
