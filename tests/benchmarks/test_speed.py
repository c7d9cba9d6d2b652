from pathlib import Path

from viper_bench.benchmarks import speed, store
from viper_bench.plots.render import draw


def test_the_comparison_reports_both_sides_and_the_limit(monkeypatch):
    # One call of each side, with invented times: no test depends on the clock.
    def medians(device, **calls):
        for call in calls.values():
            call()
        return {"ours": 6e-5, "plain": 3e-4, "product": 1e-3}

    monkeypatch.setattr(speed, "_medians", medians)
    rows = speed.measure([speed.Shape("tiny", M=2, m=16, steps=3)], "cpu")
    assert rows[0]["seconds"] == 6e-5 / (2 * 3)
    assert rows[0]["plain_seconds"] == 3e-4 / 3
    store.write(Path("bench.parquet"), rows)
    lines = draw(store.frame("bench.parquet")).summary.splitlines()
    assert [line.split()[-2] for line in lines[-2:]] == ["10", "5"]
