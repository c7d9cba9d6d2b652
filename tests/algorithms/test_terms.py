"""Each control method's own term, against values worked out by hand."""

from math import e, log

import pytest
import torch
from torch import tensor
from viper_bench.algorithms.bear import mixed_value, mmd
from viper_bench.algorithms.cql import conservative_penalty
from viper_bench.algorithms.iql import cloning_weights, expectile_weights
from viper_bench.algorithms.mopo import penalised_rewards
from viper_bench.algorithms.pbrl import PBRL, next_weight
from viper_bench.algorithms.pseudo_target import pseudo_target_penalty
from viper_bench.algorithms.td3_bc import actor_loss
from viper_bench.algorithms.uwac import uncertainty_weight
from viper_bench.algorithms.viper import beta_factor, printed_penalty


def test_the_penalties_by_hand():
    q = torch.tensor([[1.0, 0.0], [5.0, 8.0]], requires_grad=True)  # deviations of 2 and 4
    assert printed_penalty(q, 0.5).tolist() == [[2, 8], [2, 8]]
    assert pseudo_target_penalty(q, 0.25).tolist() == [[0.25, 0], [0.25, 1]]
    (printed,) = torch.autograd.grad(printed_penalty(q, 0.5).sum(), q)
    (pseudo,) = torch.autograd.grad(pseudo_target_penalty(q, 0.25).sum(), q)
    assert printed.tolist() == [[-2, -4], [2, 4]]  # the mean stays where it is
    assert pseudo.tolist() == [[1, 0], [1, 2]]  # every value above 0 is lowered


def test_beta_falls_from_its_first_value_to_two_fifths():
    factors = [beta_factor(progress) for progress in (0, 0.025, 0.05, 0.051, 1)]
    assert factors == pytest.approx([1, 0.85, 0.7, 0.7 / 1.01, 0.4])


def test_td3_bcs_actor_loss_by_hand():
    q = torch.tensor([-1.0, 3.0], requires_grad=True)
    loss = actor_loss(q, torch.tensor([[1.0], [0.0]]), torch.zeros(2, 1), alpha=2)
    assert loss.item() == 0.5 - 2 * 1 / 2
    assert torch.autograd.grad(loss, q)[0].tolist() == [-0.5, -0.5]


@pytest.mark.parametrize(("kernel", "within", "across"), [("laplacian", 3, 2), ("gaussian", 5, 4)])
def test_bears_mmd(kernel, within, across):
    # x holds (0, 0) twice, and y holds (1, 0) and (0, 2): 1 and `across` from x, `within` apart.
    x, y = torch.zeros(2, 1, 2), tensor([[[1.0, 0]], [[0, 2]]])
    squared = 1 + (1 + e**-within) / 2 - (e**-1 + e**-across)
    assert mmd(x, y, kernel, 0.5).item() == pytest.approx(squared**0.5, rel=1e-5)
    assert mmd(y, y.flip(0), kernel, 0.5).item() == pytest.approx(1e-3, rel=0.2)


def test_bears_mixed_value():
    assert mixed_value(tensor([[0.0, 8], [4, 0]]), 0.75).tolist() == [1, 2]


def test_uwacs_uncertainty_weight():
    q = tensor([[[0.0, 5], [2, 5]], [[0, 1], [4, 1]]])  # variances 2 and 8, then 0 and 0
    assert uncertainty_weight(q, 0.5).tolist() == pytest.approx([e**-2.5, 1])


def test_cqls_conservative_penalty():
    proposed, density = tensor([[[2.0], [3.0]]]).log(), tensor([[0.5], [0.25]])
    penalty = conservative_penalty(tensor([[1.0]]), proposed, density.log())
    assert penalty.item() == pytest.approx(log((2 / 0.5 + 3 / 0.25) / 2) - 1)


def test_mopos_penalty_takes_the_largest_norm():
    stds = tensor([[[3.0, 4], [0, 1]], [[4.5, 0], [0, 2]]])
    assert penalised_rewards(tensor([1.0, 1]), stds, 2).tolist() == [-9, -3]


@pytest.mark.parametrize(
    ("weight", "phase", "falling", "expected"),
    [
        (9, 0, True, 5),
        (9, 25, True, 3),
        (9, 50, False, 1),
        (1.01, 51, True, 1),
        (0.7, 51, False, 0.7),
        (0.2, 900, True, 0.2),
    ],
)
def test_pbrls_weight_falls_and_then_follows_q(weight, phase, falling, expected):
    found = next_weight(PBRL(), tensor(float(weight)), phase, tensor(falling))
    assert found.item() == pytest.approx(expected)


def test_iqls_weights():
    # The 0.7 expectile of 0 and 10 is 7: there the weighted errors cancel.
    errors = tensor([0.0, 10]) - 7
    assert (expectile_weights(errors, 0.7) * errors).tolist() == pytest.approx([-2.1, 2.1])
    assert cloning_weights(tensor([-1.0, 0, 9]), 3).tolist() == pytest.approx([e**-3, 1, 100])
