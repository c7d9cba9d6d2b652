import sys
from types import SimpleNamespace

import pandas as pd
import pytest
from viper_bench.benchmarks import peers
from viper_bench.benchmarks.choice import Choice
from viper_bench.envs.errors import InputError
from viper_bench.plots.render import draw

# It speaks the peer's protocol, takes a second for each update, and learns to do nothing.
STAND_IN = f"""#!{sys.executable}
import json, sys
for line in sys.stdin:
    actor = {{"weights": [[[0, 0, 0]] * 11], "biases": [[0, 0, 0]]}}
    training = json.loads(line)[0] == "train"
    print(json.dumps({{"seconds": 1, "sampling": 0.5}} if training else actor), flush=True)
"""


@pytest.fixture
def task():
    return Choice.resolve("task", "recipe/hopper-medium", {"fraction": 0.001, "episodes": 1})


def test_both_sides_are_timed_and_scored(task, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text(STAND_IN)
    python.chmod(0o755)
    monkeypatch.setattr(peers, "TIMED", {"cql": (1, {"m": 8})})
    monkeypatch.setattr(peers, "SCORED_SETTINGS", {"m": 8, "steps": 2})
    rows = pd.DataFrame(peers.times(python, task) + peers.scores(python, task, ("iql", 0)))
    theirs = rows[rows["library"] == "d3rlpy"]
    idle = SimpleNamespace(act=lambda states: states[:, :3] * 0)
    assert theirs["return"].item() == task.build().mean_return(idle, 0)
    text = draw(rows.assign(task="t", status="ok", plot="peers", device="cpu")).summary
    assert f"| 1000.0     | {1 / rows['seconds'][0]:.1f}" in text
    assert "| IQL    | d3rlpy" in text


def test_an_interpreter_without_d3rlpy_is_explained(task):
    with pytest.raises(InputError, match="No module named 'd3rlpy'"):
        peers.times(sys.executable, task)
