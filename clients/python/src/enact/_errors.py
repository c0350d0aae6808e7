"""The exceptions of this library."""


class Error(Exception):
    """The agent could not do what was asked. The other exceptions derive from this one."""


class SetupError(Error):
    """The agent could not start, or does not accept the program's handlers."""


class Unreachable(Error):
    """The agent does not answer. What was being sent has been sent whole or not at all."""


class Refusal(Error):
    """The protocol does not allow a set of messages, so none of them was sent."""


class Permanent(Error):
    """Raise this in a handler or a triggered decision maker to have it parked without another try."""


class NotFound(Error):
    """The agent does not know this client or run, as after a restart."""
