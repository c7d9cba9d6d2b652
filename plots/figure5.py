"""Figure 5: sub-optimality against M, for the minimum and the mean of the same members."""

import pandas as pd

from .curves import draw_curves, draw_published, log_x
from .drawing import Drawing
from .intervals import band_caption, summarise
from .markup import as_text
from .quoted import BESIDE_PUBLISHED, published
from .series import label, pooled
from .sheet import finish, grid


def draw(frame: pd.DataFrame) -> Drawing:
    summary = summarise(label(pooled(frame), "M", ["K"]), "M")
    quoted = published("figure5").rename(columns={"suboptimality": "published"})
    quoted["algorithm"] = "neural-viper"
    panels = list(summary.groupby("title", sort=False))
    figure, axes = grid(len(panels), 3, height=2.3)
    legend = []
    for ax, (title, rows) in zip(axes, panels, strict=True):
        draw_curves(ax, rows, "M")
        legend = [draw_published(ax, quoted, "M", "published")]
        log_x(ax, pd.concat([rows["M"], quoted["M"]]))
        ax.set(title=title, ylabel="Sub-optimality")
        ax.set_ylim(
            0, min(ax.get_ylim()[1], 2 * max(rows["value"].max(), quoted["published"].max()))
        )
    caption = f"{band_caption(summary)} The published points are for the minimum, at K = 900."
    table = summary.astype({"M": float}).merge(quoted, "left", ["algorithm", "M"])
    table.loc[table["variant"].str.contains("aggregate = mean"), "published"] = None
    table = table.rename(columns={"value": "ours"})
    columns = ["title", "algorithm", "variant", "M", "ours", "low", "high", "n", "published"]
    text = f"{BESIDE_PUBLISHED}\n{as_text(table[columns])}"
    return Drawing({"": finish(figure, frame, caption, legend)}, text)
