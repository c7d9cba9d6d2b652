"""The comparison with d3rlpy, as two tables."""

import pandas as pd

from . import markup
from .drawing import Drawing
from .style import look


def draw(frame: pd.DataFrame) -> Drawing:
    frame = frame.assign(Method=[look(name).label for name in frame["algorithm"]])
    text = _times(frame.dropna(subset="seconds"))
    if len(fits := frame.dropna(subset="return")):
        text += f"\n{_scores(fits)}"
    return Drawing({}, text.rstrip(), {"md": text})


def _times(rows: pd.DataFrame) -> str:
    theirs, ours = rows["peer_seconds"], rows["seconds"]
    numbers = {
        "Ours, ms": 1000 * ours,
        "d3rlpy, ms": 1000 * theirs,
        "Speed-up": theirs / ours,
        "Without d3rlpy's sampling": (theirs - rows["peer_sampling"]) / ours,
    }
    table = rows[["Method"]].assign(
        **{"Our precision": rows["precision"]},
        **{name: column.map("{:.1f}".format) for name, column in numbers.items()},
    )
    return markup.markdown(
        table,
        f"Median time for one update, batch included, on {rows['task'].iloc[0]} at width "
        f"{rows['m'].iloc[0]}, on one thread of {rows['device'].iloc[0]}. d3rlpy is in float32.",
    )


def _scores(rows: pd.DataFrame) -> str:
    y = "score" if rows["score"].notna().all() else "return"
    groups = rows.groupby(["Method", "library", "precision"], sort=False)[y]
    summary = groups.agg(["mean", "std", "min", "max"]).map("{:.1f}".format).assign(n=groups.size())
    return markup.markdown(
        summary.reset_index().rename(columns=lambda name: name if name == "n" else name.title()),
        f"Final {y} over n seeds, at width {rows['m'].iloc[0]} after {rows['step'].max():,.0f} "
        "updates.",
    )
