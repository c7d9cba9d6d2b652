"""Time calls with pytest-benchmark, from a program rather than from a test suite."""

import contextlib
import io
import math
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pytest
import torch

TURNS = 5


class Timing(NamedTuple):
    """Seconds for one call."""

    median: float
    q1: float
    q3: float
    rounds: int


def time_calls(
    calls: Mapping[str, Callable[[], object]], seconds: float, device: str
) -> dict[str, Timing]:
    """Each is warmed up, and then repeated for `seconds`, or once a turn if that is longer.

    The calls take turns, so that a change in the machine's speed falls on all of them.
    """
    session, output = _Session(calls, seconds, device), io.StringIO()
    # No configuration, conftest or other plug-in of the user's may join in.
    isolated = ["-c", os.devnull, "--noconftest", "--disable-plugin-autoload", "--assert=plain"]
    plugins = ["-p", "no:cacheprovider", "-p", "pytest_benchmark.plugin", "--import-mode=importlib"]
    with contextlib.redirect_stdout(output), pytest.MonkeyPatch.context() as environment:
        for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_XDIST_WORKER"):
            environment.delenv(name, raising=False)
        root = f"--rootdir={os.path.dirname(__file__)}"  # noqa: PTH120
        failed = pytest.main([__file__, root, *isolated, *plugins, "-x", "-s"], plugins=[session])
    if failed:
        raise RuntimeError(f"the timing failed:\n{output.getvalue()}")
    timed = {name: np.concatenate(turns[1:]) for name, turns in session.turns.items()}
    return {
        name: Timing(*np.quantile(times, [0.5, 0.25, 0.75]).tolist(), rounds=len(times))
        for name, times in timed.items()
    }


class _Session:
    def __init__(self, calls: Mapping[str, Callable[[], object]], seconds: float, device: str):
        self.calls, self.seconds, self.device = calls, seconds, device
        self.turns = {name: list[list[float]]() for name in calls}  # the first is the warm-up

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        metafunc.parametrize("case", [(self, name) for name in self.calls] * (1 + TURNS))


def test_call(benchmark: Any, case: tuple[_Session, str]) -> None:
    """One turn: the test that `time_calls` has pytest collect from this file."""
    session, name = case
    call, device, turns = session.calls[name], session.device, session.turns[name]
    finished = call if device == "cpu" else lambda: (call(), torch.cuda.synchronize(device))
    rounds = math.ceil(session.seconds / TURNS / np.median(turns[-1])) if turns else 1
    benchmark.pedantic(finished, rounds=rounds)
    turns.append(benchmark.stats.stats.data)
