import numpy as np
import pytest
import torch
from viper_bench.algorithms import blocks
from viper_bench.algorithms.batches import batches
from viper_bench.algorithms.ensemble import as_floats
from viper_bench.algorithms.induction import Regression
from viper_bench.algorithms.neural_viper import NeuralVIPeR
from viper_bench.algorithms.trainer import gradients
from viper_bench.benchmarks import plain
from viper_bench.envs.synthetic import Cos

SYMMETRIC = {"network": "symmetric", "dropout": 0, "optimizer": "gd", "batch_size": None}


@pytest.fixture(params=[1, 2**30], ids=["sliced", "bagged"])
def either_product(request, monkeypatch):
    monkeypatch.setattr(blocks, "LARGE_BLOCK", request.param)


def problem(K, dim=5, actions=3):
    data = Cos(dim=dim, actions=actions).log(K, 0)
    return Regression(data.spec, data.states[:, 0], data.actions[:, 0], data.rewards[:, 0], 0, 0)


def dense(p):
    return plain.dense_inputs(torch.tensor(p.x), torch.tensor(p.block), p.spec.blocks)


def train(method, p):
    return method.start(p.spec, 0).fit(p)


def first_weights(method, p):
    return method.start(p.spec, 0)._new_group(list(range(method.M)), 0).weights


def plain_loss(weights, phi, batch):
    """The members' mean squared errors, summed, by dense products."""
    total, rows = 0, batch.rows.view(len(batch.y), -1)
    for i, (w1, b1, w2, b2, w3, b3) in enumerate(zip(*weights, strict=True)):
        keep = [mask[i] for mask in batch.dropout.masks] if batch.dropout else [1, 1]
        h = (phi[rows[i]] @ w1.flatten(0, 1) + b1).relu() * keep[0]
        h = (h @ w2.T + b2).relu() * keep[1]
        total += torch.nn.functional.mse_loss((h @ w3.T + b3)[:, 0], batch.y[i, 0])
    return total


@pytest.mark.parametrize("dropout", [0, 0.3])
@pytest.mark.parametrize(("m", "size", "actions"), [(16, 16, 3), (7, 5, 12), (8, 1, 2)])
def test_gradients_equal_autograd(either_product, dropout, m, size, actions):
    p, method = (
        problem(40, actions=actions),
        NeuralVIPeR(M=3, m=m, batch_size=size, dropout=dropout),
    )
    net, weights = method.build(p.spec), first_weights(method, p)
    rngs = np.random.default_rng(0).spawn(3)
    (batch,) = batches(method, net, p.block, np.tile(p.y, (3, 1)), rngs, 1)
    products = blocks.block_products(net, 3, size)
    ours = gradients(net, weights, products, torch.tensor(p.x), batch)
    leaves = [w.clone().requires_grad_() for w in weights]
    torch.testing.assert_close(
        ours, torch.autograd.grad(plain_loss(leaves, dense(p), batch), leaves)
    )


@pytest.mark.parametrize("m", [16, 7])
def test_updates_equal_plain_adam_across_rounds(either_product, m):
    p = problem(40)
    method = NeuralVIPeR(M=2, m=m, steps=12, round_size=20, learning_rate=0.01, sigma=0.5)
    trainer = method.start(p.spec, 0)
    leaves = [w.clone().requires_grad_() for w in first_weights(method, p)]
    optimizer = torch.optim.Adam(leaves, lr=0.01)
    for index, seen in enumerate([20, 40], 1):
        rngs = [trainer._rng(0, member, index) for member in range(2)]
        targets = p.y[:seen] + np.stack([rng.normal(0, 0.5, seen) for rng in rngs])
        for batch in batches(method, trainer.network, p.block[:seen], targets, rngs, 12):
            optimizer.zero_grad()
            plain_loss(leaves, dense(p), batch).backward()
            optimizer.step()
    torch.testing.assert_close(trainer.fit(p).weights, leaves, atol=2e-5, rtol=0)


def test_batches_are_uniform_and_masks_drop_at_the_rate():
    p, method = problem(20), NeuralVIPeR(m=16, dropout=0.25)
    rngs = np.random.default_rng(0).spawn(2)
    drawn = list(batches(method, method.build(p.spec), p.block, np.tile(p.y, (2, 1)), rngs, 3000))
    shares = torch.cat([batch.rows for batch in drawn]).bincount() / (3000 * 2 * 64)
    np.testing.assert_allclose(shares, 1 / 20, rtol=0.03)
    assert torch.equal(drawn[7].y.flatten(), torch.tensor(p.y).float()[drawn[7].rows])
    masks = torch.stack([torch.stack(list(batch.dropout.masks)) for batch in drawn])
    assert masks.unique().tolist() == pytest.approx([0, 4 / 3])
    np.testing.assert_allclose((masks == 0).float().mean((0, 1, 2, 3)), 0.25, atol=0.02)
    # A unit's fate tells nothing of its fate at the next step, in the other layer or member.
    for a, b in [(masks[1:], masks[:-1]), masks.unbind(1), masks.unbind(2)]:
        assert abs(np.corrcoef(a.flatten(), b.flatten())[0, 1]) < 0.04


@pytest.mark.parametrize("m", [16, 10])
def test_a_member_is_the_same_in_any_ensemble(either_product, m):
    few, many = (train(NeuralVIPeR(M=M, m=m, steps=30), problem(50)) for M in (2, 7))
    torch.testing.assert_close(few.weights, many.first(2).weights, atol=0, rtol=0)
    assert not torch.equal(*few.weights[0])


def test_going_on_with_more_data_equals_starting_over():
    method = NeuralVIPeR(M=2, m=16, steps=10, round_size=20)
    trainer = method.start(problem(1).spec, 0)
    for K in (10, 20, 50, 60, 100, 40):
        fresh = train(method, problem(K))
        torch.testing.assert_close(trainer.fit(problem(K)).weights, fresh.weights, atol=0, rtol=0)


def test_rounds_by_hand():
    assert NeuralVIPeR(steps=60).rounds(250) == [(250, 60)]
    thinned = NeuralVIPeR(steps=60, round_size=100, full_rounds=2)
    assert thinned.rounds(350) == [(100, 60), (200, 60), (300, 40), (350, 30)]


def test_values_equal_a_plain_network_however_they_are_chunked(as_module):
    p = problem(3000)
    ensemble = train(NeuralVIPeR(M=3, m=32, steps=5), p)
    expected = torch.stack([as_module(ensemble, i)(dense(p))[:, 0] for i in range(3)]).float()
    for count in (1, 300, 3000):
        values = ensemble.values(as_floats(p.x[:count], "cpu"))
        torch.testing.assert_close(values[:, range(count), p.block[:count]], expected[:, :count])


def test_the_symmetric_network_starts_at_exactly_0_from_shared_weights():
    p, method = problem(30), NeuralVIPeR(M=2, m=50, **SYMMETRIC)
    start = train(method, p)._replace(weights=first_weights(method, p))
    assert (start.values(torch.tensor(p.x)) == 0).all()
    assert torch.equal(*start.weights[0])
    assert start.weights[0].var().item() == pytest.approx(1 / 15, rel=0.2)


def kernel_ridge(method, p, queries):
    """The mean and covariance, for sigma = 1, of regression on the network's first gradients."""
    w = first_weights(method, p)[0][0].flatten(0, 1).double()

    def kernel(a, b):
        a, b = dense(a).double(), dense(b).double()
        return (a @ b.T) * ((a @ w > 0).double() @ (b @ w > 0).double().T) / method.m

    cross = kernel(queries, p)
    solved = cross @ torch.linalg.inv(kernel(p, p) + method.ridge * torch.eye(len(p.y)))
    return solved @ torch.tensor(p.y), (kernel(queries, queries) - solved @ cross.T) / method.ridge


def predictions(method, p, queries):
    values = train(method, p).values(torch.tensor(queries.x))
    return values[:, range(len(queries.y)), queries.block].double()


def test_a_wide_network_approaches_kernel_ridge_regression():
    p, queries, errors = problem(20), problem(40), []
    for m in (16, 256, 8192):
        settings = {"ridge": 0.2, "regularizer": "anchored", "learning_rate": 2, "steps": 300}
        method = NeuralVIPeR(M=1, m=m, sigma=0, **settings, **SYMMETRIC)
        mean, _ = kernel_ridge(method, p, queries)
        errors.append((predictions(method, p, queries)[0] - mean).norm() / mean.norm())
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < 0.02


def test_zeta_gives_wide_members_the_spread_of_the_confidence_set():
    p, queries = problem(8, dim=4, actions=2), problem(20, dim=4, actions=2)
    settings = {"M": 300, "m": 256, "sigma": 0.02, "ridge": 0.5, "learning_rate": 1.5, "steps": 30}
    ratios = {}
    for kind in ("perturbed", "anchored"):
        method = NeuralVIPeR(regularizer=kind, **settings, **SYMMETRIC)
        expected = 0.02 * kernel_ridge(method, p, queries)[1].diagonal().sqrt()
        ratios[kind] = (predictions(method, p, queries).std(0) / expected).mean().item()
    assert ratios["perturbed"] == pytest.approx(1, abs=0.1)
    assert ratios["anchored"] < 0.7
