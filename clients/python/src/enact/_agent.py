"""An agent, as a program sees it."""

import asyncio
import contextlib
import dataclasses
import functools
import logging
import os
import signal
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Sequence
from typing import Any, Literal, Self, TypeAlias, TypeVar, TypeVarTuple, overload

from ._commitments import Commitment, Commitments, select_commitments
from ._connection import WAIT, Connection
from ._decision import Decision, send
from ._enactment import Enactment
from ._errors import Error, Refusal, SetupError, Unreachable
from ._messages import Bindings, Form, Kind, Message, Out, Ticket, naming, origin, read, write
from ._process import Process
from ._program import Program, call
from ._roles import Handler, Role, handlers_of, name_of
from ._select import Select, members, select
from ._trigger import Trigger
from ._values import Json
from ._worker import Worker
from .kqml import Router

C = TypeVar("C", bound=Commitment)
E = TypeVarTuple("E")
F = TypeVar("F", bound=Form)
M = TypeVar("M", bound=Message)
R = TypeVar("R", bound=Role)
T = TypeVar("T")
Path: TypeAlias = str | os.PathLike[str]
Handles: TypeAlias = Callable[[T, Enactment[Any]], Awaitable[object]]

log = logging.getLogger("enact")

_ATTEMPTS = 16
_GRACE = 5


@dataclasses.dataclass(frozen=True)
class Event:
    """Something that the agent has committed. `reason` is why a peer has refused a message."""

    cursor: int
    kind: Literal["received", "sent", "refused", "complete"]
    system: str
    message: str
    bindings: dict[str, Json]
    reason: str | None = None


class Agent:
    """An agent that runs beside this program, for the protocols of a .bspl file and a TOML configuration.

    Give it handlers and decision makers, and then start it with `async with agent:` or `agent.run()`.

    An agent that has never had a client runs the handlers for what is in its history already. Without
    `catch_up`, they are run only for what happens from now on.
    """

    def __init__(self, protocol: Path, config: Path, *, imports: Sequence[Path] = (), catch_up: bool = True) -> None:
        imported = [f"--import={os.fspath(path)}" for path in imports]
        self._prepare([f"--config={os.fspath(config)}", *imported, "--", os.fspath(protocol)], catch_up)

    @classmethod
    def attach(
        cls,
        url: str,
        *,
        token: str | None = None,
        tls: ssl.SSLContext | None = None,
        patience: float = 10,
        catch_up: bool = True,
    ) -> Self:
        """An agent that is running already, behind `enact serve`. The token is ENACT_TOKEN by default.

        A call fails once the agent has been out of reach for `patience` seconds. Handlers wait for ever.
        """
        agent, token = cls.__new__(cls), token or os.environ.get("ENACT_TOKEN")
        agent._prepare(functools.partial(Connection, url, token, patience=patience, tls=tls), catch_up)
        return agent

    def _prepare(self, way: list[str] | Callable[[], Connection], catch_up: bool) -> None:
        self._way, self._catch_up, self._program = way, catch_up, Program()
        self._connection: Connection | None = None
        self._cleanup = contextlib.AsyncExitStack()
        self._has_stopped = asyncio.Event()
        self._fault: Exception | None = None
        self.router = Router(self._connected, self._program.add_topic)

    def role(self, handlers: Role, /) -> Self:
        """Gives a role its handlers, as an instance of a class that derives from the generated one."""
        for handler in list(handlers_of(handlers)):
            self._program.add_handler(handler)
        return self

    @overload
    def on(self, message: type[M], /) -> Callable[[Handles[M]], Handles[M]]: ...
    @overload
    def on(self, message: str, /) -> Callable[[Handles[Bindings]], Handles[Bindings]]: ...
    def on(self, message: Kind, /) -> Callable[[Any], Any]:
        """Declares a function as the handler that runs once for each such message that arrives."""
        return functools.partial(self._add_handler, "on", message)

    @overload
    def when(self, form: type[F], /) -> Callable[[Handles[F]], Handles[F]]: ...
    @overload
    def when(self, form: str, /) -> Callable[[Handles[Bindings]], Handles[Bindings]]: ...
    def when(self, form: Kind, /) -> Callable[[Any], Any]:
        """Declares a function as the handler that runs once for each such form that becomes enabled."""
        return functools.partial(self._add_handler, "when", form)

    def _add_handler(self, step: str, kind: Kind, handler: Handles[Any]) -> Handles[Any]:
        self._program.add_handler(Handler({"kind": step, **naming(kind)}, kind, handler))
        return handler

    def decide_on(
        self, trigger: Trigger[*E], /
    ) -> Callable[[Callable[[Decision, *E], Awaitable[object]]], Callable[[Decision, *E], Awaitable[object]]]:
        """Declares a function as a decision maker that runs each time that the trigger fires."""

        def declare(decide: T) -> T:
            assert callable(decide)
            self._program.add_trigger(trigger, decide)
            return decide

        return declare

    async def start(self) -> Self:
        """Starts the agent or attaches to it, and has the handlers run until `shutdown`."""
        if self._program.has_started:
            raise Error("the agent has started already")
        self._program.has_started, self._has_stopped, self._fault = True, asyncio.Event(), None
        try:
            await self._start()
        except BaseException:
            await self.shutdown()
            raise
        return self

    async def _start(self) -> None:
        declaration = self._program.declaration()
        if isinstance(self._way, list):
            process = Process(self._way)
            self._cleanup.push_async_callback(process.stop)
            connection = Connection(await process.url(), process.token)
            self._spawn(self._watch(process))
        else:
            connection = self._way()
        self._connection = connection
        self._cleanup.push_async_callback(connection.close)
        with _setting_up():
            await connection.greet(is_attached=not isinstance(self._way, list))
        for kind in self._program.kinds():
            connection.check_version(kind)
        # A program that attaches only to send or to read leaves the agent's handlers as they are.
        if isinstance(self._way, list) or any(declaration.values()):
            perform = functools.partial(self._program.perform, connection)
            worker = Worker(connection, {**declaration, "catch_up": self._catch_up}, perform)
            with _setting_up():
                await worker.declare()
            self._spawn(worker.work())
            self._cleanup.push_async_callback(_within_grace, worker.finish)
        for trigger, decide in self._program.streams:
            self._spawn(self._follow(trigger, decide))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs it until the shutdown. If it fails, the program has lost its agent."""

        def note_fault(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and isinstance(fault := task.exception(), Exception):
                log.error("%s", fault)
                self._fault = self._fault or fault
                self._has_stopped.set()

        async def cancel() -> None:
            task.cancel()
            await asyncio.wait([task], timeout=_GRACE)

        task = asyncio.create_task(work)
        task.add_done_callback(note_fault)
        self._cleanup.push_async_callback(cancel)

    async def _watch(self, process: Process) -> None:
        raise Unreachable(await process.exit())

    async def _follow(self, trigger: Trigger[Any], decide: Callable[..., object]) -> None:
        async def run(event: tuple[Any, ...]) -> None:
            await asyncio.sleep(delay)
            try:
                await self.decide(lambda decision: call(decide, decision, *event))
            except Exception:
                log.exception("a decision maker failed, and sent nothing")

        delay = trigger._declaration.get("delay", 0)
        assert trigger._events
        async with asyncio.TaskGroup() as runs:
            try:
                async for event in trigger._events():
                    running = runs.create_task(run(event))
                    if not delay:
                        await running
            except Exception:
                log.exception("a trigger's stream has ended")

    async def shutdown(self) -> None:
        """Gives running handlers five seconds, and then stops the agent, or leaves it if it was attached to."""
        try:
            await self._cleanup.aclose()
        finally:
            self._connection, self._program.has_started = None, False
            self._has_stopped.set()

    async def stopped(self) -> None:
        """Waits for the shutdown. It raises an `Error` if the agent dies, or turns to another program's handlers."""
        await self._has_stopped.wait()
        if self._fault:
            raise self._fault

    async def __aenter__(self) -> Self:
        return await self.start()

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await self.shutdown()
        if self._fault and kind is None:
            raise self._fault

    def run(self) -> None:
        """Starts the agent, and serves until Ctrl-C or SIGTERM."""

        async def serve() -> None:
            async with self:
                await self.stopped()

        async def serve_until_sigterm() -> None:
            serving, loop = asyncio.create_task(serve()), asyncio.get_running_loop()
            before = signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(serving.cancel))
            try:
                await serving
            finally:
                signal.signal(signal.SIGTERM, before)

        # asyncio answers Ctrl-C by cancelling too.
        with contextlib.suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(serve_until_sigterm())

    def _connected(self) -> Connection:
        if self._connection is None:
            raise Error("the agent is not running; use it within `async with agent:`")
        return self._connection

    @overload
    async def begin(self, role: type[R], system: str, first: Out[R, Any], /) -> Ticket: ...
    @overload
    async def begin(self, role: str, system: str, first: str, /, **values: object) -> Ticket: ...
    async def begin(self, role: object, system: str, first: Out[Any, Any] | str, /, **values: object) -> Ticket:
        """Sends a message that begins an enactment, and returns once it is in the store."""
        connection, written = self._connected(), write(first, values)
        connection.check_version(first if isinstance(first, str) else type(first))
        [sent] = await send(connection, [{"system": system, **written}])
        return Ticket(sent["system"], sent["message"], sent["bindings"])

    async def members(self, role: type[Role] | str, system: str, /) -> list[str]:
        """The present members of a `many` role, in order of name."""
        return await members(self._connected(), system, role=name_of(role))

    def decision(self) -> Decision:
        """Begins a decision, which does nothing until it is committed."""
        return Decision(self._connected())

    async def decide(self, decide: Callable[[Decision], Awaitable[T]], /) -> T:
        """Runs a decision maker and commits what it sends. If the set is stale, it runs again, 16 times in all."""
        attempts = 1
        while True:
            decision = self.decision()
            value: T = await call(decide, decision)
            try:
                if not decision._is_closed:
                    await decision.commit()
                return value
            except Refusal:
                if attempts == _ATTEMPTS or not await decision._is_stale():
                    raise
            attempts += 1

    @overload
    def seen(self, message: type[M], /, **values: object) -> Select[M]: ...
    @overload
    def seen(self, message: str, /, **values: object) -> Select[Bindings]: ...
    def seen(self, message: Kind, /, **values: object) -> Select[Any]:
        """The instances of a message that the agent has sent or received, once they are in the store."""
        return select(self._connected(), "seen", message, values)

    @overload
    def commitments(self, commitment: type[C], /, **keys: object) -> Commitments[C]: ...
    @overload
    def commitments(self, commitment: str, /, **keys: object) -> Commitments[Bindings]: ...
    def commitments(self, commitment: Kind, /, **keys: object) -> Commitments[Any]:
        """The instances of a commitment, as they stand now."""
        return select_commitments(self._connected(), commitment, keys)

    @overload
    async def wait_for(self, message: type[M], ticket: Ticket | Message | Bindings, /) -> M: ...
    @overload
    async def wait_for(self, message: str, ticket: Ticket | Message | Bindings, /) -> Bindings: ...
    async def wait_for(self, message: Kind, ticket: Ticket | Message | Bindings, /) -> Any:
        """Waits until the agent has sent or received such a message in the context of the ticket's."""
        self._connected().check_version(message)
        found = await self._wait("seen", ticket=_write_ticket(ticket), message=naming(message)["message"])
        return read(message, found)

    async def wait_until_complete(self, ticket: Ticket | Message | Bindings, /) -> None:
        """Waits until the enactment of the ticket's message is complete."""
        await self._wait("complete", ticket=_write_ticket(ticket))

    async def idle(self) -> None:
        """Waits until the agent has nothing to do: no handler, no deadline and no unanswered message."""
        await self._wait("idle")

    async def _wait(self, until: str, **more: Json) -> Json:
        request = {"until": until, "wait": WAIT, **more}
        while True:
            answer = await self._connected().request("POST", "/v1/wait", request, pool="waits", wait=WAIT)
            if answer["done"]:
                return answer.get("found")

    async def events(self, after: int = 0, *, follow: bool = True) -> AsyncIterator[Event]:
        """All that the agent has committed after a cursor, in order. With `follow`, it then waits for more."""
        wait = WAIT if follow else 0
        while True:
            page = await self._connected().request(
                "GET", f"/v1/events?after={after}&wait={wait}", pool="waits", wait=wait
            )
            for event in page["events"]:
                after = event["cursor"]
                yield Event(**{field.name: event.get(field.name) for field in dataclasses.fields(Event)})
            if not (follow or page["events"]):
                return


@contextlib.contextmanager
def _setting_up() -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise SetupError(str(error)) from None


def _write_ticket(ticket: Ticket | Message | Bindings) -> Json:
    found = vars(ticket) if isinstance(ticket, Ticket) else origin(ticket)
    return {name: found[name] for name in ("system", "message", "bindings")}


async def _within_grace(finish: Callable[[], Awaitable[None]]) -> None:
    try:
        await asyncio.wait_for(finish(), _GRACE)
    except TimeoutError:
        log.warning("shut down with handlers unfinished; the agent keeps their tasks")
