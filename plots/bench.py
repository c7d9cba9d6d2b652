"""The speed comparison, as a table."""

import pandas as pd

from .drawing import Drawing
from .markup import as_text


def draw(frame: pd.DataFrame) -> Drawing:
    table = frame[["case", "shape"]].assign(
        **{
            "ours (us)": (frame["seconds"] * 1e6).round(),
            "plain (us)": (frame["plain_seconds"] * 1e6).round(),
            "limit (us)": (frame["limit_seconds"] * 1e6).round(1),
            "speed-up": (frame["plain_seconds"] / frame["seconds"]).round(1),
            "ours / limit": (frame["seconds"] / frame["limit_seconds"]).round(1),
        }
    )
    heading = (
        f"Medians on {frame['device'].iloc[0]}, {frame['threads'].iloc[0]} thread, float32. "
        "The limit is the arithmetic alone, at the rate of a large matrix product."
    )
    return Drawing({}, f"{heading}\n{as_text(table, '.7g')}")
