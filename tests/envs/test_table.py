from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from viper_bench.envs import table_file
from viper_bench.envs.errors import InputError
from viper_bench.envs.table import Table

HEADER = "size,colour,kind\n"
ROWS = "".join(
    f"{'?' if i == 7 else i * 7 % 11 + 0.5},{['red', 'green', ''][i % 3]},{'ab'[i % 2]}\n"
    for i in range(30)
)
CLEAN = HEADER + ROWS
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def table(text, name="t.csv", **settings):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Table(dataset=str(Path(name).resolve()), **{"label": "kind"} | settings)


def test_numbers_are_scaled_text_is_one_hot_and_no_row_is_lost():
    task = table(CLEAN)
    assert (task.size, task.max_episodes, task.spec.actions) == (30, 24, 2)
    contexts = task.contexts(np.arange(30))
    size, absent, *colours, _ = (contexts / contexts[:, -1:]).T
    assert (absent.sum(), [c.sum() for c in colours]) == (1, [10, 10, 10])
    known = size[:24][absent[:24] == 0]
    assert (known.mean(), known.std()) == pytest.approx((0, 1), abs=1e-6)
    assert np.bincount(task.labels()).tolist() == [15, 15]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",", ";"), {}),
        (CLEAN.replace(",", ", "), {}),
        (EUROPEAN, {"decimal": "comma"}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("b\n", "b\n\n,,\n  \n"), {}),
        (CLEAN.replace("red", "r\xa0\xe9", 3).replace("red", "r e\u0301"), {}),
        ("My measurements\n\n" + CLEAN, {}),
        ("My measurements,,\n,,\n" + CLEAN, {"skip": 2}),
        (ROWS, {"label": "-1"}),
        (ROWS, {"label": 2, "header": False}),
        (CLEAN.replace("?", "-").replace("red", '"red, dark"'), {"missing": "-"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(text, settings):
    assert table(text, "other [1].txt", **settings).source_hash() == table(CLEAN).source_hash()


def test_parquet_equals_csv():
    expected = table(CLEAN).source_hash()
    frame = pd.read_csv("t.csv", na_values="?")
    assert (
        table(frame.set_axis(frame.index * 3).to_parquet(), "t.parquet").source_hash() == expected
    )


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (EUROPEAN, {}, "row 1 holds '0,5'.*decimal=comma"),
        (CLEAN + "oops,red,a\n", {}, "row 31 holds 'oops'"),
        (CLEAN + "1,red\n" + ROWS, {}, "line 32"),
        (CLEAN + "1,red,\n", {}, "row 31 has no label"),
        ("Title,,\n" + CLEAN, {}, "no column 'kind'.*skip=N"),
        (CLEAN.replace("size", "1").replace("?", "2"), {"label": "2"}, "may or may not"),
        (CLEAN, {"label": "2", "header": False}, "may or may not"),
        (CLEAN, {"label": "3"}, "position from 0 to 2"),
        (CLEAN, {"label": ""}, "--label"),
        (HEADER + ROWS.replace("b\n", "a\n"), {}, "1 different values"),
        ("".join(f"{i},{line}" for i, line in enumerate(CLEAN.splitlines(True))), {}, "ignore="),
        (CLEAN.replace("red", "rosé").encode("cp1252"), {}, "encoding=cp1252"),
        (HEADER, {}, "0 rows"),
        ("5,1;3,5;a\n4,9;3,0;b\n" * 10, {"label": -1}, "separator=semicolon"),
        ("0.5, ?, a\n" + "2.5, 1, a\n1.5, 3, b\n" * 9, {"label": -1}, "may or may not"),
        (CLEAN.replace("red", '"', 2), {}, "stray quote"),
        ("1,2\n" * 3 + "1,2,3,4,5,6,a\n2,1,3,4,5,6,b\n" * 20, {"label": -1}, "skip=3"),
        ("", {}, "do not all split"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(text, settings, message):
    with pytest.raises(InputError, match=message):
        table(text, **settings).source_hash()


def test_classes_that_are_equal_as_numbers_stay_apart():
    assert table(HEADER + ROWS.replace("a\n", "1.1\n").replace("b\n", "1.10\n")).spec.actions == 2


def test_results_never_replace_the_users_table(cli):
    table(CLEAN, "sweep.csv")
    pd.read_csv("sweep.csv").to_parquet("sweep.parquet")
    options = "--label kind --algorithm linlcb --seeds 1 --out ."
    assert "would replace" in cli(f"run --task table:sweep.parquet {options}", fails=True)
    cli(f"run --task table:sweep.csv {options}")
    assert Path("sweep.csv").read_text() == CLEAN


def test_a_large_file_is_refused_unread(monkeypatch):
    monkeypatch.setattr(table_file, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        table(CLEAN).source_hash()


def test_an_edited_file_is_read_again():
    assert table(CLEAN).source_hash() != table(CLEAN + "3,red,a\n").source_hash()


@pytest.mark.parametrize(
    ("name", "label", "read", "error"),
    [
        ("agaricus-lepiota.data", 0, "8,124 rows, no header, 0 lines skipped above it; 0 n", 0.03),
        ("adult.test", -1, "16,281 rows, no header, 1 lines skipped above it; 6 numeric", 0.2),
    ],
)
def test_real_tables_are_learnt(cli, real, name, label, read, error):
    path = real(f"tables/{name}")
    sweep = ["--algorithm", "lin-greedy", "-K", "4000", "--seeds", "1", "--label", str(label)]
    assert read in cli(["run", "--task", f"table:{path}", *sweep])
    rows = pd.read_parquet("results/local/sweep.parquet")
    assert rows["suboptimality"].item() < error
    assert str(path.parent) not in rows.to_csv()
