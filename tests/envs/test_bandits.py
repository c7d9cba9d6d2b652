from types import SimpleNamespace

import numpy as np
import pytest
from viper_bench.benchmarks.choice import Choice
from viper_bench.envs.data import Dataset, Spec
from viper_bench.envs.errors import InputError
from viper_bench.envs.images import Mnist5k
from viper_bench.envs.synthetic import Cos


def task(name, **settings):
    return Choice.resolve("task", name, settings).build()


@pytest.mark.parametrize(
    ("name", "reward"), [("cos", 0.0707372), ("exp", 0.0820850), ("quadratic", 2.5)]
)
def test_each_name_gives_its_reward_at_an_overlap_of_one_half(name, reward):
    # In one dimension theta is 1 or -1, and every reward is even.
    assert task(name, dim=1).mean_rewards(np.array([[0.5]]), 0) == pytest.approx(reward, rel=1e-5)


@pytest.mark.parametrize("name", ["cos", "mnist-5k", "linear-mdp", "cos-mdp"])
def test_a_larger_K_only_appends_and_another_seed_differs(name):
    short, long, other = task(name).log(30, 1), task(name).log(90, 1), task(name).log(30, 2)
    for field in ("states", "actions", "rewards"):
        np.testing.assert_array_equal(getattr(short, field), getattr(long, field)[:30])
        assert not np.array_equal(getattr(short, field), getattr(other, field))


def test_the_synthetic_log_follows_the_paper():
    data = Cos().log(20_000, 0)
    means = Cos().mean_rewards(data.states[:, 0], 0)
    assert np.linalg.norm(data.states, axis=2) == pytest.approx(1)
    assert np.mean(data.actions[:, 0] == means.argmax(1)) == pytest.approx(0.55, abs=0.01)
    noise = data.rewards - np.take_along_axis(means, data.actions, 1)
    assert noise.std() == pytest.approx(0.01, rel=0.03)


def test_suboptimality_uses_mean_rewards():
    noisy = Cos(noise=5)
    means = noisy.mean_rewards(noisy.test_states(0), 0)
    assert noisy.suboptimality(SimpleNamespace(act=lambda *_: means.argmax(1)), 0) == 0
    worst = noisy.suboptimality(SimpleNamespace(act=lambda *_: means.argmin(1)), 0)
    assert worst == pytest.approx(np.ptp(means, axis=1).mean())


@pytest.mark.parametrize("name", ["cos", "mnist-5k"])
def test_no_test_context_is_logged(name):
    logged = {state.tobytes() for state in task(name).log(4000, 0).states}
    assert logged.isdisjoint(state.tobytes() for state in task(name).test_states(0))


def test_an_image_pays_1_for_its_label_and_the_log_is_right_half_the_time():
    images = Mnist5k()
    labels, data = images.read()[1], images.log(4000, 0)
    known = {x.tobytes(): y for x, y in zip(images.contexts(np.arange(5000)), labels, strict=True)}
    truth = np.array([known[state.tobytes()] for state in data.states])
    np.testing.assert_array_equal(data.rewards[:, 0], data.actions[:, 0] == truth)
    assert data.rewards.mean() == pytest.approx(0.5, abs=0.03)
    assert set(labels[-1000:]) == set(range(10))
    always_3 = SimpleNamespace(act=lambda states, step: np.full(len(states), 3))
    assert images.suboptimality(always_3, 0) == np.mean(labels[-1000:] != 3)


def test_test_images_play_no_part_in_the_scaling():
    class Blanked(Mnist5k):
        def read(self):
            pixels, labels = super().read()
            return np.concatenate([pixels[:-1000], 0 * pixels[-1000:]]), labels

    np.testing.assert_array_equal(Blanked().log(50, 0).states, Mnist5k().log(50, 0).states)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": np.zeros((3, 2))}, "states must be"),
        ({"states": np.zeros((3, 1, 5))}, "size 5, not 2"),
        ({"actions": np.full((3, 1), 4)}, "from 0 to 3"),
        ({"actions": np.zeros((3, 1))}, "integers"),
        ({"rewards": np.full((3, 1), np.nan)}, "finite"),
    ],
)
def test_a_malformed_log_is_refused(change, message):
    good = {"states": np.zeros((3, 1, 2)), "actions": np.zeros((3, 1), int)}
    with pytest.raises(InputError, match=message):
        Dataset(Spec(4, 2), **good | {"rewards": np.zeros((3, 1))} | change)
