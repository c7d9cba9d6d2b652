"""Write episodes into the Minari store, and read them back."""

import contextlib
import dataclasses
import re
import tempfile
from collections.abc import Generator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import minari
import numpy as np
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace
from minari.storage.datasets_root_dir import get_dataset_path

from .errors import InputError
from .simulator import Simulator
from .transitions import Episode, Transitions

Reference = tuple[float, float]  # the returns that score 0 and 100
Stamp = tuple[tuple[Path, tuple[int, ...]], ...]


class Header(NamedTuple):
    env: EnvSpec
    reference: Reference | None
    episodes: int
    transitions: int


def full_id(name: str) -> str:
    """Minari wants a version at the end."""
    if not re.fullmatch(r"([-\w]{2,}/)*[-\w]+", name):
        raise InputError(f"{name!r} is no Minari id: use letters, digits, - and _, with / to group")
    return name if re.search(r".-v\d+$", name) else f"{name}-v0"


def folder(dataset_id: str) -> Path:
    return get_dataset_path(dataset_id) / "data"


def files(dataset_id: str) -> list[Path]:
    return sorted(path for path in folder(dataset_id).rglob("*") if path.is_file())


def stamp(dataset_id: str) -> Stamp:
    """A key for caches, which changes whenever a file of the data set is written."""
    states = {path: path.stat() for path in files(dataset_id)}
    return tuple((path, (s.st_ino, s.st_size, s.st_mtime_ns)) for path, s in states.items())


def exists(dataset_id: str) -> bool:
    """An empty folder, as a failed attempt leaves, does not count."""
    return any(folder(dataset_id).glob("*"))


def write(
    dataset_id: str, episodes: Sequence[Episode], env: str, reference: Reference | None, about: str
) -> None:
    """All or nothing. A data set of the same id is replaced only once the new one is whole."""
    simulator = Simulator(env)
    _check_sizes(Transitions.of(episodes), simulator)
    first, target = simulator.copies(1)[0], get_dataset_path(dataset_id)
    metadata: dict[str, Any] = {"dataset_id": dataset_id, "description": about}
    metadata |= {"minari_version": minari.__version__}
    metadata |= dict(zip(("ref_min_score", "ref_max_score"), reference or (), strict=False))
    with tempfile.TemporaryDirectory(prefix=".", dir=get_dataset_path(None)) as scratch:
        data = Path(scratch, "data")
        storage = MinariStorage.new(data, first.observation_space, first.action_space, first.spec)
        storage.update_metadata(metadata)
        storage.update_episodes(_buffer(*pair) for pair in enumerate(episodes))
        if namespace := dataset_id.rpartition("/")[0]:
            with contextlib.suppress(ValueError):  # it exists
                create_namespace(namespace)
        target.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            (target / "data").rename(Path(scratch, "old"))
        data.rename(target / "data")


def header(dataset_id: str) -> Header:
    return _header(dataset_id, stamp(dataset_id))


@cache
def _header(dataset_id: str, _: Stamp) -> Header:
    with _reading(dataset_id):
        dataset = minari.load_dataset(dataset_id)
        metadata = dataset.storage.metadata
        evaluation = metadata.get("eval_env_spec")
        env = EnvSpec.from_json(evaluation) if evaluation else dataset.env_spec
        low, high = metadata.get("ref_min_score"), metadata.get("ref_max_score")
        reference = None if low is None or high is None else (float(low), float(high))
        return Header(_registered(env), reference, dataset.total_episodes, dataset.total_steps)


def read(dataset_id: str) -> Transitions:
    """With actions scaled to [-1, 1]. This takes a millisecond for each episode."""
    env = header(dataset_id).env
    with _reading(dataset_id):
        simulator, dataset = Simulator(env), minari.load_dataset(dataset_id)
        data = Transitions.of(
            [
                Episode(e.observations, e.actions, e.rewards, bool(e.terminations[-1:].any()))
                for e in dataset.iterate_episodes()
            ]
        )
        _check_sizes(data, simulator)
    actions = ((data.actions - simulator.centre) / simulator.radius).clip(-1, 1)
    return dataclasses.replace(data, actions=actions.astype(np.float32))


@contextlib.contextmanager
def _reading(dataset_id: str) -> Generator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Minari data set {dataset_id}: {error}") from error
    except (OSError, ValueError, KeyError, AssertionError) as error:
        where = folder(dataset_id).parent
        raise InputError(f"cannot read {where} ({error}): delete it and get it again") from error


def _registered(stored: EnvSpec | None) -> EnvSpec:
    """A stored spec names code to call. Take only Gymnasium's own, with the stored settings."""
    if stored is None:
        raise InputError("it names no environment, so no policy could be scored")
    if stored.id not in gym.registry:
        raise InputError(f"Gymnasium has no environment {stored.id}")
    for wrapper in stored.additional_wrappers:
        if not wrapper.entry_point.startswith("gymnasium.wrappers."):
            raise InputError(f"its wrapper {wrapper.name} is not one of Gymnasium's")
    kept = ("kwargs", "max_episode_steps", "additional_wrappers")
    return dataclasses.replace(gym.spec(stored.id), **{key: getattr(stored, key) for key in kept})


def _check_sizes(data: Transitions, simulator: Simulator) -> None:
    found = data.states.shape[1:], data.actions.shape[1:]
    wanted = (simulator.state_size,), (simulator.action_size,)
    if found != wanted:
        raise InputError(f"states and actions have shapes {found}, and the environment's {wanted}")


def _buffer(index: int, episode: Episode) -> EpisodeBuffer:
    last = np.arange(len(episode.rewards)) == len(episode.rewards) - 1
    fields: dict[str, Any] = {
        "observations": episode.states,
        "actions": episode.actions,
        "rewards": episode.rewards,
        "terminations": last & episode.terminated,
        "truncations": last & (not episode.terminated),
    }
    return EpisodeBuffer(id=index, **fields)
