import json

import pytest
from viper_bench.benchmarks.experiment import Declaration
from viper_bench.benchmarks.fingerprint import fingerprint, loose_files
from viper_bench.benchmarks.jobs import group
from viper_bench.benchmarks.overrides import Overrides, apply
from viper_bench.benchmarks.plan import make_plan
from viper_bench.envs.errors import InputError

TEXT = """
[defaults]
seeds = 1
K = [10, 20]
settings = { sigma = 2, M = 3 }
algorithms = { linlcb = {}, lin-viper = { M = [4, 5] } }

[sweeps]
one.task = "cos"
two = { task = "exp", K = [7] }

[presets.small]
sweeps.two = false
defaults.algorithms.linlcb = false
"""


def runs(tmp_path, text=TEXT, preset="default", **changes):
    (tmp_path / "own.toml").write_bytes(text.encode())
    declared = apply(Declaration.read(tmp_path / "own.toml").resolve(preset), Overrides(**changes))
    return make_plan(declared, "cpu", 2**34, print, False).runs


def keys(*arguments, **changes):
    return {run.key for run in runs(*arguments, **changes)}


def test_sweeps_lie_over_defaults_and_presets_over_both(tmp_path):
    assert len(runs(tmp_path)) == 3 * 2 + 3
    small = [(r.K, json.loads(r.algorithm.settings)) for r in runs(tmp_path, preset="small")]
    assert [(K, s["M"], s["sigma"]) for K, s in small] == [
        (K, M, 2) for M in (4, 5) for K in (10, 20)
    ]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert keys(tmp_path, "\ufeff" + TEXT.replace("\n", "\r\n")) == keys(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "unknown key 'sweeps.one.seed'"),
        ("[defaults]", "[default]", "algorithms is missing"),
        ("sigma", "sigm", "did you mean 'sigma'"),
        ("[4, 5]", "[]", "M has no values"),
        ('"cos"', "cos", "not TOML"),
        ("[defaults]", 'plot = "table2"\n[defaults]', "table2 cannot show cos"),
    ],
)
def test_a_slip_in_a_file_is_an_error(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        runs(tmp_path, TEXT.replace(old, new))


def test_keys_follow_resolved_settings_and_not_their_spelling(tmp_path):
    usual = keys(tmp_path)
    assert keys(tmp_path, settings={"sigma": "2.0", "ridge": "1e-2"}) == usual
    assert len(keys(tmp_path, settings={"sigma": 3}) & usual) == 3  # LinLCB has no sigma
    assert keys(tmp_path, task_settings={"noise": 0}).isdisjoint(usual)
    assert keys(tmp_path, first_seed=1000).isdisjoint(usual)


def test_K_replaces_the_axis_and_leaves_a_fixed_K_alone(tmp_path):
    assert {(r.task.name, r.K) for r in runs(tmp_path, K=[3])} == {("cos", 3), ("exp", 7)}


def test_an_outside_algorithm_joins_and_a_built_in_one_replaces(tmp_path, plugin):
    def names(*chosen):
        return {run.algorithm.name for run in runs(tmp_path, algorithms=chosen)}

    assert names(plugin) == {"linlcb", "lin-viper", "Fixed"}
    assert names("lin-greedy") == {"lin-greedy"}


def test_a_sweep_over_M_trains_one_ensemble_for_each_seed():
    declared = apply(Declaration.read("figure5").resolve(), Overrides())
    assert [
        len(job.runs) for job in group(make_plan(declared, "cpu", 2**34, print, False).runs)
    ] == [18] * 5


def test_a_fingerprint_follows_imports_and_no_further(tmp_path, monkeypatch):
    def digest(folder, helper, unrelated, init=""):
        (package := tmp_path / folder / folder).mkdir(parents=True)
        sources = {"__init__": init, "top": "from .helper import x\nimport numpy"}
        for name, source in (sources | {"helper": helper, "unrelated": unrelated}).items():
            (package / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(package.parent)
        return fingerprint(f"{folder}.top")

    original = digest("pack_a", "x = 1", "")
    assert list(original.libraries) == ["numpy"]
    assert digest("pack_b", '"""Doc."""\nx=1  # why', "y = 2") == original
    assert digest("pack_c", "x = 2", "") != original
    assert digest("pack_d", "x = 1", "", init="z = 3") != original


def test_a_library_installed_beside_the_users_files_counts_by_version(tmp_path, monkeypatch):
    """The layout of `pip install --target`."""
    files = {
        "placed/__init__.py": "",
        "placed-1.2.dist-info/METADATA": "Name: placed\nVersion: 1.2",
        "placed-1.2.dist-info/RECORD": "placed/__init__.py,,\nplaced/beside.py,,",
        "uses_placed.py": "import placed, beside",
        "beside.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert fingerprint("uses_placed").libraries == {"placed": "1.2"}
    assert set(loose_files("uses_placed")) == {"uses_placed", "beside"}
