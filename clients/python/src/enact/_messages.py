"""Messages and forms, as generated classes or as plain bindings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

from ._values import Json, Record, read_record, to_json, write_record

R = TypeVar("R")
F = TypeVar("F")


class Protocol(NamedTuple):
    """The version of a protocol that some classes were generated from."""

    name: str
    fingerprint: str


class Named(Record):
    """What the classes of a message share. Their own names begin with `_`, as no field's does."""

    _protocol: ClassVar[Protocol]
    _name: ClassVar[str]

    def __init_subclass__(
        cls, protocol: Protocol | None = None, name: str | None = None, spelling: Mapping[str, str] | None = None
    ) -> None:
        super().__init_subclass__(spelling=spelling)
        if protocol is not None and name is not None:
            cls._protocol, cls._name = protocol, name


class Message(Named):
    """The base of a generated class that has every value of a message."""


class Form(Named):
    """The base of a generated class that has a message's `in` values."""


class Out(Named, Generic[R, F]):
    """The base of a generated class that has the values with which the role `R` fills in the form `F`."""


class Bindings(dict[str, Json]):
    """A message or a form where there is no generated class: its values by name, as JSON has them."""


@dataclass(frozen=True)
class Ticket:
    """Stands for a message that the agent has sent, so that you can await what follows from it."""

    system: str
    message: str
    bindings: dict[str, Json]


Kind: TypeAlias = type[Named] | str
"""A generated class, or the name of a message or a commitment."""


def naming(kind: Kind, what: str = "message") -> dict[str, Json]:
    """How a request names a message, or a commitment."""
    return {what: kind} if isinstance(kind, str) else {"protocol": kind._protocol.name, what: kind._name}


def read(kind: Kind, found: dict[str, Json]) -> Any:
    """Makes a message or form of what the agent has found, and keeps that for `origin`."""
    value = Bindings(found["bindings"]) if isinstance(kind, str) else read_record(kind, found["bindings"])
    object.__setattr__(value, "_found", found)
    return value


def origin(value: object) -> dict[str, Json]:
    """What the agent said of a message or form, with its values exactly as they were spelled."""
    found: dict[str, Json] | None = getattr(value, "_found", None)
    if found is None:
        raise TypeError(f"{value!r} has not come from an agent; use one that a handler or a query was given")
    return found


def system_of(value: Message | Form | Bindings) -> str:
    """The name of the system that a message or a form belongs to."""
    return str(origin(value)["system"])


def write(out: Out[Any, Any] | str, values: Mapping[str, object]) -> dict[str, Json]:
    """A message to send, from a generated class or from its name and its `out` values."""
    if isinstance(out, str):
        return {"message": out, "bindings": {name: to_json(value) for name, value in values.items()}}
    if not isinstance(out, Out) or values:
        raise TypeError(f"expected an instance of a class in `out`, or a name and values, and found {out!r}")
    return {"message": out._name, "bindings": write_record(out)}
