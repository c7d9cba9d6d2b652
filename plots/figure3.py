"""Figure 3: sub-optimality against K on the bandits, alone and under the published values."""

import pandas as pd

from .curves import draw_curves, draw_published, log_y
from .drawing import Drawing
from .intervals import band_caption, summarise
from .markup import as_text
from .quoted import BESIDE_PUBLISHED, published
from .series import label, typed_name
from .sheet import Sheet, finish, grid

TITLES = {
    "cos": "cos(3 s·θ)",
    "exp": "exp(-10 (s·θ)²)",
    "mnist": "MNIST",
    "mnist-5k": "mnist-5k (stand-in for MNIST)",
}


def draw(frame: pd.DataFrame) -> Drawing:
    summary = summarise(label(frame, "K"), "K")
    quoted = published("figure3").rename(columns={"suboptimality": "published"})
    figures = {"": _figure(frame, summary), "-published": _figure(frame, summary, quoted)}
    return Drawing(figures, _table(summary, quoted))


def _figure(
    frame: pd.DataFrame, summary: pd.DataFrame, quoted: pd.DataFrame | None = None
) -> Sheet:
    panels = [rows for _, rows in summary.groupby(["panel", "title"], sort=False)]
    figure, axes = grid(len(panels), 3)
    legend = []
    for ax, rows in zip(axes, panels, strict=True):
        title, task = rows["title"].iloc[0], rows["task"].iloc[0]
        draw_curves(ax, rows, "K")
        if quoted is not None:
            theirs = quoted[(quoted["task"] == task) & (quoted["K"] <= rows["K"].max())]
            theirs = theirs[theirs["algorithm"].isin(rows["algorithm"])]
            legend = [draw_published(ax, theirs, "K", "published")]
        log_y(ax, rows)
        ax.set_title(TITLES.get(title, str(title)))
    axes[0].set_ylabel("Sub-optimality")
    return finish(figure, frame, band_caption(summary), legend)


def _table(summary: pd.DataFrame, quoted: pd.DataFrame) -> str:
    last = summary.groupby("panel")["K"].transform("max")
    shown = summary[(summary["K"] == 1000) | (summary["K"] == last)]
    table = shown.merge(quoted, "left", ["task", "algorithm", "K"])
    table = table.assign(
        task=table["title"],
        algorithm=list(map(typed_name, table["algorithm"], table["variant"], strict=True)),
        ours=table["value"],
        ratio=(table["value"] / table["published"]).round(2),
    )
    columns = ["task", "algorithm", "K", "ours", "low", "high", "n", "published", "ratio"]
    return f"{BESIDE_PUBLISHED}\n{as_text(table[columns])}"
