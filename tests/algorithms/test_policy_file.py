import numpy as np
import pytest
from viper_bench.algorithms import policy_file
from viper_bench.envs.errors import InputError


def test_a_version_1_policy_opens(tmp_path):
    arrays = {"weight0": [[2.0]], "bias0": [1.0], "weight1": [[0.1]], "bias1": [0.0]}
    np.savez(tmp_path / "old.npz", version=1, layers=2, actions=1, shift=[1], scale=[2], **arrays)
    assert policy_file.load(tmp_path / "old.npz").act([[5]]) == pytest.approx(np.tanh(0.5))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"version": 99}, "upgrade"),
        ({"version": np.array(print)}, "damaged"),
        ({}, "damaged"),
        ({"version": 2, "tree": '{"class": "pathlib:Path", "fields": {}}'}, "pass that class"),
    ],
)
def test_a_newer_pickled_or_foreign_policy_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "policy.npz", **arrays)
    with pytest.raises(InputError, match=message):
        policy_file.load(tmp_path / "policy.npz")
