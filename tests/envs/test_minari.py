import json
from types import SimpleNamespace

import gymnasium as gym
import minari
import numpy as np
import pytest
from minari.data_collector import EpisodeBuffer
from viper_bench.envs import minari_store
from viper_bench.envs.control_task import MinariTask
from viper_bench.envs.errors import DataUnavailableError, InputError
from viper_bench.envs.simulator import Simulator
from viper_bench.envs.transitions import Episode

pytestmark = pytest.mark.filterwarnings("ignore:.*is set to None")


def episode(steps, start=0, terminated=False):
    states = np.arange(start, start + steps + 1, dtype=np.float32)[:, None].repeat(3, 1)
    return Episode(states, np.ones((steps, 1), np.float32), states[:-1, 0], terminated)


def stored(*episodes, name="own/swing"):
    minari_store.write(minari_store.full_id(name), episodes, "Pendulum-v1", None, "")
    return MinariTask(dataset=name)


def made_by_minari(env, observations, actions):
    flags = {"terminations": [False] * len(actions), "truncations": [False] * len(actions)}
    rewards = [1.0] * len(actions)
    buffer = EpisodeBuffer(observations=observations, actions=actions, rewards=rewards, **flags)
    minari.create_dataset_from_buffers("theirs-v0", [buffer], env)
    return MinariTask(dataset="theirs-v0")


def test_episodes_survive_the_store():
    data = stored(episode(1, 0, True), episode(1, 10), episode(3, 100)).log()
    assert data.lengths.tolist() == [1, 1, 3]
    assert data.rewards.tolist() == data.states[:, 0].tolist() == [0, 10, 100, 101, 102]
    np.testing.assert_array_equal(data.next_states, data.states + 1)
    assert data.terminals.tolist() == [True] + [False] * 4
    assert (data.actions == 0.5).all()  # Pendulum's torque runs from -2 to 2


def test_a_data_set_made_by_minari_loads():
    task = made_by_minari("Pendulum-v1", np.zeros((5, 3)), np.zeros((4, 1)))
    assert len(task.log()) == 4
    assert task.score(1.0) is None


def test_an_episode_without_its_last_observation_is_named():
    with pytest.raises(InputError, match="theirs-v0: episode 0 has 4 observations"):
        made_by_minari("Pendulum-v1", np.zeros((4, 3)), np.zeros((4, 1))).log()


def test_discrete_actions_are_refused():
    with pytest.raises(InputError, match="continuous actions"):
        made_by_minari("CartPole-v1", np.zeros((5, 4)), np.zeros(4, int)).log()


def test_data_of_another_environment_is_refused_and_the_old_set_kept():
    task = stored(episode(2))
    with pytest.raises(InputError, match="shapes"):
        minari_store.write(task.minari_id, [episode(3)], "Hopper-v4", None, "")
    assert len(task.log()) == 2


def test_a_missing_data_set_names_the_remedy():
    with pytest.raises(DataUnavailableError, match="minari download absent-v0"):
        MinariTask(dataset="absent").log()


def test_a_truncated_data_set_names_the_remedy():
    task = stored(episode(1000))
    task.log()
    file = minari_store.folder(task.minari_id) / "main_data.hdf5"
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cannot read .*swing-v0.*delete it"):
        task.log()


def test_minari_is_read_once_and_a_damaged_cache_is_made_anew(tmp_path, monkeypatch):
    task, read, reads = stored(episode(4)), minari_store.read, []
    monkeypatch.setattr(minari_store, "read", lambda name: reads.append(name) or read(name))
    assert len(task.log()) == len(task.log()) == 4
    assert len(reads) == 1
    (cache,) = (tmp_path / "data/flat").iterdir()
    cache.write_bytes(cache.read_bytes()[:300])
    assert len(task.log()) == 4


def test_a_replaced_data_set_replaces_its_cache(tmp_path):
    assert len(stored(episode(4)).log()) == 4
    assert len(stored(episode(6)).log()) == 6
    assert len(list((tmp_path / "data/flat").iterdir())) == 1


def test_the_hash_follows_the_content_and_not_the_name():
    original = stored(episode(4)).source_hash()
    assert stored(episode(4), name="copy").source_hash() == original
    changed = episode(4)._replace(rewards=np.array([0, 1, 2, 3.5]))
    assert stored(changed).source_hash() != original


def test_K_is_a_seeded_and_nested_sample_of_episodes():
    task = stored(*(episode(1, start) for start in range(30)))
    assert set(task.log(5, 0).rewards) < set(task.log(10, 0).rewards)
    assert set(task.log(5, 0).rewards) != set(task.log(5, 1).rewards)
    with pytest.raises(InputError, match="holds 30 episodes"):
        task.log(31, 0)


def test_a_stored_environment_cannot_name_code_to_run(tmp_path):
    task = stored(episode(2))
    path = minari_store.folder(task.minari_id) / "metadata.json"
    metadata = json.loads(path.read_text())
    spec = json.loads(metadata["env_spec"]) | {"entry_point": "no_such_module:Env"}
    path.write_text(json.dumps(metadata | {"env_spec": json.dumps(spec)}))
    assert task.header.env.entry_point == gym.spec("Pendulum-v1").entry_point


def test_evaluation_is_seeded_and_equals_a_plain_loop():
    def act(states):
        return np.tanh(states[:, 5:8])

    def plain(seed):
        env = Simulator("Hopper-v4").copies(1)[0]
        state, total, over = env.reset(seed=seed)[0], 0, False
        while not over:
            state, reward, *ends, _ = env.step(act(state[None].astype(np.float32))[0])
            total, over = total + reward, any(ends)
        return total

    expected = np.mean([plain(3), plain(4)])
    assert Simulator("Hopper-v4").mean_return(act, [3, 4]) == pytest.approx(expected)
    task, idle = stored(episode(1)), SimpleNamespace(act=lambda states: 0 * states[:, :1])
    assert task.mean_return(idle, 0) == task.mean_return(idle, 0) != task.mean_return(idle, 1)


def test_the_simulator_leaves_no_log_in_the_working_folder(tmp_path):
    Simulator("HalfCheetah-v4")
    assert list(tmp_path.iterdir()) == []
