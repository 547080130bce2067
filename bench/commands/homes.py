"""Homes of a given size, built once and copied for each run.

Each has a long floor, and a new one with the same markets, traders and clock but a short past.
"""

import json
import os
import random
import shutil
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Home, Json, Mcp, payload

from commands.samples import fact_files

LONG, NEW, AGENT = "main", "new", "agent"
DIMENSIONS = ("symbols", "bars", "entries", "traders")
YEAR = 525_600
# Enough trades to fill every list's first page, so that both floors give replies of one size.
FEWEST_ROUNDS = 60
ENTRIES_A_ROUND = 200
# The rest is left for the commands that move the clock.
SHARE_OF_BARS_PLAYED = 0.8
CALLS_IN_A_PIPE = 100
BOTS = ("trend_follower", "holder", "market_maker", "defi_yield")
ENTRY = {"side": "buy", "notional": 1000, "leverage": 1, "stop_loss_pct": 45}


@dataclass(frozen=True)
class Size:
    symbols: int
    bars: int
    """For each symbol."""
    entries: int
    """On the long floor."""
    traders: int
    real: bool = False
    """Whether the bars are real files', which then decide `symbols` and `bars`."""

    @staticmethod
    def named(text: str) -> "Size":
        """Such as `large`, or `tenth,traders=2000`."""
        name, *changes = text.split(",")
        counts: Json = {key: int(count) for key, count in (it.split("=") for it in changes)}
        return replace(SIZES[name], **counts)

    def holds(self, other: "Size") -> bool:
        seeded = not (self.real or other.real)
        return seeded and all(getattr(self, it) >= getattr(other, it) for it in DIMENSIONS)


SIZES = {
    "tiny": Size(2, 8_000, 0, 3),
    "small": Size(2, YEAR // 12, 0, 3),
    "tenth": Size(50, YEAR // 10, 100_000, 20),
    "large": Size(50, YEAR, 1_000_000, 200),
    "tenfold": Size(500, YEAR, 10_000_000, 2000),
    "real": Size(0, 0, 20_000, 20, real=True),
}


def run(client: Mcp, command: str, /, **arguments: object) -> Json:
    return payload(client.timed("call", command=command, args=arguments)[1])


def store_markets(client: Mcp, size: Size, seed: int, real_data: Path | None) -> list[Json]:
    """Returns each series of bars, with BTCUSDT and ETHUSDT first, since the examples name them."""
    if real_data is None:
        names = ["BTCUSDT", "ETHUSDT", *(f"S{number}USDT" for number in range(2, size.symbols))]
        return [
            run(client, "data synthesize", symbol=name, seed=seed + number, bars=size.bars)
            for number, name in enumerate(names)
        ]
    for file in sorted((real_data / "perps").glob("*.feather")):
        run(client, "data import", path=str(file))
    series = run(client, "data list", kind="bars", limit=1000)["series"]
    return sorted(series, key=lambda it: it["symbol"] not in ("BTCUSDT", "ETHUSDT"))


def live_through(
    client: Mcp, floor: str, size: Size, symbols: list[str], end: datetime, step: int
) -> None:
    """Makes a floor, and plays it in rounds of `step` bars until `end`.

    In each round `agent` and one other open a position that closes itself, and all read.
    """

    def call(command: str, /, **arguments: object) -> Json:
        return run(client, command, floor=floor, **arguments)

    rounds = rounds_of(size)
    start = (end - timedelta(minutes=rounds * step)).isoformat()
    venues = {"pools": [{"symbol": "BTCUSDT"}], "lending": [{}], "collections": [{}]}
    call("floor create", start=start, **venues)
    agents = [AGENT]
    call("trader add", trader=AGENT, cash=10_000_000)
    for number in range(1, size.traders):
        trader = {"trader": f"trader-{number}", "cash": 1_000_000}
        if number % 10 == 2:
            config = {"notional": 1000 + number, "leverage": 1, "symbol": "BTCUSDT"}
            trader |= {"specialization": BOTS[number // 10 % len(BOTS)], "config": config}
        else:
            agents.append(f"trader-{number}")
        call("trader add", **trader)
    call("venue provide", trader=AGENT, venue="LEND", amount=1_000_000)
    others, readers, traded = cycle(agents[1:]), cycle(agents), cycle(symbols)
    for _ in range(rounds):
        for name in (AGENT, next(others)):
            brief = {"symbol": next(traded), "max_holding_minutes": step // 2}
            call("order place", trader=name, **ENTRY, **brief)
        call("clock advance", bars=step)
        reads = [
            ("account_show", {"floor": floor, "trader": name})
            for name in islice(readers, max(size.entries // rounds - 3, 0))
        ]
        for first in range(0, len(reads), CALLS_IN_A_PIPE):
            client.call_all(reads[first : first + CALLS_IN_A_PIPE])
    call("order place", trader=AGENT, symbol="BTCUSDT", request_id="first-order", **ENTRY)
    for name in agents[1:]:
        call("order place", trader=name, symbol=next(traded), **ENTRY)
    call("clock advance")


def rounds_of(size: Size) -> int:
    return max(FEWEST_ROUNDS, size.entries // ENTRIES_A_ROUND)


def build(home: Home, size: Size, real_data: Path | None) -> Json:
    seed = random.randrange(1 << 32)
    with home.mcp("--operator") as client, TemporaryDirectory() as folder:
        # A floor has only the facts that were stored when it was made.
        for file in fact_files(Path(folder), real_data):
            run(client, "data import", path=str(file))
        series = store_markets(client, size, seed, real_data)
        symbols = [it["symbol"] for it in series]
        first = max(datetime.fromisoformat(it["first"]) for it in series)
        last = min(datetime.fromisoformat(it["last"]) for it in series)
        bars = (last - first) // timedelta(minutes=1) + 1
        step = int(bars * SHARE_OF_BARS_PLAYED) // rounds_of(size)
        end = first + timedelta(minutes=200 + step * rounds_of(size))
        live_through(client, LONG, size, symbols, end, step)
        live_through(client, NEW, replace(size, entries=0), symbols, end, step)
        entries = run(client, "floor overview", floor=LONG)["entries"]
    return asdict(replace(size, symbols=len(symbols), bars=bars, entries=entries)) | {"seed": seed}


def kept(home: Home, size: Size, real_data: Path | None) -> Json:
    """Builds the home unless it is there. Returns its true size and its seed."""
    built = home.folder / "built.json"
    if not built.exists():
        # A folder without that file is a build that was cut short, or not ours: never build on it.
        home.folder.mkdir(parents=True)
        built.write_text(json.dumps(build(home, size, real_data)))
    facts: Json = json.loads(built.read_text())
    return facts


def copy(source: Path, target: Path) -> None:
    """Data files never change, so they are shared."""

    def place(old: str, new: str) -> None:
        if old.endswith(".col"):
            os.link(old, new)
        else:
            shutil.copy(old, new)

    shutil.copytree(source, target, copy_function=place)
