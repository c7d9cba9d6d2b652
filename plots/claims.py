"""The paper's claims, and our own checks, as comparisons on stored results."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import control
from .intervals import interval, log_slope, mean_and_bounds
from .quoted import published
from .style import look
from .table2 import NAME

EXPONENT_TOLERANCE = 0.25
LINEAR, NEURAL = ["linlcb", "lin-viper"], ["neural-greedy", "neuralcb", "neuralcb-diag"]
BASELINES = ["bear", "uwac", "cql", "mopo", "td3-bc", "pbrl"]


class Comparison(NamedTuple):
    what: str
    published: str
    ours: str
    tested: str  # the quantity that decides, with its interval
    n: int
    outcome: str  # holds, unclear, fails or missing


def _missing(what: str, quoted: str) -> Comparison:
    return Comparison(what, quoted, "-", "-", 0, "missing")


Comparisons = Iterator[Comparison]


class Claim(NamedTuple):
    text: str
    table: str  # the experiment that tests it
    compare: Callable[[pd.DataFrame], Comparisons]
    short_of_budget: Callable[[pd.DataFrame], str] = lambda frame: ""


def lower(what: str, a: pd.Series[float], b: pd.Series[float], quoted: str = "-") -> Comparison:
    """Whether a is below b, paired by seed."""
    pairs = pd.concat({"a": a, "b": b}, axis=1).dropna()
    if pairs.empty:
        return _missing(what, quoted)
    difference = pairs["a"] - pairs["b"]
    _, low, high = mean_and_bounds(difference)
    outcome = "holds" if high < 0 else "fails" if low > 0 else "unclear"
    ours = _both(pairs["a"].mean(), pairs["b"].mean())
    return Comparison(what, quoted, ours, interval(difference), len(pairs), outcome)


def _by_seed(rows: pd.DataFrame, algorithm: str, y: str = "suboptimality") -> pd.Series[float]:
    """Averaged over the rows of each seed. A seed with a failed run is left out."""
    seeds = rows[rows["algorithm"] == algorithm].groupby("seed")[y]
    return seeds.mean().where(seeds.count() == seeds.size())


def _both(a: float, b: float) -> str:
    return "-" if np.isnan(a + b) else f"{a:.3g} and {b:.3g}"


def _viper_beats(rivals: list[str], quote: bool, frame: pd.DataFrame) -> Comparisons:
    theirs = published("figure3").set_index(["task", "K", "algorithm"])["suboptimality"]
    for task, rows in frame.groupby("task", sort=False):
        last = rows[rows["K"] == (K := rows["K"].max())]
        for rival in rivals:
            if rival == "neuralcb" and "mnist" in str(task) and rival not in set(rows["algorithm"]):
                continue  # the paper has no such run either
            names = ["neural-viper", rival]
            quoted = _both(*(theirs.get((task, K, name), np.nan) for name in names))
            what = f"{task}, K = {K:,}: Neural-VIPeR below {look(rival).label}"
            a, b = (_by_seed(last, name) for name in names)
            yield lower(what, a, b, quoted if quote else "-")


def _growth(frame: pd.DataFrame) -> Comparisons:
    along_K = frame.groupby("panel")["K"].transform("nunique") > 1
    rows = frame[along_K & (frame["part"] == "batch")]
    for name, claimed in (("neural-viper", 0), ("neuralcb", 2)):
        seeds = rows[rows["algorithm"] == name].groupby("seed")
        slopes = pd.Series([log_slope(seed, "K", "seconds") for _, seed in seeds]).dropna()
        what = f"{look(name).label}: exponent of K in the time for 1,000 contexts"
        yield _exponent(what, slopes, claimed) if len(slopes) else _missing(what, str(claimed))


def _exponent(what: str, slopes: pd.Series[float], claimed: int) -> Comparison:
    _, low, high = mean_and_bounds(excess := slopes - claimed)
    inside, outside = max(-low, high) <= EXPONENT_TOLERANCE, max(low, -high) > EXPONENT_TOLERANCE
    outcome = "holds" if inside else "fails" if outside else "unclear"
    ours = f"{slopes.mean():.2f}"
    return Comparison(what, str(claimed), ours, interval(excess), len(slopes), outcome)


def _members(frame: pd.DataFrame, M: int, aggregate: str) -> pd.Series[float]:
    chosen = (frame["M"] == M) & (frame.get(".aggregate") == aggregate)
    return _by_seed(frame[chosen], "neural-viper")


def _more_members(frame: pd.DataFrame) -> Comparisons:
    theirs, most, fewest = published("figure5").set_index("M"), frame["M"].max(), frame["M"].min()
    quoted = _both(*(theirs["suboptimality"].get(M, np.nan) for M in (most, fewest)))
    a, b = (_members(frame, M, "min") for M in (most, fewest))
    yield lower(f"M = {most} below M = {fewest}", a, b, quoted)


def _minimum(frame: pd.DataFrame) -> Comparisons:
    a, b = (_members(frame, frame["M"].max(), aggregate) for aggregate in ("min", "mean"))
    yield lower(f"M = {frame['M'].max()}: the minimum below the same members' mean", a, b)


def _pessimism(frame: pd.DataFrame) -> Comparisons:
    for noise, rows in frame[frame["task"] == "linear-mdp"].groupby("task.noise"):
        for name in LINEAR:
            what = f"Noise {noise:g}, mean over H and K: {look(name).label} below LinGreedy"
            yield lower(what, _by_seed(rows, name), _by_seed(rows, "lin-greedy"))


def _best_average(frame: pd.DataFrame) -> Comparisons:
    for kind, runs in control.final_rows(frame).groupby(control.source(frame["task"])):
        tasks = pd.Series(runs["task"].unique()).str.extract(NAME)
        theirs = published("table2").merge(tasks.rename(columns={"robot": "env"}))
        means = theirs.groupby("algorithm")["score"].mean()
        whole = runs[runs.groupby(["algorithm", "seed"])["task"].transform("nunique") == len(tasks)]
        for rival in BASELINES:
            what = f"Average score on {len(tasks)} {kind} tasks: {look(rival).label} below VIPeR"
            quoted = _both(*(means.get(name, np.nan) for name in (rival, "viper")))
            a, b = (_by_seed(whole, name, "score") for name in (rival, "viper"))
            yield lower(what, a, b, quoted)


def _not_d4rl(frame: pd.DataFrame) -> str:
    real = frame[(control.source(frame["task"]) == "d4rl") & (frame[".steps"] >= 1_000_000)]
    counts = real.groupby("algorithm")["task"].nunique().reindex([*BASELINES, "viper"])
    return (
        "" if (counts == 15).all() else "it needs seven methods on D4RL's 15 tasks, at full length"
    )


def _on_bandits(text: str, table: str, rivals: list[str]) -> Claim:
    def lacking(frame: pd.DataFrame) -> str:
        missing = {"cos", "exp", "mnist"} - set(frame["task"])
        return f"it lacks {', '.join(sorted(missing))}" if missing else ""

    return Claim(text, table, partial(_viper_beats, rivals, table != "tuned"), lacking)


CLAIMS = [
    _on_bandits("Neural beats linear", "figure3", LINEAR),
    _on_bandits("Neural-VIPeR beats NeuralGreedy and NeuraLCB", "figure3", NEURAL),
    Claim("Selection time is O(1), against NeuraLCB's O(K²)", "figure4", _growth),
    Claim("A larger M lowers sub-optimality", "figure5", _more_members),
    Claim("Pessimism beats greed on the linear MDP", "figure2", _pessimism),
    Claim("VIPeR has the best D4RL average", "table2", _best_average, _not_d4rl),
]
CHECKS = [
    _on_bandits("With equal tuning, Neural-VIPeR still leads", "tuned", NEURAL),
    _on_bandits("With equal tuning, it beats a plain ensemble", "tuned", ["neural-ensemble"]),
    Claim("The members' minimum beats their mean", "figure5", _minimum),
]
