import functools
import http.server
import os
import threading
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner
from viper_bench.benchmarks.cli import main

REAL_DATA = os.environ.get("VIPER_BENCH_DATA")
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Empty data folders, a working folder of its own, and no way out to the internet."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VIPER_BENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.delenv("D4RL_DATASET_DIR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("VIPER_BENCH_D4RL_URL", "nowhere://")
    monkeypatch.setattr("torchvision.datasets.MNIST.mirrors", [])
    monkeypatch.setattr("torchvision.datasets.FashionMNIST.mirrors", [])


@pytest.fixture
def real():
    """The path of a real data file below VIPER_BENCH_DATA. The test is skipped without it."""

    def find(name):
        if not REAL_DATA or not Path(REAL_DATA, name).exists():
            pytest.skip(f"needs {name} in VIPER_BENCH_DATA")
        return Path(REAL_DATA, name)

    return find


@pytest.fixture
def cli():
    """Run `viper-bench` in this process, check its exit status, and return what it printed."""

    def run(command, fails=False):
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return run


@pytest.fixture
def server(tmp_path):
    """Serves `server.folder` on loopback. A name in `server.forbidden` gets HTTP 403."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            if self.path[1:] in served.forbidden:
                self.send_error(403)
            else:
                super().do_GET()

        def log_message(self, *arguments):
            pass

    folder = tmp_path / "served"
    folder.mkdir()
    served = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
    served.folder, served.forbidden, served.requests = folder, set(), []
    served.url = f"http://127.0.0.1:{served.server_port}/"
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()
