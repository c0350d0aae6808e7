"""Python's values to and from the JSON in which they travel."""

import base64
import dataclasses
import functools
import types
import typing
from collections.abc import Callable, Mapping
from datetime import datetime
from decimal import Decimal
from enum import Enum
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar
from uuid import UUID

from ._errors import Error

Json: TypeAlias = Any
"""The type of a parameter that is declared as `json`, or has no type."""

DEFAULT: Any = object()
"""The value of an `out` field that is left to its default in the protocol."""


class Record:
    """The base of a generated dataclass. `spelling` has the fields that the protocol names otherwise."""

    _spelling: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls, spelling: Mapping[str, str] | None = None) -> None:
        super().__init_subclass__()
        if spelling is not None:
            cls._spelling = spelling


T = TypeVar("T", bound=Record)


class _Timestamp(datetime):
    """Remembers its text, whose nanoseconds or leap second a `datetime` cannot hold."""

    text: str | None = None


def _read_timestamp(text: str) -> datetime:
    without_leap = f"{text[:17]}59{text[19:]}" if text[17:19] == "60" else text
    timestamp = _Timestamp.fromisoformat(without_leap.upper())
    timestamp.text = text
    return timestamp


_READERS: dict[object, Callable[[Json], object]] = {
    bytes: lambda text: base64.b64decode(text + "=="),  # The padding is optional.
    datetime: _read_timestamp,
    Decimal: Decimal,
    UUID: lambda text: UUID(text.lower()),
}


# Most values have one of these types exactly, and finding that out is much quicker than a `match`.
_PLAIN = frozenset({str, int, float, bool})


class _Field(NamedTuple):
    name: str
    read: Callable[[Json], object] | None
    is_optional: bool


def _find_fields(cls: Any) -> dict[str, _Field]:
    hints, fields = typing.get_type_hints(cls), {}
    for field in dataclasses.fields(cls):
        hint = hints[field.name]
        is_optional = typing.get_origin(hint) in (typing.Union, types.UnionType)
        read = _reader(typing.get_args(hint)[0] if is_optional else hint)
        fields[field.name] = _Field(cls._spelling.get(field.name, field.name), read, is_optional)
    return fields


_fields: Callable[[Any], dict[str, _Field]] = functools.cache(_find_fields)


def _reader(hint: Any) -> Callable[[Json], object] | None:
    """Is `None` for a type that JSON has already."""
    if typing.get_origin(hint) is list:
        item = _reader(typing.get_args(hint)[0])
        return None if item is None else lambda items: [item(it) for it in items]
    if isinstance(hint, type) and issubclass(hint, Record):
        return functools.partial(read_record, hint)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return hint
    return _READERS.get(hint)


def read_record(cls: type[T], values: Mapping[str, Json]) -> T:
    arguments = {}
    for attribute, (name, read, is_optional) in _fields(cls).items():
        if name not in values and not is_optional:
            raise Error(f"the agent has no `{name}` for {cls.__qualname__}; generate the classes again")
        value = values.get(name)
        arguments[attribute] = value if read is None or value is None else read(value)
    return cls(**arguments)


def write_record(record: Record) -> dict[str, Json]:
    return {
        field.name: to_json(value)
        for attribute, field in _fields(type(record)).items()
        if (value := getattr(record, attribute)) is not DEFAULT and (value is not None or not field.is_optional)
    }


def spelling(cls: type[Record], attribute: str) -> str:
    """The protocol's name for a field."""
    fields = _fields(cls)
    if attribute not in fields:
        raise TypeError(f"{cls.__qualname__} has no field `{attribute}`; it has {', '.join(fields) or 'none'}")
    return fields[attribute].name


def to_json(value: object) -> Json:
    """Spells a value. Whether it fits its parameter is for the agent to say."""
    if type(value) in _PLAIN:
        return value
    match value:
        case Enum():
            return value.value
        case None | str() | int() | float():
            return value
        case UUID():
            return str(value)
        case Decimal():
            return format(value, "f")
        case _Timestamp(text=str(text)):
            return text
        case datetime() if value.utcoffset() is None:
            raise TypeError(f"the timestamp {value} has no time zone; give it one, as `datetime.now(UTC)` does")
        case datetime():
            return value.isoformat()
        case bytes() | bytearray():
            return base64.b64encode(value).decode()
        case Record():
            return write_record(value)
        case list() | tuple():
            return [to_json(item) for item in value]
        case Mapping() if all(isinstance(name, str) for name in value):
            return {name: to_json(item) for name, item in value.items()}
        case Mapping():
            raise TypeError("only a mapping whose keys are all strings can be sent")
    raise TypeError(f"a value of type {type(value).__qualname__} cannot be sent")
