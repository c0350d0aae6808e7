"""Queries on forms and history."""

import functools
from collections.abc import Callable, Generator, Mapping
from typing import Any, Generic, Self, TypeVar

from ._connection import Connection
from ._errors import Error
from ._messages import Kind, naming, read
from ._values import Json, spelling, to_json

T = TypeVar("T")


class Select(Generic[T]):
    """A query. Awaiting it gives a list, oldest first."""

    def __init__(self, connection: Connection, read: Callable[[Json], T], query: dict[str, Json]) -> None:
        self._connection, self._read, self._query = connection, read, query

    def in_system(self, system: str, /) -> Self:
        """Only those in the named system."""
        return self._with(system=system)

    def _with(self, **conditions: Json) -> Self:
        return type(self)(self._connection, self._read, self._query | conditions)

    async def one(self) -> T:
        """The only result. It is an `Error` if there is none, or there are several."""
        found = await self
        if len(found) != 1:
            name = self._query.get("message") or self._query["commitment"]
            raise Error(f"expected one `{name}`, and found {len(found)}")
        return found[0]

    async def first(self) -> T | None:
        """The first result, if there is any."""
        return next(iter(await self._find({**self._query, "limit": 1})), None)

    def __await__(self) -> Generator[Any, None, list[T]]:
        return self._find(self._query).__await__()

    async def _find(self, query: Json) -> list[T]:
        answer = await self._connection.request("POST", "/v1/query", query)
        return [self._read(found) for found in answer["found"]]


def select(connection: Connection, source: str, kind: Kind, values: Mapping[str, object], **more: Json) -> Select[Any]:
    connection.check_version(kind)
    query = {"source": source, **naming(kind), "with": narrowed(kind, values), **more}
    return Select(connection, functools.partial(read, kind), query)


def narrowed(kind: Kind, values: Mapping[str, object]) -> dict[str, Json]:
    """`values` are by a generated class's field, or else by parameter."""
    return {name if isinstance(kind, str) else spelling(kind, name): to_json(it) for name, it in values.items()}


async def members(connection: Connection, system: str, **of: str) -> list[str]:
    """The present members of a `role`, or those that a `message` can be sent to."""
    query = {"source": "members", "system": system, **of}
    return list((await connection.request("POST", "/v1/query", query))["members"])
