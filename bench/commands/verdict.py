"""What breaks the three rules of speed. All are judged by processor time, which noise spares."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import inf, prod

from commands.homes import Size
from commands.results import BROWSER, Cost, Timed, on_new_floor, with_no_memo

BASELINE = "account show"
MOST_BASELINES = 10
MOST_ON_A_LONG_FLOOR = 2
# Caches, a deeper index and noise explain this much growth.
GROWTH_SLACK = 2
MOST_LINES = 12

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
    with_no_memo("backtest show"): ("bars",),
    with_no_memo("backtest trades"): ("bars",),
    with_no_memo("floor standings"): JOURNAL,
    "chart bars": ("bars",),
    "chart equity": ("traders",),
    "data export": ("bars",),
    # It ranks every window of the history, to draw evenly from each kind of market.
    "episode create": ("bars",),
    "floor show": ("symbols",),
    "floor create": ("symbols",),
    # Both go through the data files.
    "floor remove": ("symbols",),
    "data clean": ("symbols",),
    "scenario save": ("symbols",),
    "market symbols": ("symbols",),
    "market universe": ("symbols",),
    "clock advance": ("symbols", "traders"),
    "floor overview": ("traders",),
    "floor standings": ("traders", "bars"),
    "floor halt": ("traders",),
    "policy set": ("traders",),
    "monitor status": ("traders",),
    "report health": ("traders",),
    "report alerts": ("traders",),
    "alert setup": ("traders",),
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

# How far it is past its limit, and what to say.
Finding = tuple[float, str]


@dataclass(frozen=True)
class Run:
    home: str
    size: Size
    journal_bytes: int
    timed: dict[str, Timed]


def is_everyday(timed: Timed) -> bool:
    return timed.is_read and not any(timed.work in names for names in ERRANDS.values())


def ratio(ours: Cost, theirs: Cost) -> float:
    return ours.cpu_ms / theirs.cpu_ms


def pairs(run: Run, other: Run, work: str, against: str) -> Iterator[tuple[str, Cost, Cost]]:
    """For a warm process, a cold one and a page's server."""
    ours, theirs = run.timed[work].costs, other.timed[against].costs
    for name in ("mcp", "cli", BROWSER):
        if name in ours and name in theirs:
            yield name, ours[name], theirs[name]


def finding(excess: float, work: str, name: str, ours: Cost, theirs: Cost, where: str) -> Finding:
    figures = f"{ours.cpu_ms:.4g} ms against {theirs.cpu_ms:.4g}"
    return excess, f"{work}: {ratio(ours, theirs):.1f}× over {name} ({figures}), {where}"


def allowed_growth(work: str, small: Run, large: Run) -> float:
    """A journal is read after the data, not once for each bar, so their growths do not multiply."""
    needs = NEEDS.get(work, ())
    # By bytes, since one entry may hold thousands of bots' moves.
    journal = large.journal_bytes / small.journal_bytes if "entries" in needs else 1
    rest = (getattr(large.size, it) / getattr(small.size, it) for it in needs if it != "entries")
    return float(max(journal, prod(rest)))


def grown(run: Run, other: Run, allowed: Callable[[str], float], where: str) -> Iterator[Finding]:
    """What costs more in `run` than `allowed` times its cost in `other`.

    What every call pays, such as opening its floor, is charged to the baseline alone. Otherwise
    one cause would name every command.
    """
    baselines = pairs(run, other, BASELINE, BASELINE)
    dearer = {name: max(ours.cpu_ms - theirs.cpu_ms, 0) for name, ours, theirs in baselines}
    for work in run.timed:
        for name, ours, theirs in pairs(run, other, work, work):
            shared = 0 if work == BASELINE else dearer.get(name, 0)
            excess = (ours.cpu_ms - shared) / theirs.cpu_ms / allowed(work)
            if excess >= 1:
                yield finding(excess, work, name, ours, theirs, where)


def outgrown(small: Run, large: Run) -> Iterator[Finding]:
    def allowed(work: str) -> float:
        return GROWTH_SLACK * allowed_growth(work, small, large)

    return grown(large, small, allowed, f"from {small.home} to {large.home}")


def dear(run: Run) -> Iterator[Finding]:
    for timed in filter(is_everyday, run.timed.values()):
        for name, ours, theirs in pairs(run, run, timed.work, BASELINE):
            if (times := ratio(ours, theirs)) > MOST_BASELINES:
                yield finding(times, timed.work, name, ours, theirs, f"on {run.home}")


def aged(run: Run) -> Iterator[Finding]:
    def on_new(timed: Timed) -> Timed:
        both = [name for name in timed.costs if on_new_floor(name) in timed.costs]
        return replace(timed, costs={name: timed.costs[on_new_floor(name)] for name in both})

    def allowed(work: str) -> float:
        return inf if "entries" in NEEDS.get(work, ()) else MOST_ON_A_LONG_FLOOR

    new = replace(run, timed={work: on_new(timed) for work, timed in run.timed.items()})
    return grown(run, new, allowed, f"on {run.home}")


def steps(runs: list[Run]) -> Iterator[tuple[Run, Run]]:
    """Each home, after the last one before it that is no larger in any way."""
    for place, large in enumerate(runs):
        for small in [it for it in runs[:place] if large.size.holds(it.size)][-1:]:
            yield small, large


def worst_of_each(found: list[Finding]) -> list[str]:
    lines: dict[str, str] = {}
    for _, line in sorted(found, reverse=True):
        lines.setdefault(line.split(":")[0], line)
    rest = ", ".join(list(lines)[MOST_LINES:])
    return [*list(lines.values())[:MOST_LINES], *([f"and less so: {rest}"] if rest else [])]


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
        once = [name for name, timed in run.timed.items() if timed.costs.keys() == {"cli"}]
        if long := [name for name in once if not name.endswith(with_no_memo(""))]:
            yield f"Long on {run.home}, so timed once and only on the CLI: {', '.join(long)}"
