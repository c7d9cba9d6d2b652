"""Properties that hold for any input, tried on seeded random ones."""

import itertools
import json

import numpy as np
import pytest
from viper_bench.benchmarks.experiment import Declaration
from viper_bench.benchmarks.overrides import Overrides, apply
from viper_bench.benchmarks.plan import make_plan
from viper_bench.envs.episodes import split
from viper_bench.envs.transitions import Episode, Transitions

SEEDS = pytest.mark.parametrize("seed", range(10))


@SEEDS
@pytest.mark.parametrize("ends_by", ["next_observations", "timeouts"])
def test_flattened_episodes_split_into_themselves(seed, ends_by):
    rng = np.random.default_rng(seed)
    data = Transitions.of(
        [
            Episode(rng.random((T + 1, 2)), rng.random((T, 1)), rng.random(T), rng.random() < 0.5)
            for T in rng.integers(2, 6, rng.integers(1, 20))
        ]
    )
    cut = np.isin(np.arange(len(data)), data.lengths.cumsum() - 1) & ~data.terminals
    arrays = {"observations": data.states, "actions": data.actions, "rewards": data.rewards}
    arrays |= {"terminals": data.terminals}
    if ends_by == "next_observations":
        found = Transitions.of(split(arrays | {ends_by: data.next_states}))
        np.testing.assert_equal(found.arrays(), data.arrays())
    else:  # the last row of an episode that was cut off has no next state
        found = Transitions.of(split(arrays | {ends_by: cut}))
        np.testing.assert_equal(found.rewards, data.rewards[~cut])
        np.testing.assert_equal(found.terminals, data.terminals[~cut])
        going_on = ~cut & ~data.terminals
        np.testing.assert_equal(found.next_states[~found.terminals], data.next_states[going_on])


def random_sweep(rng):
    def some(values):
        return rng.permutation(values)[: rng.integers(1, len(values) + 1)].tolist()

    settings = {"beta": some([1, 2, 3]), "ridge": some([0.5, 4]), "M": some([2, 5])}
    return some(["cos", "exp"]), some([10, 20, 30]), settings, int(rng.integers(1, 4))


def runs(tasks, K, settings, seeds):
    declared = Declaration.of(tasks, ["linlcb", "lin-viper"], K).resolve()
    changed = apply(declared, Overrides(settings=settings, seeds=seeds))
    return make_plan(changed, "cpu", 2**34, print, False).runs


@SEEDS
def test_a_sweep_is_each_combination_of_the_settings_that_a_method_has_once(seed):
    tasks, K, settings, seeds = random_sweep(np.random.default_rng(seed))
    planned = runs(tasks, K, settings, seeds)
    for name, own in (("linlcb", "beta"), ("lin-viper", "M")):
        found = [
            (r.task.name, r.K, r.seed, *map(json.loads(r.algorithm.settings).get, ("ridge", own)))
            for r in planned
            if r.algorithm.name == name
        ]
        expected = itertools.product(tasks, K, range(seeds), settings["ridge"], settings[own])
        assert sorted(found) == sorted(expected)


@SEEDS
def test_a_key_follows_from_the_run_and_not_from_its_spelling_or_its_company(seed):
    rng = np.random.default_rng(seed)
    tasks, K, settings, seeds = random_sweep(rng)
    respelt = {
        key: [f"{v}" for v in values[::-1] * 2] for key, values in reversed(settings.items())
    }
    first, again = runs(tasks, K, settings, seeds), runs(tasks[::-1], K * 2, respelt, seeds)
    assert {run.key for run in first} == {run.key for run in again}
    every = first + runs(*random_sweep(rng))
    named = {(run.key, run.task, run.algorithm, run.K, run.seed) for run in every}
    assert len(named) == len({n[0] for n in named}) == len({n[1:] for n in named})
