"""Queries on commitments, and decision makers that their states trigger."""

import asyncio
from datetime import UTC, datetime, timedelta

import enact
import pytest
from enact import Trigger

PAST, FUTURE = datetime(2001, 1, 1, tzinfo=UTC), datetime(2101, 1, 1, tzinfo=UTC)


def lend(agent, loan, by):
    return agent.begin("Lender", "loans", "Lend", loanID=loan, by=by)


async def test_a_query_finds_them_by_state_party_and_key(market, shop):
    repayment, sally = shop.loan_commitment.Repayment, market.beside("sally")

    @sally.on("Lend")
    def repay(loan, e):
        if loan["loanID"] == 3:
            e.send("Repay", repaid=True)

    async def loans(query):
        return sorted(it.keys.loan_id for it in await query)

    async with market.beside("bob") as bob, sally:
        await lend(bob, 1, PAST)
        await lend(bob, 2, FUTURE)
        await bob.wait_until_complete(await lend(bob, 3, FUTURE))
        every = bob.commitments(repayment)
        assert [await loans(every.in_state(it)) for it in ("violated", "detached", "discharged")] == [[1], [2], [3]]
        assert await loans(every.in_system("loans").having_reached("detached").debtor("sally")) == [1, 2, 3]
        assert await loans(every.creditor("sally")) == []

        owed = await bob.decision().commitments(repayment, loan_id=2).one()
        assert (owed.keys, owed.system, owed.debtor, owed.creditor) == (repayment(loan_id=2), "loans", "sally", "bob")
        assert (owed.state, owed.due, owed.reached("violated")) == ("detached", FUTURE, None)
        assert PAST < owed.reached("created") <= datetime.now(UTC)
        assert (await bob.commitments("Repayment", loanID=1).first()).keys == {"loanID": 1}

        with pytest.raises(enact.Error, match="expected one `Repayment`, and found 3"):
            await every.one()
        with pytest.raises(enact.Error, match=r"no commitment `Repaymen`.*Repayment"):
            await bob.commitments("Repaymen")
        with pytest.raises(enact.Error, match="overdue"):
            await every.in_state("overdue")
        with pytest.raises(enact.Error, match="wrong value for `loanID`"):
            await bob.commitments("Repayment", loanID="one")


async def test_a_violation_triggers_once_even_if_it_came_while_the_agent_was_down(market, shop):
    runs = []

    def lender():
        agent = market.beside("bob")

        @agent.decide_on(Trigger.reached(shop.loan_commitment.Repayment, "violated"))
        async def remind(d, late):
            runs.append((late.keys.loan_id, late.state, late.debtor))
            d.send(await d.forms("Remind", loanID=late.keys.loan_id).one(), reminded=True)

        return agent

    async with market.beside("sally"):
        async with lender() as bob:
            await bob.wait_for("Remind", await lend(bob, 1, PAST))
            await lend(bob, 2, FUTURE)
            soon = datetime.now(UTC) + timedelta(seconds=1)
            ticket = await lend(bob, 3, soon)
        await asyncio.sleep((soon - datetime.now(UTC)).total_seconds())
        async with lender() as bob:
            await bob.wait_for("Remind", ticket)
        async with lender() as bob:
            await bob.wait_for("Remind", await lend(bob, 4, PAST))
    assert runs == [(loan, "violated", "sally") for loan in (1, 3, 4)]


async def test_a_trigger_for_no_such_commitment_is_refused(market):
    bob = market.beside("bob")
    bob.decide_on(Trigger.reached("Lend", "violated"))(print)
    with pytest.raises(enact.SetupError, match="no commitment `Lend`"):
        await bob.start()
