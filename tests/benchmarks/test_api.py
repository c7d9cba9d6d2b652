from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from viper_bench.benchmarks import api
from viper_bench.envs.errors import InputError

RNG = np.random.default_rng(0)
STATES, ACTIONS = RNG.normal(size=(300, 3)), RNG.integers(3, size=300)
REWARDS = STATES[np.arange(300), ACTIONS]
LINEAR = ["lin-greedy", "linlcb", "lin-viper"]
NEURAL = ["neural-greedy", "neuralcb", "neuralcb-diag", "neural-viper", "neural-ensemble"]


@pytest.mark.parametrize("name", LINEAR + NEURAL)
def test_a_policy_learns_from_arrays_and_survives_saving(name):
    settings = {"m": 16, "steps": 150, "learning_rate": 0.01} if name in NEURAL else {}
    policy = api.fit(name, api.log(STATES, ACTIONS, REWARDS), **settings)
    assert (policy.act(STATES) == STATES.argmax(1)).mean() > 0.8
    api.save_policy(policy, "policy.npz")
    loaded = api.load_policy("policy.npz")
    np.testing.assert_array_equal(loaded.estimates[0](STATES), policy.estimates[0](STATES))
    np.testing.assert_array_equal(loaded.act(STATES.tolist()), policy.act(STATES))
    holds_log = any(array.shape == STATES.shape for array in np.load("policy.npz").values())
    assert holds_log == name.startswith("neuralcb")


def test_episodes_and_control_arrays_fit():
    episodes = api.log(STATES.reshape(-1, 2, 3), ACTIONS.reshape(-1, 2), REWARDS.reshape(-1, 2))
    assert api.fit("lin-greedy", episodes).act([[0, 0, 5]], 1) == [2]
    steps = api.control_log(STATES, np.tanh(STATES[:, 0]), REWARDS, np.ones(300), STATES)
    policy = api.fit("bc", steps, m=16, steps=200, learning_rate=0.01)
    assert policy.act([[0.5, 0, 0]]) == pytest.approx(np.tanh(0.5), abs=0.1)


def linlcb():
    return api.fit("linlcb", api.log(STATES, ACTIONS, REWARDS))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.log(STATES, ACTIONS[1:], REWARDS), "states must be"),
        (lambda: api.log(STATES, ACTIONS + 0.5, REWARDS), "must be integers"),
        (lambda: api.log(STATES, ACTIONS, REWARDS * np.nan), "finite"),
        (lambda: api.control_log(STATES, STATES, REWARDS, ACTIONS > 0, STATES), "scale them"),
        (lambda: api.fit("bc", api.log(STATES, ACTIONS, REWARDS)), "control_log"),
        (lambda: api.fit("linlcb", api.log(STATES, ACTIONS, REWARDS), bta=1), "did you mean"),
        (lambda: linlcb().act([1, 2, 3]), r"\[N, 3\]"),
        (lambda: linlcb().act(STATES * np.nan), "states must be finite"),
        (lambda: linlcb().act(STATES, 1), "step must be 0 to 0"),
        (lambda: api.run(task="cos"), "task and algorithm"),
        (lambda: api.run("figure33"), "did you mean 'figure3'"),
        (lambda: api.save_policy(Spec(print), "x"), "cannot save Spec.value"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


@dataclass
class Spec:
    value: object


def test_a_users_class_loads_only_when_it_is_handed_in():
    api.save_policy(Spec([(1, "a"), None]), "own.npz")
    assert api.load_policy("own.npz", Spec) == Spec([(1, "a"), None])
    with pytest.raises(InputError, match="holds your Spec"):
        api.load_policy("own.npz")


def test_a_plug_in_edited_between_calls_runs_anew_and_the_rest_is_kept(plugin, capsys):
    def gaps():
        frame = api.run(task="cos", algorithm=["linlcb", plugin], K=20, seeds=1, jobs=1)
        return frame["suboptimality"].tolist()

    before, path = gaps(), Path("mine.py")
    path.write_text(path.read_text().replace("self.action)", "self.action + 1)"))
    after = gaps()
    assert "2 runs, 1 stored" in capsys.readouterr().err
    assert before[0] == after[0]
    assert before[1] != after[1]


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        ("", "", ["it learns"]),
        ("len(states), s", "3, s", ["it gives", "it repeats", "it learns"]),
        ("np.full(len(states), self.action)", "states[:, :3].argmax(1) * 1.0", ["it gives"]),
        (
            "np.full(len(states), self.action)",
            "np.random.default_rng().integers(3, size=len(states))",
            ["it repeats"],
        ),
    ],
)
def test_check_names_what_a_plug_in_gets_wrong(cli, plugin, old, new, failing):
    Path("mine.py").write_text(Path("mine.py").read_text().replace(old, new))
    output = cli(f"check {plugin}", fails=True)
    assert all(f"FAILED  {name}" in output for name in failing)
    assert ("ok      it gives" in output) == ("it gives" not in failing)


def test_helpers_are_read_again_and_never_taken_from_another_plug_in(plugin, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    source = Path("mine.py").read_text().replace("self.action)", "choice.ACTION)")
    for action, name in enumerate("AB"):
        Path(name).mkdir()
        Path(name, "m.py").write_text("import choice\n" + source.replace("Fixed", name))
        Path(name, "choice.py").write_text(f"ACTION = {action}")
    data = api.log(STATES, ACTIONS, REWARDS)
    assert [api.fit(f"{name}/m.py:{name}", data).act([0]) for name in "AB"] == [0, 1]
    Path("B/choice.py").write_text("ACTION = 2")
    assert api.fit("B/m.py:B", data).act([0]) == 2
    with pytest.raises(InputError, match="rename one"):
        api.run(task="cos", algorithm=["A/m.py:A", "B/m.py:B"])


def test_numpy_values_are_swept():
    given = {"K": np.array([20, 30]), "settings": {"beta": np.logspace(0, 1, 2)}}
    assert len(api.run(task="cos", algorithm="linlcb", seeds=np.int64(1), **given)) == 4
