"""Figure 2: episodic tasks. The linear MDP by horizon and noise, then the non-linear task."""

import numpy as np
import pandas as pd

from .curves import draw_curves, log_x, log_y
from .drawing import Drawing
from .intervals import band_caption, interval, log_slope, summarise
from .markup import as_text
from .series import label, pooled, typed_name
from .sheet import WIDTH, Sheet, finish

COLUMNS = 4
CURVE = ["title", "algorithm", "variant"]


def draw(frame: pd.DataFrame) -> Drawing:
    rows = label(pooled(frame), "K")
    is_linear = rows["task"] == "linear-mdp"
    # Most seeds of the linear MDP reach exactly 0, so a mean would show only the unlucky ones.
    medians = summarise(rows[is_linear], "K", statistic="median")
    means = summarise(rows[~is_linear], "K")
    small, large = ([p for _, p in s.groupby("title", sort=False)] for s in (medians, means))
    upper, lower = -(-len(small) // COLUMNS), -(-len(large) // 2)
    figure = Sheet(WIDTH, 1.65, upper + lower)
    cells = figure.add_gridspec(upper + lower, COLUMNS, height_ratios=[3] * upper + [4] * lower)
    places = [cells[divmod(i, COLUMNS)] for i in range(len(small))]
    places += [cells[upper + i // 2, i % 2 * 2 : i % 2 * 2 + 2] for i in range(len(large))]
    for index, (place, panel) in enumerate(zip(places, small + large, strict=True)):
        ax = figure.add_subplot(place)
        draw_curves(ax, panel, "K")
        log_x(ax, panel["K"])
        log_y(ax, panel)
        ax.set_title(_short(panel["title"].iloc[0]))
        if place.is_first_col():
            ax.set_ylabel(f"{'Median' if index < len(small) else 'Mean'} sub-optimality")
    captions = (
        [f"Linear MDP, by horizon H and reward noise: {band_caption(medians, 'median')}"]
        if small
        else []
    )
    captions += [f"cos-mdp: {band_caption(means)}"] if large else []
    tables = [_solved(medians)] if small else []
    tables += [_rates(rows[~is_linear])] if large else []
    return Drawing({"": finish(figure, frame, " ".join(captions))}, "\n\n".join(tables))


def _short(title: str) -> str:
    return (
        title.replace("linear-mdp, horizon", "H")
        .replace("adaptive = False", "fixed behaviour")
        .replace("adaptive = True", "adaptive behaviour")
    )


def _solved(medians: pd.DataFrame) -> str:
    def first_zero(curve: pd.DataFrame) -> str:
        solved = curve.loc[curve["K"] > np.max([0, *curve["K"][~(curve["value"] <= 0)]]), "K"]
        return str(solved.min()) if len(solved) else f"over {curve['K'].max()}"

    table = pd.DataFrame(
        {"task": panel["title"].iloc[0]}
        | {
            typed_name(*name): first_zero(curve)
            for name, curve in panel.groupby(CURVE[1:], sort=False)
        }
        for _, panel in medians.groupby("title", sort=False)
    )
    return f"K from which the median sub-optimality stays at 0.\n{as_text(table)}"


def _rates(rows: pd.DataFrame) -> str:
    """At the last K: each method's mean, and its excess over Neural-VIPeR's on the same seeds."""
    lines: list[dict[str, str]] = []
    for title, panel in rows.groupby("title", sort=False):
        last = panel[panel["K"] == panel["K"].max()].set_index("seed")
        viper = last.loc[last["algorithm"] == "neural-viper", "suboptimality"]
        for (algorithm, variant), curve in panel.groupby(CURVE[1:], sort=False):
            own = last.loc[(last["algorithm"] == algorithm) & (last["variant"] == variant)]
            slopes = [log_slope(seed, "K", "suboptimality") for _, seed in curve.groupby("seed")]
            paired = algorithm != "neural-viper" and len(viper) and viper.index.is_unique
            lines.append(
                {
                    "task": _short(str(title)),
                    "algorithm": typed_name(algorithm, variant),
                    "at the last K": interval(own["suboptimality"]),
                    "minus neural-viper": interval(own["suboptimality"] - viper) if paired else "-",
                    "log-log slope": interval(pd.Series(slopes)),
                }
            )
    return f"Means with 95% intervals over seeds.\n{as_text(pd.DataFrame(lines))}"
