import asyncio
from datetime import timedelta

import enact
import pytest
from enact import Trigger
from test_handlers import ask, quoting


async def test_a_set_is_sent_whole_or_not_at_all(market):
    async with market.beside("bob") as bob:
        decision = bob.decision()
        form = await decision.forms("RFQ").one()
        for key, item in [(1, "fig"), (2, "fig"), (2, "nut")]:
            decision.send(form, ID=key, item=item)
        with pytest.raises(enact.Refusal, match="`ID` is already bound"):
            await decision.commit()
        assert await bob.seen("RFQ") == []


async def test_decide_runs_again_only_if_its_set_is_stale(market):
    bob, sally, runs = market.beside("bob"), market.beside("sally"), []
    quoting(sally)

    async def reject(d):
        d.send(await d.forms("Reject", ID=1).one(), done=True)

    async def buy(d):
        runs.append(form := await d.forms("Buy").first())
        if form["ID"] == 1:
            await bob.decide(reject)
        return d.send(form, done=True)

    async def buy_and_reject(d):
        runs.append(None)
        for message in ("Buy", "Reject"):
            d.send(await d.forms(message).one(), done=True)

    async with bob, sally:
        for key in (1, 2, 3):
            await bob.wait_for("Quote", await ask(bob, key))
        await bob.wait_until_complete(await bob.decide(buy))
        with pytest.raises(enact.Refusal):
            await bob.decide(buy_and_reject)
    assert [it and it["ID"] for it in runs] == [1, 2, None]


async def test_a_triggered_set_that_is_stale_runs_again(market):
    bob, sally, runs = market.beside("bob"), market.beside("sally"), []

    @sally.decide_on(Trigger.received("RFQ").after_commit())
    async def quote(d, rfq):
        runs.append(forms := await d.added("Quote"))
        assert await d.received("RFQ", ID=rfq["ID"]) == [rfq] and await d.removed("Quote") == []
        if not await d.sent("Quote"):
            other = sally.decision()
            other.send(forms[0], price=1)
            await other.commit()
            d.send(forms[0], price=2)

    async with bob, sally:
        assert (await bob.wait_for("Quote", await ask(bob, 1)))["price"] == 1
        await sally.idle()
    assert runs == [[{"ID": 1, "item": "fig"}]] * 2


def rescinding(agent, delay, name="rescind"):
    @agent.decide_on(Trigger.sent("Quote").delayed(delay).named(name))
    async def rescind(d, quote):
        for form in await d.forms("Rescind", ID=quote["ID"]):
            d.send(form, rescinded=True)


async def test_a_deadline_outlives_a_restart_and_is_parked_if_its_trigger_goes(market):
    first, second, third = (market.beside("sally") for _ in range(3))
    for agent, delay, name in [(first, timedelta(seconds=2), "a"), (second, 2, "a"), (third, 2, "b")]:
        quoting(agent)
        rescinding(agent, delay, name)
    async with market.beside("bob") as bob:
        async with first:
            ticket = await ask(bob, 1)
            await bob.wait_for("Quote", ticket)
        assert await bob.seen("Rescind") == []
        async with second:
            await bob.wait_for("Rescind", ticket)
            await bob.wait_for("Quote", await ask(bob, 2))
        async with third:
            [parked] = await market.parked("sally", 1)
    assert "no longer has the trigger" in parked["error"]


async def test_a_deadline_catches_up_with_what_was_sent_before_it_was_declared(market):
    market.serve("sally")
    sally, clerk = market.attach(), market.attach()
    rescinding(sally, 0.5)
    rescinding(sally, 3600, "much later")
    async with market.beside("bob") as bob, clerk:
        ticket = await ask(bob, 1)
        await bob.idle()
        decision = clerk.decision()
        decision.send(await decision.forms("Quote").one(), price=4)
        await decision.commit()
        async with sally:
            await bob.wait_for("Rescind", ticket)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(sally.idle(), 0.2)


async def test_a_tender_goes_to_every_member_and_the_lowest_bid_wins(market):
    bob, sally, carol = (market.beside(name) for name in ("bob", "sally", "carol"))
    sally.on("Invite")(lambda invite, e: e.send("Bid", offer=9))
    carol.when("Bid")(lambda form, e: e.send("Bid", offer=7))

    @bob.on("Open")
    async def invite_for_timber(opened, e):
        if opened["load"] == "timber":
            assert await e.open_to_all("Invite", lambda carrier: {"carrier": carrier}) == 2

    @bob.decide_on(Trigger.sent("Open"))
    async def invite_for_sand(d, opened):
        if opened["load"] == "sand":
            await d.send_to_all(await d.forms("Invite", load="sand").one(), lambda carrier: {"carrier": carrier})

    @bob.decide_on(Trigger.change())
    async def award(d):
        for load in ("timber", "sand"):
            if len(bids := await d.forms("Award", load=load).in_system("loads")) == 2:
                d.send(min(bids, key=lambda bid: bid["offer"]), contract=load)

    async with bob, sally, carol:
        for load in ("timber", "sand"):
            await bob.wait_until_complete(await bob.begin("Shipper", "loads", "Open", load=load))
        assert await bob.members("Carrier", "loads") == ["carol", "sally"]
        assert [it["carrier"] for it in await bob.seen("Award")] == ["carol", "carol"]


async def test_timers_and_streams_run_in_the_program(market):
    bob, keys = market.beside("bob"), iter(range(10, 10_000))

    async def orders():
        yield 2

    async def order(d, key=None):
        d.send(await d.forms("RFQ").one(), ID=key or next(keys), item="fig")

    bob.decide_on(Trigger.start())(lambda d: order(d, 1))
    bob.decide_on(Trigger.stream(orders()).delayed(0.01))(order)
    bob.decide_on(Trigger.every(0.05))(order)
    async with bob:
        missing = {1, 2, 10, 11}
        async for event in bob.events():
            if not (missing := missing - {event.bindings["ID"]}):
                break


async def test_many_callers_can_wait_at_once(market):
    bob, sally = market.beside("bob"), market.beside("sally")
    quoting(sally)

    async def price(key):
        return (await bob.wait_for("Quote", await ask(bob, key)))["price"]

    async with bob, sally:
        assert await asyncio.gather(*map(price, range(600))) == [4] * 600
