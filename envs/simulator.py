"""Seeded episodes in a Gymnasium environment."""

import logging
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from gymnasium.envs.registration import EnvSpec

from .data import Floats
from .errors import InputError
from .transitions import Episode

Act = Callable[[Floats], Floats]


def make(env: str | EnvSpec) -> gym.Env[Any, Any]:
    # Without a handler, MuJoCo writes MUJOCO_LOG.TXT into the working folder.
    mujoco.set_mju_user_warning(logging.getLogger(__name__).info)  # pyright: ignore[reportAttributeAccessIssue]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*is out of date")  # v4 is the nearest to D4RL's v2
            return gym.make(env, disable_env_checker=True)
    except (gym.error.Error, ImportError) as error:
        raise InputError(f"cannot make the environment: {error}") from error


class Simulator:
    """Takes actions in [-1, 1], and scales them to the environment's bounds."""

    def __init__(self, env: str | EnvSpec) -> None:
        self.env, self._copies = env, [make(env)]
        first = self._copies[0]
        states, actions = first.observation_space, first.action_space
        if not (isinstance(states, gym.spaces.Box) and isinstance(actions, gym.spaces.Box)):
            raise InputError(f"need vector states and continuous actions, not {states}, {actions}")
        if len(states.shape) != 1 or len(actions.shape) != 1 or not actions.is_bounded():
            raise InputError(f"need vector states and bounded actions, not {states}, {actions}")
        self.state_size, self.action_size = states.shape[0], actions.shape[0]
        self.horizon = first.spec.max_episode_steps if first.spec else None
        if self.horizon is None:
            raise InputError("the environment needs a time limit, max_episode_steps")
        self.centre, self.radius = (
            (actions.high + actions.low) / 2,
            (actions.high - actions.low) / 2,
        )

    def copies(self, count: int) -> list[gym.Env[Any, Any]]:
        self._copies += [make(self.env) for _ in range(count - len(self._copies))]
        return self._copies[:count]

    def play(self, act: Act, seeds: Sequence[int]) -> list[Episode]:
        """One whole episode for each seed, side by side so that `act` sees a batch."""
        envs = self.copies(len(seeds))
        states = [[env.reset(seed=seed)[0]] for env, seed in zip(envs, seeds, strict=True)]
        steps: list[list[tuple[Floats, float, bool]]] = [[] for _ in envs]
        live = list(range(len(envs)))
        while live:
            actions = np.asarray(act(np.array([states[i][-1] for i in live], np.float32)))
            if actions.shape != (len(live), self.action_size):
                raise InputError(f"act gave shape {actions.shape} for {len(live)} states")
            if not np.isfinite(actions).all():
                raise FloatingPointError("the policy's actions are NaN or infinite")
            actions = (self.centre + self.radius * actions.clip(-1, 1)).astype(np.float32)
            for i, action in zip(live.copy(), actions, strict=True):
                state, reward, terminated, truncated, _ = envs[i].step(action)
                states[i].append(state)
                steps[i].append((action, float(reward), terminated))
                if terminated or truncated:
                    live.remove(i)
        return [_episode(*pair) for pair in zip(states, steps, strict=True)]

    def mean_return(self, act: Act, seeds: Sequence[int]) -> float:
        return float(np.mean([episode.rewards.sum() for episode in self.play(act, seeds)]))


def _episode(states: list[Floats], steps: list[tuple[Floats, float, bool]]) -> Episode:
    actions, rewards, terminated = zip(*steps, strict=True)
    return Episode(
        np.array(states, np.float32), np.array(actions), np.array(rewards), terminated[-1]
    )
