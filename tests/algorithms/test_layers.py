import pytest
import torch
from torch.distributions import Normal, TanhTransform, TransformedDistribution
from viper_bench.algorithms.critics import Critics
from viper_bench.algorithms.dropout_critics import DropoutCritics
from viper_bench.algorithms.gaussian import Draw
from viper_bench.algorithms.layers import Stack
from viper_bench.algorithms.products import LARGE

PRECISIONS = pytest.mark.parametrize(
    ("dtype", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)]
)


def seeded():
    return torch.Generator().manual_seed(0)


def plain(stack, flat, x, each=lambda matrix: matrix, masks=None):
    """The networks as autograd sees them."""
    shapes = [layer.shape for layer in stack.weights.layers]
    parts = flat.split([shape.numel() for shape in shapes])
    *hidden, head, bias = (part.view(shape) for part, shape in zip(parts, shapes, strict=True))
    for layer, (matrix, offset) in enumerate(zip(hidden[::2], hidden[1::2], strict=True)):
        x = (x @ each(matrix) + offset).relu() * (masks[layer] if masks else 1)
    return x @ head.mT + bias.mT


def assert_near(pairs, error):
    for mine, theirs in pairs:
        assert mine.shape == theirs.shape
        assert (mine - theirs).norm() < error * theirs.norm()


def test_the_actors_density_equals_torchs():
    outputs = torch.randn(50, 6, generator=seeded()).double() / 4
    draw = Draw(outputs, seeded(), 2)
    law = TransformedDistribution(Normal(outputs[:, :3], outputs[:, 3:].exp()), TanhTransform())
    expected = law.log_prob(draw.actions).sum(-1)
    torch.testing.assert_close(draw.log_pi, expected, atol=1e-5, rtol=0)
    torch.testing.assert_close(draw.log_pi_of(draw.actions[0]), expected[0], atol=1e-4, rtol=0)


@PRECISIONS
@pytest.mark.parametrize("outputs", [1, 4])
@pytest.mark.parametrize("shape", [(64, 5), (3, 64, 5)], ids=["shared", "own"])
def test_stacked_networks_equal_plain_autograd(outputs, shape, dtype, error):
    stack, x = (
        Stack(3, [5, 16, 8, outputs], dtype, seeded()),
        torch.randn(shape, generator=seeded()),
    )
    x.requires_grad_()
    ours = stack.on_rows(x) + stack.on_rows(2 * x)
    theirs = plain(stack, stack.leaf, x) + plain(stack, stack.leaf, 2 * x)
    grads = (torch.autograd.grad(f.square().sum(), [x, stack.leaf]) for f in (ours, theirs))
    assert_near([(ours, theirs), *zip(*grads, strict=True)], error)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
@pytest.mark.parametrize("M", [1, 2])
def test_wide_networks_in_onednn_equal_plain_autograd(M, monkeypatch):
    """No two sizes are equal, so a transposition shows."""
    monkeypatch.setattr("viper_bench.algorithms.products.ONEDNN", True)
    stack = Stack(M, [LARGE, LARGE + 1, LARGE + 7, 2], torch.float32, seeded())
    x = torch.randn(LARGE + 9, 2 * LARGE, generator=seeded())[:, ::2].requires_grad_()
    ours, theirs = stack.on_rows(x), plain(stack, stack.leaf.double(), x.double())
    grads = (torch.autograd.grad(f.square().sum(), [x, stack.leaf]) for f in (ours, theirs))
    assert_near([(ours, theirs), *zip(*grads, strict=True)], 1e-5)


@PRECISIONS
@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("rows", [64, 40])
def test_the_critics_explicit_gradients_equal_autograd(depth, rows, dtype, error):
    critics = Critics(3, [5, *[16] * depth, 1], dtype, seeded())
    states, actions, y = torch.randn(64, 6, generator=seeded()).split([3, 2, 1], 1)
    ours = critics.evaluate(states, actions.requires_grad_())
    theirs = plain(critics, critics.leaf, torch.cat([states, actions], 1))[..., 0]
    values = ours.as_function_of(actions[40:]), theirs[:, 40:]
    slopes = [torch.autograd.grad(q.amin(0).sum(), actions, retain_graph=True)[0] for q in values]
    (expected,) = torch.autograd.grad((theirs - y.T)[:, :rows].square().sum(), critics.leaf)
    grads = ours.gradient(2 * (ours.values - y.T)[:, :rows]), expected
    first = critics.evaluate(states, actions, count=1).q, theirs[:1]
    assert_near([values, slopes, first, grads], error)


def test_the_target_follows_and_inputs_broadcast():
    stack, (s, a) = Stack(2, [3, 8, 1], torch.float32, seeded()), torch.randn(2, 4, 6, 2)
    start = stack.value.clone()
    stack.step(torch.ones_like(start), 0.1)
    stack.follow(0.25)
    x = torch.cat([s[0].expand(4, -1, -1), a[..., :1]], 2).flatten(0, 1)
    expected = plain(stack, start - 0.025, x).view(2, 4, 6, 1)
    torch.testing.assert_close(stack.target(s[0], a[..., :1]), expected)


def test_dropout_and_the_spectral_norm_equal_autograd():
    critics = DropoutCritics(2, [5, 16, 16, 1], torch.float32, seeded(), dropout=0.25)
    for _ in range(300):  # until the power iteration has converged
        critics.step(torch.zeros_like(critics.value), 0)
    assert critics.masks.mean() == pytest.approx(0.75, abs=0.01)
    x = torch.randn(64, 5, generator=seeded())
    assert not torch.equal(critics.frozen(x), critics.frozen(x))
    ours = critics.evaluate(x)
    masks = [h != 0 for h in ours.run.activations[1:]]

    def normalised(w):
        return w / torch.linalg.matrix_norm(w, 2, keepdim=True)

    theirs = plain(critics, critics.leaf, x, normalised, masks)[..., 0]
    (expected,) = torch.autograd.grad(theirs.square().sum(), critics.leaf)
    gradient = critics.through_norm(ours.gradient(2 * ours.values))
    assert_near([(ours.values, theirs), (gradient, expected)], 1e-3)
