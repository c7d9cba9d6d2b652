"""The libraries that only continuous control needs."""

from importlib.util import find_spec

from .errors import InputError


def require_control() -> None:
    missing = [name for name in ("gymnasium", "h5py", "minari", "mujoco") if not find_spec(name)]
    if missing:
        raise InputError(
            f"control tasks need {', '.join(missing)}: in viper-bench's folder, "
            "run pip install '.[control]'"
        )
