"""The library with the classes that `enact gen` writes."""

import dataclasses
import re
import socket
import subprocess
import sys
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import enact
import pytest
from conftest import PROTOCOL, command, free_port

ROOT = Path(__file__).parents[3]
RECIPE = "docs/recipes/another-language.md"


def echoing(shop, shown):
    class Sally(shop.MirrorSeller):
        async def on_show(self, show, e):
            shown.append(show)
            names = [field.name for field in dataclasses.fields(shop.mirror_out.Echo)]
            e.send(shop.mirror_out.Echo(**{name: getattr(show, name.removesuffix("2")) for name in names}))

    return Sally()


async def test_values_come_back_as_they_went(market, shop):
    at, types, shown = datetime(2031, 2, 3, 4, 5, 6, 789012, UTC), shop.types, []
    values = {
        "count": -(2**63),
        "weight": 0.1 + 0.2,
        "cost": Decimal("1234567890123456789012345.670"),
        "at": at,
        "blob": bytes(range(256)),
        "stops": [
            types.Stop(place='Ulm ) " \\ \n\0 🚢', at=at, grade=types.Grade.IN_STOCK),
            types.Stop(place="", at=at, grade=types.Grade.FINE, note="x"),
        ],
        "extra": {"a": [None, 1, 1.0, 2**63 - 1, "2031-02-03"]},
    }
    async with market.beside("bob") as bob, market.beside("sally").role(echoing(shop, shown)):
        token = uuid.uuid4()
        ticket = await bob.begin(shop.MirrorBuyer, "mirror", shop.mirror_out.Show(token=token, **values))
        echo = await bob.wait_for(shop.mirror_msg.Echo, ticket)
        assert await bob.seen(shop.mirror_msg.Echo, token=token, cost2=values["cost"]) == [echo]
    assert shown == [shop.mirror_msg.Show(token=token, boxes=1, **values)]
    assert {name: getattr(echo, f"{name}2") for name in values} == values
    assert (str(echo.cost2), repr(echo.extra2)) == (str(values["cost"]), repr(values["extra"]))


@pytest.mark.parametrize("at", ["2031-02-03T04:05:06.123456789+05:30", "2016-12-31t23:59:60z"])
async def test_other_spellings_are_read_and_a_timestamp_keeps_its_own(market, shop, at):
    values = {"count": 1, "weight": 2, "cost": "1e2", "at": at, "blob": "YQ", "stops": [], "extra": None}
    async with market.beside("bob") as bob, market.beside("sally").role(echoing(shop, shown := [])):
        echo = await bob.wait_for("Echo", await bob.begin("Buyer", "mirror", "Show", **values))
    assert (echo["at2"], echo["extra2"], shown[0].cost, shown[0].blob) == (at, None, 100, b"a")


async def test_mistakes_that_mypy_cannot_see_are_named(market, shop):
    class Misspelt(shop.PurchaseSeller):
        async def on_rfg(self, rfq, e): ...

    with pytest.raises(TypeError, match="`on_rfg` would never run"):
        market.beside("sally").role(Misspelt())
    async with market.beside("bob") as bob:
        with pytest.raises(TypeError, match="no field `ID`"):
            bob.seen(shop.purchase_msg.Rfq, ID=1)
        with pytest.raises(TypeError, match="has not come from an agent"):
            bob.decision().send(shop.purchase_form.Rfq(), shop.purchase_out.Rfq(id=1, item="fig"))
        with pytest.raises(TypeError, match="no time zone"):
            await bob.begin("Buyer", "mirror", "Show", at=datetime.fromisoformat("2031-02-03"))
        with pytest.raises(enact.Error, match="wrong value for `ID`"):
            await bob.seen("RFQ", ID="one")


def examples(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return [block for block in blocks if "import enact" in block]


@pytest.fixture
def purchase(tmp_path):
    (tmp_path / "purchase.bspl").write_text((ROOT / "examples/protocols/purchase.bspl").read_text())
    (tmp_path / "purchase.py").write_text(command("gen", tmp_path / "purchase.bspl", "--lang", "python"))
    return tmp_path


def test_mypy_accepts_the_manual_and_rejects_each_mistake(purchase):
    (purchase / "tender.py").write_text(command("gen", ROOT / "examples/protocols/tender.bspl", "--lang", "python"))
    pages = ("README.md", "docs/python.md", "docs/from-python-bspl.md", RECIPE, "clients/python/README.md")
    for number, example in enumerate(example for page in pages for example in examples(page)):
        (purchase / f"example{number}.py").write_text(example)
    mistakes = [
        "e.send(out.Quote(cost=4))",
        "e.send(out.Quote(price='4'))",
        "e.send(out.Buy(done=True))",
        "e.send(msg.Quote(id=rfq.id, item='fig', price=4))",
        "d.send(await d.forms(form.Buy).one(), out.Reject(done=True))",
        "await agent.begin(Seller, 'main', out.Rfq(id=rfq.id, item='fig'))",
        "(await agent.wait_for(msg.Quote, rfq)).done",
        "agent.decide_on(enact.Trigger.sent(msg.Buy))(decide)",
    ]
    head = [
        "import enact",
        "from purchase import Seller, form, msg, out",
        "async def decide(d: enact.Decision, quote: msg.Quote) -> None: ...",
        "async def f(agent: enact.Agent, d: enact.Decision, rfq: msg.Rfq, e: enact.Enactment[Seller]) -> None:",
    ]
    (purchase / "wrong.py").write_text("\n".join(head + [f"    {line}" for line in mistakes]))
    mypy = [sys.executable, "-m", "mypy", "--strict", "."]
    report = subprocess.run(mypy, cwd=purchase, capture_output=True, text=True, check=False).stdout
    wrong = {f"wrong.py:{len(head) + 1 + line}" for line in range(len(mistakes))}
    assert set(re.findall(r"^(\S+:\d+): error", report, re.MULTILINE)) == wrong, report


@pytest.mark.parametrize("pages", [["docs/python.md"], ["README.md", RECIPE]])
def test_the_manuals_buyer_buys_from_its_seller(market, purchase, monkeypatch, pages):
    monkeypatch.chdir(purchase)
    programs = [example for page in pages for example in examples(page)]
    for name, example in zip(("sally", "bob"), programs, strict=False):
        market.config(name).write_text(market.config(name).read_text().partition("[systems.mirror]")[0])
        (purchase / f"{name}.py").write_text(example)
    market.start(sys.executable, "sally.py")
    said, _ = market.start(sys.executable, "bob.py").communicate(timeout=60)
    assert "item='fig', price=4" in said


async def test_the_manuals_bspl_seller_deals_with_an_enact_buyer(market, purchase, monkeypatch):
    pytest.importorskip("bspl")
    monkeypatch.chdir(purchase)
    ports = dict(zip(("7001", "7002"), (str(free_port(socket.SOCK_DGRAM)) for _ in range(2)), strict=True))
    seller = re.search(r"```python\n(.*?)```", (ROOT / "docs/from-python-bspl.md").read_text(), re.DOTALL)[1]
    (purchase / "sally.py").write_text(re.sub("700[12]", lambda port: ports[port[0]], seller))
    market.config("bob").write_text(f"""
        name = "bob"
        agents.bob = "udp://127.0.0.1:{ports["7002"]}"
        agents.sally = {{ address = "udp://127.0.0.1:{ports["7001"]}", codec = "json", resend = {{ RFQ = "price" }} }}
        systems.main = {{ protocol = "Purchase", roles = {{ Buyer = "bob", Seller = "sally" }} }}
    """)
    market.start(sys.executable, "sally.py")
    async with enact.Agent("purchase.bspl", "bob.toml") as bob:
        assert (await bob.wait_for("Quote", await bob.begin("Buyer", "main", "RFQ", item="fig")))["price"] == 4


async def test_classes_of_another_version_are_refused(market, shop, tmp_path):
    newer = tmp_path / "newer.bspl"
    newer.write_text(PROTOCOL.read_text().replace("price: int", "price: decimal"))
    stale = "the module `shop` was generated from another version of `Purchase`.*enact gen"

    class Sally(shop.PurchaseSeller):
        async def on_rfq(self, rfq, e): ...

    with pytest.raises(enact.SetupError, match=stale):
        await enact.Agent(newer, market.config("sally")).role(Sally()).start()
    bob = enact.Agent(newer, market.config("bob"))
    async with bob:
        with pytest.raises(enact.SetupError, match=stale):
            await bob.begin(shop.PurchaseBuyer, "main", shop.purchase_out.Rfq(id=1, item="fig"))
        with pytest.raises(enact.SetupError, match=stale):
            bob.seen(shop.purchase_msg.Rfq)
        # The module's other protocols have not changed.
        assert await bob.seen(shop.mirror_msg.Show) == []
    bob.decide_on(enact.Trigger.received(shop.purchase_msg.Quote))(print)
    with pytest.raises(enact.SetupError, match=stale):
        await bob.start()


async def test_an_attached_program_of_another_version_is_warned_once_and_goes_on(market, shop, tmp_path, caplog):
    newer = tmp_path / "newer.bspl"
    newer.write_text(PROTOCOL.read_text().replace("price: int", "price: int = 1"))
    market.serve("bob", newer)
    async with market.attach() as bob:
        await bob.begin(shop.PurchaseBuyer, "main", shop.purchase_out.Rfq(id=1, item="fig"))
        assert len(await bob.seen(shop.purchase_msg.Rfq)) == 1
    assert caplog.text.count("was generated from another version of `Purchase`") == 1
