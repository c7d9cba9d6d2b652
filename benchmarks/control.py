"""The measurement on a control task: train, and evaluate and checkpoint at intervals."""

import contextlib
import time
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms import policy_file
from ..algorithms.base import ControlAlgorithm, Progress
from ..envs.control_task import ControlTask
from ..envs.data import Floats
from . import checkpoint
from .fitting import seed_globals


def measure(
    task: ControlTask, algorithm: ControlAlgorithm, K: int, seed: int, saved: Path, policy: Path
) -> list[dict[str, Any]]:
    """A row for each evaluation. `saved` is the checkpoint, and `policy` receives the last one."""
    data = task.log(K, seed)
    resume, curve = checkpoint.load(saved)
    seed_globals(seed)
    began = time.perf_counter()
    for progress in algorithm.train(data, seed, task.evaluations, resume):
        seconds = time.perf_counter() - began + (curve[-1]["fit_seconds"] if curve else 0)
        achieved = _mean_return(task, progress, seed)
        curve.append(
            {
                "step": progress.checkpoint.step,
                "return": achieved,
                "score": task.score(achieved),
                "value": progress.value,
                "fit_seconds": seconds,
                "status": "diverged" if progress.diverged else "ok",
            }
        )
        policy.parent.mkdir(exist_ok=True)
        with contextlib.suppress(policy_file.UnsavableError):  # a user's need not be plain data
            policy_file.save(progress.policy, policy)
        if not progress.diverged:
            checkpoint.save(saved, progress.checkpoint, curve)
        began = time.perf_counter()
    logged = float(data.returns().mean())
    common = {"status": curve[-1]["status"], "env": task.header.env.id, "transitions": len(data)}
    common |= {"data_return": logged, "data_score": task.score(logged)}
    return [row | common | {"final": row is curve[-1]} for row in curve]


def _mean_return(task: ControlTask, progress: Progress, seed: int) -> float:
    """A diverged run is scored too, so that it counts in every mean. NaN actions count as 0."""

    class Defined:
        def act(self, states: Floats, /) -> Floats:
            with np.errstate(all="ignore"):
                return np.nan_to_num(progress.policy.act(states))

    return task.mean_return(Defined() if progress.diverged else progress.policy, seed)
