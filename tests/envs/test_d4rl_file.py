import h5py
import numpy as np
import pytest
from viper_bench.envs.d4rl_file import read_episodes
from viper_bench.envs.episodes import split
from viper_bench.envs.errors import InputError
from viper_bench.envs.transitions import Episode, Transitions


def rows(states, terminals=(), timeouts=(), **changes):
    """Each row leads to its state plus 1, and pays its state."""
    states, index = np.array(states, float)[:, None], np.arange(len(states))
    arrays = {"observations": states, "next_observations": states + 1, "actions": -states}
    arrays |= {"terminals": np.isin(index, terminals), "timeouts": np.isin(index, timeouts or ())}
    arrays |= {"rewards": states[:, 0]} | ({"timeouts": None} if timeouts is None else {}) | changes
    return {key: array for key, array in arrays.items() if array is not None}


def write_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays | {"infos/qpos": np.zeros(2)})


@pytest.mark.parametrize("timeouts", [[2], None])
def test_no_transition_crosses_from_one_episode_to_the_next(timeouts):
    data = Transitions.of(split(rows([0, 1, 2, 100, 101], timeouts=timeouts)))
    assert data.lengths.tolist() == [3, 2]
    np.testing.assert_array_equal(data.next_states, data.states + 1)


def test_only_a_termination_stops_the_bootstrap():
    # A termination, a timeout, both flags, and an unflagged tail.
    data = Transitions.of(split(rows(range(8), terminals=[1, 5], timeouts=[3, 5])))
    assert data.lengths.tolist() == [2, 2, 2, 2]
    assert np.flatnonzero(data.terminals).tolist() == [1, 5]


def test_episodes_of_one_step_keep_their_rewards():
    data = Transitions.of(split(rows(range(5), terminals=[0], timeouts=[1])))
    assert data.lengths.tolist() == [1, 1, 3]
    assert data.returns().tolist() == [0, 1, 9]
    assert data.select(np.array([2, 0])).rewards.tolist() == [0, 2, 3, 4]


def test_without_next_observations_a_cut_episode_ends_one_row_early():
    arrays = rows([0, 1, 2, 3, 100, 101, 102], timeouts=[3], next_observations=None)
    data = Transitions.of(split(arrays))
    assert data.states[:, 0].tolist() == [0, 1, 2, 100, 101]
    np.testing.assert_array_equal(data.next_states, data.states + 1)
    ended = Transitions.of(split(rows([0, 1], terminals=[1], next_observations=None)))
    assert ended.rewards.tolist() == [0, 1]


def test_an_episode_without_its_last_observation_is_named():
    whole = Episode(np.zeros((3, 1)), np.zeros((2, 1)), np.zeros(2), False)
    with pytest.raises(InputError, match="episode 1 has 2 observations"):
        Transitions.of([whole, whole._replace(states=np.zeros((2, 1)))])


@pytest.mark.parametrize("write", [write_hdf5, lambda p, a: np.savez_compressed(p, **a)])
def test_an_older_file_gives_the_same_data(tmp_path, write):
    clean = rows(range(6), terminals=[1], timeouts=[3])
    older = {key: array.astype(float).reshape(6, 1) for key, array in clean.items()}
    write(path := tmp_path / "old.npz", older)  # the content decides, not the name
    np.testing.assert_equal(read_episodes(path), split(clean))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rewards": None}, "no rewards"),
        ({"next_observations": None, "timeouts": None}, "where episodes are cut"),
        ({"rewards": np.zeros(2)}, r"rewards has shape \(2,\)"),
        ({"rewards": np.zeros((3, 2))}, "one value in each row"),
        ({"rewards": np.array([0, np.nan, 0])}, "finite"),
        ({"rewards": np.full(3, 1e300)}, "finite"),
        ({"rewards": np.array(["a", "b", "c"])}, "finite numbers"),
        ({"rewards": np.array([{}, {}, {}])}, "plain arrays"),
        ({"next_observations": np.zeros((3, 2))}, "differ in shape"),
    ],
)
def test_a_malformed_file_is_named_with_its_fault(tmp_path, changes, message):
    np.savez(tmp_path / "bad.npz", **rows(range(3), **changes))
    with pytest.raises(InputError, match=f"bad.npz: .*{message}"):
        read_episodes(tmp_path / "bad.npz")


@pytest.mark.parametrize("keep", [0, 0.5])
@pytest.mark.parametrize("write", [write_hdf5, lambda p, a: np.savez(p, **a)])
def test_part_of_a_file_is_refused(tmp_path, write, keep):
    write(path := tmp_path / "part.npz", rows(range(1000)))
    path.write_bytes(path.read_bytes()[: int(keep * path.stat().st_size)])
    with pytest.raises(InputError, match="not a whole"):
        read_episodes(path)
