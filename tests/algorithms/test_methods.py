"""What holds for every finite-action method, and for the induction that they share."""

from dataclasses import dataclass, field

import numpy as np
import pytest
import torch
from viper_bench.algorithms.induction import Regression, ValueMethod
from viper_bench.benchmarks.choice import Choice, setting_names
from viper_bench.envs.cos_mdp import CosMDP
from viper_bench.envs.data import Dataset, Spec
from viper_bench.envs.errors import InputError
from viper_bench.envs.linear_mdp import LinearMDP
from viper_bench.envs.synthetic import Cos

LINEAR = ["lin-greedy", "linlcb", "lin-viper"]
NEURAL = ["neural-greedy", "neuralcb", "neuralcb-diag", "neural-viper", "neural-ensemble"]


def method(name, **changes):
    settings = {"m": 32, "M": 4, "steps": 300, "learning_rate": 0.01, "dropout": 0} | changes
    known = setting_names("algorithm", name)
    return Choice.resolve(
        "algorithm", name, {k: settings[k] for k in settings if k in known}
    ).build()


@pytest.mark.parametrize("name", LINEAR + NEURAL)
def test_it_gives_up_a_small_reward_now_for_a_large_one_later(name):
    # Action 1 pays 0.3 at once. Action 0 pays nothing, and opens the state in which 1 pays 1.
    actions = np.random.default_rng(0).integers(2, size=(400, 2))
    visited = np.column_stack([np.zeros(400, int), 1 + actions[:, 0]])
    rewards = np.array([[0, 0.3], [0, 1], [0.1, 0]])[visited, actions]
    data = Dataset(Spec(2, 3, horizon=2), np.eye(3)[visited], actions, rewards)
    policy = method(name, sigma=0.1).fit(data, 0)
    assert policy.act(np.eye(3)[:1], 0).tolist() == [0]
    assert policy.act(np.eye(3)[1:], 1).tolist() == [1, 0]


@pytest.mark.parametrize("name", NEURAL)
def test_networks_learn_a_bandit_that_a_line_cannot(name):
    task = Cos(dim=4, actions=4)
    data = task.log(1000, 1000)
    gaps = [task.suboptimality(method(n).fit(data, 0), 1000) for n in (name, "lin-greedy")]
    assert gaps[0] < 0.02
    assert gaps[1] > 0.2


@pytest.mark.parametrize("name", LINEAR + NEURAL)
@pytest.mark.parametrize("task", [LinearMDP(horizon=3), CosMDP(states=30, horizon=3)], ids=repr)
def test_the_seed_fixes_the_policy_on_an_episodic_task(name, task):
    data, states = task.log(30, 0), task.test_states(0)[:50]
    first, second = (method(name, steps=10, split=True).fit(data, 5) for _ in range(2))
    for step in range(3):
        np.testing.assert_array_equal(first.act(states, step), second.act(states, step))


@pytest.mark.parametrize("name", ["linlcb", "lin-viper", "neuralcb", "neuralcb-diag"])
def test_unseen_actions_exist_and_get_the_largest_penalty(name):
    x = Cos(dim=3).test_states(0)[:200]
    problem = Regression(Spec(4, 3), x, np.arange(200) % 2 * 2, x[:, 0], 0, 0)
    chosen = method(name, M=50)
    if name in LINEAR:
        penalties = method("lin-greedy").estimate(problem)(x) - chosen.estimate(problem)(x)
    else:
        widths = chosen.widths(chosen.start(problem.spec, 0).fit(problem), problem)
        penalties = np.stack([widths(torch.tensor(x), torch.full([200], a)) for a in range(4)], 1)
    assert penalties.shape == (200, 4)
    assert penalties.mean(0)[[1, 3]].min() > penalties.mean(0)[[0, 2]].max()


def test_the_minimum_and_the_mean_are_of_the_same_members():
    data = Cos(dim=3).log(50, 0)
    problem = Regression(data.spec, data.states[:, 0], data.actions[:, 0], data.rewards[:, 0], 0, 0)
    viper = method("neural-viper", steps=20, sigma=0)
    members = viper.start(data.spec, 0).fit(problem).values(torch.tensor(problem.x)).numpy()
    for name, changes, expected in [
        ("neural-viper", {}, members.min(0)),
        ("neural-viper", {"aggregate": "mean"}, members.mean(0)),
        ("neural-ensemble", {}, members.mean(0)),
        ("neural-greedy", {}, members[0]),
    ]:
        q = method(name, steps=20, sigma=0, **changes).estimate(problem)(problem.x)
        np.testing.assert_allclose(q, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["neural-greedy", "neuralcb", "neuralcb-diag"])
def test_a_fit_that_yields_nan_raises(name):
    data = Cos().log(50, 0)
    with pytest.raises(FloatingPointError, match="NaN"):
        method(name, optimizer="gd", learning_rate=1e9).fit(data, 0).act(data.states[:, 0])


@dataclass(frozen=True, kw_only=True)
class Constant(ValueMethod):
    value: float = 0
    seen: dict = field(default_factory=dict)

    def estimate(self, problem):
        self.seen[problem.step] = problem.y.tolist()
        return lambda x: np.full((len(x), problem.spec.blocks), self.value)


def targets(K=1, **settings):
    """What each of three steps regresses on, when episode k pays k at every step."""
    rewards = np.arange(K)[:, None].repeat(3, 1) * 1.0
    data = Dataset(Spec(5, 1, horizon=3), np.ones((K, 3, 1)), np.zeros((K, 3), int), rewards)
    (spy := Constant(**settings)).fit(data, 0)
    return [spy.seen[step] for step in range(3)]


def test_values_are_clipped_to_the_returns_that_remain():
    assert targets(value=9) == [[2], [1], [0]]
    assert targets(value=9, margin=0.5) == [[2.5], [1.5], [0]]
    assert targets(value=-9) == [[0], [0], [0]]
    assert targets(value=9, clip=False) == [[9], [9], [0]]


def test_splitting_gives_each_step_episodes_of_its_own():
    assert targets(K=7, split=True) == [[4, 5], [2, 3], [0, 1]]
    with pytest.raises(InputError, match="at least H = 3"):
        targets(K=2, split=True)


def test_ties_favour_no_action():
    data = Cos().log(1, 0)
    chosen = {Constant().fit(data, seed).act(data.states[0]).item() for seed in range(100)}
    assert chosen == set(range(10))


def test_pessimism_solves_the_noisy_linear_mdp_where_greed_does_not():
    task = LinearMDP(horizon=40)

    def median(name):
        chosen = method(name, beta=2, M=20)
        fits = {seed: chosen.fit(task.log(400, seed), seed) for seed in range(1000, 1007)}
        return np.median([task.suboptimality(policy, seed) for seed, policy in fits.items()])

    assert median("linlcb") == median("lin-viper") == 0 < median("lin-greedy")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", NEURAL)
def test_cuda_agrees_with_the_cpu(name):
    data, states = Cos().log(100, 0), Cos().test_states(0)
    cpu, gpu = (method(name, steps=20, device=d).fit(data, 0).act(states) for d in ("cpu", "cuda"))
    assert np.mean(cpu == gpu) > 0.97
