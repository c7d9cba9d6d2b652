import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from viper_bench.envs.mnist_files import IMAGES

RUN = "run --task cos --algorithm"
TINY = "--seeds 1 --set steps=2 -M 2 -m 16 --jobs 1"


def without(*modules):
    """The command, in a process where these modules cannot be imported."""
    hide = f"import sys; sys.modules.update(dict.fromkeys({modules}))"
    return [sys.executable, "-c", f"{hide}; from viper_bench.benchmarks.cli import main; main()"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --task coss --algorithm linlcb", "did you mean 'cos'"),
        (f"{RUN} neural_viper", "choose from: lin-greedy, linlcb"),
        (f"{RUN} lin-viper --set sigmma=1", "did you mean 'sigma'"),
        (f"{RUN} lin-viper --task-set nois=1", "did you mean 'noise'"),
        (f"{RUN} lin-viper --set sigma=-1", "greater than or equal to 0"),
        (f"{RUN} lin-viper --set sigma=nan", "finite"),
        (f"{RUN} lin-viper --set sigma", "NAME=VALUE"),
        (f"{RUN} lin-viper --set sigma=1,M=2", "once per setting"),
        (f"{RUN} lin-viper -M 2 --set M=3", "given both"),
        (f"{RUN} linlcb -m 32", "unknown algorithm setting 'm'"),
        (f"{RUN} linlcb -K 0", "0 is not in the range"),
        (f"{RUN} linlcb -K 1,000", "0 is not in the range"),
        (f"{RUN} linlcb -K 10,", "empty item"),
        (f"{RUN} linlcb -K 1000000000000", "GiB of memory"),
        (f"{RUN} neuralcb -m 1024 -K 900000", "GiB of memory"),
        (f"{RUN} neural-viper -M 100000000", "GiB of memory"),
        (f"{RUN} linlcb --seeds 2000000", "the limit is 1,000,000"),
        (f"{RUN} linlcb --device tpu", "choose from: cpu"),
        (f"{RUN} neuralcb -m 7 --set network=symmetric", "even m"),
        (f"{RUN} td3-bc", "td3-bc is for continuous actions, and cos has finitely many"),
        (f"{RUN} absent.py:Mine", "cannot import absent.py"),
        (f"{RUN} pathlib:Path", "subclass of Algorithm"),
        ("run --task recipe/hopper-medium --algorithm linlcb", "linlcb is for finitely many"),
        ("run --task mnist-5k --algorithm linlcb -K 4001", "K must be 1 to 4000"),
        ("run --task mnist --algorithm linlcb", "could not be downloaded"),
        ("run --task linear-mdp --algorithm linlcb -K 5 --set split=true", "at least H = 20"),
        ("run", "give --task and --algorithm"),
        ("figure3 --preset fast", "choose from: default, quick, paper"),
        ("plot .", "holds no parquet"),
        ("list neuralbc", "did you mean 'neuralcb'"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(cli, command, message):
    assert message in cli(command, fails=True).splitlines()[-1]
    assert not Path("results").exists()


def test_list_shows_names_settings_and_declarations(cli):
    assert "  neuralcb-diag\n" in cli("list")
    assert "sigma = 0.1\n" in cli("list neural-viper")
    assert "horizon = 20\n" in cli("list linear-mdp")
    Path("copy.toml").write_text(cli("list figure5"))
    assert "90 to compute" in cli("run copy.toml --dry-run")


@pytest.mark.parametrize("preset", ["quick", "default", "paper"])
@pytest.mark.parametrize("name", ["figure2", "figure3", "figure4", "figure5"])
def test_every_preset_can_be_planned(cli, name, preset):
    assert " 0 stored" in cli(f"{name} --preset {preset} --dry-run")


def test_without_mnist_figure3_says_so_once_and_uses_the_stand_in(monkeypatch, cli, table):
    output = cli(f"figure3 -K 100,4100 --algorithm lin-greedy,neural-viper {TINY}")
    (line,) = (line for line in output.splitlines() if "downloaded" in line)
    assert f"put {IMAGES}.gz" in line
    assert "mnist-5k" in line
    rows = table("figure3")
    assert rows.groupby("task")["K"].max().to_dict() == {"cos": 4100, "exp": 4100, "mnist-5k": 4000}
    assert "mnist-5k stands in for mnist" in rows["note"][0]
    assert "steps = 2" in rows["note"][0]
    written = [Path(line[6:]) for line in output.splitlines() if line.startswith("Wrote ")]
    before = {path: path.read_bytes() for path in written}
    assert len(before) == 6

    for path in written:
        path.unlink()
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    command = [sys.executable, "-m", "viper_bench.benchmarks"]
    imports = subprocess.run([*command, "plot", "results/local"], capture_output=True, text=True)
    modules = {line.split()[-1] for line in imports.stderr.splitlines()}
    assert modules & {"matplotlib", "torch"} == {"matplotlib"}
    assert {path: path.read_bytes() for path in written} == before


def test_damaged_mnist_stops_figure3(cli):
    Path("data/MNIST/raw").mkdir(parents=True)
    Path("data/MNIST/raw", IMAGES).write_text("<html>")
    assert "is damaged" in cli("figure3", fails=True)


def test_figure2_runs(cli, table):
    output = cli(f"figure2 --preset quick -K 5,10 --task-set horizon=2 {TINY}")
    assert set(table("figure2")["task"]) == {"linear-mdp", "cos-mdp"}
    assert "log-log slope" in output


def test_figure4_times_three_parts_of_anyones_algorithm(cli, table, plugin):
    output = cli(f"figure4 --algorithm neuralcb,{plugin} -K 50,500 -m 16 --set steps=2")
    rows = table("figure4")
    assert set(rows["part"]) == {"build", "one", "batch"}
    assert set(rows["algorithm"]) == {"neuralcb", "Fixed"}
    assert set(rows["threads"]) == {1}
    assert rows[["q1", "seconds", "q3"]].notna().all(axis=None)
    assert "slopes" in output


def test_figure5_has_the_minimum_and_the_mean(cli, table):
    cli("figure5 --seeds 1 --set steps=5 -M 1,4 --jobs 1")
    gaps = table("figure5").groupby("M")["suboptimality"].nunique()
    assert gaps.to_dict() == {1: 1, 4: 2}


def test_bandits_need_no_simulator_and_a_missing_extra_names_its_install_line():
    program = without("mujoco", "minari", "gymnasium")
    subprocess.run([*program, *f"{RUN} linlcb --seeds 1".split()], check=True)
    assert len(pd.read_parquet("results/local/sweep.parquet")) == 1
    refused = subprocess.run([*program, "table2"], capture_output=True, text=True)
    assert refused.returncode == 1
    assert "pip install '.[control]'" in refused.stderr
