"""The set of messages that a decision maker fills in."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, overload

from ._commitments import Commitment, Commitments, select_commitments
from ._connection import Connection
from ._errors import Error
from ._messages import Bindings, Form, Kind, Message, Out, Ticket, origin, write
from ._select import Select, members, select
from ._values import Json

C = TypeVar("C", bound=Commitment)
F = TypeVar("F", bound=Form)
M = TypeVar("M", bound=Message)


class Decision:
    """A set of messages in the making, over every enactment, system and protocol of an agent.

    The set is checked when it is committed, and sent whole or not at all. Its members cannot
    depend on one another. Each query takes values to narrow it by, as in `d.forms(form.Buy, id=7)`.
    """

    def __init__(self, connection: Connection, run: int | None = None) -> None:
        self._connection, self._run = connection, run
        # Each form, as the agent gave it, with its `out` values.
        self._set: list[tuple[dict[str, Json], dict[str, Json]]] = []
        self._is_closed = False

    @overload
    def forms(self, form: type[F], /, **values: object) -> Select[F]: ...
    @overload
    def forms(self, form: str, /, **values: object) -> Select[Bindings]: ...
    def forms(self, form: Kind, /, **values: object) -> Select[Any]:
        """The enabled forms of a message."""
        return select(self._connection, "forms", form, values)

    @overload
    def sent(self, message: type[M], /, **values: object) -> Select[M]: ...
    @overload
    def sent(self, message: str, /, **values: object) -> Select[Bindings]: ...
    def sent(self, message: Kind, /, **values: object) -> Select[Any]:
        """The instances of a message that the agent has sent."""
        return select(self._connection, "sent", message, values)

    @overload
    def received(self, message: type[M], /, **values: object) -> Select[M]: ...
    @overload
    def received(self, message: str, /, **values: object) -> Select[Bindings]: ...
    def received(self, message: Kind, /, **values: object) -> Select[Any]:
        """The instances of a message that the agent has received."""
        return select(self._connection, "received", message, values)

    @overload
    def added(self, form: type[F], /, **values: object) -> Select[F]: ...
    @overload
    def added(self, form: str, /, **values: object) -> Select[Bindings]: ...
    def added(self, form: Kind, /, **values: object) -> Select[Any]:
        """The forms that the triggering reception or emission enabled."""
        return select(self._connection, "added", form, values, run=self._run)

    @overload
    def removed(self, form: type[F], /, **values: object) -> Select[F]: ...
    @overload
    def removed(self, form: str, /, **values: object) -> Select[Bindings]: ...
    def removed(self, form: Kind, /, **values: object) -> Select[Any]:
        """The forms that the triggering reception or emission disabled."""
        return select(self._connection, "removed", form, values, run=self._run)

    @overload
    def commitments(self, commitment: type[C], /, **keys: object) -> Commitments[C]: ...
    @overload
    def commitments(self, commitment: str, /, **keys: object) -> Commitments[Bindings]: ...
    def commitments(self, commitment: Kind, /, **keys: object) -> Commitments[Any]:
        """The instances of a commitment, as they stand now."""
        return select_commitments(self._connection, commitment, keys)

    @overload
    def send(self, form: F, out: Out[Any, F], /) -> Ticket: ...
    @overload
    def send(self, form: Bindings, /, **values: object) -> Ticket: ...
    def send(self, form: Form | Bindings, out: Out[Any, Any] | None = None, /, **values: object) -> Ticket:
        """Fills in a form, and adds the message to the set."""
        found = origin(form)
        written = write(found["message"] if out is None else out, values)
        if written["message"] != found["message"]:
            raise TypeError(f"a form of `{found['message']}` cannot be filled in as `{written['message']}`")
        if self._is_closed:
            raise Error("the decision has been committed")
        self._set.append((found, written["bindings"]))
        return Ticket(found["system"], found["message"], found["bindings"] | written["bindings"])

    @overload
    async def send_to_all(self, form: F, out: Callable[[str], Out[Any, F]], /) -> list[Ticket]: ...
    @overload
    async def send_to_all(self, form: Bindings, out: Callable[[str], Mapping[str, object]], /) -> list[Ticket]: ...
    async def send_to_all(self, form: Form | Bindings, out: Callable[[str], Any], /) -> list[Ticket]:
        """Fills in a form once for each present member, with what `out` makes of its name."""
        found = origin(form)
        outs = [out(name) for name in await members(self._connection, found["system"], message=found["message"])]
        return [self.send(form, **made) if isinstance(form, Bindings) else self.send(form, made) for made in outs]

    async def commit(self) -> None:
        """Checks the set and sends it, and returns once it is in the store. It may raise a `Refusal`.

        A decision maker that the agent runs need not call this, and if it does, a later run of it
        after a failure or a crash sends again.
        """
        self._is_closed = True
        messages = [
            {"system": form["system"], "message": form["message"], "bindings": form["bindings"] | outs}
            for form, outs in self._set
        ]
        if messages:
            await send(self._connection, messages)

    def _close(self) -> list[Json]:
        """The set, as a run's answer carries it. It is empty if the decision maker has committed it."""
        members, self._is_closed = [] if self._is_closed else self._set, True
        return [
            {"system": form["system"], "message": form["message"], "form": form["form"], "bindings": outs}
            for form, outs in members
        ]

    async def _is_stale(self) -> bool:
        """Whether one of its forms has been disabled since it was found."""
        for form in {(it["system"], it["message"], it["form"]): it for it, _ in self._set}.values():
            if await self.forms(form["message"], **form["bindings"]).in_system(form["system"]).first() is None:
                return True
        return False


async def send(connection: Connection, messages: list[Json]) -> list[Json]:
    """Sends a set that ends no run, and returns its messages with all their values."""
    answer = await connection.request("POST", "/v1/send", {"messages": messages}, is_repeatable=False)
    return list(answer["messages"])
