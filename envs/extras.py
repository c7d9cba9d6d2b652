"""The libraries that only some features need."""

from importlib.util import find_spec

from .errors import InputError

EXTRAS = {"control": ("gymnasium", "h5py", "minari", "mujoco"), "dask": ("distributed",)}


def require(extra: str, who_needs: str) -> None:
    if missing := [name for name in EXTRAS[extra] if not find_spec(name)]:
        raise InputError(
            f"{who_needs} {', '.join(missing)}: in viper-bench's folder, "
            f"run pip install '.[{extra}]'"
        )


def require_control() -> None:
    require("control", "control tasks need")
