import hashlib
import io

import h5py
import minari
import numpy as np
import pytest
from viper_bench.envs import d4rl
from viper_bench.envs.d4rl_facts import NAMES
from viper_bench.envs.errors import DataUnavailableError, InputError

NAME = "hopper_medium_replay-v2.hdf5"


@pytest.fixture
def task():
    return d4rl.D4RL(dataset="hopper-medium-replay-v2")


@pytest.fixture
def content(monkeypatch, server):
    """A small file that passes for D4RL's, and a mirror that does not hold it yet."""
    states, buffer = np.random.default_rng(0).random((21, 11)), io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.update(observations=states[:-1], next_observations=states[1:], rewards=np.ones(20))
        file.update(actions=states[1:, :3], terminals=np.arange(20) == 4, timeouts=np.zeros(20))
    digest = hashlib.sha256(buffer.getvalue()).hexdigest()
    monkeypatch.setattr(d4rl, "checksums", lambda: {NAME: digest})
    monkeypatch.setenv("VIPER_BENCH_D4RL_URL", server.url)
    return buffer.getvalue()


def test_every_task_has_a_checksum():
    assert set(d4rl.checksums()) == {f"{name.replace('-', '_')}-v2.hdf5" for name in NAMES}


def test_it_is_downloaded_and_imported_once(task, server, content):
    (server.folder / NAME).write_bytes(content)
    assert task.log().lengths.tolist() == task.log().lengths.tolist() == [5, 15]
    assert server.requests == [f"/{NAME}"]
    assert task.score(3234.3) == 100
    assert task.score(-20.272305) == 0
    stored = minari.load_dataset(task.minari_id)
    assert stored.env_spec.id == "Hopper-v4"
    assert minari.get_normalized_score(stored, np.array(3234.3)) == 1


@pytest.mark.parametrize("folder", ["data/d4rl", "home/.d4rl/datasets", "elsewhere"])
def test_a_local_file_is_found(tmp_path, monkeypatch, task, server, content, folder):
    monkeypatch.setenv("D4RL_DATASET_DIR", str(tmp_path / "elsewhere"))
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / NAME).write_bytes(content)
    assert len(task.log()) == 20
    assert server.requests == []


@pytest.mark.parametrize("fault", ["403", "404", "web page", "half"])
def test_a_failed_download_names_file_folder_and_remedy(tmp_path, task, server, content, fault):
    served = {"web page": b"<html>Moved</html>", "half": content[: len(content) // 2]}
    if fault != "404":
        (server.folder / NAME).write_bytes(served.get(fault, content))
    server.forbidden = {NAME} if fault == "403" else set()
    with pytest.raises(DataUnavailableError, match=f"{NAME} .* put it in {tmp_path}/data/d4rl"):
        task.fetch()
    assert not any(path.is_file() for path in (tmp_path / "data").rglob("*"))
    assert not task.is_ready()


def test_a_damaged_local_file_is_an_error_and_is_left_alone(tmp_path, task, content):
    (path := tmp_path / "data/d4rl" / NAME).parent.mkdir(parents=True)
    path.write_bytes(content[:-1])
    with pytest.raises(InputError, match=f"{path} is damaged.*delete or replace") as caught:
        task.fetch()
    assert not isinstance(caught.value, DataUnavailableError)
    assert path.read_bytes() == content[:-1]


def test_an_empty_folder_does_not_block_the_import(tmp_path, task, server, content):
    (tmp_path / "minari" / task.minari_id / "data").mkdir(parents=True)
    (server.folder / NAME).write_bytes(content)
    assert len(task.log()) == 20
