"""One page that sets each claim of the paper beside our stored results, with a verdict."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from . import markup
from .claims import CHECKS, CLAIMS, EXPONENT_TOLERANCE, Claim
from .series import spread

MIN_SEEDS = 3
PRESETS = ["paper", "long", "default"]  # the fullest first
RULE = f"""\
Each claim is a set of comparisons. Two of our methods are compared by their difference on the same
seeds, with its 95% Student t interval. The comparison *holds* if the whole interval is below 0,
*fails* if it is above, and is otherwise *unclear*. An exponent holds if its whole interval is
within {EXPONENT_TOLERANCE} of the claimed one, and fails if none of it is.

A claim is **reproduced** if all of its comparisons hold, and otherwise **not reproduced**. It is
**not tested at this budget** without its table, with fewer than {MIN_SEEDS} seeds, or where the
table lacks runs, data or a budget that it names. Published numbers are quoted from the authors."""
TUNED = """\
Run `viper-bench figure3 --preset tuned --out tuned`, and copy its table here as
figure3-tuned.parquet."""
COLUMNS = ["Comparison", "Published (quoted)", "Ours", "Difference", "Seeds", "Outcome"]


class Finding(NamedTuple):
    verdict: str
    detail: str
    body: str


def page(tables: Mapping[str, pd.DataFrame]) -> str:
    """`tables` are by file name."""
    claims, checks = ({c.text: finding(c, tables) for c in part} for part in (CLAIMS, CHECKS))
    parts = [
        "# Reproduction report\n\nWritten by `viper-bench report`, from the tables beside it.\n",
        _overview("The paper's claim", claims),
        _overview("Our own check, judged by the same rule", checks),
        f"## The rule\n\n{RULE}\n",
        *(f"## {text}: {f.verdict}\n\n{f.body}" for text, f in (claims | checks).items()),
    ]
    return "\n".join(parts)


def finding(claim: Claim, tables: Mapping[str, pd.DataFrame]) -> Finding:
    untested, name = "not tested at this budget", _source(claim.table, tables)
    if name is None:
        advice = TUNED if claim.table == "tuned" else f"Run `viper-bench {claim.table}`."
        return Finding(untested, "no table", f"{advice}\n")
    frame = spread(tables[name])
    rows = pd.DataFrame(claim.compare(frame), columns=COLUMNS)
    body = markup.markdown(rows, f"From {name}. {' '.join(frame['note'].unique())}")
    if short := claim.short_of_budget(frame) or _short_of_runs(rows["Seeds"]):
        return Finding(untested, short, body)
    counts = rows["Outcome"].value_counts().reindex(["holds", "unclear", "fails"], fill_value=0)
    detail = f"{counts['holds']} hold, {counts['unclear']} unclear, {counts['fails']} fail"
    return Finding("reproduced" if counts["holds"] == len(rows) else "not reproduced", detail, body)


def _short_of_runs(seeds: pd.Series[int]) -> str:
    if seeds.empty or seeds.min() == 0:
        return "runs are missing or failed"
    return f"it needs {MIN_SEEDS} seeds" if seeds.min() < MIN_SEEDS else ""


def _source(table: str, tables: Mapping[str, pd.DataFrame]) -> str | None:
    """The experiment's fullest table. A copy or changed settings test no claim of the paper."""
    plot, presets = ("figure3", ["tuned"]) if table == "tuned" else (table, PRESETS)
    found = {
        name: presets.index(first["preset"])
        for name, frame in tables.items()
        if (first := frame.iloc[0]).get("plot") == plot
        if name.removesuffix(".parquet") in (plot, f"{plot}-{first['preset']}")
        if first["preset"] in presets and "Set by the user" not in first["note"]
    }
    return min(found, key=found.__getitem__, default=None)


def _overview(heading: str, findings: Mapping[str, Finding]) -> str:
    rows = [(text, found.verdict, found.detail) for text, found in findings.items()]
    table = pd.DataFrame(rows, columns=[heading, "Verdict", "Comparisons"])
    return markup.markdown(table, "").rstrip() + "\n"
