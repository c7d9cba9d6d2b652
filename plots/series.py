"""Reduce rows to the values that are plotted. Unlike runs are never averaged together."""

import json
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import stats

from .style import look

Statistic = Literal["mean", "median"]
BESIDE_PUBLISHED = "Mean sub-optimality, with 95% intervals; published values are quoted."
TASK = "task."  # prefix of the columns that hold a task's settings


def spread(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with a column for each setting: ".sigma", "task.noise", and plain m and M."""
    frame = frame.reset_index(drop=True)
    for column, prefix in (("settings", "."), ("task_settings", TASK)):
        parsed = {text: _flat(json.loads(text), prefix) for text in frame[column].unique()}
        table = pd.DataFrame([parsed[text] for text in frame[column]], dtype=object)
        frame = pd.concat([frame.drop(columns=table.columns, errors="ignore"), table], axis=1)
    return frame


def setting_columns(frame: pd.DataFrame) -> list[str]:
    return ["K", "M", "m", *(name for name in frame.columns if name.startswith((".", TASK)))]


def varying(frame: pd.DataFrame, names: Iterable[str], within: Sequence[str]) -> list[str]:
    """Those of `names` that take several values inside some group."""
    groups = frame.groupby(list(within))
    return [name for name in names if groups[name].nunique().max() > 1]


def setting_name(column: str) -> str:
    return column.removeprefix(TASK).removeprefix(".")


def describe(frame: pd.DataFrame, names: Sequence[str]) -> "pd.Series[str]":
    """Each row's values of `names`, as in "m = 32, sigma = 0.1"."""
    rows = zip(*(frame[name] for name in names), frame.index, strict=True)
    texts = [
        ", ".join(
            f"{setting_name(name)} = {str(value).removesuffix('.0')}"
            for name, value in zip(names, row, strict=False)
            if pd.notna(value)
        )
        for row in rows
    ]
    return pd.Series(texts, index=frame.index, dtype=str)


def label(frame: pd.DataFrame, x: str, facets: Sequence[str] = ()) -> pd.DataFrame:
    """Add `title`, which tells panels apart, and `variant`, which tells one method's curves apart.

    `frame` is from `spread`. The title names `facets`, and those task settings that vary.
    """
    frame = frame.reset_index(drop=True)
    others = [name for name in setting_columns(frame) if name != x and name not in facets]
    of_task = [name for name in others if name.startswith(TASK)]
    frame["title"] = frame["variant"] = ""
    for _, rows in frame.groupby("task"):
        split = describe(rows, [*varying(rows, of_task, ["task"]), *facets])
        frame.loc[rows.index, "title"] = (rows["task"] + ", " + split).str.removesuffix(", ")
    for _, rows in frame.groupby("algorithm"):
        own = varying(rows, others, ["title"])
        frame.loc[rows.index, "variant"] = describe(rows, own)
    return frame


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


def curve_name(algorithm: str, variant: str) -> str:
    return f"{look(algorithm).label} ({variant})" if variant else look(algorithm).label


def mean_and_bounds(values: "pd.Series[float]") -> tuple[float, float, float]:
    """With its 95% Student t interval, which is NaN for one value."""
    mean, half = values.mean(), half_width(values.std(), values.count())
    return mean, mean - half, mean + half


def interval(values: "pd.Series[float]") -> str:
    mean, low, high = mean_and_bounds(values)
    return f"{mean:.3g}" if np.isnan(low) else f"{mean:.3g} [{low:.3g}, {high:.3g}]"


def log_slope(rows: pd.DataFrame, x: str, y: str) -> float:
    """The least-squares slope of log y against log x."""
    rows = rows[rows[y] > 0]
    if rows[x].nunique() < 2:
        return float("nan")
    logs = np.log(rows[[x, y]].to_numpy(float))
    return float(np.polyfit(logs[:, 0], logs[:, 1], 1)[0])


def published(name: str) -> pd.DataFrame:
    """Quoted from the paper's authors: see published/README.md."""
    with (resources.files("viper_bench.plots") / "published" / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)


def as_text(table: pd.DataFrame, floats: str = ".4g") -> str:
    return table.to_string(index=False, float_format=lambda value: f"{value:{floats}}", na_rep="-")


def _flat(settings: dict[str, Any], prefix: str) -> dict[str, Any]:
    """m and M keep their columns. A null is a value like any other."""

    def scalar(value: Any) -> Any:
        return value if isinstance(value, int | float | str) else str(value).lower()

    own = ("m", "M") if prefix != TASK else ()
    return {key if key in own else prefix + key: scalar(value) for key, value in settings.items()}
