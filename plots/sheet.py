"""A figure of panels, with one legend above and a caption below, that fits any width."""

import textwrap
from collections.abc import Sequence
from typing import Any, cast

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .style import RC
from .venues import VENUES

WIDTH = VENUES["icml"]
NARROWEST_PANEL = 1.3  # inches
LINE = 0.105  # inches, of the caption


class Sheet(Figure):
    def __init__(self, width: float, row_height: float, rows: int) -> None:
        super().__init__((width, rows * row_height), layout="constrained")
        self.row_height, self.panels_height = row_height, rows * row_height
        self.caption, self.extra_lines = "", list[Any]()
        self.recorded: list[tuple[Axes, pd.DataFrame]] = []
        self.variants: dict[str, dict[str, int]] = {}  # by algorithm

    def annotate(self) -> None:
        """Lay the titles, the legend and the caption out for the present width and panels."""
        for ax in self.axes:
            place: Any = ax.get_subplotspec()
            inches = self.get_figwidth() * len(place.colspan) / place.get_gridspec().ncols
            ax.set_title(textwrap.fill(ax.get_title(), int(15 * inches)))
        self.legends.clear()
        lines = [*(line for ax in self.axes for line in ax.lines), *self.extra_lines]
        handles = {str(line.get_gid()): line for line in lines if line.get_gid()}
        letters, rows = int(self.get_figwidth() * 19), 0
        if handles:
            fit = max(1, letters * 7 // 8 // (max(map(len, handles)) + 7))
            rows = -(-len(handles) // fit)
            columns = -(-len(handles) // rows)
            labels = [textwrap.fill(name, letters * 3 // 4 - 5) for name in handles]
            rows += sum(label.count("\n") for label in labels)
            self.legend(handles.values(), labels, loc="outside upper center", ncols=columns)
        text = textwrap.wrap(self.caption, letters)
        self.supxlabel("\n".join(text), x=0.01, ha="left", fontsize=6.3, color="0.25")
        self.set_figheight(round(self.panels_height + 0.4 + 0.14 * rows + LINE * len(text), 1))

    def arrange(self, width: float, panel: int | None = None) -> None:
        """Change the width, and keep only one panel, counted from 1, if it is given."""
        axes, label = self.axes, ""
        columns = max(ax.get_gridspec().ncols for ax in axes)  # pyright: ignore[reportOptionalMemberAccess]
        if panel is not None or columns * NARROWEST_PANEL > width:
            kept = axes if panel is None else [axes[panel - 1]]
            columns = max(1, min(len(kept), int(width / NARROWEST_PANEL)))
            cells = self.add_gridspec(-(-len(kept) // columns), columns)
            for ax in axes:
                place: Any = ax.get_subplotspec()
                label = ax.get_ylabel() or ("" if place.is_first_col() else label)  # its row's
                if ax not in kept:
                    ax.remove()
                    continue
                ax.set_subplotspec(cells[kept.index(ax)])
                if kept.index(ax) % columns == 0 and not ax.get_ylabel():
                    ax.set_ylabel(label)
            self.panels_height = cells.nrows * min(self.row_height, 1.1 * width / columns)
        if width / columns < 1.5:
            for ax in self.axes:
                ax.tick_params("x", labelrotation=40)
        self.set_figwidth(width)
        self.annotate()

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """In our style, fonts included, also when a user saves it."""
        with mpl.rc_context(RC):
            super().savefig(*arguments, **options)

    def values(self) -> pd.DataFrame:
        """Every plotted point."""
        parts = [
            points.assign(panel=1 + self.axes.index(ax), title=ax.get_title().replace("\n", " "))
            for ax, points in self.recorded
            if ax in self.axes
        ]
        columns = ["panel", "title", "series", "against", "x", "value", "low", "high", "n"]
        return pd.concat([pd.DataFrame(), *parts]).reindex(columns=columns)


def record(ax: Axes, points: pd.DataFrame, series: Any, x: str | None = None) -> None:
    """Note what was drawn. `points` has `value`, and may have `low`, `high`, `n` and `x`."""
    noted = points.assign(series=series, against=x and x.rpartition(".")[2], x=points.get(x))
    cast(Sheet, ax.figure).recorded.append((ax, noted))


def variant_number(ax: Axes, algorithm: str, variant: str) -> int:
    """The same in every panel, since they share one legend."""
    numbers = cast(Sheet, ax.figure).variants.setdefault(algorithm, {})
    return numbers.setdefault(variant, len(numbers))


def grid(panels: int, columns: int, height: float = 2.1) -> tuple[Sheet, list[Axes]]:
    """`height` is that of one row, in inches."""
    columns = min(panels, columns)
    rows = -(-panels // columns)
    sheet = Sheet(WIDTH * 0.6 if columns == 1 else max(WIDTH, 1.5 * columns), height, rows)
    return sheet, [sheet.add_subplot(rows, columns, i + 1) for i in range(panels)]


def finish(sheet: Sheet, frame: pd.DataFrame, caption: str, extra: Sequence[Any] = ()) -> Sheet:
    """Add the legend, with any `extra` lines, and all that a reader needs to judge the numbers."""
    failed = int((frame["status"] == "failed").sum())
    warning = f"{failed} failed run{'s are' if failed > 1 else ' is'} left out." if failed else ""
    sheet.caption = " ".join(filter(None, [caption, warning, *frame["note"].unique()]))
    sheet.extra_lines = list(extra)
    sheet.annotate()
    return sheet
