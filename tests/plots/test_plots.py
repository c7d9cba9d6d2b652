import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from viper_bench.benchmarks import api
from viper_bench.plots import markup
from viper_bench.plots.intervals import log_slope, summarise
from viper_bench.plots.render import draw, render
from viper_bench.plots.series import label, spread

RESULTS = Path(__file__).parents[2] / "results"


def row(plot="sweep", task="cos", settings=None, **columns):
    usual = {"algorithm": "linlcb", "seed": 0, "K": 100, "status": "ok", "note": ""}
    usual["key"] = str([task, settings, {k: v for k, v in columns.items() if k != "panel"}])
    usual |= dict.fromkeys(["m", "M", "step", "return", "score", "suboptimality"], np.nan)
    texts = {"settings": json.dumps(settings or {}), "task_settings": '{"evaluations": 2}'}
    return usual | texts | {"plot": plot, "task": task, "panel": task} | columns


def control_row(task, score, **columns):
    about = {"libraries": '{"mujoco": "9.9"}', "env": "Hopper-v4", "precision": "float32"}
    about |= {"algorithm": "td3-bc", "step": 10, "final": True, "data_score": 40, "data_return": 1}
    about |= {"return": 7, "key": f"{task} {score}", "settings": {"steps": 10}}
    return row("table2", task, score=score, **about | columns)


def summary(rows, y="suboptimality"):
    return summarise(label(spread(pd.DataFrame(rows)), "K"), "K", y)


def texts(figure):
    return " ".join(" ".join(text.get_text().split()) for text in figure.texts)


def test_the_interval_counts_seeds_and_one_seed_gets_no_band():
    rows, half = [row(seed=s, suboptimality=s, score=s) for s in range(5)], 2.7764451052 * 0.5**0.5
    columns = ["n", "value", "low", "high"]
    assert list(summary(rows, "score").loc[0, columns]) == pytest.approx([5, 2, 2 - half, 2 + half])
    factor = np.exp(half / 2)
    assert list(summary(rows).loc[0, columns]) == pytest.approx([5, 2, 2 / factor, 2 * factor])
    assert summary([row(suboptimality=1)])[["low", "high"]].isna().all(axis=None)
    assert "One seed" in texts(draw(pd.DataFrame([row(suboptimality=1)])).figures[""])


def test_unlike_settings_are_never_averaged():
    rows = [row(settings={"beta": beta}, suboptimality=1) for beta in (1, 2, None)]
    assert summary(rows)["variant"].tolist() == ["beta = 1", "beta = 2", "beta = none"]


@pytest.mark.parametrize("plot", ["sweep", "figure2", "figure3"])
@pytest.mark.parametrize("gaps", [(0.5, 0.001, 0), (0, 0, 0)])
def test_exactly_0_survives_the_log_axis(plot, gaps):
    rows = [row(plot, K=10**i, suboptimality=gap) for i, gap in enumerate(gaps)]
    (ax,) = draw(pd.DataFrame(rows)).figures[""].axes
    assert tuple(ax.lines[0].get_ydata()) == gaps
    assert ax.get_ylim()[0] < 0 < ax.get_ylim()[1]


def test_the_figure_owns_up_to_failures_and_stand_ins():
    rows = [
        row("figure3", "mnist-5k", suboptimality=0.2, note="Preset quick.", seed=s) for s in "ab"
    ]
    rows += [rows[0] | {"status": "failed", "suboptimality": np.nan}]
    figure = draw(pd.DataFrame(rows)).figures["-published"]
    assert "n = 2 seeds" in texts(figure)
    assert "1 failed run is left out. Preset quick." in texts(figure)
    assert "stand-in" in figure.axes[0].get_title()
    assert len(figure.axes[0].lines) == 1  # nothing is published for it


@pytest.mark.parametrize(
    ("K", "m", "M", "x", "panels"),
    [
        ([1, 2], [8], [2], "K", 1),
        ([1], [8, 16], [2], "m", 1),
        ([1], [8], [2, 3], "M", 1),
        ([1, 2], [8, 16, 32], [2, 3], "m", 2),
    ],
)
def test_a_sweep_puts_the_size_with_most_values_on_x(K, m, M, x, panels):
    rows = [
        row(algorithm="neural-viper", K=k, settings={"m": width, "M": size}, suboptimality=0.1)
        for k, width, size in itertools.product(K, m, M)
    ]
    axes = draw(pd.DataFrame(rows)).figures[""].axes
    assert [ax.get_xlabel().split()[-1] for ax in axes] == [x] * panels


def test_ten_variants_of_one_method_look_different():
    rows = [
        row(settings={"kind": kind}, K=K, suboptimality=1) for kind in "abcdefghij" for K in (1, 2)
    ]
    lines = draw(pd.DataFrame(rows)).figures[""].axes[0].lines
    assert len({(str(line._dash_pattern), line.get_mfc()) for line in lines}) == 10


def test_log_slope_by_hand():
    assert log_slope(pd.DataFrame({"K": [1, 10], "t": [3, 300]}), "K", "t") == pytest.approx(2)


def test_table2_takes_final_scores_counts_divergence_and_keeps_kinds_apart():
    rows = [
        control_row("d4rl/hopper-medium-v2", 99, step=5, final=False),
        control_row("d4rl/hopper-medium-v2", 50),
        control_row("d4rl/hopper-medium-v2", 0, seed=1, status="diverged", step=3),
        control_row("d4rl/walker2d-medium-v2", 75),
        control_row("recipe/hopper-medium", 10, algorithm="bc"),
        control_row("minari:mine", np.nan),
    ]
    text = draw(pd.DataFrame(rows)).texts["md"]
    head, _, *body = ([c.strip() for c in line.split("|")[1:-1]] for line in text.splitlines()[:-2])
    cells = pd.DataFrame(body, columns=head).set_index("Task")
    assert cells["TD3-BC"].to_dict() == {
        "d4rl/hopper-medium-v2": "25.0 ± 35.4 (2) †1",
        "d4rl/walker2d-medium-v2": "75.0 (1)",
        "Average (d4rl)": "50.0",
        "recipe/hopper-medium": "-",
        "minari:mine (raw return)": "7.0 (1)",
    }
    assert "VIPeR" not in cells
    assert "±" in cells["VIPeR (quoted)"]["d4rl/hopper-medium-v2"]
    assert "Hopper-v4 (MuJoCo 9.9). Updates: 10." in text


def test_two_sweeps_on_one_task_are_told_apart():
    rows = [
        control_row("recipe/hopper-medium", rate, panel=name, settings={"learning_rate": rate})
        for name, rate in (("slow", 1), ("fast", 2), ("again", 2))
    ]
    text = draw(pd.DataFrame(rows)).texts["md"]
    assert "1.0 (1)" in text
    assert "2.0 (1)" in text
    rows = [row(panel=name, suboptimality=1) for name in "ab"]
    axes = draw(pd.DataFrame(rows)).figures[""].axes
    assert [ax.get_title() for ax in axes] == ["a: cos, K = 100", "b: cos, K = 100"]


@pytest.mark.parametrize("plot", ["figure2", "figure5", "table2"])
def test_sweeps_that_share_a_panel_pool_their_seeds_and_count_each_run_once(plot):
    def point(sweep, seed):
        if plot == "table2":
            return control_row("recipe/hopper-medium", 1 + seed, seed=seed, panel=sweep)
        return row(plot, settings={"M": 2}, suboptimality=1 + seed, seed=seed, panel=sweep)

    rows = [point("first", 0), point("first", 1), point("second", 1), point("second", 5)]
    figures = draw(pd.DataFrame(rows)).figures
    figure = figures["-curves" if plot == "table2" else ""]
    assert list(figure.axes[0].lines[0].get_ydata()) == [3]
    assert "n = 3 seeds" in texts(figure)


def test_figure4_keeps_task_settings_apart():
    timed = {"threads": 1, "rounds": 5, "device": "cpu", "precision": "float32", "part": "build"}
    timed |= {"q1": 1, "q3": 9, "build_includes_training": False}
    rows = [row("figure4", task_settings=f'{{"dim": {d}}}', seconds=d, **timed) for d in (2, 8)]
    lines = draw(pd.DataFrame(rows)).figures[""].axes[0].lines
    assert [list(line.get_ydata()) for line in lines] == [[2], [8]]


def test_users_text_stays_text(tmp_path):
    table = pd.DataFrame({"a_b": [r"\input{x} 5% | $y$"]})
    escaped = r"\textbackslash{}input\{x\} 5\% \textbar{} \$y\$"
    assert escaped in markup.booktabs(table, "")
    assert r"\\input{x} 5% \| \$y\$" in markup.markdown(table, "")
    frame = pd.DataFrame([row(algorithm=r"_$\oops$", K=K, suboptimality=1) for K in (1, 2)])
    assert draw(frame).figures[""].legends[0].texts[0].get_text() == r"_$\oops$"
    _, (pdf, *_) = render(frame, tmp_path / "t.parquet")
    assert b"/Type3" not in pdf.read_bytes()


@pytest.mark.parametrize("path", sorted(RESULTS.glob("*.parquet")), ids=lambda path: path.stem)
def test_kept_results_still_open_and_draw(cli, path):
    Path(path.name).write_bytes(path.read_bytes())
    cli(f"plot {path.name}")
    assert {drawn.name for drawn in Path().iterdir()} <= {kept.name for kept in RESULTS.iterdir()}
    assert (pd.read_parquet(path)["status"] != "failed").all()


@pytest.mark.parametrize(("name", "rows"), [("figure4", 90), ("figure5", 90)])
def test_tables_from_the_first_release_open_whole_and_draw(name, rows):
    frame = api.read(Path(__file__).with_name("stored-by-0.1.0") / f"{name}.parquet")
    assert list(frame["version"]) == ["0.1.0"] * rows
    assert draw(frame).figures[""].values()["value"].notna().all()
