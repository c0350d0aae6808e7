"""What the code from `enact gen` calls. It changes without notice, so generate that code again after an upgrade."""

from ._messages import Protocol
from ._roles import handler
from ._values import DEFAULT, Record

__all__ = ["DEFAULT", "Protocol", "Record", "handler"]
