"""Summaries across tasks (Agarwal et al., 2021): interquartile means and performance profiles."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import stats

from . import control
from .curves import line_style
from .sheet import Sheet, finish, grid, record, variant_number
from .style import look

Scores = Sequence[NDArray[np.floating]]  # for each task, one for each seed
RESAMPLES = 5000
LEGEND = (
    "IQM is the mean of the middle half of all runs, with a 95% bootstrap interval that resamples "
    "seeds within each task; with few seeds it is too narrow."
)


class Estimate(NamedTuple):
    value: float
    low: float  # NaN, like `high`, where a task has one seed
    high: float

    def __str__(self) -> str:
        bounds = "" if np.isnan(self.low) else f" [{self.low:.1f}, {self.high:.1f}]"
        return f"{self.value:.1f}{bounds}"


class Summary(NamedTuple):
    algorithm: str
    scores: Scores
    iqm: Estimate


def iqm(scores: Scores) -> Estimate:
    def statistic(*tasks: NDArray[np.floating], axis: int = -1) -> NDArray[np.floating]:
        return np.asarray(stats.trim_mean(np.concatenate(tasks, axis), 0.25, axis))

    value = float(statistic(*scores))
    if len(scores[0]) < 2:
        return Estimate(value, np.nan, np.nan)
    # Given several samples, SciPy resamples each on its own, which is the stratification.
    found = stats.bootstrap(
        tuple(scores), statistic, n_resamples=RESAMPLES, method="percentile", rng=0
    )
    return Estimate(value, *map(float, found.confidence_interval))


def profile(scores: Scores, thresholds: NDArray[np.floating]) -> NDArray[np.floating]:
    """The share of runs that score above each threshold."""
    return (np.concatenate(scores)[:, None] > thresholds).mean(0)


def summaries(runs: pd.DataFrame) -> dict[str, Summary]:
    """Of each method that has equally many scores on every task, and no failed run."""
    found, tasks = dict[str, Summary](), runs["title"].nunique()
    for method, rows in runs.groupby("method", sort=False):
        scores = [task.to_numpy(float) for _, task in rows.groupby("title")["score"]]
        even = len(scores) == tasks > 1 and len({len(task) for task in scores}) == 1
        if even and rows["score"].notna().all():
            found[str(method)] = Summary(rows["algorithm"].iloc[0], scores, iqm(scores))
    return found


def figure(frame: pd.DataFrame, kinds: dict[str, dict[str, Summary]]) -> Sheet:
    """A row for each kind of data."""
    drawn, axes = grid(2 * len(kinds), 2)
    for (kind, methods), left, right in zip(kinds.items(), axes[::2], axes[1::2], strict=True):
        _row(left, right, methods)
        left.set_title(f"{len(next(iter(methods.values())).scores)} {kind} tasks")
    return finish(drawn, frame, f"{LEGEND} {control.caption(frame)}")


def _row(left: Axes, right: Axes, methods: dict[str, Summary]) -> None:
    every = np.concatenate([task for summary in methods.values() for task in summary.scores])
    thresholds = np.linspace(min(0, every.min() - 1), every.max() + 1, 200)
    for place, (method, (algorithm, scores, estimate)) in enumerate(methods.items()):
        _, color, marker = look(algorithm)
        record(left, pd.DataFrame([estimate]), method)
        left.hlines(place, estimate.low, estimate.high, color=color)
        left.plot(estimate.value, place, color=color, marker=marker, markersize=5)
        style: Any = line_style(algorithm, variant_number(right, algorithm, method))
        shares = profile(scores, thresholds)
        right.plot(thresholds, shares, markevery=(3 * place % 25, 25), gid=method, **style)
        record(right, pd.DataFrame({"score": thresholds, "value": shares}), method, "score")
    left.set_yticks(range(len(methods)), list(methods))
    left.set(xlabel="IQM of the normalised score", ylim=(len(methods) - 0.5, -0.5))
    right.set(xlabel="Normalised score", ylabel="Share of runs above it")
