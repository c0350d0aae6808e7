"""Commitments: who owes what, and by when. The agent works out their states."""

import dataclasses
import functools
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar

from ._connection import Connection
from ._messages import Bindings, Kind, Named, naming
from ._select import Select, narrowed
from ._values import Json, read_record

CommitmentState: TypeAlias = Literal["created", "detached", "discharged", "expired", "violated"]

K = TypeVar("K")


class Commitment(Named):
    """The base of a generated class that has the keys of a commitment's instance."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Owed(Generic[K]):
    """One instance of a commitment, as it stood when the agent was asked."""

    keys: K
    system: str
    debtor: str
    creditor: str
    state: CommitmentState
    """The one that it has most lately reached."""
    due: datetime | None
    """Its next deadline, if it has one."""
    _reached: Mapping[str, str] = dataclasses.field(repr=False, hash=False)

    def reached(self, state: CommitmentState, /) -> datetime | None:
        """When it reached that state, if it has."""
        return _time(self._reached.get(state))


class Commitments(Select[Owed[K]]):
    """A query on one commitment's instances. Awaiting it gives a list."""

    def in_state(self, state: CommitmentState, /) -> Self:
        """Only those that have most lately reached this state."""
        return self._with(state=state)

    def having_reached(self, state: CommitmentState, /) -> Self:
        """Only those that have reached this state, whatever has followed."""
        return self._with(reached=state)

    def debtor(self, agent: str, /) -> Self:
        """Only those that this agent owes."""
        return self._with(debtor=agent)

    def creditor(self, agent: str, /) -> Self:
        """Only those that are owed to this agent."""
        return self._with(creditor=agent)


def select_commitments(connection: Connection, kind: Kind, values: Mapping[str, object]) -> Commitments[Any]:
    connection.check_version(kind)
    query = {"source": "commitments", **naming(kind, "commitment"), "with": narrowed(kind, values)}
    return Commitments(connection, functools.partial(read_owed, kind), query)


def read_owed(kind: Kind, found: dict[str, Json]) -> Owed[Any]:
    return Owed(
        keys=Bindings(found["keys"]) if isinstance(kind, str) else read_record(kind, found["keys"]),
        system=found["system"],
        debtor=found["debtor"],
        creditor=found["creditor"],
        state=found["state"],
        due=_time(found["due"]),
        _reached=found["reached"],
    )


def _time(text: str | None) -> datetime | None:
    return None if text is None else datetime.fromisoformat(text)
