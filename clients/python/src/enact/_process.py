"""The `enact serve` that runs beside a program."""

import asyncio
import collections
import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import sysconfig
import threading
import weakref
from collections.abc import Sequence
from typing import IO, cast

from ._errors import SetupError

# A start may have to read a large store, after a change of protocol.
_START_TIME = 600
_STOP_TIME = 15
_LIFELINES: weakref.WeakSet[IO[bytes]] = weakref.WeakSet()


def _close_lifelines() -> None:
    for lifeline in _LIFELINES:
        lifeline.close()


if sys.platform != "win32":
    # A forked child would otherwise keep the agent alive after this program has died.
    os.register_at_fork(after_in_child=_close_lifelines)


def _command() -> str:
    name = os.environ.get("ENACT_COMMAND") or "enact"
    found = shutil.which(name, path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]))
    if found is None:
        raise SetupError(f"the command `{name}` is not installed; put it on the PATH, or set ENACT_COMMAND")
    return found


class Process:
    """It exits when its standard input ends, which happens however this program dies."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.token = secrets.token_urlsafe(32)
        self._popen = subprocess.Popen(
            [_command(), "serve", "--listen", "127.0.0.1:0", "--exit-with-stdin", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "ENACT_TOKEN": self.token},
            # Ctrl-C is for the program, which stops the agent once its handlers have finished.
            start_new_session=True,
        )
        _LIFELINES.add(cast(IO[bytes], self._popen.stdin))
        self._last_lines: collections.deque[str] = collections.deque(maxlen=40)
        self._exited = asyncio.Event()
        threading.Thread(target=self._pass_log_on, args=[asyncio.get_running_loop()], daemon=True).start()

    def _pass_log_on(self, loop: asyncio.AbstractEventLoop) -> None:
        """It has a thread, so that a handler which blocks the loop does not block the agent too."""
        for raw in cast(IO[bytes], self._popen.stderr):
            line = raw.decode(errors="replace")
            self._last_lines.append(line)
            with contextlib.suppress(OSError, ValueError, AttributeError):  # The program may have no stderr.
                sys.stderr.write(line)
        self._popen.wait()
        with contextlib.suppress(RuntimeError):  # The loop may have ended.
            loop.call_soon_threadsafe(self._exited.set)

    async def url(self) -> str:
        """Waits until it serves."""
        try:
            line = await asyncio.wait_for(asyncio.to_thread(cast(IO[bytes], self._popen.stdout).readline), _START_TIME)
        except TimeoutError:
            raise SetupError(f"the agent has not started within {_START_TIME} seconds") from None
        if not line:
            # The log says why, and whoever catches this may not see standard error.
            raise SetupError(f"{await self.exit()}\n{''.join(self._last_lines)}".rstrip())
        return str(json.loads(line)["url"])

    async def exit(self) -> str:
        """Waits until it has exited, and says how."""
        await self._exited.wait()
        status = self._popen.wait()
        if status < 0:
            return f"the agent has been killed by signal {-status}"
        return f"the agent has exited with status {status}"

    async def stop(self) -> None:
        self._popen.terminate()
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._exited.wait(), _STOP_TIME)
        finally:
            self._popen.kill()
            await self._exited.wait()
            self._popen.__exit__(None, None, None)
