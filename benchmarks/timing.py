"""Figure 4's measurement: building the confidence set, and choosing actions, timed apart."""

import itertools
from collections.abc import Callable
from typing import Any

import torch

from .fitting import Fitter, WatchedPolicy
from .stopwatch import time_calls

SECONDS_PER_PART = 0.4


def measure(fitter: Fitter, algorithm: Any, K: int) -> list[dict[str, Any]]:
    policy, fit_seconds = fitter.timed_fit(algorithm, K)
    data, states = fitter.log.first(K), fitter.task.test_states(fitter.seed)
    WatchedPolicy(policy, data.spec).act(states[:10])
    singles = itertools.cycle(states[:, None])  # a context may be easy or hard: take them in turn
    parts: dict[str, Callable[[], object]] = {
        # Shared training has reached K already, so this fit does only what follows it.
        "build": lambda: fitter.fit(algorithm, data),
        "one": lambda: policy.act(next(singles), 0),
        "batch": lambda: policy.act(states, 0),
    }
    timings = time_calls(parts, SECONDS_PER_PART, getattr(algorithm, "device", "cpu"))
    common = {"fit_seconds": fit_seconds, "select_seconds": timings["batch"].median}
    common |= {"threads": torch.get_num_threads(), "build_includes_training": not fitter.training}
    return [
        common | {"part": part, "seconds": t.median, "q1": t.q1, "q3": t.q3, "rounds": t.rounds}
        for part, t in timings.items()
    ]
