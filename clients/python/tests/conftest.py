"""Real agents for the tests. The command is the installed one, or the one that ENACT_COMMAND names."""

import asyncio
import importlib
import inspect
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import enact
import pytest
from enact._process import _command

PROTOCOL = Path(__file__).with_name("shop.bspl")
TOKEN = "a-token-for-the-tests"
SYSTEMS = """
[systems.main]
protocol = "Purchase"
roles = { Buyer = "bob", Seller = "sally" }

[systems.mirror]
protocol = "Mirror"
roles = { Buyer = "bob", Seller = "sally" }

[systems.loads]
protocol = "Tender"
roles = { Shipper = "bob", Carrier = ["sally", "carol"] }

[systems.loans]
protocol = "Loan"
roles = { Lender = "bob", Borrower = "sally" }
"""


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    test = pyfuncitem.obj
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}
    if inspect.iscoroutinefunction(test):
        asyncio.run(asyncio.wait_for(test(**arguments), 120))
        return True


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def command(*arguments):
    return subprocess.run([_command(), *map(str, arguments)], check=True, capture_output=True, text=True).stdout


class Market:
    """Bob, Sally and Carol, each with a store. It ends the processes that it has started."""

    def __init__(self, folder):
        self.folder, self.processes, self.port = folder, [], free_port(socket.SOCK_STREAM)
        self.url = f"http://127.0.0.1:{self.port}"
        names = ("bob", "sally", "carol")
        agents = "".join(f'{name} = "udp://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"\n' for name in names)
        for name in names:
            self.config(name).write_text(
                f'name = "{name}"\nstore = "{name}.db"\n[limits]\nattempts = 3\n[agents]\n{agents}{SYSTEMS}'
            )

    def config(self, name):
        return self.folder / f"{name}.toml"

    def beside(self, name, **options):
        return enact.Agent(PROTOCOL, self.config(name), **options)

    def attach(self, **options):
        return enact.Agent.attach(self.url, token=TOKEN, **options)

    def start(self, *arguments):
        environment = {**os.environ, "ENACT_TOKEN": TOKEN}
        self.processes.append(subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=environment))
        return self.processes[-1]

    def serve(self, name, file=PROTOCOL):
        """Starts the agent that `attach` attaches to."""
        listen = f"127.0.0.1:{self.port}"
        process = self.start(_command(), "serve", file, "--config", self.config(name), "--listen", listen)
        assert self.url in process.stdout.readline()
        return process

    def seller(self, *arguments):
        return self.start(sys.executable, Path(__file__).with_name("seller.py"), *arguments)

    async def parked(self, name, count):
        while True:
            listed = await asyncio.to_thread(
                command, "history", self.folder / f"{name}.db", "--parked", "--format=json"
            )
            if len(lines := listed.splitlines()) >= count:
                return [json.loads(line) for line in lines]


async def line_of(process):
    return (await asyncio.to_thread(process.stdout.readline)).strip()


def kill(process):
    process.kill()
    process.wait()


@pytest.fixture
def market(tmp_path):
    market = Market(tmp_path)
    yield market
    for process in market.processes:
        kill(process)
        process.stdout.close()


@pytest.fixture
def shop(tmp_path, monkeypatch):
    (tmp_path / "shop.py").write_text(command("gen", PROTOCOL, "--lang", "python"))
    monkeypatch.syspath_prepend(tmp_path)
    return importlib.import_module("shop")
