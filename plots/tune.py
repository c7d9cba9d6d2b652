"""A search: each trial's loss, and each method's best."""

import numpy as np
import pandas as pd

from . import control
from .drawing import Drawing
from .markup import as_text
from .series import describe, setting_columns, varying

FLOOR = 1e-6  # a sub-optimality of 0 has no logarithm


def trial_name(sweep: str, trial: int) -> str:
    return f"{sweep} #{trial}"


def ranked(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each trial and method, best first. A trial with a failed run comes last.

    The loss is the geometric mean over K of the mean sub-optimality, or else minus the mean return.
    """
    runs, trial = control.final_rows(frame), ["panel", "algorithm"]
    means = runs.groupby([*trial, "K"], sort=False)[["suboptimality", "return"]].mean()
    logs = means.assign(suboptimality=np.log(means["suboptimality"].clip(lower=FLOOR)))
    overall = logs.groupby(trial, sort=False).mean()
    loss = overall["suboptimality"].map(np.exp).fillna(-overall["return"])
    failed = runs.assign(failed=runs["status"] == "failed").groupby(trial, sort=False)["failed"]
    trials = loss.mask(failed.any(), np.inf).rename("loss").reset_index()
    parts = trials["panel"].str.rpartition(" #")
    trials = trials.assign(sweep=parts[0], trial=parts[2].astype(int))
    return trials.sort_values(["sweep", "algorithm", "loss"], kind="stable")


def draw(frame: pd.DataFrame) -> Drawing:
    trials = ranked(frame).merge(frame.drop_duplicates(["panel", "algorithm"]))
    names = [name for name in setting_columns(trials) if name != "K"]
    best = pd.DataFrame(
        {
            "sweep": sweep,
            "algorithm": algorithm,
            "trials": len(rows),
            "best": rows["loss"].min(),
            "median": rows["loss"].median(),
            "winner": describe(rows, varying(rows, names, ["sweep"])).iloc[0],
        }
        for (sweep, algorithm), rows in trials.groupby(["sweep", "algorithm"], sort=False)
    )
    heading = (
        "The loss is the geometric mean over K of the mean sub-optimality, or minus the mean "
        f"return, on seeds {frame['seed'].min()} to {frame['seed'].max()}. The best is optimistic."
    )
    return Drawing({}, f"{heading}\n{as_text(best)}")
