import pytest
from viper_bench.benchmarks import store
from viper_bench.envs.errors import InputError
from viper_bench.envs.files import replacing


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "kept").write_text("old")

    def write():
        with replacing(path) as file:
            file.write(b"half")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        write()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_fixed_columns_keep_their_types_when_null(tmp_path):
    store.write(tmp_path / "t.parquet", [{"task": "cos", "extra": 1.5}])
    schema = store.read(tmp_path / "t.parquet").schema
    assert [str(schema.field(name).type) for name in ("M", "score", "extra")] == [
        *("int64", "double", "double")
    ]


def test_a_newer_schema_is_refused_and_never_overwritten(tmp_path, monkeypatch):
    runs = store.Store(tmp_path)
    runs.folder.mkdir()
    with monkeypatch.context() as later:
        later.setattr(store, "SCHEMA_VERSION", 99)
        runs.put("key", [{"task": "cos"}])
    with pytest.raises(InputError, match="upgrade viper-bench"):
        runs.get("key")
