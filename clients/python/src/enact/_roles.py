"""The base of a generated role, and how its handlers are found."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

from ._messages import Form, Kind, Message, naming
from ._values import Json

C = TypeVar("C", bound=Callable[..., Any])


class Role:
    """The base of a generated role. Derive from that, and override the handlers that you need."""

    _name: ClassVar[str]

    def __init_subclass__(cls, name: str | None = None) -> None:
        super().__init_subclass__()
        if name is not None:
            cls._name = name


def name_of(role: type[Role] | str) -> str:
    return role if isinstance(role, str) else role._name


def handler(step: Literal["on", "when"], kind: type[Message] | type[Form]) -> Callable[[C], C]:
    """Marks a generated role's method as its handler for a message or a form."""

    def mark(method: C) -> C:
        vars(method)["_handles"] = (step, kind)
        return method

    return mark


class Handler(NamedTuple):
    declaration: dict[str, Json]
    kind: Kind
    call: Callable[..., object]


def handlers_of(role: Role) -> Iterator[Handler]:
    """Those that it overrides. The agent makes no task for the others."""
    if not isinstance(role, Role):
        raise TypeError(f"expected an instance of a class that derives from a generated role, and found {role!r}")
    members = (member for cls in type(role).__mro__ for member in vars(cls).items())
    defaults = {name: method for name, method in members if hasattr(method, "_handles")}
    for name in dir(type(role)):
        method = getattr(type(role), name)
        if name in defaults and method is not defaults[name]:
            step, kind = defaults[name]._handles
            yield Handler({"kind": step, "role": role._name, **naming(kind)}, kind, getattr(role, name))
        elif name not in defaults and name.startswith(("on_", "when_")) and callable(method):
            raise TypeError(f"`{name}` would never run, since the handlers of `{role._name}` are {', '.join(defaults)}")
