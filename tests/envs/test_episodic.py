from types import SimpleNamespace

import numpy as np
import pytest
from viper_bench.envs.cos_mdp import CosMDP
from viper_bench.envs.linear_mdp import LinearMDP, features
from viper_bench.envs.tabular import Model, Rollout


def test_q_values_by_hand():
    # Action 0 stays and action 1 crosses over. Staying in state 1 pays most.
    successors = np.broadcast_to(np.array([[[0], [1]], [[1], [0]]]), (2, 2, 2, 1))
    model = Model(np.eye(2), np.array([[1.0, 0.0], [5.0, 0.0]]), successors)
    assert model.q_values()[0].tolist() == [[2, 5], [10, 1]]
    assert model.q_values(np.ones((2, 2), int))[0].tolist() == [[1, 0], [5, 0]]


def test_the_linear_mdp_by_hand():
    phi = features(np.array([[0.0], [0.0], [1.0]]), np.array([0, 5, 0]))
    assert phi.tolist() == [[-1] * 8 + [1, 0], [1, -1, 1] + [-1] * 5 + [0, 1], [-1] * 8 + [0, 1]]
    data = LinearMDP(noise=0).log(2000, 0)
    states, actions = data.states[..., 0], data.actions
    np.testing.assert_array_equal(data.rewards, np.where(states + actions == 0, 0.99, 0.01))
    assert np.mean(actions == 0) == pytest.approx(0.6, abs=0.01)
    assert set(actions[states == 0]) == {0, 1}
    assert set(actions[states == 1]) == set(range(100))
    never_0 = SimpleNamespace(act=lambda states, step: np.ones(len(states), int))
    assert LinearMDP(horizon=1).suboptimality(never_0, 0) == pytest.approx(0.98 / 2)


@pytest.mark.parametrize("task", [LinearMDP(horizon=7, noise=0.3), CosMDP(states=40)], ids=repr)
def test_exact_values_agree_with_monte_carlo(task):
    model, episodes = task.model(3), 50_000
    best = model.q_values().argmax(2)
    other = np.random.default_rng(0).integers(2, size=best.shape)

    def returns(table, seed):
        rollout = Rollout(model, episodes, task.noise, seed)
        for h in range(task.horizon):
            rollout.take(slice(None), h, table[h, rollout.log.states[:, h]])
        return rollout.log.rewards.sum(1)

    gaps = returns(best, 1) - returns(other, 2)
    error = gaps.std() / episodes**0.5
    exact = task.suboptimality(SimpleNamespace(act=lambda states, h: other[h]), 3)
    assert exact > 50 * error
    assert gaps.mean() == pytest.approx(exact, abs=4 * error)
    assert task.suboptimality(SimpleNamespace(act=lambda states, h: best[h]), 3) == 0


@pytest.mark.parametrize("seed", range(10))
def test_every_optimal_policy_scores_exactly_0(seed):
    task = LinearMDP(horizon=80)
    q = task.model(seed).q_values()
    last_of_the_best = 99 - q.round(6)[..., ::-1].argmax(2)
    assert task.suboptimality(SimpleNamespace(act=lambda s, h: last_of_the_best[h]), seed) == 0


def test_no_linear_model_fits_the_cos_mdp():
    model = CosMDP().model(0)
    x = np.column_stack([model.observations, np.ones(500)])
    residuals = np.linalg.lstsq(x, model.rewards)[1]
    assert (residuals / 500 > 0.95 * model.rewards.var(0)).all()


def test_the_cos_mdp_log_covers_little_beyond_the_optimal_policy():
    model = CosMDP().model(0)
    rollout = Rollout(model, 4000, 0.1, 0)
    CosMDP().behave(model, rollout)
    best = model.q_values().argmax(2)[np.arange(5), rollout.log.states]
    assert np.mean(rollout.log.actions == best) == pytest.approx(0.9 + 0.1 / 5, abs=0.01)


@pytest.mark.parametrize("adaptive", [False, True])
def test_only_an_adaptive_log_depends_on_earlier_rewards(adaptive):
    quiet, noisy = (CosMDP(states=10, noise=n, adaptive=adaptive).log(300, 0) for n in (0, 3))
    np.testing.assert_array_equal(quiet.actions[0], noisy.actions[0])
    assert np.array_equal(quiet.actions, noisy.actions) != adaptive
