"""The usual measurement: fit, then score the policy."""

import math
from typing import Any

from .fitting import Fitter, WatchedPolicy


def measure(fitter: Fitter, algorithm: Any, K: int) -> list[dict[str, Any]]:
    policy, fit_seconds = fitter.timed_fit(algorithm, K)
    watched = WatchedPolicy(policy, fitter.task.spec)
    gap = fitter.task.suboptimality(watched, fitter.seed)
    if not math.isfinite(gap):
        raise FloatingPointError("the sub-optimality is NaN or infinite")
    return [{"suboptimality": gap, "fit_seconds": fit_seconds, "select_seconds": watched.seconds}]
