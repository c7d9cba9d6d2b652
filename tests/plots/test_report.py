import shutil
from pathlib import Path

import pandas as pd
import pytest
from viper_bench.plots import claims, report

KEPT = Path(__file__).parents[2] / "results"
LINEAR, *_, D4RL = claims.CLAIMS


def figure3(linear, preset="default", note="", tasks=("cos", "exp", "mnist")):
    """Neural-VIPeR's sub-optimality is 10 times the seed, and the others' is `linear` more."""
    common = {"plot": "figure3", "preset": preset, "note": note, "K": 9, "settings": "{}"}
    rows = [
        {"task": task, "algorithm": name, "seed": seed, "suboptimality": 10 * seed + more}
        for task in tasks
        for seed, excess in enumerate(linear)
        for name, more in (("neural-viper", 0), ("linlcb", excess), ("lin-viper", excess))
    ]
    return {"figure3.parquet": pd.DataFrame(rows).assign(**common, task_settings="{}")}


@pytest.mark.parametrize(
    ("tables", "verdict", "detail"),
    [
        (figure3([1, 1.1, 0.9]), "reproduced", "6 hold"),  # only because seeds are paired
        (figure3([1, 2, -1]), "not reproduced", "6 unclear"),
        (figure3([-1, -1.1, -0.9]), "not reproduced", "6 fail"),
        (figure3([1, 1.1]), "not tested at this budget", "3 seeds"),
        (figure3([1, 1.1, 0.9], "quick"), "not tested at this budget", "no table"),
        (figure3([1, 1.1, 0.9], note="Set by the user"), "not tested at this budget", "no table"),
        (
            figure3([1, 1, 1], tasks=["cos", "exp", "mnist-5k"]),
            "not tested at this budget",
            "mnist",
        ),
    ],
)
def test_the_verdict_follows_the_rule(tables, verdict, detail):
    found = report.finding(LINEAR, tables)
    assert found.verdict == verdict
    assert detail in found.detail


@pytest.mark.parametrize(("power", "outcome"), [(2.1, "holds"), (1.4, "fails")])
def test_an_exponent_is_judged_against_the_claimed_one(power, outcome):
    rows = [
        {"seed": s, "K": K, "seconds": K ** (power + s / 100)} for s in range(3) for K in (1, 9)
    ]
    frame = pd.DataFrame(rows).assign(algorithm="neuralcb", part="batch", panel="a")
    absent, found = claims.CLAIMS[2].compare(frame)
    assert absent.outcome == "missing"
    assert (found.ours, found.outcome) == (f"{power + 0.01:.2f}", outcome)


def test_failed_or_absent_runs_reproduce_nothing():
    (frame,) = figure3([1, 1.1, 0.9]).values()
    lost = (frame["task"] == "exp") & (frame["algorithm"] == "linlcb")
    for changed in (frame[~lost], frame.assign(suboptimality=frame["suboptimality"].mask(lost))):
        found = report.finding(LINEAR, {"figure3.parquet": changed})
        assert found[:2] == ("not tested at this budget", "runs are missing or failed")


def test_an_edited_copy_of_a_figure_decides_no_verdict():
    (mine,) = figure3([-1, -1.1, -0.9]).values()
    tables = {"figure3-mine.parquet": mine} | figure3([1, 1.1, 0.9])
    assert report.finding(LINEAR, tables).verdict == "reproduced"


@pytest.mark.parametrize("figure", ["figure2", "figure3", "figure4", "figure5"])
def test_a_figure_with_other_methods_tests_no_claim(figure):
    frame = pd.read_parquet(KEPT / f"{figure}.parquet").assign(algorithm="mine", settings="{}")
    assert "| reproduced" not in report.page({f"{figure}.parquet": frame})


def test_the_kept_report_follows_from_the_kept_tables(cli):
    for table in KEPT.glob("*.parquet"):
        shutil.copy(table, ".")
    cli("report .")
    text = Path("report.md").read_text("utf-8")
    assert text == (KEPT / "report.md").read_text("utf-8")
    assert f"{D4RL.text}: not tested at this budget" in text
