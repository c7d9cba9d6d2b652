"""Split D4RL-style arrays of N rows into episodes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .transitions import Episode

Arrays = Mapping[str, NDArray[Any]]
REQUIRED = ("observations", "actions", "rewards", "terminals")
OPTIONAL = ("next_observations", "timeouts")


def split(arrays: Arrays) -> list[Episode]:
    """An episode ends at a flag, where the next row starts from another state, and at the end.

    Without `next_observations`, the last row of an episode that was only cut off has no next
    state: it gives the episode its last observation, and is no step of its own.
    """
    arrays = _checked(arrays)
    states, actions, rewards, terminals = (arrays[key] for key in REQUIRED)
    following = arrays.get("next_observations")
    ends = terminals | arrays.get("timeouts", False)
    if following is not None:
        ends[:-1] |= (following[:-1] != states[1:]).any(1)
    ends[-1] = True
    stops = (np.flatnonzero(ends) + 1).tolist()
    episodes: list[Episode] = []
    for start, stop in zip([0, *stops], stops, strict=False):
        terminated = bool(terminals[stop - 1])
        last = (states if following is None else following)[stop - 1 : stop]
        steps = slice(start, stop - (following is None and not terminated))
        if len(rewards[steps]):
            seen = np.concatenate([states[steps], last])
            episodes.append(Episode(seen, actions[steps], rewards[steps], terminated))
    return episodes


def _checked(arrays: Arrays) -> Arrays:
    if missing := [key for key in REQUIRED if key not in arrays]:
        raise InputError(f"no {', '.join(missing)}; the arrays needed are {', '.join(REQUIRED)}")
    if not any(key in arrays for key in OPTIONAL):
        raise InputError("next_observations or timeouts is needed, to see where episodes are cut")
    rows, checked = len(np.atleast_1d(arrays["observations"])), dict[str, NDArray[Any]]()
    for key, array in arrays.items():
        if array.dtype.kind not in "biuf" or not (abs(array) <= np.finfo(np.float32).max).all():
            raise InputError(f"{key} must hold finite numbers")
        if not rows or array.ndim not in (1, 2) or len(array) != rows:
            raise InputError(f"{key} has shape {array.shape}, and observations has {rows} rows")
        array = array.reshape(rows, -1)
        if key in ("rewards", "terminals", "timeouts"):
            if array.shape[1] != 1:
                raise InputError(f"{key} has shape {array.shape}, and needs one value in each row")
            array = array[:, 0]
        if key in ("terminals", "timeouts") and not np.isin(array, (0, 1)).all():
            raise InputError(f"{key} must hold only 0 and 1")
        checked[key] = array.astype(bool if key in ("terminals", "timeouts") else np.float32)
    states = checked["observations"]
    if checked.get("next_observations", states).shape != states.shape:
        raise InputError("next_observations and observations differ in shape")
    return checked
