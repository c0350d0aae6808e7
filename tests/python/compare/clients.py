"""A role of Purchase as a program with our Python library. It talks to its parent as `child.py` does."""

import gc
import json
import os
import socket
import sys
import uuid
from pathlib import Path
from typing import Any

import enact
import uvloop
from parent import Parent
from tally import Tally, mark

PROTOCOL = Path(__file__).parents[3] / "examples/protocols/purchase.bspl"
GOODS = ("fig", "truffle")
PRICES = {"fig": 4, "truffle": 90}
BUDGET = 10


class Player:
    """It has the handlers of both roles, of which an agent is given those of one."""

    def __init__(self, agent: enact.Agent, role: str) -> None:
        self.agent, self.role, self.tally, self.asked = agent, role, Tally(1), 0
        for message in ["Quote"] if role == "Buyer" else ["RFQ", "Buy", "Reject"]:
            agent.on(message)(getattr(self, f"on_{message.lower()}"))

    def rfq(self) -> dict[str, str]:
        key = str(uuid.uuid4())
        self.tally.balance += mark(key)
        self.asked += 1
        return {"ID": key, "item": GOODS[self.asked % 2]}

    async def begin(self, count: int) -> None:
        if self.role == "Buyer":
            decision = self.agent.decision()
            form = await decision.forms("RFQ").one()
            for _ in range(count):
                decision.send(form, **self.rfq())
            await decision.commit()

    async def on_quote(self, quote: enact.Bindings, e: enact.Enactment[Any]) -> None:
        self.tally.receive(quote["price"] == PRICES[quote["item"]])
        if self.tally.is_another_due():
            e.open("RFQ", **self.rfq())
        e.send("Reject" if quote["price"] > BUDGET else "Buy", done=True)

    async def on_rfq(self, rfq: enact.Bindings, e: enact.Enactment[Any]) -> None:
        self.tally.receive()
        e.send("Quote", price=PRICES[rfq["item"]])

    async def on_buy(self, buy: enact.Bindings, _: enact.Enactment[Any]) -> None:
        is_right = buy["done"] and buy["item"] == GOODS[0] and buy["price"] == PRICES[GOODS[0]]
        self.tally.receive(is_right, mark(buy["ID"]))

    async def on_reject(self, reject: enact.Bindings, _: enact.Enactment[Any]) -> None:
        self.tally.receive(reject["done"] and reject["price"] == PRICES[GOODS[1]], mark(reject["ID"]))


def configure(role: str, store: Path, ports: dict[str, int]) -> Path:
    agents = "".join(f'{name.lower()} = "udp://127.0.0.1:{port}"\n' for name, port in ports.items())
    config = store.with_suffix(".toml")
    config.write_text(
        f'name = "{role.lower()}"\nstore = "{store.name}"\n[agents]\n{agents}'
        '[systems.main]\nprotocol = "Purchase"\nroles = { Buyer = "buyer", Seller = "seller" }\n'
    )
    return config


async def play(seat: dict[str, Any]) -> None:
    parent = Parent()
    # An agent needs its peer's address to start, so each port is held until both are known.
    with socket.socket(type=socket.SOCK_DGRAM) as held:
        held.bind(("127.0.0.1", 0))
        parent.answer({"pid": os.getpid(), "port": held.getsockname()[1]})
        ports = await parent.request()
    agent = enact.Agent(PROTOCOL, configure(seat["role"], Path(seat["store"]), ports))
    player = Player(agent, seat["role"])
    async with agent:
        parent.answer(int(Path("/proc/thread-self/children").read_text()))
        while True:
            await player.begin(player.tally.expect(await parent.request()))
            await player.tally.reached.wait()
            await agent.idle()
            parent.answer(player.tally.outcome())


if __name__ == "__main__":
    gc.disable()
    uvloop.run(play(json.loads(sys.argv[1])))
