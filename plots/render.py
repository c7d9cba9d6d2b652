"""From a table of results to files."""

from collections.abc import Callable
from pathlib import Path

import matplotlib as mpl
import pandas as pd

from . import bench, figure2, figure3, figure4, figure5, peers, sweep, table2
from .curves import Drawing
from .series import spread
from .style import RC

PLOTS: dict[str, Callable[[pd.DataFrame], Drawing]] = {
    "bench": bench.draw,
    "figure2": figure2.draw,
    "figure3": figure3.draw,
    "figure4": figure4.draw,
    "figure5": figure5.draw,
    "peers": peers.draw,
    "sweep": sweep.draw,
    "table2": table2.draw,
}
NO_DATES = {"pdf": {"CreationDate": None}, "png": {}}  # so that a redraw gives the same bytes


def draw(frame: pd.DataFrame) -> Drawing:
    """The figures of an experiment's table, as matplotlib objects, and its summary."""
    if (frame["status"] == "failed").all():
        return Drawing({}, "No run finished, so there is nothing to draw.")
    with mpl.rc_context(RC):
        plot = PLOTS[frame["plot"].iloc[0]]
        return plot(spread(frame) if "settings" in frame else frame)


def render(frame: pd.DataFrame, table: Path) -> tuple[str, list[Path]]:
    """Write PDF, PNG and any text files beside `table`. Returns the summary and their paths."""
    drawing, paths = draw(frame), list[Path]()
    with mpl.rc_context(RC):
        for suffix, figure in drawing.figures.items():
            for kind, metadata in NO_DATES.items():
                paths.append(table.with_name(f"{table.stem}{suffix}.{kind}"))
                figure.savefig(paths[-1], metadata=metadata)
    for extension, text in drawing.texts.items():
        paths.append(table.with_suffix(f".{extension}"))
        paths[-1].write_text(text, encoding="utf-8")
    return drawing.summary, paths
