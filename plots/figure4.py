"""Figure 4: time to build the confidence set and to choose actions, against K and against m."""

import pandas as pd

from .curves import draw_curves, draw_published, log_x, log_y
from .drawing import Drawing
from .intervals import log_slope
from .markup import as_text
from .quoted import published
from .series import label, typed_name
from .sheet import finish, grid

PARTS = {
    "build": "Build the confidence set",
    "one": "Act on one context",
    "batch": "Act on 1,000 contexts",
    "sum": "Build + 1,000 contexts",
}
TIMES = {"seconds": "value", "q1": "low", "q3": "high"}
PUBLISHED_PANELS = {"K": "a", "m": "b"}
CURVE = ["algorithm", "variant"]


def draw(frame: pd.DataFrame) -> Drawing:
    sweeps = [_summarise(rows) for _, rows in frame.groupby("panel", sort=False)]
    figure, axes = grid(len(sweeps) * len(PARTS), len(PARTS), height=1.7)
    beside, beside_axes = grid(len(sweeps), 2)
    quoted, slopes, legend = published("figure4"), list[pd.DataFrame](), []
    for index, (x, fixed, summary) in enumerate(sweeps):
        row = axes[index * len(PARTS) : (index + 1) * len(PARTS)]
        theirs = quoted[quoted["panel"] == PUBLISHED_PANELS[x]]
        legend = [draw_published(beside_axes[index], theirs, x, "seconds")]
        for ax, part in zip([*row, beside_axes[index]], [*PARTS, "sum"], strict=True):
            rows = summary[summary["part"] == part]
            draw_curves(ax, rows, x)
            log_x(ax, rows[x])
            log_y(ax, rows)
            ax.set_title(PARTS[part])
        for ax in (row[0], beside_axes[index]):
            ax.set_ylabel(f"Seconds{fixed}")
        slopes.append(_slopes(summary, x))
    caption = _caption(frame)
    source = "Published times are from a V100 server, at m = 64 and at K = 500."
    figures = {
        "": finish(figure, frame, caption),
        "-published": finish(beside, frame, f"{caption} {source}", legend),
    }
    heading = "Log-log slopes of the median time. Claimed: 2 in K for NeuraLCB, 0 for Neural-VIPeR."
    return Drawing(figures, f"{heading}\n{as_text(pd.concat(slopes))}")


def _summarise(rows: pd.DataFrame) -> tuple[str, str, pd.DataFrame]:
    """A panel's axis, what it holds fixed, and its medians over seeds."""
    x, other = ("m", "K") if rows["K"].nunique() == 1 < rows["m"].nunique() else ("K", "m")
    held = rows[other].dropna().unique()
    fixed = f", at {other} = {held[0]:.0f}" if len(held) == 1 else ""
    rows = label(rows[rows["status"] == "ok"], x).rename(columns=TIMES)
    if rows["title"].nunique() > 1:
        rows["variant"] = (rows["title"] + ", " + rows["variant"]).str.removesuffix(", ")
    keys, times = [*CURVE, x], list(TIMES.values())
    parts = rows.groupby([*keys, "part"], sort=False, dropna=False)[times].median().reset_index()
    whole = parts[parts["part"].isin(["build", "batch"])]
    sums = whole.groupby(keys, sort=False, dropna=False)[times].sum().reset_index()
    return x, fixed, pd.concat([parts, sums.assign(part="sum")])


def _slopes(summary: pd.DataFrame, x: str) -> pd.DataFrame:
    return pd.DataFrame(
        {"against": x, "algorithm": typed_name(*name)}
        | {part: round(log_slope(rows[rows["part"] == part], x, "value"), 2) for part in PARTS}
        for name, rows in summary.groupby(CURVE, sort=False)
    )


def _caption(frame: pd.DataFrame) -> str:
    ok = frame[frame["status"] == "ok"]
    threads, seeds = int(ok["threads"].max()), ok["seed"].nunique()
    whole = ok.loc[ok["build_includes_training"].astype(bool), "algorithm"].unique()
    stated = ok.dropna(subset="precision").groupby("precision", sort=False)["algorithm"].unique()
    precisions = "; ".join(f"{' and '.join(names)} in {kind}" for kind, names in stated.items())
    return (
        f"Median and quartiles of at least {int(ok['rounds'].min())} timed calls"
        + (f", then the median over n = {seeds} seeds" if seeds > 1 else "")
        + f", on {', '.join(ok['device'].unique())} with {threads} thread{'s' * (threads > 1)}; "
        + f"{precisions}. Training is not counted"
        + (f", except for {', '.join(whole)}." if len(whole) else ".")
    )
