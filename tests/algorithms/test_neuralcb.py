import numpy as np
import pytest
import torch
from viper_bench.algorithms.induction import Regression
from viper_bench.algorithms.neuralcb import NeuraLCB, NeuraLCBDiag, lower_bounds
from viper_bench.benchmarks import plain
from viper_bench.envs.data import Spec
from viper_bench.envs.synthetic import Quadratic


def problem(K):
    data = Quadratic(dim=6, actions=4).log(K, 0)
    return Regression(data.spec, data.states[:, 0], data.actions[:, 0], data.rewards[:, 0], 0, 0)


def dense(x, block):
    return plain.dense_inputs(torch.as_tensor(x), torch.as_tensor(block), 4)


X = torch.tensor(Quadratic(dim=6).test_states(0)[:600])
BLOCK = torch.arange(600) // 150


# At m = 16 there are 689 parameters: 300 samples take the dual form, and 1,100 the primal.
@pytest.mark.parametrize("K", [1, 300, 1100])
@pytest.mark.parametrize("kind", [NeuraLCB, NeuraLCBDiag])
def test_widths_equal_the_explicit_formula(as_module, kind, K):
    p, method = problem(K), kind(m=16, steps=100)
    ensemble = method.start(p.spec, 0).fit(p)
    model = as_module(ensemble, 0)
    g = plain.gradients(model, dense(p.x, p.block)) / 16**0.5
    covariance = 0.01 * torch.eye(689) + g.T @ g
    inverse = (covariance if kind is NeuraLCB else covariance.diag().diag()).inverse()
    expected = plain.widths(plain.gradients(model, dense(X, BLOCK)) / 16**0.5, inverse)
    ours = method.widths(ensemble, p)(X, BLOCK)
    torch.testing.assert_close(ours.double(), expected, rtol=1e-4, atol=0)


@pytest.mark.parametrize("K", [30, 300])
def test_widths_of_the_symmetric_network(K):
    p, method = problem(K), NeuraLCB(m=8, steps=20, network="symmetric")
    ensemble = method.start(p.spec, 0).fit(p)
    w = ensemble.weights[0][0].flatten(0, 1).clone()
    gradient = torch.func.grad(lambda w, phi: (phi @ w).relu() @ ensemble.network.signs.clone())
    g, queries = (
        torch.func.vmap(gradient, (None, 0))(w, phi).flatten(1).double()
        for phi in (dense(p.x, p.block), dense(X, BLOCK))
    )
    expected = plain.widths(queries, (0.01 * torch.eye(192) + g.T @ g).inverse())
    torch.testing.assert_close(method.widths(ensemble, p)(X, BLOCK), expected, rtol=1e-4, atol=0)


def test_the_yardstick_inverts_the_covariance():
    g = torch.randn(9, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    expected = (0.5 * torch.eye(4) + g.T @ g).inverse()
    torch.testing.assert_close(plain.rank_one_inverse(g, 0.5), expected)


@pytest.mark.parametrize("beta", [0, 0.1, 10])
def test_skipping_hopeless_actions_changes_neither_the_choice_nor_its_value(beta):
    f, table = torch.rand(2, 200, 6, generator=torch.Generator().manual_seed(0))
    ours = lower_bounds(f.clone(), torch.arange(200), lambda x, block: table[x, block], beta)
    torch.testing.assert_close(ours.max(1), (f - beta * table).max(1))


def test_the_exact_form_forecasts_memory_by_its_smaller_side():
    mnist = NeuraLCB().cost(Spec(10, 784), 9900).bytes
    assert 8 * 9900**2 < mnist < 2 * 2**30
    assert NeuraLCB(m=16).cost(Spec(10, 16), 100_000).bytes < 8 * 100_000**2 / 100
    assert np.isfinite(NeuraLCB(m=1024).cost(Spec(10, 16), 500).seconds)
