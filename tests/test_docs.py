"""The examples in the manual, as a reader would save and run them."""

import math
import re
import shlex
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from viper_bench.benchmarks import recipe
from viper_bench.benchmarks.experiment import Declaration
from viper_bench.benchmarks.overrides import Overrides, apply
from viper_bench.benchmarks.plan import make_plan

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["extending.md", "clusters.md"])
def test_the_commands_run(cli, page):
    saved = re.findall(r"as\s`(\w+\.py)`:\n\n```python\n(.*?)```", (DOCS / page).read_text(), re.S)
    for name, source in saved:
        Path(name).write_text(source)
    lines = "".join(blocks(page, "sh")).splitlines()
    assert len(lines) >= 4
    for program, *arguments in map(shlex.split, lines):
        if program == "cp":
            shutil.copytree(*arguments[1:], dirs_exist_ok=True)
        else:
            output = cli(arguments)
    assert "Table " in output


@pytest.mark.parametrize("page", ["running.md", "algorithms.md", "../README.md"])
def test_the_sweeps_run_at_a_small_size(cli, page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("viper-bench")]
    assert commands
    for arguments in commands:
        if ">" in arguments:
            Path(arguments[-1]).write_text(cli(arguments[:-2]))
        elif arguments[0] == "plot" or "linlcb,lin-viper" in arguments or "tuned" in arguments:
            assert "Table " in cli(arguments)
        elif arguments[0] == "run":
            small = [] if "steps=200" in arguments else ["--set", "steps=2"]
            assert "Table " in cli([*arguments, "--seeds", "1", "--jobs", "1", *small])
        else:
            assert "to compute" in cli([*arguments, "--dry-run"])


def test_the_data_commands_run(cli, monkeypatch):
    monkeypatch.setattr(recipe, "transitions", lambda robot, level: 100)
    with h5py.File("mine.hdf5", "w") as file:
        file.update(observations=np.eye(11), actions=np.zeros((11, 3)), rewards=np.ones(11))
        file.update(terminals=np.zeros(11), timeouts=np.arange(11) == 10)
    for line in blocks("control.md", "sh")[0].splitlines():
        downloads = "d4rl/" in line  # which a test cannot
        output = cli(shlex.split(line, comments=True)[1:], fails=downloads)
        assert ("download" if downloads else "hopper" if "list" in line else "episodes") in output


@pytest.mark.parametrize("file", sorted(DOCS.parent.glob("results/*.toml")), ids=lambda p: p.stem)
def test_a_kept_experiment_is_named_in_the_manual_and_still_plans(file):
    assert any(file.name in page.read_text() for page in DOCS.glob("*.md"))
    experiment = apply(Declaration.read(file).resolve(), Overrides())
    planned = make_plan(experiment, "cpu", math.inf, print, dry=True).runs
    kept = pd.read_parquet(file.with_suffix(".parquet")).drop_duplicates("key")
    runs = [[run.task.name, run.algorithm.name, run.seed] for run in planned]
    assert runs == kept[["task", "algorithm", "seed"]].to_numpy().tolist()


def test_the_python_examples_run(capsys):
    exec("\n".join(blocks("python.md", "python")), {})
    assert capsys.readouterr().out.startswith("[1]\n")
    pdf = Path("mine.pdf").read_bytes()
    assert b"/Type3" not in pdf
    assert b"/MediaBox [ 0 0 396 " in pdf
