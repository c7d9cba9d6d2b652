import numpy as np
import pytest
import torch
from torch.distributions import Normal, TanhTransform, TransformedDistribution
from viper_bench.algorithms.actor_policy import ActorPolicy
from viper_bench.algorithms.bc import BC
from viper_bench.algorithms.critics import Critics
from viper_bench.algorithms.layers import Stack, tanh_gaussian
from viper_bench.algorithms.td3_bc import TD3BC, actor_loss
from viper_bench.algorithms.viper import VIPeR, beta_factor, printed_penalty, pseudo_target_penalty
from viper_bench.envs.errors import InputError
from viper_bench.envs.transitions import ControlSpec, Episode, Transitions

SMALL = {"m": 32, "depth": 2, "batch_size": 64, "learning_rate": 3e-3, "precision": "float32"}


def seeded():
    return torch.Generator().manual_seed(0)


def delayed_reward(episodes=500):
    """The first action becomes the second state, which pays most at 0.5. The log is uniform."""
    logged = np.random.default_rng(0).uniform(-1, 1, (episodes, 2, 1))
    return Transitions.of(
        [
            Episode(np.array([[0, 0], [1, a[0, 0]], [2, 0]]), a, [0, 1 - abs(a[0, 0] - 0.5)], True)
            for a in logged
        ]
    )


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


def test_the_actors_density_equals_torchs():
    outputs = torch.randn(50, 6, generator=seeded()).double() / 2
    actions, log_pi = tanh_gaussian(outputs, seeded())
    law = TransformedDistribution(Normal(outputs[:, :3], outputs[:, 3:].exp()), TanhTransform())
    torch.testing.assert_close(log_pi, law.log_prob(actions).sum(1), atol=1e-5, rtol=0)


@pytest.mark.parametrize("outputs", [1, 4])
@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)])
def test_stacked_networks_equal_plain_autograd(outputs, dtype, error):
    stack, x = Stack(3, [5, 16, outputs], dtype, seeded()), torch.randn(64, 5, generator=seeded())
    w1, b1, w2, b2 = leaves = stack.weights
    ours, plain = stack(x.requires_grad_()), (x @ w1 + b1).relu() @ w2 + b2
    grads = (torch.autograd.grad(f.square().sum(), [x, *leaves]) for f in (ours, plain))
    for mine, theirs in [(ours, plain), *zip(*grads, strict=True)]:
        assert (mine - theirs).norm() < error * theirs.norm()


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)])
def test_the_critics_explicit_gradients_equal_autograd(depth, dtype, error):
    critics = Critics(3, [5, *[16] * depth, 1], dtype, seeded())
    states, actions, y = torch.randn(64, 6, generator=seeded()).split([3, 2, 1], 1)
    ours = critics.evaluate(states, actions.requires_grad_())
    plain = critics(states, actions)[..., 0]
    values = ours.as_function_of(actions[40:]), plain[:, 40:]
    slopes = [torch.autograd.grad(q.amin(0).sum(), actions, retain_graph=True)[0] for q in values]
    grads = ours.gradients((ours.q - y.T).square().mean())
    expected = torch.autograd.grad((plain - y.T).square().mean(), critics.weights)
    first = critics.evaluate(states, actions, 1).q, plain[:1]
    for mine, theirs in [values, slopes, first, *zip(grads, expected, strict=True)]:
        assert mine.shape == theirs.shape
        assert (mine - theirs).norm() < error * theirs.norm()


def test_each_critic_has_noise_of_its_own_that_stays_with_the_sample():
    learner = VIPeR(M=3, sigma=2, **SMALL).learner(ControlSpec(2, 1, transitions=9000), seeded())

    class batch:
        rows, rewards = torch.arange(9000), torch.ones(9000)

    rewards = learner.rewards(batch)
    assert torch.equal(rewards, learner.rewards(batch))
    torch.testing.assert_close(rewards.cov(), 4 * torch.eye(3), atol=0.2, rtol=0)


@pytest.mark.parametrize(
    ("method", "action"),
    [
        (BC(steps=300, **SMALL), 0),
        (TD3BC(steps=800, polyak=0.05, alpha=10, **SMALL), 0.5),
        (VIPeR(steps=800, M=3, polyak=0.05, actor_learning_rate=0.01, **SMALL), 0.5),
    ],
    ids=["bc", "td3-bc", "viper"],
)
def test_cloning_copies_the_log_and_the_others_find_the_optimum(method, action):
    assert method.fit(delayed_reward(), 0).act(np.zeros((1, 2))) == pytest.approx(action, abs=0.15)


@pytest.mark.parametrize("kind", [BC, TD3BC, VIPeR])
def test_neither_reports_nor_resuming_change_the_result(kind):
    method, data = kind(steps=21, m=16), delayed_reward(20)
    (whole,), (first, *_) = method.train(data, 1), method.train(data, 1, reports=3)
    *_, resumed = method.train(data, 1, reports=3, resume=first.checkpoint)
    assert (first.checkpoint.step, resumed.checkpoint.step) == (7, 21)
    np.testing.assert_equal(resumed.checkpoint, whole.checkpoint)
    assert not np.array_equal(method.fit(data, 2).weights[0], whole.policy.weights[0])


def test_diverging_values_stop_the_run():
    method = TD3BC(steps=10**6, **SMALL | {"learning_rate": 1e4})
    (last,) = method.train(delayed_reward(), 0, reports=5)
    assert last.diverged
    assert last.checkpoint.step <= 1000
    with pytest.raises(FloatingPointError, match="diverged"):
        method.fit(delayed_reward(), 0)


def test_a_policy_survives_saving(tmp_path):
    policy, states = VIPeR(steps=2, m=8).fit(delayed_reward(5), 0), np.eye(2)
    policy.save(tmp_path / "policy")
    loaded = ActorPolicy.load(tmp_path / "policy")
    np.testing.assert_array_equal(loaded.act(states), policy.act(states))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({"version": 99}, "upgrade"), ({"version": np.array(print)}, "damaged"), ({}, "damaged")],
)
def test_a_newer_pickled_or_foreign_policy_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "policy.npz", **arrays)
    with pytest.raises(InputError, match=message):
        ActorPolicy.load(tmp_path / "policy.npz")
