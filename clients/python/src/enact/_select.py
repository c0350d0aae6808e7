"""Queries on forms and history."""

from collections.abc import Generator, Mapping
from typing import Any, Generic, TypeVar

from ._connection import Connection
from ._errors import Error
from ._messages import Kind, naming, read
from ._values import Json, spelling, to_json

T = TypeVar("T")


class Select(Generic[T]):
    """A query. Awaiting it gives a list, oldest first."""

    def __init__(self, connection: Connection, kind: Kind, query: dict[str, Json]) -> None:
        self._connection, self._kind, self._query = connection, kind, query

    def in_system(self, system: str) -> "Select[T]":
        """Only those in the named system."""
        return Select(self._connection, self._kind, {**self._query, "system": system})

    async def one(self) -> T:
        """The only result. It is an `Error` if there is none, or there are several."""
        found = await self
        if len(found) != 1:
            raise Error(f"expected one `{self._query['message']}`, and found {len(found)}")
        return found[0]

    async def first(self) -> T | None:
        """The first result, if there is any."""
        return next(iter(await self._find({**self._query, "limit": 1})), None)

    def __await__(self) -> Generator[Any, None, list[T]]:
        return self._find(self._query).__await__()

    async def _find(self, query: Json) -> list[T]:
        answer = await self._connection.request("POST", "/v1/query", query)
        return [read(self._kind, found) for found in answer["found"]]


def select(connection: Connection, source: str, kind: Kind, values: Mapping[str, object], **more: Json) -> Select[Any]:
    """`values` are by a generated class's field, or else by parameter."""
    given = {name if isinstance(kind, str) else spelling(kind, name): to_json(it) for name, it in values.items()}
    return Select(connection, kind, {"source": source, **naming(kind), "with": given, **more})


async def members(connection: Connection, system: str, **of: str) -> list[str]:
    """The present members of a `role`, or those that a `message` can be sent to."""
    query = {"source": "members", "system": system, **of}
    return list((await connection.request("POST", "/v1/query", query))["members"])
