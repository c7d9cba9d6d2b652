"""Table 2: final scores on the control tasks, with the published ones quoted beside them."""

import pandas as pd

from . import aggregate, control, markup
from .drawing import Drawing
from .quoted import published
from .series import curve_name, label, pooled
from .style import look

LEVELS = ["random", "medium", "medium-replay", "medium-expert", "expert"]
NAME = r"^(?:d4rl|recipe)/(?P<robot>[a-z0-9]+)-(?P<level>.+?)(?:-v2)?$"
LEGEND = (
    "Normalised score: mean ± standard deviation over seeds (n). † counts diverged runs, which are "
    "in the mean. Columns marked quoted are from the paper's Table 2, on D4RL's own data after "
    "1,000,000 updates; it takes its baselines from Bai et al. (2022)."
)


def draw(frame: pd.DataFrame) -> Drawing:
    runs = label(control.final_rows(pooled(frame)), "step")
    runs = runs.join(runs["task"].str.extract(NAME))
    runs["method"] = list(map(curve_name, runs["algorithm"], runs["variant"], strict=True))
    order = runs["level"].map({level: place for place, level in enumerate(LEVELS)})
    runs = runs.assign(order=order).sort_values(["order", "robot"], kind="stable")
    methods, quoted = list(runs["method"].unique()), published("table2")
    blocks, summarised = list[pd.DataFrame](), dict[str, dict[str, aggregate.Summary]]()
    for kind, rows in runs.groupby(control.source(runs["task"]), sort=False):
        blocks.append(_block(str(kind), rows, methods, quoted))
        if summaries := aggregate.summaries(rows):
            estimates = {method: str(summary.iqm) for method, summary in summaries.items()}
            blocks.append(pd.DataFrame([{"Task": f"IQM ({kind})"} | estimates]))
            summarised[str(kind)] = summaries
    table, legend = pd.concat(blocks).fillna("-"), [LEGEND]
    figures = {"-curves": control.learning_curves(frame)}
    if summarised:
        figures["-profile"] = aggregate.figure(frame, summarised)
        legend.append(aggregate.LEGEND)
    caption = " ".join([*legend, control.caption(frame), *frame["note"].unique()]).strip()
    texts = {"md": markup.markdown(table, caption), "tex": markup.booktabs(table, caption)}
    return Drawing(figures, texts["md"].rstrip(), texts)


def _block(kind: str, runs: pd.DataFrame, methods: list[str], quoted: pd.DataFrame) -> pd.DataFrame:
    """One kind of data, with an average of its own: kinds are never averaged together."""
    cells, means = list[dict[str, str]](), list[dict[str, float]]()
    for title, task in runs.groupby("title", sort=False):
        y, first = control.measured(task), task.iloc[0]
        logged = task[f"data_{y}"].mean() if f"data_{y}" in task else float("nan")
        numbers = {"Logged episodes": logged}
        row = {"Task": f"{title} (raw return)" if y == "return" else str(title)}
        row["Logged episodes"] = "-" if pd.isna(logged) else f"{logged:z.1f}"
        for method in methods:
            own = task[task["method"] == method]
            row[method], numbers[method] = _cell(own, y), own[y].mean()
        theirs = quoted[(quoted["env"] == first["robot"]) & (quoted["level"] == first["level"])]
        for record in theirs.to_dict("records"):
            column = f"{look(record['algorithm']).label} (quoted)"
            row[column], numbers[column] = f"{record['score']} ± {record['std']}", record["score"]
        cells.append(row)
        means.append(numbers if y == "score" else {})
    if len(cells) > 1:
        average = pd.DataFrame(means).mean(skipna=False).dropna()  # over all tasks, or not at all
        cells.append(
            {"Task": f"Average ({kind})"} | {str(k): f"{v:z.1f}" for k, v in average.items()}
        )
    return pd.DataFrame(cells)


def _cell(runs: pd.DataFrame, y: str) -> str:
    values, states = runs[y].dropna(), runs["status"].value_counts()
    text = "-" if values.empty else f"{values.mean():z.1f}"
    text += f" ± {values.std():.1f}" if len(values) > 1 else ""
    text += f" ({len(values)})" if len(values) else ""
    text += f" †{states['diverged']}" if "diverged" in states else ""
    return text + (f", {states['failed']} failed" if "failed" in states else "")
