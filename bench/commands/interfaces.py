"""The four ways in. Each makes one call as the operator, and says what it cost. Linux only."""

import http.client
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from harness import ENVIRONMENT, ROOT, Home, Json, Mcp, memory_mb

from commands.results import Cost

# A thread's time is only counted once it has gone to sleep.
SETTLING_S = 0.0003

Interface = Callable[[str, Json], tuple[Json, Cost]]


def cli(home: Home, command: str, arguments: Json) -> tuple[Json, Cost]:
    # A process inherits its parent's peak, and GNU time is far smaller than Python.
    line = home.command(*command.split(), "--json", "--args", json.dumps(arguments))
    start = time.perf_counter()
    with subprocess.Popen(
        ["time", "--quiet", "--format=%M", *line],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=ENVIRONMENT,
    ) as process:
        assert process.stdout and process.stderr
        reply, peak_kb = process.stdout.read(), process.stderr.read().split()[-1]
        usage = os.wait4(process.pid, 0)[2]
    elapsed, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return json.loads(reply), Cost(elapsed * 1e3, cpu * 1e3, int(peak_kb) / 1024)


def metered(pid: int, send: Callable[[str, Json], Json]) -> Interface:
    """Calls to a process that stays."""
    # What `clock_getcpuclockid` gives, which Python lacks.
    cpu_clock = ~pid << 3 | 2

    def call(command: str, arguments: Json) -> tuple[Json, Cost]:
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # Forgets the peak so far.
        cpu, start = time.clock_gettime(cpu_clock), time.perf_counter()
        envelope = send(command, arguments)
        elapsed = time.perf_counter() - start
        time.sleep(SETTLING_S)
        cpu = time.clock_gettime(cpu_clock) - cpu
        return envelope, Cost(elapsed * 1e3, cpu * 1e3, memory_mb(pid, "VmHWM"))

    return call


def mcp(client: Mcp) -> Interface:
    def send(command: str, arguments: Json) -> Json:
        return client.timed("call", command=command, args=arguments)[1]

    return metered(client.process.pid, send)


@contextmanager
def rest(home: Home) -> Iterator[Interface]:
    headers = {"Authorization": f"Bearer {home.call('token create', seat='operator')['token']}"}
    with (
        home.serve() as (url, pid),
        closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection,
    ):

        def send(command: str, arguments: Json) -> Json:
            route = "/v1/" + command.replace(" ", "/")
            connection.request("POST", route, json.dumps(arguments).encode(), headers)
            envelope: Json = json.load(connection.getresponse())
            return envelope

        yield metered(pid, send)


@contextmanager
def python(home: Home) -> Iterator[Interface]:
    os.environ.clear()
    os.environ.update(ENVIRONMENT | {"PAPERFLOOR_BINARY": str(home.binary.resolve())})
    sys.path.insert(0, str(ROOT / "python"))
    from paperfloor import Client, PaperfloorError

    def children() -> set[str]:
        return set(Path(f"/proc/self/task/{os.getpid()}/children").read_text().split())

    def send(command: str, arguments: Json) -> Json:
        try:
            return client.call(command, arguments).envelope
        except PaperfloorError as refusal:
            return refusal.envelope

    before = children()
    with Client(home.folder) as client:
        [pid] = children() - before
        yield metered(int(pid), send)


@contextmanager
def opened(home: Home) -> Iterator[dict[str, Interface]]:
    with ExitStack() as stack:
        yield {
            "cli": partial(cli, home),
            "mcp": mcp(stack.enter_context(home.mcp("--operator"))),
            "rest": stack.enter_context(rest(home)),
            "python": stack.enter_context(python(home)),
        }
