"""What breaks the three rules of speed. All are judged by processor time, which noise spares."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from commands.homes import Size
from commands.results import BROWSER, Cost, Timed, on_new_floor

BASELINE = "account show"
MOST_BASELINES = 10
MOST_ON_A_LONG_FLOOR = 2
# Caches, a deeper index and noise explain this much growth.
GROWTH_SLACK = 2

# Every other read is an everyday one: an agent may make it each turn, or the page each refresh.
ERRANDS = {
    "they compute over a span of history": ("backtest run", "backtest sweep"),
    "they resample returns to test a lead": ("floor standings", "arena show"),
    "they check every entry": (
        "journal verify",
        "journal replay",
        "report journal",
        "report replay",
        "bundle verify",
    ),
    "they wait for a venue": ("data fetch", "market probe", "context build"),
}
JOURNAL, DATA = ("entries",), ("symbols", "bars")
# What each job has to go through. Any other command should cost the same on every home.
NEEDS = {
    "/floor/{floor}": ("traders",),
    "/lab/{backtest_id}": ("bars",),
    "/data/chart": ("bars",),
    "/data": ("symbols",),
    "backtest run": ("bars",),
    "backtest sweep": ("bars",),
    "backtest export": ("bars",),
    "chart bars": ("bars",),
    "data export": ("bars",),
    "floor create": ("symbols",),
    "market symbols": ("symbols",),
    "market universe": ("symbols",),
    "clock advance": ("symbols", "traders"),
    "floor overview": ("traders",),
    "floor standings": ("traders", "bars"),
    "floor halt": ("traders",),
    "report html": JOURNAL,
    "report journal": JOURNAL,
    "report replay": JOURNAL + DATA,
    "journal verify": JOURNAL + DATA,
    "journal replay": JOURNAL + DATA,
    "journal export": JOURNAL,
    "journal reindex": JOURNAL,
    "floor fork": JOURNAL,
    "floor backup": JOURNAL + DATA,
    "floor restore": JOURNAL + DATA,
    "floor move": JOURNAL + DATA,
    "bundle export": JOURNAL + DATA,
    "bundle verify": JOURNAL + DATA,
}


@dataclass(frozen=True)
class Run:
    home: str
    size: Size
    timed: dict[str, Timed]


def is_everyday(timed: Timed) -> bool:
    return timed.is_read and not any(timed.work in names for names in ERRANDS.values())


def compared(interface: str, ours: Cost, theirs: Cost) -> tuple[float, str]:
    ratio = ours.cpu_ms / theirs.cpu_ms
    return ratio, f"{ratio:.1f}× ({interface}, {ours.cpu_ms:.4g} ms to {theirs.cpu_ms:.4g})"


def worst_ratio(timed: Timed, other: Timed) -> tuple[float, str]:
    """Of a warm process, a cold one and a page's server, with the figures in words."""
    shared = {"mcp", "cli", BROWSER} & timed.costs.keys() & other.costs.keys()
    return max(compared(name, timed.costs[name], other.costs[name]) for name in shared)


def allowed_growth(command: str, small: Size, large: Size) -> float:
    """A journal is read after the data, not once for each bar, so their growths do not multiply."""
    needs = NEEDS.get(command, ())
    growth = {it: getattr(large, it) / getattr(small, it) for it in needs}
    return float(max(growth.pop("entries", 1), prod(growth.values())))


def outgrown(small: Run, large: Run) -> Iterator[tuple[float, str]]:
    for command, timed in large.timed.items():
        allowed = allowed_growth(command, small.size, large.size)
        ratio, figures = worst_ratio(timed, small.timed[command])
        if ratio > allowed * GROWTH_SLACK:
            where = f"{large.home} against {small.home}"
            yield ratio / allowed, f"{command}: {figures}, {where}; its job grew {allowed:.3g}×"


def dear(run: Run) -> Iterator[tuple[float, str]]:
    for timed in filter(is_everyday, run.timed.values()):
        ratio, figures = worst_ratio(timed, run.timed[BASELINE])
        if ratio > MOST_BASELINES:
            yield ratio, f"{timed.work}: {figures}, on {run.home}"


def aged(run: Run) -> Iterator[tuple[float, str]]:
    for timed in run.timed.values():
        if "entries" in NEEDS.get(timed.work, ()):
            continue
        for name in [it for it in timed.costs if on_new_floor(it) in timed.costs]:
            ratio, figures = compared(name, timed.costs[name], timed.costs[on_new_floor(name)])
            if ratio >= MOST_ON_A_LONG_FLOOR:
                yield ratio, f"{timed.work}: {figures}, on {run.home}"


def steps(runs: list[Run]) -> Iterator[tuple[Run, Run]]:
    """Each home, after the last one before it that is no larger in any way."""
    for place, large in enumerate(runs):
        for small in [it for it in runs[:place] if large.size.holds(it.size)][-1:]:
            yield small, large


def worst_of_each(found: list[tuple[float, str]]) -> list[str]:
    lines: dict[str, str] = {}
    for _, line in sorted(found, reverse=True):
        lines.setdefault(line.split(":")[0], line)
    return list(lines.values())


def verdict(runs: list[Run]) -> Iterator[str]:
    rules = {
        f"Grows over {GROWTH_SLACK}× faster than its job": [
            it for step in steps(runs) for it in outgrown(*step)
        ],
        f"An everyday read over {MOST_BASELINES}× `{BASELINE}`": [
            it for run in runs for it in dear(run)
        ],
        f"A read {MOST_ON_A_LONG_FLOOR}× as dear on the long floor as on the new one, "
        "unless its job is every entry": [it for run in runs for it in aged(run)],
    }
    for rule, found in rules.items():
        yield f"{rule}:"
        yield from (f"  {line}" for line in worst_of_each(found) or ["none"])
    yield "An agent may make any read each turn, so all count as everyday but these:"
    yield from (f"  {', '.join(names)}: {why}" for why, names in ERRANDS.items())
    for run in runs:
        if long := [name for name, timed in run.timed.items() if timed.costs.keys() == {"cli"}]:
            yield f"Long on {run.home}, so timed once and only on the CLI: {', '.join(long)}"
