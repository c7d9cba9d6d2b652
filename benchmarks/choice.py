"""A task or an algorithm with all of its settings resolved."""

import dataclasses
import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ..envs.errors import InputError
from . import registry


class Choice(NamedTuple):
    """Plain text, from which any process can build the object."""

    kind: registry.Kind
    source: str
    settings: str  # JSON of every field

    @classmethod
    def resolve(cls, kind: registry.Kind, source: str, given: Mapping[str, Any]) -> Choice:
        name, known = registry.row_name(kind, source), setting_names(kind, source)
        if stray := [key for key in given if key not in known]:
            raise registry.unknown(f"setting of {name}:", stray[0], known)
        adapter, given = _adapter(kind, source), _with_dataset(kind, source, given)
        try:
            settings = adapter.dump_python(adapter.validate_python(given), mode="json")
        except ValidationError as error:
            raise InputError(f"{name}: {describe(error)}") from error
        except TypeError as error:  # an abstract method is missing
            raise InputError(f"{name}: {error}") from error
        return cls(kind, source, json.dumps({key: settings[key] for key in sorted(known)}))

    @classmethod
    def control_task(cls, source: str) -> Choice:
        registry.load("task", source)
        if not registry.is_control_task(source):
            raise InputError(f"{source} is not a control task: see `viper-bench data list`")
        return cls.resolve("task", source, {})

    @property
    def name(self) -> str:
        return registry.row_name(self.kind, self.source)

    @property
    def label(self) -> str:
        """The name, with the settings that differ from their defaults."""
        built, usual = self.build(), defaults(self.kind, self.source)
        changed = [name for name, default in usual.items() if getattr(built, name) != default]
        return " ".join([self.name, *(f"{name}={getattr(built, name)}" for name in changed)])

    def build(self) -> Any:
        return _build(self)


def setting_names(kind: registry.Kind, source: str) -> list[str]:
    fixed = None if registry.dataset(kind, source) is None else "dataset"
    fields = dataclasses.fields(registry.load(kind, source))
    return [field.name for field in fields if field.init and field.name != fixed]


def defaults(kind: registry.Kind, source: str) -> dict[str, Any]:
    """Of each setting. One that has none gives `dataclasses.MISSING`."""
    fields = {field.name: field for field in dataclasses.fields(registry.load(kind, source))}
    chosen = {name: fields[name] for name in setting_names(kind, source)}
    return {
        name: field.default
        if field.default_factory is dataclasses.MISSING
        else field.default_factory()
        for name, field in chosen.items()
    }


def describe(error: ValidationError) -> str:
    """Pydantic's first complaint, on one line."""
    first = error.errors()[0]
    where, message = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        return f"unknown key {where!r}"
    if first["type"] == "missing":
        return f"{where} is missing"
    return f"{where} = {first['input']!r}: {message}" if where else message


@cache
def _adapter(kind: registry.Kind, source: str) -> TypeAdapter[Any]:
    return TypeAdapter(registry.load(kind, source))


@cache
def _build(choice: Choice) -> Any:
    kind, source, settings = choice
    return _adapter(kind, source).validate_python(_with_dataset(kind, source, json.loads(settings)))


def _with_dataset(kind: registry.Kind, source: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """It stays out of the settings, which go into the rows: it may be a path."""
    dataset = registry.dataset(kind, source)
    return {**given} | ({} if dataset is None else {"dataset": dataset})
