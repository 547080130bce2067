"""What the benchmarks share: their options, a home to work in, an MCP client and the report."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
# A token or a URL from the caller's shell would send the work somewhere else.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith("PAPERFLOOR_")
} | {"PAPERFLOOR_OFFLINE": "1"}


def option_parser(description: str | None) -> argparse.ArgumentParser:
    """The options that `bench/run` passes to every benchmark."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/paperfloor")
    parser.add_argument("--peers", type=Path, help="the folder of the peers' scripts")
    return parser


def report(work: str, **figures: object) -> None:
    """Print one result as a line of JSON."""
    rounded = {
        name: float(f"{value:.4g}") if isinstance(value, float) else value
        for name, value in figures.items()
    }
    print(json.dumps({"work": work, **rounded}), flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Take the measures in turn, so that a busy moment on the machine falls on all of them."""
    taken = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*taken, strict=True)]


def payload(envelope: Json) -> Json:
    """An envelope's data. A refusal is fast and proves nothing, so it ends the benchmark."""
    if not envelope["ok"]:
        raise RuntimeError(f"refused: {envelope['error']}")
    data: Json = envelope["data"]
    return data


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    """Resident memory now or, with `VmHWM`, at its peak. Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024


class Mcp:
    """A bare stdio client, so that little of the time measured is the client's own."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=ENVIRONMENT
        )
        assert self.process.stdin and self.process.stdout
        self._requests, self._replies = self.process.stdin, self.process.stdout
        self._last_id = 0
        client = {"name": "bench", "version": "0"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self._exchange(self._request("initialize", hello))
        self._requests.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def __enter__(self) -> "Mcp":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def timed(self, tool: str, **arguments: object) -> tuple[float, Json]:
        """The seconds from sending a call to holding its reply, and the structured content."""
        request = self._request("tools/call", {"name": tool, "arguments": arguments})
        start = time.perf_counter()
        line = self._exchange(request)
        elapsed = time.perf_counter() - start
        result = json.loads(line).get("result")
        if result is None:
            raise RuntimeError(f"{tool} failed: {line[:2000]!r}")
        if result.get("isError"):
            payload(result["structuredContent"])
        return elapsed, result["structuredContent"]

    def call(self, tool: str, **arguments: object) -> Json:
        return payload(self.timed(tool, **arguments)[1])

    def call_all(self, calls: Sequence[tuple[str, Json]]) -> None:
        """Send tools' calls without waiting, then read the replies. They must fit in a pipe."""
        for tool, arguments in calls:
            self._requests.write(
                self._request("tools/call", {"name": tool, "arguments": arguments})
            )
        self._requests.flush()
        for _ in calls:
            if b'"ok":true' not in (line := self._replies.readline()):
                raise RuntimeError(f"refused: {line[:2000]!r}")

    def memory_mb(self, field: str = "VmRSS") -> float:
        return memory_mb(self.process.pid, field)

    def _request(self, method: str, params: Json) -> bytes:
        self._last_id += 1
        message = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        return json.dumps(message).encode() + b"\n"

    def _exchange(self, request: bytes) -> bytes:
        self._requests.write(request)
        self._requests.flush()
        return self._replies.readline()


@dataclass(frozen=True)
class Home:
    """The binary, pointed at one home."""

    binary: Path
    folder: Path

    def command(self, *words: str) -> list[str | Path]:
        return [self.binary.resolve(), "--home", self.folder, *words]

    def call(self, command: str, **arguments: object) -> Json:
        line = self.command(*command.split(), "--json", "--args", json.dumps(arguments))
        return payload(
            json.loads(subprocess.run(line, capture_output=True, env=ENVIRONMENT).stdout)
        )

    def mcp(self, *options: str) -> Mcp:
        return Mcp(self.command("mcp", *options))

    @contextmanager
    def serve(self, command: str = "serve") -> Iterator[tuple[str, int]]:
        """Yields a server's URL, or the sign-in link of `ui`, and its process id."""
        line = self.command(command, "--json", "--log", "warn", "--listen", "127.0.0.1:0")
        with subprocess.Popen(line, stdout=subprocess.PIPE, env=ENVIRONMENT) as server:
            try:
                assert server.stdout
                started = payload(json.loads(server.stdout.readline()))
                yield started["link" if command == "ui" else "url"], server.pid
            finally:
                server.terminate()


@contextmanager
def fresh_home(binary: Path, parent: Path = ROOT / "target") -> Iterator[Home]:
    """A home under `target/`: the system's temporary folder may be memory, where a sync is free."""
    parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix="bench-") as folder:
        yield Home(binary, Path(folder))
