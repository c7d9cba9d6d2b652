import numpy as np
import pytest
from scipy.stats import norm
from viper_bench.algorithms.induction import Regression
from viper_bench.algorithms.lin_greedy import LinGreedy
from viper_bench.algorithms.lin_viper import LinVIPeR
from viper_bench.algorithms.linlcb import LinLCB
from viper_bench.algorithms.neural_viper import theorem_ensemble_size
from viper_bench.envs.data import Spec
from viper_bench.envs.errors import InputError

RIDGE, rng = 0.5, np.random.default_rng(0)
X, BLOCK, Y = rng.normal(size=(12, 3)), rng.integers(2, size=12), rng.normal(size=12)
PROBLEM = Regression(Spec(2, 3), X, BLOCK, Y, 0, 0)
PHI = np.stack([np.kron(np.eye(2)[a], x) for x, a in zip(X, BLOCK, strict=True)])
INVERSE = np.linalg.inv(RIDGE * np.eye(6) + PHI.T @ PHI)
THETA = INVERSE @ PHI.T @ Y
QUERIES = rng.normal(size=(5, 3))


def test_linlcb_by_hand():
    # Lambda = 1 + 1 + 4 = 6, and theta = (1 + 10) / 6.
    problem = Regression(Spec(1, 1), np.array([[1], [2]]), np.zeros(2), np.array([1, 5]), 0, 0)
    q = LinLCB(ridge=1, beta=2).estimate(problem)(np.array([[3.0]]))
    assert q.item() == pytest.approx(5.5 - 2 * (9 / 6) ** 0.5)


def test_linlcb_equals_the_formula_on_dense_features():
    phi = np.stack([np.kron(np.eye(2), x) for x in QUERIES])
    expected = phi @ THETA - 3 * np.sqrt(((phi @ INVERSE) * phi).sum(2))
    np.testing.assert_allclose(LinLCB(ridge=RIDGE, beta=3).estimate(PROBLEM)(QUERIES), expected)


@pytest.mark.parametrize("method", [LinGreedy(ridge=RIDGE), LinVIPeR(ridge=RIDGE, sigma=0)])
def test_without_noise_it_is_ridge_regression(method):
    np.testing.assert_allclose(method.estimate(PROBLEM)(QUERIES), QUERIES @ THETA.reshape(2, 3).T)


def test_members_have_covariance_sigma_squared_lambda_inverse():
    thetas = LinVIPeR(ridge=RIDGE, sigma=2, M=200_000).thetas(PROBLEM).reshape(6, -1)
    whitened = np.linalg.solve(np.linalg.cholesky(4 * INVERSE), thetas - THETA[:, None])
    np.testing.assert_allclose(whitened.mean(1), 0, atol=0.01)
    np.testing.assert_allclose(np.cov(whitened), np.eye(6), atol=0.012)


@pytest.mark.parametrize("M", [1, 4, 15])
def test_how_often_the_minimum_lies_below_the_lcb(M):
    bound = LinLCB(ridge=RIDGE, beta=2).estimate(PROBLEM)(QUERIES[:1])
    method = LinVIPeR(ridge=RIDGE, sigma=2, M=M)
    below = [method.estimate(PROBLEM._replace(seed=s))(QUERIES[:1]) < bound for s in range(2500)]
    expected = 1 - (1 - norm.cdf(-1)) ** M
    error = (expected * (1 - expected) / 5000) ** 0.5  # the two blocks are independent
    assert np.mean(below) == pytest.approx(expected, abs=3.5 * error)


def test_the_theorems_ensemble_size():
    # log(20 * 2 * 100 / 0.1) / log(1 / 0.841345) = 10.5966 / 0.172754 = 61.3
    assert theorem_ensemble_size(20, 2, 100, 0.1) == 62
    with pytest.raises(InputError, match="delta"):
        theorem_ensemble_size(20, 2, 100, 1)
