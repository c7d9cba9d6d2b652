"""Thin wrappers around `viper-bench`. Arguments after `--` are passed on."""

import hashlib
import os
import sys
from pathlib import Path

import nox

ROOT = Path(__file__).resolve().parent
# One environment for every session: torch can make each about 5 GB.
ENVIRONMENT = ROOT / ".nox" / f"shared-{sys.implementation.cache_tag}"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
COMMANDS = {
    "figure2": "Episodic MDPs: sub-optimality against K.",
    "figure3": "Contextual bandits: sub-optimality against K.",
    "figure4": "Time to select actions, against K and m.",
    "figure5": "Sub-optimality against ensemble size.",
    "table2": "Continuous control on D4RL.",
    "data": "List, fetch, generate, import and check control data.",
    "run": "A sweep of your own.",
    "tune": "Search settings, with one budget for every method.",
    "report": "Judge the paper's claims by stored results.",
    "check": "Test your own algorithm or task.",
    "bench": "Our speed beside plain PyTorch and the arithmetic limit.",
}
WITHOUT_CONTROL = {"figure2", "figure3", "figure4", "figure5", "bench", "report"}

nox.options.default_venv_backend = "none"


def python(session: nox.Session, *arguments: str, extras: str = "") -> None:
    """Run in the shared environment, installing first if pyproject.toml has changed."""
    stamp = ENVIRONMENT / f"installed{extras}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if not PYTHON.exists():
        session.run(sys.executable, "-m", "venv", "--clear", str(ENVIRONMENT), external=True)
    if not stamp.exists() or stamp.read_text() != wanted:
        install = "-m", "pip", "install", "--editable", f"{ROOT}{extras}"
        session.run(str(PYTHON), *install, silent=True, external=True)
        stamp.write_text(wanted)
    session.run(str(PYTHON), "-P", *arguments, external=True)


def add_command(name: str, summary: str) -> None:
    def command(session: nox.Session) -> None:
        session.chdir(session.invoked_from)  # so that the user's relative paths hold
        extras = "" if name in WITHOUT_CONTROL else "[control]"
        python(session, "-m", "viper_bench.benchmarks", name, *session.posargs, extras=extras)

    command.__doc__ = summary
    nox.session(name=name, default=False)(command)


for item in COMMANDS.items():
    add_command(*item)


@nox.session(default=False)
def plots(session: nox.Session) -> None:
    """Redraw the figures, tables and report in results/ from their parquet files."""
    session.chdir(session.invoked_from)
    python(session, "-m", "viper_bench.benchmarks", "plot", *session.posargs or [f"{ROOT}/results"])
    if not session.posargs:
        python(session, "-m", "viper_bench.benchmarks", "report", f"{ROOT}/results")


@nox.session(default=False, venv_backend="venv", reuse_venv=True)
def peers(session: nox.Session) -> None:
    """Speed and scores beside d3rlpy, which gets an environment of its own."""
    session.install("d3rlpy==2.8.1")
    theirs = str(Path(session.bin).resolve() / PYTHON.name)
    session.chdir(session.invoked_from)
    arguments = "-m", "viper_bench.benchmarks", "peers", theirs, *session.posargs
    python(session, *arguments, extras="[control]")


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff on all code, and pyright on the source."""
    python(session, "-m", "ruff", "check", extras="[dev]")
    python(session, "-m", "ruff", "format", "--check", extras="[dev]")
    python(session, "-m", "pyright", "--pythonpath", str(PYTHON), extras="[dev]")


@nox.session
def tests(session: nox.Session) -> None:
    """The test suite."""
    python(session, "-m", "pytest", "-nauto", "--maxprocesses=4", *session.posargs, extras="[dev]")
