"""A seller for the tests to kill. It is given what to do, and a URL or else a protocol and a configuration."""

import asyncio
import itertools
import os
import sys
import time

import enact

manner, *where = sys.argv[1:]
agent = enact.Agent(*where) if len(where) == 2 else enact.Agent.attach(*where)
# No two runs give the same price, so a second one that took effect would show.
prices = itertools.count(os.getpid() * 1_000_000)


def linger():
    time.sleep(20)
    os._exit(0)


@agent.on("RFQ")
async def quote(rfq, e):
    e.send("Quote", price=next(prices))
    print("running", rfq["ID"], flush=True)
    if manner == "fork" and os.fork() == 0:
        linger()
    if manner in ("hang", "fork"):
        await asyncio.Event().wait()
    if manner == "dawdle":
        await asyncio.sleep(1)


agent.run()
