"""Where data sets live."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    chosen = os.environ.get("VIPER_BENCH_DATA") or platformdirs.user_cache_dir("viper-bench")
    return Path(chosen).expanduser().absolute()
