"""The paper's own numbers."""

from importlib import resources

import pandas as pd

BESIDE_PUBLISHED = "Mean sub-optimality, with 95% intervals; published values are quoted."


def published(name: str) -> pd.DataFrame:
    """Quoted from the paper's authors: see published/README.md."""
    with (resources.files("viper_bench.plots") / "published" / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)
