"""Fetches the agent's runs, and answers them, many to a request."""

import asyncio
import collections
import logging
from collections.abc import Awaitable, Callable

from ._connection import WAIT, Connection, encode
from ._errors import Error, NotFound, Permanent, Unreachable
from ._values import Json

log = logging.getLogger("enact")

_RUNS_AT_ONCE = 1024
_BATCH_BYTES = 1 << 20
_ERROR_CHARACTERS = 2000
_PAUSE = 0.25


class Worker:
    """`perform` runs the program's code for a run, and returns what the answer carries."""

    def __init__(
        self, connection: Connection, declaration: Json, perform: Callable[[Json], Awaitable[dict[str, Json]]]
    ) -> None:
        self._connection, self._declaration, self._perform = connection, declaration, perform
        self._client = ""
        # A run stays here until the agent has its answer. The agent hands out again any that is not.
        self._running: dict[int, asyncio.Task[None]] = {}
        self._answers: collections.deque[tuple[int, bytes]] = collections.deque()
        self._has_answers = asyncio.Event()
        self._is_idle = asyncio.Event()
        self._is_stopping = False

    async def declare(self) -> None:
        self._client = (await self._connection.request("PUT", "/v1/handlers", self._declaration))["client"]

    async def work(self) -> None:
        """Goes on until it is cancelled, or the agent will have this client no longer."""
        loops = [asyncio.create_task(self._keep_polling()), asyncio.create_task(self._keep_answering())]
        try:
            await asyncio.gather(*loops)
        finally:
            tasks = [*loops, *self._running.values()]
            for task in tasks:
                task.cancel()
            self._is_idle.set()
            await asyncio.wait(tasks, timeout=1)

    async def finish(self) -> None:
        """Begins no more runs, and waits for those that have begun."""
        self._is_stopping = True
        if self._running:
            await self._is_idle.wait()

    async def _keep_polling(self) -> None:
        is_away = False
        while True:
            try:
                await (self._poll() if self._client else self.declare())
                is_away = False
            except Unreachable as error:
                if not is_away:
                    log.warning("%s; trying again until it is back", error)
                is_away = True
                await asyncio.sleep(_PAUSE)

    async def _poll(self) -> None:
        limit = 0 if self._is_stopping else _RUNS_AT_ONCE
        poll = {"client": self._client, "running": list(self._running), "limit": limit, "wait": WAIT}
        try:
            news = await self._connection.request("POST", "/v1/runs", poll, pool="runs", wait=WAIT)
        except NotFound:
            # The agent has restarted, and has new runs for the tasks that it had not finished.
            self._client = ""
            self._answers.clear()
            for task in self._running.values():
                task.cancel()
            self._forget(list(self._running))
            return
        for failure in news["failures"]:
            log.error("%s", failure["error"])
        for run in news["runs"]:
            # One that the agent took back, while it thought that this client had gone, may come again.
            if not self._is_stopping and run["run"] not in self._running:
                self._running[run["run"]] = asyncio.create_task(self._run(run))
                self._is_idle.clear()

    async def _run(self, run: Json) -> None:
        try:
            answer = encode({"run": run["run"], **await self._perform(run)})
        except BaseException as error:
            task = asyncio.current_task()
            # A handler that awaits something which has been cancelled has failed like any other.
            if (task and task.cancelling()) or isinstance(error, KeyboardInterrupt | SystemExit | GeneratorExit):
                raise
            subject = run.get("message") or run.get("commitment", "")
            log.exception("the run for `%s` failed, and sent nothing", f"{run['kind']} {subject}".strip())
            answer = _failure(run["run"], error)
        self._answers.append((run["run"], answer))
        self._has_answers.set()

    async def _keep_answering(self) -> None:
        while await self._has_answers.wait():
            batch: list[tuple[int, bytes]] = []
            size = 0
            while self._answers and (not batch or size + len(self._answers[0][1]) <= _BATCH_BYTES):
                batch.append(self._answers.popleft())
                size += len(batch[-1][1])
            if batch:
                await self._answer(batch)
            else:
                self._has_answers.clear()

    async def _answer(self, batch: list[tuple[int, bytes]], *, is_last_try: bool = False) -> None:
        body = b'{"client":%b,"answers":[%b]}' % (encode(self._client), b",".join(answer for _, answer in batch))
        try:
            await self._connection.request("POST", "/v1/answers", body, pool="runs")
        except Unreachable:
            self._answers.extendleft(reversed(batch))
            await asyncio.sleep(_PAUSE)
            return
        except Error as error:
            # The agent cannot read the request, so the answer that is to blame must be found.
            if len(batch) > 1:
                for one in batch:
                    await self._answer([one])
                return
            log.error("the agent cannot take a run's answer: %s", error)
            if not is_last_try:
                await self._answer([(run, _failure(run, error)) for run, _ in batch], is_last_try=True)
                return
        self._forget([run for run, _ in batch])

    def _forget(self, runs: list[int]) -> None:
        for run in runs:
            self._running.pop(run, None)
        if not self._running:
            self._is_idle.set()


def _failure(run: int, error: BaseException) -> bytes:
    text = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
    text = text[:_ERROR_CHARACTERS].encode(errors="replace").decode()
    return encode({"run": run, "error": text, "permanent": isinstance(error, Permanent)})
