"""Identify the code that a run uses, by following imports from its modules."""

import ast
import hashlib
import importlib.metadata
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Fingerprint(NamedTuple):
    code_hash: str
    libraries: dict[str, str]  # name -> version


@cache
def fingerprint(*modules: str) -> Fingerprint:
    """Our files and the user's count by content, and installed libraries by version.

    Comments, docstrings and layout do not count, and neither does where the files lie.
    """
    sources, libraries = _closure(modules)
    digests = sorted(_scan(name, path)[0] for name, path in sources.items())
    code_hash = hashlib.sha256("".join(digests).encode()).hexdigest()[:16]
    return Fingerprint(code_hash, dict(sorted(libraries.items())))


def loose_files(module: str) -> dict[str, Path]:
    """The user's own modules behind `module`, which no installed package provides."""
    tops = {name: name.partition(".")[0] for name in _closure([module])[0]}
    loose = [name for name, top in tops.items() if top != "viper_bench" and not _is_installed(top)]
    return {name: path for name in loose if (path := _source_file(name))}


def _closure(modules: Sequence[str]) -> tuple[dict[str, Path], dict[str, str]]:
    """The source files that count by content, by module, and the libraries' versions."""
    own = {"viper_bench", *(name.partition(".")[0] for name in modules)}
    pending, seen = list(modules), set(modules)
    sources: dict[str, Path] = {}
    libraries: dict[str, str] = {}
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names:
            continue
        if top not in own and _is_installed(top):
            libraries |= _versions(top)
        elif path := _source_file(name):
            sources[name], (_, imported) = path, _scan(name, path)
            pending += imported - seen
            seen |= imported
        if (package := name.rpartition(".")[0]) and package not in seen:  # its __init__ runs too
            pending.append(package)
            seen.add(package)
    return sources, libraries


@cache
def _scan(name: str, path: Path) -> tuple[str, set[str]]:
    """A module's digest, and the names that it imports."""
    tree = ast.parse(path.read_bytes())
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    imported = set(_imports(tree, package))
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node) is not None:
            del node.body[0]
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest(), imported


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)  # these may be modules


@cache
def _origin(name: str) -> Path | None:
    try:
        spec = importlib.util.find_spec(name)
    except ImportError, ValueError:
        return None
    return Path(spec.origin) if spec and spec.origin else None


def _source_file(name: str) -> Path | None:
    path = _origin(name)
    return path if path and path.suffix == ".py" else None


def _is_installed(top: str) -> bool:
    path = _origin(top)
    return path is not None and (
        path.is_relative_to(sysconfig.get_path("purelib"))
        or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or _is_recorded(path)
    )


@cache
def _is_recorded(path: Path) -> bool:
    """As `pip install --target` leaves a library, in a folder that may hold other files too."""
    folder = path.parents[path.stem == "__init__"]
    entry = f"\n{path.relative_to(folder).as_posix()},"
    return any(
        entry in f"\n{file.read_text('utf-8')}" for file in folder.glob("*.dist-info/RECORD")
    )


@cache
def _versions(top: str) -> dict[str, str]:
    try:
        return {top: importlib.metadata.version(top)}
    except importlib.metadata.PackageNotFoundError:  # such as sklearn; this lookup is slow
        names = importlib.metadata.packages_distributions().get(top, [])
        return {name: importlib.metadata.version(name) for name in names}
