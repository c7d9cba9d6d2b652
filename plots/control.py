"""What every figure and table of control runs shares: final rows, captions, learning curves."""

import json

import pandas as pd

from .curves import Y_NAMES, draw_curves
from .intervals import band_caption, summarise
from .series import label, pooled
from .sheet import Sheet, finish, grid, record
from .style import look

SOURCES = {
    "d4rl": "D4RL's original v2 files",
    "recipe": "recipe/ data, made locally by our own SAC policies and not D4RL's files",
    "minari": "Minari data sets",
}


def source(tasks: pd.Series[str]) -> pd.Series[str]:
    return tasks.str.extract("^(d4rl|recipe|minari)[/:]", expand=False)


def final_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """One row for each run: a learning curve's last, never its best."""
    return frame[~frame["final"].isin([False])] if "final" in frame else frame


def measured(rows: pd.DataFrame) -> str:
    """The column that says how good a policy on this task is."""
    return next((y for y in ("score", "return") if rows[y].notna().any()), "suboptimality")


def caption(frame: pd.DataFrame) -> str:
    """The data, the simulator and the budget. Empty without control runs."""
    runs = final_rows(frame).dropna(subset="step")
    if runs.empty:
        return ""
    mujoco = sorted({json.loads(text).get("mujoco", "?") for text in runs["libraries"]})
    text = (
        f"Data: {'; '.join(SOURCES[kind] for kind in source(runs['task']).unique())}. "
        f"Final deterministic policies, on {', '.join(runs['env'].unique())} "
        f"(MuJoCo {', '.join(mujoco)})."
    )
    for column, name in ((".steps", "Updates"), ("m", "Width"), ("precision", "Precision")):
        if values := _listed(runs, column):
            text += f" {name}: {values}."
    if len(viper := runs[runs["algorithm"] == "viper"]):
        text += f" VIPeR's penalty: {_listed(viper, '.penalty')}; "
        text += f"its cloning weight, which is 0 in the paper: {_listed(viper, '.cloning')}."
    for algorithm, count in (
        runs.loc[runs["status"] == "diverged", "algorithm"].value_counts().items()
    ):
        text += (
            f" {look(str(algorithm)).label} diverged in {count} of its runs, scored at the stop."
        )
    return text


def learning_curves(frame: pd.DataFrame) -> Sheet:
    rows = label(_continued(pooled(frame).dropna(subset="step")), "step")
    panels = [panel for _, panel in rows.groupby("title", sort=False)]
    figure, axes = grid(len(panels), 3)
    # On two or three seeds, a t interval would cover the whole panel.
    summaries = [summarise(panel, "step", measured(panel), extremes=True) for panel in panels]
    for ax, panel, summary in zip(axes, panels, summaries, strict=True):
        y = measured(panel)
        draw_curves(ax, summary, "step")
        logged = panel[f"data_{y}"].mean()
        ax.axhline(logged, color="0.4", linestyle=":", linewidth=0.8, gid="Logged episodes")
        record(ax, pd.DataFrame({"value": [logged]}), "Logged episodes")
        shown = pd.concat([panel[y], pd.Series([0, logged])])
        room = 0.1 * (shown.max() - shown.min()) or 1
        ax.set(title=panel["title"].iloc[0], ylim=(shown.min() - room, shown.max() + room))
        ax.set(xlabel="Updates", ylabel=Y_NAMES[y])
        ax.locator_params("x", nbins=4)
    return finish(figure, frame, f"{band_caption(pd.concat(summaries))} {caption(frame)}")


def _continued(rows: pd.DataFrame) -> pd.DataFrame:
    """A diverged run keeps its last score for the evaluations that it did not reach."""
    parts = [rows[(rows["status"] != "diverged") | ~rows["final"].astype(bool)]]
    for _, last in final_rows(rows[rows["status"] == "diverged"]).groupby("key"):
        step, count = last["step"].iloc[0], last["task.evaluations"].iloc[0]
        total = last[".steps"].fillna(step).iloc[0] if ".steps" in last else step
        stops = {total * i // count for i in range(count + 1)}
        parts += [last.assign(step=stop) for stop in stops if stop >= step]
    return pd.concat(parts).sort_index(kind="stable")


def _listed(rows: pd.DataFrame, column: str) -> str:
    values = rows[column].dropna().unique() if column in rows else []
    return ", ".join(value if isinstance(value, str) else f"{value:,.10g}" for value in values)
