"""Requests to an agent's gateway."""

import asyncio
import contextlib
import io
import json
import logging
import ssl
import time
from typing import Literal

import aiohttp

from ._errors import Error, NotFound, Refusal, SetupError, Unreachable
from ._messages import Kind
from ._values import Json

log = logging.getLogger("enact")

WAIT = 25
"""The seconds for which the agent holds a request that waits. It is then made again."""

_ANSWER_TIME = 90
_LARGE_BODY = 1 << 19
_PAUSE = 0.2
_ERRORS: dict[int, type[Error]] = {404: NotFound, 408: Unreachable, 409: Refusal}
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def encode(body: Json) -> bytes:
    return _ENCODER.encode(body).encode()


class Connection:
    """`patience` is how many seconds an agent may be away before a request fails."""

    def __init__(self, url: str, token: str | None, *, patience: float = 0, tls: ssl.SSLContext | None = None) -> None:
        self._url, self._patience = url.rstrip("/"), patience
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        connector = aiohttp.TCPConnector(limit=0, ssl=tls or True)
        self._session = aiohttp.ClientSession(headers=headers, connector=connector)
        # Each kind has its own sockets, so that neither can hold up the other, or the handlers' runs.
        self._pools = {"calls": asyncio.Semaphore(64), "waits": asyncio.Semaphore(512), "runs": asyncio.Semaphore(2)}
        self._fingerprints: dict[str, str] = {}
        self._is_attached = False

    async def greet(self, *, is_attached: bool) -> None:
        """Learns which version of each protocol the agent has."""
        self._fingerprints = (await self.request("GET", "/v1/about"))["fingerprints"]
        self._is_attached = is_attached

    def check_version(self, kind: Kind) -> None:
        """Refuses a class that is stale. An agent that lacks the whole protocol says so itself, when it is asked."""
        if isinstance(kind, str):
            return
        name, fingerprint = kind._protocol
        if self._fingerprints.get(name, fingerprint) == fingerprint:
            return
        complaint = (
            f"the module `{kind.__module__}` was generated from another version of `{name}` than the agent has; "
            "generate it again from the agent's .bspl file, with `enact gen FILE --lang python`"
        )
        if not self._is_attached:
            raise SetupError(complaint)
        # The agent is upgraded apart from this program, which must still start during a rollout.
        log.warning("%s", complaint)
        del self._fingerprints[name]

    async def close(self) -> None:
        await self._session.close()

    async def request(
        self,
        method: str,
        path: str,
        body: Json | bytes = None,
        *,
        pool: Literal["calls", "waits", "runs"] = "calls",
        wait: float = 0,
        is_repeatable: bool = True,
    ) -> Json:
        """One that is not repeatable is tried again only if it cannot have reached the agent."""
        data = body if body is None or isinstance(body, bytes) else encode(body)
        timeout, deadline = aiohttp.ClientTimeout(total=wait + _ANSWER_TIME), None
        while True:
            if self._session.closed:
                raise Unreachable("the agent has been shut down")
            # aiohttp wants a large body as a stream.
            payload = io.BytesIO(data) if data and len(data) > _LARGE_BODY else data
            try:
                async with (
                    self._pools[pool],
                    self._session.request(method, self._url + path, data=payload, timeout=timeout) as response,
                ):
                    status, text = response.status, await response.read()
                if status == 429:
                    # A recipient's backlog is full, and nothing has changed. A sender in Rust waits too.
                    await asyncio.sleep(_PAUSE)
                    continue
                if status < 500:
                    return _read(status, text)
                why, may_repeat = _reason(status, text), is_repeatable
            except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
                raise Error(f"`{self._url}` is not a URL such as http://127.0.0.1:8080") from None
            except (aiohttp.ClientError, TimeoutError) as error:
                why = str(error) or "it has not answered in time"
                may_repeat = is_repeatable or isinstance(error, aiohttp.ClientConnectorError)
            deadline = deadline or time.monotonic() + self._patience
            if not may_repeat or time.monotonic() >= deadline:
                raise Unreachable(f"the agent at {self._url} cannot be reached: {why}")
            await asyncio.sleep(_PAUSE)


def _read(status: int, text: bytes) -> Json:
    if status == 200:
        with contextlib.suppress(ValueError):
            return json.loads(text)
    raise _ERRORS.get(status, Error)(_reason(status, text))


def _reason(status: int, text: bytes) -> str:
    try:
        return str(json.loads(text)["reason"])
    except (ValueError, LookupError, TypeError):
        return f"the server is not an agent's gateway: it answered {status} {text[:200]!r}"
