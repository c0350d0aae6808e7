"""The occasions on which a decision maker runs."""

import asyncio
import dataclasses
import functools
from collections.abc import AsyncIterable, AsyncIterator, Callable
from datetime import timedelta
from typing import Any, Generic, TypeVar, TypeVarTuple, overload

from ._commitments import Commitment, CommitmentState, Owed, read_owed
from ._messages import Bindings, Kind, Message, naming, read
from ._values import Json

C = TypeVar("C", bound=Commitment)
E = TypeVarTuple("E")
M = TypeVar("M", bound=Message)
T = TypeVar("T")


def _seconds(duration: timedelta | float) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


@dataclasses.dataclass(frozen=True)
class Trigger(Generic[*E]):
    """When a decision maker runs, and what it is given after its `Decision`.

    Runs that messages and commitments trigger are the agent's tasks, as handlers are: they are tried
    again if they fail, and outlive a restart. Those of a timer or a stream are the program's, and are
    tried once.
    """

    _declaration: dict[str, Json]
    _read: Callable[[Json], object] | None = None
    _events: Callable[[], AsyncIterator[tuple[Any, ...]]] | None = None
    _kind: Kind | None = None

    @overload
    @staticmethod
    def received(message: type[M], /) -> "Trigger[M]": ...
    @overload
    @staticmethod
    def received(message: str, /) -> "Trigger[Bindings]": ...
    @staticmethod
    def received(message: Kind, /) -> "Trigger[Any]":
        """After each such message that the agent receives."""
        return Trigger({"kind": "received", **naming(message)}, functools.partial(read, message), _kind=message)

    @overload
    @staticmethod
    def sent(message: type[M], /) -> "Trigger[M]": ...
    @overload
    @staticmethod
    def sent(message: str, /) -> "Trigger[Bindings]": ...
    @staticmethod
    def sent(message: Kind, /) -> "Trigger[Any]":
        """After each such message that the agent sends."""
        return Trigger({"kind": "sent", **naming(message)}, functools.partial(read, message), _kind=message)

    @overload
    @staticmethod
    def reached(commitment: type[C], state: CommitmentState, /) -> "Trigger[Owed[C]]": ...
    @overload
    @staticmethod
    def reached(commitment: str, state: CommitmentState, /) -> "Trigger[Owed[Bindings]]": ...
    @staticmethod
    def reached(commitment: Kind, state: CommitmentState, /) -> "Trigger[Any]":
        """Once for each instance of the commitment that reaches this state, even if the agent was down then."""
        declaration = {"kind": "reached", **naming(commitment, "commitment"), "state": state}
        return Trigger(declaration, functools.partial(read_owed, commitment), _kind=commitment)

    @staticmethod
    def change() -> "Trigger[()]":
        """After each reception, each set that is sent, and each new system that has forms."""
        return Trigger({"kind": "change"})

    @staticmethod
    def start() -> "Trigger[()]":
        """Once, each time that the program starts its agent."""

        async def events() -> AsyncIterator[tuple[()]]:
            yield ()

        return Trigger({}, None, events)

    @staticmethod
    def every(period: timedelta | float, /) -> "Trigger[()]":
        """A period after the start, and then a period after each run ends. A number is in seconds."""

        async def events() -> AsyncIterator[tuple[()]]:
            while True:
                await asyncio.sleep(_seconds(period))
                yield ()

        return Trigger({}, None, events)

    @staticmethod
    def stream(items: AsyncIterable[T], /) -> "Trigger[T]":
        """For each item of a stream of your own."""
        return Trigger({}, None, lambda: ((item,) async for item in items))

    def delayed(self, delay: timedelta | float, /) -> "Trigger[*E]":
        """A deadline: each run comes this long after its event. A number is in seconds."""
        return self._with(delay=_seconds(delay))

    def named(self, name: str, /) -> "Trigger[*E]":
        """The name by which its stored runs find it, among the triggers that have the same cause."""
        return self._with(name=name)

    def after_commit(self) -> "Trigger[*E]":
        """Has each run wait until its message is in the store, so that no crash can undo that."""
        return self._with(after_commit=True)

    def _with(self, **settings: Json) -> "Trigger[*E]":
        return dataclasses.replace(self, _declaration=self._declaration | settings)
