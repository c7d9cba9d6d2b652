import numpy as np
import pandas as pd
import pytest
from viper_bench.plots import aggregate


def test_the_iqm_is_the_mean_of_the_middle_half_of_all_runs():
    scores = [np.array([-100.0, 1, 2, 3]), np.array([4.0, 5, 6, 1000])]
    assert aggregate.iqm(scores).value == 3.5
    assert aggregate.profile(scores, np.array([0, 3, 1000])).tolist() == [7 / 8, 4 / 8, 0]


def test_the_bootstrap_resamples_seeds_and_never_tasks():
    steady = aggregate.iqm([np.full(3, 10.0), np.full(3, 90.0)])
    assert steady == (50, 50, 50)
    rng = np.random.default_rng(0)
    value, low, high = aggregate.iqm([rng.normal(0, 1, 200), rng.normal(0, 1, 200)])
    assert low < value < high
    assert high - low == pytest.approx(2 * 1.96 * (1.19 / 400) ** 0.5, rel=0.25)


def test_one_seed_gives_no_interval():
    assert str(aggregate.iqm([np.array([1.0]), np.array([2.0])])) == "1.5"


def test_a_method_that_lacks_a_task_or_a_run_is_not_summarised():
    rows = [("whole", "a", 1), ("whole", "b", 2), ("partial", "a", 1)]
    rows += [("failed", "a", 1), ("failed", "b", None)]
    runs = pd.DataFrame(rows, columns=["method", "title", "score"]).assign(algorithm="bc")
    found = aggregate.summaries(runs)
    assert list(found) == ["whole"]
