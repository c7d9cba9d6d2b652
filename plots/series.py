"""Sort rows into panels and curves by their settings. Unlike runs are never averaged together."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from .style import look

TASK = "task."  # prefix of the columns that hold a task's settings


def spread(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with a column for each setting: ".sigma", "task.noise", and plain m and M."""
    frame = frame.reset_index(drop=True)
    for column, prefix in (("settings", "."), ("task_settings", TASK)):
        parsed = {text: _flat(json.loads(text), prefix) for text in frame[column].unique()}
        table = pd.DataFrame([parsed[text] for text in frame[column]], dtype=object)
        frame = pd.concat([frame.drop(columns=table.columns, errors="ignore"), table], axis=1)
    return frame


def pooled(frame: pd.DataFrame) -> pd.DataFrame:
    """As one sweep, for a figure whose panels go by task. A run that several share counts once."""
    return frame.drop_duplicates(["key", "step"]).assign(panel="")


def setting_columns(frame: pd.DataFrame) -> list[str]:
    return ["K", "M", "m", *(name for name in frame.columns if name.startswith((".", TASK)))]


def varying(frame: pd.DataFrame, names: Iterable[str], within: Sequence[str]) -> list[str]:
    """Those of `names` that take several values inside some group."""
    groups = frame.groupby(list(within))
    return [name for name in names if groups[name].nunique().max() > 1]


def setting_name(column: str) -> str:
    return column.removeprefix(TASK).removeprefix(".")


def describe(frame: pd.DataFrame, names: Sequence[str]) -> pd.Series[str]:
    """Each row's values of `names`, as in "m = 32, sigma = 0.1"."""
    rows = zip(*(frame[name] for name in names), frame.index, strict=True)
    texts = [
        ", ".join(
            f"{setting_name(name)} = {str(value).removesuffix('.0')}"
            for name, value in zip(names, row, strict=False)
            if pd.notna(value)
        )
        for row in rows
    ]
    return pd.Series(texts, index=frame.index, dtype=str)


def label(frame: pd.DataFrame, x: str, facets: Sequence[str] = ()) -> pd.DataFrame:
    """Add `title`, which tells panels apart, and `variant`, which tells one method's curves apart.

    `frame` is from `spread`. The title names `facets`, and those task settings that vary.
    """
    frame = frame.reset_index(drop=True)
    others = [name for name in setting_columns(frame) if name != x and name not in facets]
    # How often a run is evaluated makes no other task.
    of_task = [name for name in others if name.startswith(TASK) and name != f"{TASK}evaluations"]
    frame["title"] = frame["variant"] = ""
    for _, rows in frame.groupby("task"):
        split = describe(rows, [*varying(rows, of_task, ["task"]), *facets])
        frame.loc[rows.index, "title"] = (rows["task"] + ", " + split).str.removesuffix(", ")
    for _, rows in frame.groupby("algorithm"):
        own = varying(rows, others, ["title"])
        frame.loc[rows.index, "variant"] = describe(rows, own)
    return frame


def curve_name(algorithm: str, variant: str) -> str:
    return f"{look(algorithm).label} ({variant})" if variant else look(algorithm).label


def typed_name(algorithm: object, variant: object) -> str:
    """As the command line spells it."""
    return f"{algorithm} {variant}".strip()


def _flat(settings: dict[str, Any], prefix: str) -> dict[str, Any]:
    """m and M keep their columns. A null is a value like any other."""

    def scalar(value: Any) -> Any:
        return value if isinstance(value, int | float | str) else str(value).lower()

    own = ("m", "M") if prefix != TASK else ()
    return {key if key in own else prefix + key: scalar(value) for key, value in settings.items()}
