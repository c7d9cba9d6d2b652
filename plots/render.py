"""From a table of results to files."""

from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib as mpl
import pandas as pd

from . import bench, figure2, figure3, figure4, figure5, markup, peers, sweep, table2, tune
from .drawing import Drawing
from .series import spread
from .sheet import Sheet
from .style import RC, together
from .venues import VENUES

PLOTS: dict[str, Callable[[pd.DataFrame], Drawing]] = {
    "bench": bench.draw,
    "figure2": figure2.draw,
    "figure3": figure3.draw,
    "figure4": figure4.draw,
    "figure5": figure5.draw,
    "peers": peers.draw,
    "sweep": sweep.draw,
    "table2": table2.draw,
    "tune": tune.draw,
}
NO_DATES = {"pdf": {"CreationDate": None}, "png": {}}  # so that a redraw gives the same bytes


def draw(frame: pd.DataFrame) -> Drawing:
    """The figures of an experiment's table, as matplotlib objects, and its summary."""
    if (frame["status"] == "failed").all():
        return Drawing({}, "No run finished, so there is nothing to draw.")
    with mpl.rc_context(RC), together(frame["algorithm"].dropna()):
        plot = PLOTS[frame["plot"].iloc[0]]
        return plot(spread(frame) if "settings" in frame else frame)


def arranged(sheet: Sheet, venue: str | None, panel: int | None) -> Sheet:
    """At the venue's text width. A single panel takes half of it, or the whole of a column."""
    if venue is not None and venue not in VENUES:
        raise ValueError(f"unknown venue {venue!r}; choose from: {', '.join(VENUES)}")
    if panel is not None and not 1 <= panel <= len(sheet.axes):
        raise ValueError(f"the panels count from 1 to {len(sheet.axes)}, not {panel}")
    if venue or panel:
        width = VENUES[venue or "icml"]
        with mpl.rc_context(RC):
            sheet.arrange(width / 2 if panel and width > VENUES["icml-column"] else width, panel)
    return sheet


def render(
    frame: pd.DataFrame, table: Path, venue: str | None = None, panels: Sequence[int] = ()
) -> tuple[str, list[Path]]:
    """Write PDF, PNG, CSV and any text files beside `table`. Returns the summary and the paths."""
    paths, summary = list[Path](), ""
    for panel in panels or [None]:
        drawing = draw(frame)
        ending = f"-{venue}" * bool(venue) + f"-panel{panel}" * bool(panel)
        for suffix, sheet in drawing.figures.items():
            if len(sheet.axes) >= (panel or 0):
                stem = table.with_name(f"{table.stem}{suffix}{ending}")
                paths += _save(arranged(sheet, venue, panel), stem)
        for extension, text in drawing.texts.items():
            paths.append(table.with_suffix(f".{extension}"))
            paths[-1].write_text(text, encoding="utf-8")
        summary = drawing.summary
    return summary, list(dict.fromkeys(paths))


def _save(sheet: Sheet, stem: Path) -> list[Path]:
    paths = {kind: stem.with_name(f"{stem.name}.{kind}") for kind in (*NO_DATES, "values.csv")}
    for kind, metadata in NO_DATES.items():
        sheet.savefig(paths[kind], metadata=metadata)
    paths["values.csv"].write_text(markup.csv(sheet.values()), encoding="utf-8")
    return list(paths.values())
