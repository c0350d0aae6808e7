import asyncio
import os
import signal

import enact
import pytest
from conftest import PROTOCOL, kill, line_of
from enact._process import _command
from test_handlers import ask, quoting


def where(market, way):
    if way == "attached":
        market.serve("sally")
        return [market.url]
    return [PROTOCOL, market.config("sally")]


@pytest.mark.parametrize("way", ["beside", "attached"])
async def test_a_run_whose_program_is_killed_runs_again_and_never_counts_as_a_failure(market, way):
    place = where(market, way)
    async with market.beside("bob") as bob:
        ticket = await ask(bob, 1)
        # More often than a handler may fail.
        for _ in range(4):
            seller = market.seller("hang", *place)
            assert await line_of(seller) == "running 1"
            kill(seller)
        seller = market.seller("answer", *place)
        assert (await bob.wait_for("Quote", ticket))["price"] == seller.pid * 1_000_000


@pytest.mark.parametrize("way", ["beside", "attached"])
async def test_each_handler_takes_effect_once_across_kills(market, way):
    place, tickets = where(market, way), []
    async with market.beside("bob") as bob:
        for start in range(0, 600, 150):
            seller = market.seller("answer", *place)
            asking = asyncio.gather(*(ask(bob, key) for key in range(start, start + 150)))
            for _ in range(60):
                assert (await line_of(seller)).startswith("running")
            kill(seller)
            tickets += await asking
    market.seller("answer", *place)
    # The buyer has come to wait long between its resends, and a restart spares the test that.
    async with bob:
        await asyncio.gather(*(bob.wait_for("Quote", ticket) for ticket in tickets))
        quotes = await bob.seen("Quote")
    assert sorted(it["ID"] for it in quotes) == list(range(600))
    # A second price for a key would have been refused, by one agent or the other.
    assert await market.parked("sally", 0) == []


async def test_a_forked_child_does_not_keep_the_agent_alive(market):
    place = where(market, "beside")
    async with market.beside("bob") as bob:
        ticket = await ask(bob, 1)
        seller = market.seller("fork", *place)
        assert await line_of(seller) == "running 1"
        kill(seller)
        market.seller("answer", *place)
        await asyncio.wait_for(bob.wait_for("Quote", ticket), 15)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
async def test_a_client_outlives_its_agent_whose_end_is_no_failure_of_a_run(market, stop):
    market.config("sally").write_text(market.config("sally").read_text().replace("attempts = 3", "attempts = 1"))
    server, sally = market.serve("sally"), market.attach()
    has_begun, runs = asyncio.Event(), []

    @sally.on("RFQ")
    async def quote(rfq, e):
        runs.append(rfq["ID"])
        e.send("Quote", price=len(runs))
        if len(runs) == 1:
            has_begun.set()
            await asyncio.Event().wait()

    async with market.beside("bob") as bob, sally:
        ticket = await ask(bob, 1)
        await has_begun.wait()
        await bob.idle()
        server.send_signal(stop)
        await asyncio.to_thread(server.wait)
        market.serve("sally")
        assert (await bob.wait_for("Quote", ticket))["price"] == 2


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_a_signal_lets_running_handlers_finish(market, stop):
    async with market.beside("bob") as bob:
        await ask(bob, 1)
        seller = market.seller("dawdle", *where(market, "beside"))
        assert await line_of(seller) == "running 1"
        seller.send_signal(stop)
        assert await asyncio.to_thread(seller.wait) == 0
        assert len(await bob.seen("Quote")) == 1


async def test_a_second_agent_on_one_store_is_refused(market):
    async with market.beside("sally"):
        second = market.beside("sally")
        quoting(second)
        with pytest.raises(enact.SetupError, match="exited"):
            await second.start()


async def test_the_log_of_an_agent_that_is_killed_is_shown_once(market, tmp_path, monkeypatch, capfd, caplog):
    wrapper = tmp_path / "noted"
    wrapper.write_text(f'#!/bin/sh\necho $$ >"$0.pid"\necho an old warning >&2\nexec "{_command()}" "$@"\n')
    wrapper.chmod(0o700)
    monkeypatch.setenv("ENACT_COMMAND", str(wrapper))
    with pytest.raises(enact.Unreachable, match=r"^the agent has been killed by signal 9$"):
        async with market.beside("sally") as sally:
            os.kill(int(wrapper.with_suffix(".pid").read_text()), signal.SIGKILL)
            await sally.stopped()
    assert (capfd.readouterr().err + caplog.text).count("an old warning") == 1
