"""Import a user's file, and the files beside it."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from ..envs.errors import InputError
from .fingerprint import loose_files

_loaded: dict[Path, ModuleType] = {}


def import_file(where: str) -> ModuleType:
    path = Path(where).expanduser().resolve()
    if path in _loaded:
        return _loaded[path]
    # Not under its own name, which may be that of another module.
    name = f"plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    sys.path.append(str(path.parent))
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    # From the source: cached bytecode misses an edit of the same length in the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    _loaded[path] = module
    for helper, found in loose_files(name).items():
        if (beside := path.with_name(f"{helper}.py")).exists() and not beside.samefile(found):
            raise InputError(f"{where} would import {found} in place of {beside}: rename one")
    return module


def forget() -> None:
    """So that the next import reads the files again."""
    for path, module in _loaded.items():
        for name in loose_files(module.__name__):
            sys.modules.pop(name, None)
        if str(path.parent) in sys.path:
            del sys.path[len(sys.path) - 1 - sys.path[::-1].index(str(path.parent))]
    _loaded.clear()
