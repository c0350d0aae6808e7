import asyncio
import time

import enact
import pytest
from conftest import command


def quoting(agent, price=4):
    """Returns the keys that its handler has run for."""
    runs = []

    @agent.on("RFQ")
    async def quote(rfq, e):
        runs.append(rfq["ID"])
        e.send("Quote", price=price)

    return runs


async def ask(buyer, key):
    return await buyer.begin("Buyer", "main", "RFQ", ID=key, item="fig")


async def test_handlers_enact_a_purchase(market):
    bob, sally = market.beside("bob"), market.beside("sally")
    quoting(sally)

    @bob.when("Buy")
    async def buy(form, e):
        assert (form, e.system, enact.system_of(form)) == ({"ID": 1, "item": "fig", "price": 4}, "main", "main")
        assert await e.seen("RFQ") == [{"ID": 1, "item": "fig"}]
        assert await e.ready("Reject") == {"ID": 1, "price": 4}
        assert not await e.send("Buy", done=True).can_send("Reject")

    async with bob, sally:
        ticket = await ask(bob, 1)
        await bob.wait_until_complete(ticket)
        await bob.idle()
        assert (await sally.seen("Buy", ID=1).one())["done"] is True
        events = [(it.kind, it.message) async for it in bob.events(follow=False)]
        assert events == [("sent", "RFQ"), ("received", "Quote"), ("sent", "Buy"), ("complete", "Buy")]


async def test_a_failing_handler_is_tried_again_and_then_parked(market):
    bob, sally, runs = market.beside("bob"), market.beside("sally"), []

    @sally.on("RFQ")
    async def quote(rfq, e):
        runs.append(key := rfq["ID"])
        e.send("Quote", price={4: "four", 5: 2**64, 6: float("nan"), 7: "x" * 5_000_000}.get(key, len(runs)))
        if key == 1 and runs.count(1) < 3 or key == 2:
            raise ValueError("the till is shut \ud800")
        if key == 3:
            raise enact.Permanent("we have no figs")
        if key == 8:
            raise asyncio.CancelledError

    async with bob, sally:
        tickets = [await ask(bob, key) for key in range(1, 9)]
        await bob.wait_for("Quote", tickets[0])
        errors = " ".join(it["error"] for it in await market.parked("sally", 7))
        assert [runs.count(key) for key in range(1, 9)] == [3, 3, 1, 3, 3, 3, 3, 3]
        assert "ValueError: the till is shut" in errors and "we have no figs" in errors and "`price`" in errors
        assert [it["ID"] for it in await sally.seen("Quote")] == [1]


async def test_a_set_that_the_agent_refuses_is_logged_by_the_program(market, caplog):
    bob, sally = market.beside("bob"), market.beside("sally")
    sally.on("RFQ")(lambda rfq, e: e.send("Quote", price=1).send("Rescind", rescinded=True).send("Quote", price=2))
    async with bob, sally:
        await ask(bob, 1)
        [parked] = await market.parked("sally", 1)
        assert "`price`" in parked["error"] and "`price`" in caplog.text
        assert await sally.seen("Quote") == []


async def test_a_stale_handler_runs_again_without_failing(market, caplog):
    bob, sally, runs = market.beside("bob"), market.beside("sally"), []
    quoting(sally)

    @bob.on("Quote")
    async def buy(quote, e):
        runs.append(await e.can_send("Buy"))
        if runs[-1]:
            decision = sally.decision()
            decision.send(await decision.forms("Rescind").one(), rescinded=True)
            await decision.commit()
            await bob.wait_for("Rescind", quote)
            e.send("Buy", done=True)
        else:
            e.send("Reject", done=True)

    async with bob, sally:
        await bob.wait_for("Reject", await ask(bob, 1))
    assert runs == [True, False] and caplog.text == ""


async def test_what_came_before_the_first_declaration_or_while_the_client_was_away_is_handled_once(market):
    market.serve("sally")
    sally = market.attach()
    runs = quoting(sally)
    async with market.beside("bob") as bob:
        for key in (1, 2):
            ticket = await ask(bob, key)
            await bob.idle()
            async with sally:
                await bob.wait_for("Quote", ticket)
    assert runs == [1, 2]


async def test_no_message_is_missed_or_doubled_while_a_client_catches_up(market):
    market.serve("sally")
    sally = market.attach()
    runs = quoting(sally)
    async with market.beside("bob") as bob:
        await asyncio.gather(*(ask(bob, key) for key in range(100)))
        *_, sally = await asyncio.gather(*(ask(bob, key) for key in range(100, 400)), sally.start())
        await bob.idle()
        await sally.idle()
        await sally.shutdown()
    assert sorted(runs) == list(range(400))


async def test_a_gateway_without_a_client_owes_nothing_and_catching_up_can_be_declined(market):
    market.serve("sally")
    async with market.beside("bob") as bob:
        await ask(bob, 1)
        await bob.idle()
        async with market.attach() as onlooker:
            await onlooker.idle()
        sally = market.attach(catch_up=False)
        runs = quoting(sally)
        async with sally:
            await bob.wait_for("Quote", await ask(bob, 2))
    assert runs == [2]


async def test_a_new_handler_gets_only_what_has_come_since_the_last_client(market):
    market.serve("sally")
    old, new = market.attach(), market.attach()
    old.on("Buy")(lambda buy, e: None)
    runs = quoting(new)
    async with market.beside("bob") as bob:
        async with old:
            await ask(bob, 1)
            await bob.idle()
        ticket = await ask(bob, 2)
        await bob.idle()
        async with new:
            await bob.wait_for("Quote", ticket)
            await new.idle()
    assert runs == [2]


async def test_a_form_that_is_disabled_while_the_client_is_away_is_not_handled(market):
    market.serve("sally")
    sally, runs = market.attach(), []
    sally.when("Quote")(lambda form, e: runs.append(form["ID"]))
    async with sally:
        pass
    async with market.beside("bob") as bob, market.attach() as clerk:
        await asyncio.gather(ask(bob, 1), ask(bob, 2))
        await bob.idle()
        decision = clerk.decision()
        decision.send(await decision.forms("Quote", ID=1).one(), price=4)
        await decision.commit()
        async with sally:
            await sally.idle()
    assert runs == [2]


@pytest.mark.parametrize("is_declared", [False, True])
async def test_an_enactment_that_is_abandoned_while_the_client_is_away_is_not_handled(market, is_declared):
    market.serve("sally")
    sally = market.attach()
    runs = quoting(sally)
    if is_declared:
        async with sally:
            pass
    async with market.beside("bob") as bob:
        await asyncio.gather(ask(bob, 1), ask(bob, 2))
        await bob.idle()
        command("history", market.folder / "sally.db", "--key", "ID=1", "--abandon", "too late")
        async with sally:
            await sally.idle()
    assert runs == [2]


async def test_a_handler_that_blocks_the_loop_past_its_lease_is_not_cut_off(market):
    bob, sally, runs = market.beside("bob"), market.beside("sally"), []

    @sally.on("RFQ")
    def quote(rfq, e):
        runs.append(rfq["ID"])
        time.sleep(6.5)
        e.send("Quote", price=4)

    async with bob, sally:
        await bob.wait_for("Quote", await ask(bob, 1))
    assert runs == [1]


async def test_equal_clients_share_the_runs_and_another_one_replaces_them(market):
    market.serve("sally")
    first, second, third = market.attach(), market.attach(), market.attach()
    runs = quoting(first), quoting(second)
    third.on("Buy")(lambda buy, e: None)
    async with market.beside("bob") as bob:
        with pytest.raises(enact.Error, match="other handlers"):
            async with first, second:
                for key in range(20):
                    await bob.wait_for("Quote", await ask(bob, key))
                async with third:
                    await first.stopped()
    assert sorted(runs[0] + runs[1]) == list(range(20)) and all(runs)


async def test_mistakes_are_reported_at_the_start(market):
    sally = market.beside("sally")
    sally.on("RFG")(lambda rfq, e: None)
    with pytest.raises(enact.SetupError, match="no message `RFG`.*RFQ"):
        await sally.start()
    market.config("bob").write_text('name = "bob"\nstoer = "bob.db"\n')
    with pytest.raises(enact.SetupError, match="stoer"):
        await market.beside("bob").start()
    market.serve("sally")
    stranger = enact.Agent.attach(market.url, token="wrong")
    quoting(stranger)
    with pytest.raises(enact.SetupError, match="token"):
        await stranger.start()
    with pytest.raises(enact.Error, match="not running"):
        await stranger.idle()
