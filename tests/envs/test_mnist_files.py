import gzip
import hashlib
import struct

import numpy as np
import pytest
from torchvision.datasets import MNIST
from viper_bench.envs import mnist_files
from viper_bench.envs.errors import DataUnavailableError, InputError
from viper_bench.envs.images import Mnist
from viper_bench.envs.mnist_files import IMAGES, LABELS, load

PIXELS = np.random.default_rng(0).integers(256, size=(3, 784), dtype=np.uint8)
FILES = {
    IMAGES: struct.pack(">4i", 2051, 3, 28, 28) + PIXELS.tobytes(),
    LABELS: struct.pack(">2i", 2049, 3) + bytes([7, 0, 9]),
}


@pytest.fixture
def raw(tmp_path):
    (tmp_path / "MNIST/raw").mkdir(parents=True)
    return tmp_path / "MNIST/raw"


@pytest.fixture
def tiny(monkeypatch):
    """Three images pass for MNIST."""
    for part, content in FILES.items():
        monkeypatch.setitem(
            mnist_files.SHA256, ("MNIST", part), hashlib.sha256(content).hexdigest()
        )


@pytest.fixture
def mirror(server, monkeypatch):
    resources = []
    for part, content in FILES.items():
        for name in (f"{part}.gz", f"{part.replace('train', 't10k')}.gz"):
            (server.folder / name).write_bytes(zipped := gzip.compress(content))
            resources.append((name, hashlib.md5(zipped).hexdigest()))
    monkeypatch.setattr(MNIST, "mirrors", [server.url])
    monkeypatch.setattr(MNIST, "resources", resources)
    return server


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("idx", ["-idx", ".idx"])
def test_files_placed_by_hand(tmp_path, raw, tiny, zipped, idx):
    for part, content in FILES.items():
        name = part.replace("-idx", idx) + ".gz" * zipped
        (raw / name).write_bytes(gzip.compress(content) if zipped else content)
    pixels, labels = load("MNIST", tmp_path)
    np.testing.assert_array_equal(pixels, PIXELS)
    assert labels.tolist() == [7, 0, 9]


def test_it_is_downloaded_once(tmp_path, tiny, mirror):
    np.testing.assert_array_equal(load("MNIST", tmp_path)[0], PIXELS)
    mirror.requests.clear()
    load.cache_clear()
    np.testing.assert_array_equal(load("MNIST", tmp_path)[0], PIXELS)
    assert mirror.requests == []


def test_a_refused_download_names_the_remedy_and_keeps_nothing(tmp_path, raw, tiny, mirror):
    mirror.forbidden.add(f"{LABELS}.gz")
    with pytest.raises(DataUnavailableError, match=f"put {IMAGES}.gz and {LABELS}.gz in {raw}"):
        load("MNIST", tmp_path)
    assert list(raw.parent.rglob("*")) == [raw]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (IMAGES, FILES[IMAGES]),  # well formed, and not MNIST
        (IMAGES, b""),
        (f"{IMAGES}.gz", gzip.compress(FILES[IMAGES])[:900]),
        (f"{IMAGES}.gz", b"<html>Forbidden</html>"),
    ],
    ids=["fake", "empty", "half", "page"],
)
def test_a_damaged_file_is_an_error_and_no_reason_to_substitute(tmp_path, raw, name, content):
    (raw / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} is damaged") as caught:
        load("MNIST", tmp_path)
    assert not isinstance(caught.value, DataUnavailableError)


def test_real_mnist(real, monkeypatch):
    monkeypatch.setenv("VIPER_BENCH_DATA", str(real("MNIST/raw").parents[1]))
    pixels, labels = Mnist().read()
    assert pixels.shape == (60_000, 784)
    assert labels[:5].tolist() == [5, 0, 4, 1, 9]
    assert np.linalg.norm(Mnist().test_states(0), axis=1) == pytest.approx(1, abs=1e-5)
