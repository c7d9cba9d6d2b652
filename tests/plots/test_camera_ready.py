import io
import re
from pathlib import Path

import pandas as pd
import pytest
from viper_bench.benchmarks import api
from viper_bench.plots import markup
from viper_bench.plots.style import LOOKS, look

KEPT = Path(__file__).parents[2] / "results"


@pytest.fixture
def figure3():
    Path("f.parquet").write_bytes((KEPT / "figure3.parquet").read_bytes())
    return api.read("f.parquet")


@pytest.mark.parametrize(
    ("options", "name", "points"),
    [
        ("--venue iclr", "f-iclr", 396),
        ("--venue icml-column", "f-icml-column", 234),
        ("--venue icml --panel 2", "f-icml-panel2", 243),
    ],
)
def test_a_venue_gets_its_exact_width_and_no_type_3_font(cli, figure3, options, name, points):
    cli(f"plot f.parquet {options}")
    pdf = Path(f"{name}.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf)[1] == str(points).encode()
    assert b"/Type3" not in pdf


def test_a_single_panel_keeps_its_labels_and_only_its_values(figure3):
    sheet = api.figure(figure3, panel=2)
    (ax,), values = sheet.axes, sheet.values()
    assert (ax.get_ylabel(), ax.get_title()[:3]) == ("Sub-optimality", "exp")
    assert "Preset" in sheet.get_supxlabel()
    runs = figure3[(figure3["task"] == "exp") & (figure3["algorithm"] == "linlcb")]
    plotted = values[values["series"] == "LinLCB"]
    assert plotted["value"].tolist() == runs.groupby("K")["suboptimality"].mean().tolist()
    assert plotted["value"].tolist() == list(ax.lines[0].get_ydata())


def test_a_name_is_no_formula_in_csv_or_a_label(figure3):
    name = r"=1+$\bad{$"
    sheet = api.figure(figure3.replace({"algorithm": {"linlcb": name}}))
    sheet.savefig(io.BytesIO(), format="pdf")  # as mathematics, it would not parse
    back = pd.read_csv(io.StringIO(markup.csv(sheet.values())))
    assert f"'{name}" in set(back["series"])


def test_users_methods_on_one_figure_differ_in_their_markers(figure3):
    alike = [
        name for name in map("Mine{}".format, range(40)) if look(name)[1:] == look("Mine0")[1:]
    ]
    theirs = dict(zip(["linlcb", "lin-viper", "neuralcb"], alike, strict=False))
    sheet = api.figure(figure3.replace({"algorithm": theirs}))
    lines = [line for line in sheet.axes[0].lines if line.get_gid() in alike]
    assert len({line.get_marker() for line in lines}) == 3


def test_a_variant_has_one_style_of_its_own_across_panels():
    sheet = api.figure(api.read(KEPT / "weak-baselines.parquet"), "curves")
    lines = [line for ax in sheet.axes for line in ax.lines if "MOPO" in line.get_gid()]
    assert len({(line.get_linestyle(), line.get_mfc()) for line in lines}) == len(lines) == 3


def test_methods_that_meet_on_a_figure_differ_in_their_markers():
    names = list(LOOKS)
    for family in (names[: names.index("bc")], names[names.index("bc") :]):
        assert len({LOOKS[name].marker for name in family}) == len(family)
