"""Facts about D4RL's Gym data sets, version 2 (Fu et al., 2020)."""

from typing import NamedTuple

LEVELS = ("random", "medium", "medium-replay", "medium-expert", "expert")


class Robot(NamedTuple):
    env: str  # v2 and v3 no longer import, and v5 changes Walker2d's friction
    reference: tuple[float, float]  # the returns that score 0 and 100
    medium_return: float  # the mean over the episodes of the medium data set
    replay_transitions: int  # the size of the medium-replay data set


ROBOTS = {
    "halfcheetah": Robot("HalfCheetah-v4", (-280.178953, 12135.0), 4770, 202_000),
    "hopper": Robot("Hopper-v4", (-20.272305, 3234.3), 1422, 402_000),
    "walker2d": Robot("Walker2d-v4", (1.629008, 4592.3), 2852, 302_000),
}
NAMES = [f"{robot}-{level}" for level in LEVELS for robot in ROBOTS]


def transitions(robot: str, level: str) -> int:
    """A data set's nominal size."""
    sizes = {"medium-replay": ROBOTS[robot].replay_transitions, "medium-expert": 2_000_000}
    return sizes.get(level, 1_000_000)
