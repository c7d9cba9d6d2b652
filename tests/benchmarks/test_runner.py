import getpass
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd

COMMAND = [sys.executable, "-m", "viper_bench.benchmarks"]
RESULT = ["task", "algorithm", "seed", "K", "m", "M", "key", "suboptimality"]


def numbers(frame):
    return frame[RESULT].sort_values("key", ignore_index=True)


def test_a_sweep_gives_tidy_rows_that_depend_on_nothing_else_in_it(cli, table, tmp_path):
    common = "run --task cos -m 16 --seeds 2 --set steps=10 --set round_size=20"
    cli(f"{common} --algorithm linlcb,neural-viper,neuralcb -K 30,60 -M 1,3 --jobs 2")
    rows = table()
    assert len(rows) == 2 * 2 * (1 + 2 + 1)
    assert rows.loc[rows["algorithm"] == "linlcb", ["m", "M"]].isna().all(axis=None)
    assert (rows[["suboptimality", "fit_seconds", "select_seconds"]] > 0).all(axis=None)
    assert set(rows["H"]) == {1}
    text = rows.to_csv()
    assert "torch" in text
    assert not any(private in text for private in (str(tmp_path), sys.prefix))
    assert not {socket.gethostname(), getpass.getuser()} & set(rows.astype(str).to_numpy().flat)

    cli(f"{common} --algorithm neuralcb,neural-viper,linlcb -K 60 -M 1 --jobs 1 --out alone")
    alone = table(out="alone")
    pd.testing.assert_frame_equal(numbers(alone), numbers(rows[rows["key"].isin(alone["key"])]))


def test_a_subclass_that_trains_differently_shares_no_training(cli, table):
    Path("sub.py").write_text(
        "from viper_bench.algorithms.neural_greedy import NeuralGreedy\n"
        "class Contrary(NeuralGreedy):\n"
        "    def estimate(self, problem):\n"
        "        return super().estimate(problem._replace(y=-problem.y))\n"
        "class Idle(NeuralGreedy):\n"
        "    def learning_rates(self, steps):\n"
        "        return [0.0] * steps\n"
        "class Same(NeuralGreedy):\n"
        "    def fit(self, data, seed):\n"
        "        return super().fit(data, seed)\n"
    )
    names = "sub.py:Contrary,sub.py:Idle,neural-greedy,sub.py:Same"
    cli(f"run --task cos --algorithm {names} -K 200 --set steps=30 --seeds 1 --jobs 1")
    contrary, idle, built_in, same = table()["suboptimality"]
    assert contrary != built_in == same != idle
    assert "one stored run" in cli("plot results/local/runs", fails=True)


def test_a_rerun_computes_only_what_is_missing_or_damaged(cli, plugin, fits, table):
    command = f"run --task cos --algorithm {plugin} -K 10 --jobs 1"
    assert "2 to compute" in cli(f"{command} --seeds 2 --dry-run")
    assert not Path("results").exists()
    cli(f"{command} --seeds 2")
    assert fits() == [0, 1]
    assert "2 stored, 0 to compute" in cli(f"{command} --seeds 2")
    damaged = Path(f"results/local/runs/{table()['key'][0]}.parquet")
    damaged.write_bytes(damaged.read_bytes()[:200])
    cli(f"{command} --seeds 3")
    assert fits() == [0, 2]


def test_one_failure_spares_the_others_and_only_it_is_retried(cli, plugin, fits, table):
    command = f"run --task cos --algorithm {plugin} -K 10 --seeds 3 --jobs 1"
    Path("fail-1").touch()
    assert "seed 1: RuntimeError: out of luck" in cli(command, fails=True)
    assert table()["status"].tolist() == ["ok", "failed", "ok"]
    assert table()["suboptimality"].isna().tolist() == [False, True, False]
    Path("fail-1").unlink()
    fits()
    cli(command)
    assert fits() == [1]


def test_nan_and_impossible_actions_are_failed_runs(cli, plugin, table):
    settings = "--set optimizer=gd --set learning_rate=1e9 --set steps=20 --set action=10"
    command = f"run --task cos --algorithm neural-greedy,{plugin} -K 50 --seeds 1 --jobs 1"
    assert "nothing to draw" in cli(f"{command} {settings}", fails=True)
    assert table()["error"].tolist() == ["FloatingPointError", "InputError"]
    assert table()["suboptimality"].isna().all()


def test_a_dead_worker_is_reported_and_finished_runs_are_kept(cli, plugin):
    command = f"run --task cos --algorithm {plugin} -K 10 --seeds 2 --jobs 1"
    Path("die-1").touch()
    assert "a worker died" in cli(command, fails=True)
    assert "1 stored" in cli(f"{command} --dry-run")


def test_editing_an_algorithm_invalidates_its_runs_alone(cli, plugin):
    command = f"run --task cos --algorithm lin-greedy,{plugin} -K 10 --seeds 1 --jobs 1"
    cli(command)

    def listing_after(old, new):
        Path("mine.py").write_text(Path("mine.py").read_text().replace(old, new))
        return subprocess.check_output([*COMMAND, *command.split(), "--dry-run"], text=True)

    assert "0 to compute" in listing_after("return self", "return self  # a comment")
    listing = listing_after("self.action)", "self.action + 1)")
    assert "Fixed" in listing
    assert "1 stored, 1 to compute" in listing
