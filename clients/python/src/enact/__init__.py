"""Play a role of a BSPL protocol from Python.

An `Agent` starts the `enact` command beside the program, or attaches to one that is running. That
process keeps the history, applies the protocol's rules and talks to the peers. This library runs
your handlers and decision makers for it.
"""

from . import generated as generated
from . import kqml
from ._agent import Agent, Event
from ._commitments import Commitment, Commitments, CommitmentState, Owed
from ._decision import Decision
from ._enactment import Enactment
from ._errors import Error, Permanent, Refusal, SetupError, Unreachable
from ._messages import Bindings, Form, Message, Out, Ticket, system_of
from ._roles import Role
from ._select import Select
from ._trigger import Trigger
from ._values import Json

__all__ = [
    "Agent",
    "Bindings",
    "Commitment",
    "CommitmentState",
    "Commitments",
    "Decision",
    "Enactment",
    "Error",
    "Event",
    "Form",
    "Json",
    "Message",
    "Out",
    "Owed",
    "Permanent",
    "Refusal",
    "Role",
    "Select",
    "SetupError",
    "Ticket",
    "Trigger",
    "Unreachable",
    "kqml",
    "system_of",
]
