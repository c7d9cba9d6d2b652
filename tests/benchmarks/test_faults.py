"""Whatever stops a sweep, it keeps what it finished and goes on to the same rows."""

import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

COMMAND = [sys.executable, "-m", "viper_bench.benchmarks"]
SWEEP = "run --task cos --algorithm linlcb,lin-viper -K 50,100,200 --seeds 40 --jobs 2"
TIMES = ["fit_seconds", "select_seconds"]


def start(arguments, **options):
    # A shell ignores SIGINT in its background jobs, and children inherit that.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return psutil.Popen([*COMMAND, *arguments.split()], text=True, **options)


def until(condition):
    for _ in range(24_000):
        if condition():
            return
        time.sleep(0.005)
    pytest.fail("it never happened")


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def stored():
    return {path: path.read_bytes() for path in Path("results/local/runs").glob("*.parquet")}


@pytest.fixture
def equals_undisturbed(cli, table):
    def check():
        cli(f"{SWEEP} --out undisturbed")
        rows, expected = (
            table(out=o).drop(columns=TIMES) for o in ("results/local", "undisturbed")
        )
        pd.testing.assert_frame_equal(rows, expected)
        assert len(stored()) == rows["key"].nunique() == len(rows) == 240

    return check


def test_kills_at_random_moments_lose_nothing(cli, equals_undisturbed):
    rng, kept = random.Random(0), {}
    for victim in ("driver", "worker", "driver"):
        driver, enough = start(SWEEP), len(kept) + rng.randint(1, 20)
        until(lambda: len(stored()) >= enough or gone(driver))  # noqa: B023
        children = driver.children(recursive=True)
        working = [child for child in children if "LokyProcess" in " ".join(child.cmdline())]
        for target in [driver] if victim == "driver" else working[:1]:
            target.kill()
        driver.wait(120)
        until(lambda: all(map(gone, children)))  # noqa: B023
        assert stored().items() >= kept.items()
        kept = stored()
    assert f"{len(kept)} stored" in cli(SWEEP)
    assert stored().items() >= kept.items()
    equals_undisturbed()


def test_two_sweeps_may_write_to_one_folder(equals_undisturbed):
    assert [driver.wait(240) for driver in [start(SWEEP), start(SWEEP)]] == [0, 0]
    equals_undisturbed()


def test_a_full_disk_is_reported_and_harms_nothing(cli):
    sweep = "run --task cos --algorithm linlcb -K 50 --jobs 1 --seeds"
    cli(f"{sweep} 2")
    before = {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    driver = start(f"{sweep} 3", preexec_fn=no_room, stderr=subprocess.PIPE)
    _, message = driver.communicate(timeout=120)
    assert driver.returncode == 1
    assert "File too large" in message
    assert "Traceback" not in message
    assert {p: p.read_bytes() for p in Path("results").rglob("*") if p.is_file()} == before
    assert "2 stored, 1 to compute" in cli(f"{sweep} 3")


def test_a_read_only_folder_is_refused_before_any_work(cli, plugin, fits):
    # Permissions do not bind root, but nobody can write below /proc.
    out = Path("/proc/self") if os.geteuid() == 0 else Path("locked")
    Path("locked").mkdir(0o500)
    assert str(out) in cli(f"run --task cos --algorithm {plugin} --out {out}", fails=True)
    assert fits() == []


def test_a_truncated_table_is_named(cli):
    cli("run --task cos --algorithm linlcb -K 50 --seeds 1")
    table = Path("results/local/sweep.parquet")
    table.write_bytes(table.read_bytes()[:-20])
    assert "sweep.parquet is damaged" in cli("plot results/local", fails=True)
    assert "1 stored, 0 to compute" in cli("run --task cos --algorithm linlcb -K 50 --seeds 1")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_inside_a_run_leaves_no_process(cli, plugin, fits, how):
    command = f"run --task cos --algorithm {plugin} -K 10 --seeds 3 --jobs 1"
    Path("wait-2").touch()
    Path("fits.log").touch()
    driver = start(command)
    try:
        until(lambda: "2" in Path("fits.log").read_text())
        children = driver.children(recursive=True)
        driver.send_signal(how)
        assert driver.wait(120) == (130 if how == signal.SIGINT else -9)
        until(lambda: all(map(gone, children)))
    finally:
        Path("wait-2").unlink()
    fits()
    cli(command)
    assert fits() == [2]
