"""A carrier that is an MCP client. A script stands in for the language model, and calls the tools that a model would."""

import asyncio
import os

from mcp import Client, StdioServerParameters

SERVER = StdioServerParameters(
    command=os.environ.get("ENACT_COMMAND", "enact"),
    args=["mcp", "../protocols/tender.bspl", "--config", "dora.toml", "--allow-send", "Bid,Delivered"],
)
CHOICES = {"Bid": {"price": 420}, "Delivered": {"outcome": "delivered"}}


async def main() -> None:
    async with Client(SERVER) as tools:
        while True:
            for form in (await tools.call_tool("forms")).structured_content["forms"]:
                sent = await tools.call_tool(form["tool"], form["bindings"] | CHOICES[form["message"]])
                print(sent.structured_content)
            await tools.call_tool("wait", {"seconds": 30})


asyncio.run(main())
