"""The handle that a handler sends through."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar, overload

from ._connection import Connection
from ._errors import Error
from ._messages import Bindings, Form, Kind, Message, Out, naming, write
from ._roles import Role, name_of
from ._select import Select, members, select
from ._values import Json

R = TypeVar("R")
F = TypeVar("F", bound=Form)
M = TypeVar("M", bound=Message)


class Call:
    """One run of a handler, with what it has sent so far."""

    def __init__(self, connection: Connection, run: Json) -> None:
        self.connection, self.run = connection, run
        self.messages: list[Json] = []
        self.has_returned = False


class Enactment(Generic[R]):
    """The role `R`'s view of one enactment.

    What a handler sends is one transaction. The agent checks and commits it when the handler
    returns, and drops it if the handler raises an exception.
    """

    def __init__(self, call: Call, after: int | None = None) -> None:
        self._call, self._after = call, after

    @property
    def system(self) -> str:
        """The name of the system that the enactment belongs to."""
        return str(self._call.run["system"])

    def send(self, out: Out[R, Any] | str, /, **values: object) -> "Enactment[R]":
        """Sends a message, with its `in` values taken from this enactment.

        The handle that it returns knows that message's values too.
        """
        if self._call.has_returned:
            raise Error("the handler has returned, so nothing more can be sent through its enactment")
        self._call.messages.append({**write(out, values), "after": self._after})
        return Enactment(self._call, len(self._call.messages) - 1)

    def open(self, out: Out[R, Any] | str, /, **values: object) -> "Enactment[R]":
        """Sends a message that binds a key, and returns a handle for the context that it opens."""
        return self.send(out, **values)

    @overload
    async def open_to_all(self, form: type[F], out: Callable[[str], Out[R, F]], /) -> int: ...
    @overload
    async def open_to_all(self, form: str, out: Callable[[str], Mapping[str, object]], /) -> int: ...
    async def open_to_all(self, form: Kind, out: Callable[[str], Any], /) -> int:
        """Sends each present member what `out` makes of its name, and returns how many there are."""
        names = await members(self._call.connection, self.system, message=naming(form)["message"])
        for made in [out(name) for name in names]:
            if isinstance(form, str):
                self.open(form, **made)
            else:
                self.open(made)
        return len(names)

    async def members(self, role: type[Role] | str, /) -> list[str]:
        """The present members of a `many` role in this system, in order of name."""
        return await members(self._call.connection, self.system, role=name_of(role))

    async def can_send(self, form: type[Form] | str, /) -> bool:
        """Whether the message could be sent from here now, given what this handler has sent so far."""
        return await self.ready(form) is not None

    @overload
    async def ready(self, form: type[F], /) -> F | None: ...
    @overload
    async def ready(self, form: str, /) -> Bindings | None: ...
    async def ready(self, form: Kind, /) -> Any:
        """The message's `in` values, if it could be sent from here now."""
        return await self._select("forms", form).first()

    @overload
    async def seen(self, message: type[M], /) -> list[M]: ...
    @overload
    async def seen(self, message: str, /) -> list[Bindings]: ...
    async def seen(self, message: Kind, /) -> list[Any]:
        """The instances of a message that the role has sent or received in this context."""
        return await self._select("seen", message)

    def _select(self, source: str, kind: Kind) -> Select[Any]:
        call = self._call
        return select(call.connection, source, kind, {}, run=call.run["run"], messages=call.messages, after=self._after)
