from pathlib import Path

import numpy as np
import pytest
from viper_bench.benchmarks import tune
from viper_bench.benchmarks.experiment import Declaration
from viper_bench.benchmarks.overrides import Overrides, apply
from viper_bench.envs.images import Mnist5k

EXPERIMENT = """
# Mine.
[sweeps.one]
task = "cos"
K = [50]
seeds = 2
algorithms.linlcb = { beta = 3, ridge = 7 }

[presets.search.sweeps.one]
algorithms = false

[presets.search.defaults.algorithms]
linlcb.beta = [0, 1, 1000]
lin-viper = { sigma = [0.1, 1, 10], ridge = [0.1, 1, 10] }
"""


def test_each_method_gets_one_budget_and_its_best_trial_is_reported(cli, table):
    Path("mine.toml").write_text(EXPERIMENT)
    cli("tune mine.toml --trials 3 --jobs 1")
    trials = table("mine-search")
    assert set(trials["seed"]) == {1000, 1001}
    assert trials.groupby("algorithm")["settings"].nunique().tolist() == [3, 3]
    means = trials.groupby(["algorithm", "settings"])["suboptimality"].mean()
    assert "# Mine." in Path("results/local/mine-tuned.toml").read_text()
    cli("run results/local/mine-tuned.toml --preset tuned --jobs 1")
    reported = table("mine-tuned")
    assert set(reported["seed"]) == {0, 1}
    winners = set(means.groupby("algorithm").idxmin())
    assert set(zip(reported["algorithm"], reported["settings"], strict=True)) == winners


def test_a_plug_in_is_tuned_from_options_and_a_failing_trial_loses(cli, plugin, table):
    options = f"--task cos --algorithm {plugin} -K 20 --seeds 1 --jobs 1"
    assert "nothing to search" in cli(f"tune {options}", fails=True)
    assert "Failed: Fixed action=99" in cli(f"tune {options} --set action=99,3")
    cli("run results/local/sweep-tuned.toml --preset tuned --jobs 1")
    assert set(table("sweep-tuned")["settings"]) == {'{"action": 3}'}


def test_few_trials_cover_every_value_and_pair_the_methods():
    space = {"a": [1, 2, 3, 4], "b": [5, 6], "fixed": 0}
    drawn, wider = tune.candidates(space, 4), tune.candidates(space | {"c": [7, 8]}, 4)
    assert sorted(trial["a"] for trial in drawn) == [1, 2, 3, 4]
    assert [(t["a"], t["b"]) for t in drawn] == [(t["a"], t["b"]) for t in wider]
    assert len(tune.candidates(space, 100)) == 8


def test_the_search_never_sees_a_reported_test_context():
    figure = Declaration.read("figure3")
    searched = tune.search(apply(figure.resolve("search"), Overrides()), figure.resolve(), 8)
    assert min(sweep.first_seed for sweep in searched.sweeps.values()) == 1000
    assert searched.sweeps["mnist #0"].task_settings == {"validation": True}
    task, labels = Mnist5k(validation=True), Mnist5k().read()[1]
    seen = np.concatenate([task.log(3000, 1000).states[:, 0], task.test_states(1000)])
    reported = task.contexts(np.arange(4000, 5000))
    assert len(labels) - task.max_episodes == 2000
    assert (seen @ reported.T).max() < 0.9999


@pytest.mark.parametrize("sweep", ["cos", "exp", "mnist"])
def test_the_tuned_preset_holds_one_of_each_methods_trials(sweep):
    figure = Declaration.read("figure3")
    spaces, tuned = (apply(figure.resolve(name), Overrides()) for name in ("search", "tuned"))
    assert "neural-ensemble" in tuned.sweeps[sweep].algorithms
    for name, settings in tuned.sweeps[sweep].algorithms.items():
        assert settings in tune.candidates(spaces.sweeps[sweep].algorithms[name], 8)


def test_the_tuned_preset_runs_only_what_was_searched_and_as_it_was(cli, plugin, table):
    Path("mine.py").write_text(
        Path("mine.py").read_text().replace("    action:", "    steps: int = 3\n    action:")
    )
    Path("f.toml").write_text("""
        [defaults]
        seeds = 1
        K = [20]
        settings.steps = 500
        algorithms = { neural-greedy = {}, linlcb = {} }
        [sweeps]
        a.task = "cos"
        [presets.more.sweeps]
        b.task = "exp"
    """)
    cli(f"tune f.toml --preset more --algorithm linlcb,{plugin} --set action=0,1 --jobs 1")
    cli("run results/local/f-tuned.toml --preset tuned --jobs 1")
    reported = table("f-tuned")
    assert reported["task"].tolist() == ["cos", "cos", "exp", "exp"]
    assert set(reported["settings"]) <= set(table("f-search")["settings"])
