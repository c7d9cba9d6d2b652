import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from distributed import Scheduler
from distributed.deploy import SpecCluster
from viper_bench.benchmarks import api, devices

TIMES = ["fit_seconds", "select_seconds"]
STALLING = """
import os, time
from dataclasses import dataclass
from pathlib import Path

from helper import FOLDER
from viper_bench.algorithms.lin_greedy import LinGreedy

@dataclass(frozen=True)
class Stalling(LinGreedy):
    def fit(self, data, seed):
        if seed == 1 and Path(FOLDER, "stall").exists():
            Path(FOLDER, "stall").unlink()
            Path(FOLDER, f"stalled-{os.getppid()}-{os.getpid()}").touch()
            time.sleep(600)
        return super().fit(data, seed)
"""


@pytest.fixture
def dask(tmp_path):
    """A scheduler, and two worker processes with empty working and data folders."""
    options = {"host": "127.0.0.1", "port": 0, "dashboard": False}
    scheduler = {"cls": Scheduler, "options": options | {"dashboard_address": "127.0.0.1:0"}}
    (tmp_path / "far").mkdir()
    with SpecCluster(scheduler=scheduler) as cluster, pytest.MonkeyPatch.context() as patch:
        for name in ("VIPER_BENCH_DATA", "MINARI_DATASETS_PATH"):
            patch.setenv(name, str(tmp_path / "far"))
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        command += ["--nthreads=1", "--no-nanny", "--local-directory=."]
        workers = [subprocess.Popen(command, cwd=tmp_path / "far") for _ in range(2)]
        patch.undo()
        yield cluster.scheduler_address, {worker.pid: worker for worker in workers}
        for worker in workers:
            worker.kill()
            worker.wait()


def test_dask_survives_a_killed_worker_and_equals_a_local_run(dask, tmp_path, cli):
    address, workers = dask
    Path("stalling.py").write_text(STALLING)
    Path("helper.py").write_text(f"FOLDER = {str(tmp_path)!r}")
    rng = np.random.default_rng(0)
    pd.DataFrame({"x": rng.random(60), "y": rng.integers(2, size=60)}).to_csv(
        "own.csv", index=False
    )
    flags = {"terminals": np.zeros(20), "timeouts": np.arange(20) % 10 == 9}
    steps = {"observations": rng.random((20, 3)), "actions": rng.random(20), "rewards": np.ones(20)}
    np.savez("swing.npz", **steps, **flags)
    cli("data import swing.npz --env Pendulum-v1 --id swing")
    Path("all.toml").write_text("""
        [sweeps.table]
        task = "table:own.csv"
        task_settings.label = "y"
        K = [20, 40]
        algorithms = { linlcb = {}, "stalling.py:Stalling" = {} }
        [sweeps.control]
        task = "minari:swing"
        seeds = 1
        task_settings = { evaluations = 1, episodes = 1 }
        algorithms.bc = { m = 8, steps = 3 }
    """)
    Path("stall").touch()
    with ThreadPoolExecutor(1) as driver:
        sweep = driver.submit(api.run, "all.toml", scheduler=address, out="remote")
        while not (stalled := list(Path().glob("stalled-*"))) and not sweep.done():
            time.sleep(0.05)
        assert stalled, sweep.result()
        _, worker, child = stalled[0].name.split("-")
        orphan = psutil.Process(int(child))
        workers[int(worker)].kill()
        remote = sweep.result()
    local = api.run("all.toml", out="local")
    assert len(local) == 21
    pd.testing.assert_frame_equal(remote.drop(columns=TIMES), local.drop(columns=TIMES))
    (policy,) = Path("remote/policies").iterdir()
    assert api.load_policy(policy).act(np.ones((1, 3))).shape == (1, 1)
    assert not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE


def test_two_shards_together_equal_the_whole(cli, table):
    sweep = "run --task cos,exp --algorithm linlcb,lin-viper -K 50,100 --seeds 3"
    for part in (1, 2):
        assert "12 runs, 0 stored" in cli(f"{sweep} --shard {part}/2 --out part{part}")
        assert not Path(f"part{part}/sweep.parquet").exists()
    assert "12 runs, 12 stored" in cli(f"{sweep} --shard 2/2 --out part2")
    shutil.copytree("part2", "part1", dirs_exist_ok=True)
    assert "24 runs, 24 stored" in cli(f"{sweep} --out part1")
    cli(f"{sweep} --out whole")
    pd.testing.assert_frame_equal(*(table(out=o).drop(columns=TIMES) for o in ("part1", "whole")))


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b"])
def test_a_shard_counts_from_1(cli, shard):
    assert "I from 1 to N" in cli(f"figure3 --shard {shard}", fails=True)


def test_times_are_not_taken_on_a_cluster(cli):
    assert "on one machine" in cli("figure4 --scheduler tcp://127.0.0.1:1", fails=True)


def test_gpus_are_taken_in_turn(monkeypatch):
    taken = []
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(devices, "_turns", [])
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", taken.append)
    for _ in range(3):
        devices.take_gpu()
    devices._turns[1].lock.release()  # as when that worker ends
    devices.take_gpu()
    assert taken == [0, 1, 0, 1]
