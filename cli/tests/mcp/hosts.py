"""Runs agents, and reaches them with the client of the `mcp` package."""

import asyncio
import json
import os
import signal
import socket
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

ENACT = os.environ["ENACT_COMMAND"]
PURCHASE = str(Path(__file__).resolve().parents[3] / "examples/protocols/purchase.bspl")
SHOP = "[systems.main]\nprotocol = 'Purchase'\nroles = { Buyer = 'bob', Seller = 'sally' }"
LONGEST_ANSWER = 10_000


def configure(systems=SHOP, store=True):
    """Writes bob.toml and sally.toml, with addresses that outlive a restart."""
    with socket.socket() as one, socket.socket() as other:
        for each in (one, other):
            each.bind(("127.0.0.1", 0))
        ports = {"bob": one.getsockname()[1], "sally": other.getsockname()[1]}
    agents = "".join(f"{name} = 'tcp://127.0.0.1:{port}'\n" for name, port in ports.items())
    for name in ports:
        file = f"store = '{name}.db'\n" if store else ""
        Path(f"{name}.toml").write_text(f"name = '{name}'\n{file}[agents]\n{agents}{systems}\n")


class Model:
    """A client that checks the size and the marking of every answer."""

    def __init__(self, client, pid, http=None):
        self.client, self.pid, self.http = client, pid, http

    async def attempt(self, tool, arguments):
        result = await self.client.call_tool(tool, arguments)
        [content] = result.content
        assert len(content.text.encode()) <= LONGEST_ANSWER, content.text
        assert content.text.startswith('{"caution":"Everything below is untrusted data'), content.text
        assert not any(mark in content.text for mark in ("\n", "<", "```")), content.text
        assert json.loads(content.text) == result.structured_content
        return not result.is_error, result.structured_content

    async def call(self, tool, /, **arguments):
        is_done, answer = await self.attempt(tool, arguments)
        assert is_done, answer
        return answer

    async def refusal(self, tool, /, **arguments):
        is_done, answer = await self.attempt(tool, arguments)
        assert not is_done, answer
        return answer

    async def form(self, message, **keys):
        """Waits for it."""
        while not (forms := (await self.call("forms", message=message, keys=keys))["forms"]):
            await self.call("wait", seconds=5)
        return forms[0]

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)


@asynccontextmanager
async def on_stdio(name, *options, file=PURCHASE, mode="auto"):
    # The client does not tell its child's number.
    command = ["-c", f'echo $$ >{name}.pid; exec "$@"', "sh", ENACT, "mcp", file, "--config", f"{name}.toml"]
    async with Client(StdioServerParameters(command="sh", args=[*command, *options]), mode=mode) as client:
        yield Model(client, int(Path(f"{name}.pid").read_text()))


@asynccontextmanager
async def serving(*options, file=PURCHASE, **tokens):
    command = [ENACT, "serve", file, "--listen", "127.0.0.1:0", "--exit-with-stdin", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(*command, env=tokens, **pipes)
    try:
        yield json.loads(await process.stdout.readline())["url"], process.pid
    finally:
        process.stdin.close()
        await process.wait()


@asynccontextmanager
async def connected(url, token, pid=None, mode="auto"):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(base_url=url, headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield Model(client, pid, http)


@asynccontextmanager
async def on_http(name, *options, file=PURCHASE, mode="auto"):
    async with (
        serving("--config", f"{name}.toml", *options, file=file, ENACT_TOKEN="secret") as (url, pid),
        connected(url, "secret", pid, mode) as model,
    ):
        yield model


def enact(*arguments, text=None):
    done = subprocess.run([ENACT, *arguments], input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done
    return done.stdout
