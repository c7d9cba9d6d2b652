"""Time calls with pytest-benchmark, from a program rather than from a test suite."""

import contextlib
import io
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pytest
import torch


class Timing(NamedTuple):
    """Seconds for one call."""

    median: float
    q1: float
    q3: float
    rounds: int


def time_calls(
    calls: Mapping[str, Callable[[], object]], seconds: float, device: str
) -> dict[str, Timing]:
    """One after the other, each warmed up and then repeated for `seconds`, at least 5 times."""
    session, output = _Session(calls, device), io.StringIO()
    # No configuration, conftest or other plug-in of the user's may join in.
    isolated = ["-c", os.devnull, "--noconftest", "--disable-plugin-autoload", "--assert=plain"]
    plugins = ["-p", "no:cacheprovider", "-p", "pytest_benchmark.plugin", "--import-mode=importlib"]
    options = ["--benchmark-min-rounds=5", f"--benchmark-max-time={seconds}", "-x", "-s"]
    with contextlib.redirect_stdout(output), pytest.MonkeyPatch.context() as environment:
        for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_XDIST_WORKER"):
            environment.delenv(name, raising=False)
        root = f"--rootdir={os.path.dirname(__file__)}"  # noqa: PTH120
        pytest.main([__file__, root, *isolated, *plugins, *options], plugins=[session])
    if session.timings.keys() != calls.keys():
        raise RuntimeError(f"the timing failed:\n{output.getvalue()}")
    return session.timings


class _Session:
    def __init__(self, calls: Mapping[str, Callable[[], object]], device: str) -> None:
        self.calls, self.device, self.timings = calls, device, dict[str, Timing]()

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        metafunc.parametrize("case", [(self, name) for name in self.calls])


def test_call(benchmark: Any, case: tuple[_Session, str]) -> None:
    """The test that `time_calls` has pytest collect from this file."""
    session, name = case
    call, device = session.calls[name], session.device
    # The calibration calls, which do not count, are the warm-up.
    benchmark(call if device == "cpu" else lambda: (call(), torch.cuda.synchronize(device)))
    stats = benchmark.stats.stats
    session.timings[name] = Timing(stats.median, stats.q1, stats.q3, stats.rounds)
