"""A program's handlers, decision makers and KQML handlers: how they are declared, and how each is run."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from ._connection import Connection
from ._decision import Decision
from ._enactment import Call, Enactment
from ._errors import Error
from ._messages import Kind, read
from ._roles import Handler
from ._trigger import Trigger
from ._values import Json


async def call(function: Callable[..., object], *arguments: object) -> Any:
    """A function that never waits need not be `async`."""
    result = function(*arguments)
    return await result if inspect.isawaitable(result) else result


class Program:
    def __init__(self) -> None:
        self._handlers: list[Handler] = []
        self._triggers: list[tuple[Trigger[Any], Callable[..., object]]] = []
        self._topics: list[tuple[Json, Callable[[Json], Awaitable[Json]]]] = []
        # The decision makers of timers and streams, which the agent knows nothing of.
        self.streams: list[tuple[Trigger[Any], Callable[..., object]]] = []
        self.has_started = False

    def add_handler(self, handler: Handler) -> None:
        self._check_not_started()
        self._handlers.append(handler)

    def add_trigger(self, trigger: Trigger[*tuple[Any, ...]], decide: Callable[..., object]) -> None:
        self._check_not_started()
        (self.streams if trigger._events else self._triggers).append((trigger, decide))

    def add_topic(self, topic: Json, perform: Callable[[Json], Awaitable[Json]]) -> None:
        self._check_not_started()
        self._topics.append((topic, perform))

    def _check_not_started(self) -> None:
        if self.has_started:
            raise Error("give an agent its handlers and decision makers before it starts")

    def kinds(self) -> list[Kind]:
        """The messages, forms and commitments that its declaration names."""
        return [it.kind for it in self._handlers] + [it._kind for it, _ in self._triggers if it._kind]

    def declaration(self) -> dict[str, list[Json]]:
        return {
            "handlers": [handler.declaration for handler in self._handlers],
            "triggers": [trigger._declaration for trigger, _ in self._triggers],
            "topics": [topic for topic, _ in self._topics],
        }

    async def perform(self, connection: Connection, run: Json) -> dict[str, Json]:
        """Returns what the run's answer carries."""
        if run["kind"] == "kqml":
            return dict(await self._topics[run["index"]][1](run))
        if run["kind"] in ("on", "when"):
            handler, sending = self._handlers[run["index"]], Call(connection, run)
            try:
                await call(handler.call, read(handler.kind, run), Enactment(sending))
            finally:
                sending.has_returned = True
            return {"messages": sending.messages}
        (trigger, decide), decision = self._triggers[run["index"]], Decision(connection, run["run"])
        await call(decide, decision, *([] if trigger._read is None else [trigger._read(run)]))
        return {"messages": decision._close()}
