"""KQML, in which agents ask and tell one another what no protocol covers.

An expression is a `str` (a KQML string), a `Word`, a number, a list of expressions, a `Message`
or a `Source`. The agent does all the parsing and printing.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any, TypeAlias, TypeVar

from . import _errors
from ._connection import Connection
from ._trigger import _seconds
from ._values import Json

__all__ = ["Expr", "Message", "Refusal", "Request", "Router", "Sorry", "Source", "Word"]

Expr: TypeAlias = Any


class Word(str):
    """A symbol, a `:keyword` or a `?variable`. Use a plain `str` for people's text."""

    def __repr__(self) -> str:
        return f"Word({super().__repr__()})"


@dataclass(frozen=True)
class Source:
    """An expression in KQML's own syntax, such as `Source("(price ibm ?p)")`. Never put people's text in one."""

    text: str


class Refusal(_errors.Error):
    """A peer has answered with `error`, or there is no way to it. In a handler, raise it to answer so."""


class Sorry(Refusal):
    """A peer has understood, but has no answer. In a handler, raise it to answer with `sorry`."""


class Message:
    """A performative with its parameters. In an argument's name, `_` stands for `-`."""

    def __init__(self, performative: str, /, **parameters: Expr) -> None:
        self.performative = performative
        self.parameters: dict[str, Expr] = {name.replace("_", "-"): it for name, it in parameters.items()}

    @property
    def content(self) -> Expr:
        """Its `:content`, or `None`."""
        return self.parameters.get("content")

    @property
    def sender(self) -> Expr:
        """Its `:sender`, or `None`."""
        return self.parameters.get("sender")

    def __repr__(self) -> str:
        return f"Message({self.performative!r}, **{self.parameters!r})"


def _write(expr: Expr) -> Json:
    match expr:
        case Word():
            return {"word": expr}
        case bool():
            return {"word": str(expr).lower()}
        case Decimal():
            return {"word": format(expr, "f")}
        case str() | int() | float():
            return expr
        case list() | tuple():
            return [_write(item) for item in expr]
        case Source():
            return {"text": expr.text}
        case Message():
            return {"performative": expr.performative, "parameters": {n: _write(e) for n, e in expr.parameters.items()}}
    raise TypeError(f"a value of type {type(expr).__qualname__} is not a KQML expression")


def _read(expr: Json) -> Expr:
    match expr:
        case {"word": word}:
            return Word(word)
        case {"text": text}:
            return Source(text)
        case {"performative": performative, "parameters": parameters}:
            message = Message(performative)
            message.parameters = {name: _read(it) for name, it in parameters.items()}
            return message
        case list():
            return [_read(item) for item in expr]
    return expr


class Request:
    """A message for a handler. Its answers are sent when the handler returns."""

    def __init__(self, message: Message) -> None:
        self.message = message
        self._replies: list[Json] = []

    @property
    def content(self) -> Expr:
        """The message's `:content`. If it has none, the sender is answered with an `error`."""
        if self.message.content is None:
            raise Refusal(f"`{self.message.performative}` needs `:content`")
        return self.message.content

    def reply(self, content: Expr) -> None:
        """Answers with a `reply` that has this content."""
        self.answer(Message("reply", content=content))

    def answer(self, answer: Message | str) -> None:
        """Sends any message back the way this one came, with `:receiver` and `:in-reply-to` filled in."""
        self._replies.append(_write(answer))


H = TypeVar("H", bound=Callable[[Request], Awaitable[object]])


class Router:
    """An agent's means to send, ask and answer KQML. A message may also be given as KQML's text."""

    def __init__(self, connect: Callable[[], Connection], declare: Callable[[Json, Callable[..., Any]], None]) -> None:
        self._connect, self._declare = connect, declare

    def on(
        self, performative: str | None = None, *, language: str | None = None, ontology: str | None = None
    ) -> Callable[[H], H]:
        """Declares a handler. Of those that fit a message, the most specific one runs."""

        def declare(handler: H) -> H:
            async def perform(run: Json) -> Json:
                request = Request(_read(run["request"]))
                try:
                    await handler(request)
                except Refusal as refusal:
                    request.answer(Message("sorry" if isinstance(refusal, Sorry) else "error", comment=str(refusal)))
                return {"replies": request._replies}

            self._declare({"performative": performative, "language": language, "ontology": ontology}, perform)
            return handler

        return declare

    async def send(self, message: Message | str) -> None:
        """Sends a message to the peer that its `:receiver` names, or else to the facilitator."""
        await self._request("/v1/kqml/send", {"message": _write(message)}, 30)

    async def tell(self, receiver: str, content: Expr, **parameters: Expr) -> None:
        """Sends a `tell`."""
        await self.send(Message("tell", receiver=receiver, content=content, **parameters))

    async def ask(self, message: Message | str, *, timeout: timedelta | float = 30) -> Message:
        """Sends a message under a fresh `:reply-with`, and returns the first answer.

        It raises `Sorry` or `Refusal` if that is a `sorry` or an `error`, and `TimeoutError` if none comes.
        """
        wait = _seconds(timeout)
        answer = (await self._request("/v1/kqml/ask", {"message": _write(message), "wait": wait}, wait))["answer"]
        if answer is None:
            raise TimeoutError(f"no answer came within {wait} seconds")
        found: Message = _read(answer)
        if found.performative in ("sorry", "error"):
            raise (Sorry if found.performative == "sorry" else Refusal)(found.parameters["comment"])
        return found

    async def _request(self, path: str, body: Json, wait: float) -> Json:
        try:
            return await self._connect().request("POST", path, body, pool="waits", wait=wait, is_repeatable=False)
        except _errors.Refusal as refusal:
            raise Refusal(str(refusal)) from None
