"""The usual measurement: fit, then score the policy."""

import math
from typing import Any

from .fitting import Bench, WatchedPolicy


def measure(bench: Bench, algorithm: Any, K: int) -> list[dict[str, Any]]:
    policy, fit_seconds = bench.timed_fit(algorithm, K)
    watched = WatchedPolicy(policy, bench.task.spec)
    gap = bench.task.suboptimality(watched, bench.seed)
    if not math.isfinite(gap):
        raise FloatingPointError("the sub-optimality is NaN or infinite")
    return [{"suboptimality": gap, "fit_seconds": fit_seconds, "select_seconds": watched.seconds}]
