from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from viper_bench.algorithms import policy_file
from viper_bench.algorithms.bc import BC
from viper_bench.algorithms.bear import BEAR
from viper_bench.algorithms.cql import CQL
from viper_bench.algorithms.iql import IQL
from viper_bench.algorithms.mopo import MOPO
from viper_bench.algorithms.pbrl import PBRL
from viper_bench.algorithms.replay import Log
from viper_bench.algorithms.sac import SAC, Step
from viper_bench.algorithms.sac_n import SACN
from viper_bench.algorithms.td3_bc import TD3BC
from viper_bench.algorithms.uwac import UWAC
from viper_bench.algorithms.viper import VIPeR
from viper_bench.envs.transitions import Episode, Transitions

SMALL = {"m": 32, "depth": 2, "batch_size": 64, "learning_rate": 3e-3, "precision": "float32"}
FAST = SMALL | {"polyak": 0.05, "steps": 500}
SOFT = FAST | {"actor_learning_rate": 0.01}
METHODS = {
    BC: FAST,
    TD3BC: FAST | {"alpha": 10},
    IQL: FAST | {"temperature": 20, "scale_rewards": False},
    BEAR: SOFT | {"vae_width": 32, "samples": 3},
    UWAC: SOFT | {"vae_width": 32, "samples": 3, "dropout_passes": 4},
    CQL: SOFT | {"samples": 3, "weight": 0.1},
    MOPO: SOFT | {"model_width": 32, "rollouts": 10, "length": 2, "model_budget": 1},
    PBRL: SOFT | {"M": 3, "samples": 2},
    SACN: SOFT | {"M": 3},
    VIPeR: SOFT | {"M": 3},
}
EVERY = pytest.mark.parametrize("kind", METHODS)
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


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


@EVERY
def test_cloning_copies_the_log_and_the_others_find_the_optimum(kind):
    action = kind(**METHODS[kind]).fit(delayed_reward(), 0).act(np.zeros((1, 2)))
    assert action == pytest.approx(0 if kind is BC else 0.5, abs=0.2)


def cliff(episodes=500):
    """The log's actions lie in [-0.6, 0] and pay 5 + 5 a. Past them, unseen, nothing is paid."""
    rng = np.random.default_rng(0)
    logged, states = rng.uniform(-0.6, 0, (episodes, 1, 1)), rng.normal(size=(episodes, 2, 1))
    pairs = zip(states, logged, strict=True)
    return Transitions.of([Episode(s, a, 5 + 5 * a[0], True) for s, a in pairs])


@pytest.mark.parametrize(
    ("method", "low", "high"),
    [
        (SAC(**SOFT), 0.7, 1),
        (CQL(**METHODS[CQL] | {"weight": 2}), -0.2, 0.05),
        (PBRL(**METHODS[PBRL]), -0.2, 0.05),
        (VIPeR(**METHODS[VIPeR]), -0.2, 0.05),
        (BEAR(**METHODS[BEAR] | {"dual_learning_rate": 0.03}), -0.4, 0.05),
    ],
    ids=["sac", "cql", "pbrl", "viper", "bear"],
)
def test_plain_sac_leaves_the_data_and_constrained_methods_stay(method, low, high):
    assert low < method.fit(cliff(), 0).act(np.zeros((1, 1))).item() < high


def test_each_critic_has_noise_of_its_own_that_stays_with_the_sample():
    log = Log(delayed_reward(4500), 0.99, seeded())
    learner, step = VIPeR(M=3, sigma=2).learner(log), Step(log.sample(9000), None, None, 0)
    rewards = learner.targets(step, torch.zeros(3, 9000, 1))
    assert torch.equal(rewards, learner.targets(step, torch.zeros(3, 9000, 1)))
    noise = rewards - step.batch.rewards
    torch.testing.assert_close(noise.cov(), 4 * torch.eye(3), atol=0.3, rtol=0)


def test_mopo_imagines_known_dynamics_in_their_own_units_and_ends_where_they_do():
    rng, spread = np.random.default_rng(0), np.array([0.1, 10])
    s, a = rng.normal(0, [1, 100], (4000, 2)), rng.uniform(-1, 1, (4000, 1))
    following = s + [1, 100] * a + rng.normal(0, spread, s.shape)
    steps = zip(np.stack([s, following], 1), a[:, None], 2 * a, following[:, 0] > 1, strict=True)
    data = replace(
        Transitions.of([Episode(*step) for step in steps]), healthy=[[-99, -1e4], [1, 1e4]]
    )
    log = Log(data, 0.99, seeded())
    learner = MOPO(**METHODS[MOPO] | {"steps": 600, "weight": 0.1, "rollouts": 100}).learner(log)
    learner.phase(0)
    _, s, a, r, following, discounts = log.sample(2000, learner.imagined[0, 0])
    s, following = (x.numpy() * log.scale + log.shift for x in (s, following))
    noise = following - s - [1, 100] * a.numpy()
    np.testing.assert_allclose(noise.mean(0) / spread, 0, atol=0.3)
    np.testing.assert_allclose(noise.std(0), spread, rtol=0.3)
    assert (2 * a[:, 0] - r).mean() == pytest.approx(0.1 * np.linalg.norm(spread), rel=0.4)
    np.testing.assert_array_equal(discounts == 0, following[:, 0] > 1)


def short(kind, **changes):
    return kind(**METHODS[kind] | {"steps": 21, "m": 16, "precision": "auto"} | changes)


@EVERY
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_neither_reports_nor_resuming_nor_saving_change_the_result(kind, device, tmp_path):
    method, data = short(kind, device=device), delayed_reward(20)
    (whole,), first = method.train(data, 1), next(method.train(data, 1, reports=3))
    *_, resumed = method.train(data, 1, reports=3, resume=first.checkpoint)
    assert (first.checkpoint.step, resumed.checkpoint.step) == (7, 21)
    np.testing.assert_equal(resumed.checkpoint, whole.checkpoint)
    policy_file.save(resumed.policy, tmp_path / "policy")
    actions = whole.policy.act(data.states)
    np.testing.assert_array_equal(policy_file.load(tmp_path / "policy").act(data.states), actions)
    assert not np.array_equal(method.fit(data, 2).act(data.states), actions)


class Recording(TorchDispatchMode):
    """What a CUDA graph does: the same kernels again, on the same memory, with no Python."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        assert torch.Tag.data_dependent_output not in function.tags
        result = function(*arguments, **keywords or {})
        self.calls.append((function, arguments, keywords or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        for function, arguments, keywords, result in self.calls:
            again = function(*arguments, **keywords)
            for old, new in zip(tree_leaves(result), tree_leaves(again), strict=True):
                if old is not None and old.data_ptr() != new.data_ptr():
                    old.copy_(new)


@EVERY
def test_an_update_can_be_replayed_as_a_graph(kind):
    method = short(kind, steps=400)
    ordinary, replayed = (method.learner(Log(delayed_reward(20), 0.99, seeded())) for _ in "ab")
    for learner in (ordinary, replayed):
        learner.phase(0)
    for _ in range(3):
        ordinary.update(ordinary.batch(), 500)
    with Recording() as graph:
        replayed.update(replayed.batch(), 500)
    graph.replay()
    graph.replay()
    torch.testing.assert_close(replayed.state(), ordinary.state(), atol=0, rtol=0)


@EVERY
@NEEDS_GPU
def test_cuda_graphs_change_no_result(kind):
    methods = (short(kind, steps=3000, device="cuda", graphs=on) for on in (False, True))
    (ordinary,), (replayed,) = (method.train(delayed_reward(20), 0) for method in methods)
    assert not ordinary.diverged
    np.testing.assert_equal(replayed.checkpoint, ordinary.checkpoint)


def test_diverging_values_stop_the_run():
    method = TD3BC(steps=10**6, **SMALL | {"learning_rate": 1e4})
    (last,) = method.train(delayed_reward(), 0, reports=5)
    assert last.diverged
    assert last.checkpoint.step <= 1000
    with pytest.raises(FloatingPointError, match="diverged"):
        method.fit(delayed_reward(), 0)
