"""Times every command of the registry, and every page, on a copy of one home."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass, replace

from harness import ENVIRONMENT, Home, Json, payload

from commands import interfaces, samples
from commands.homes import NEW
from commands.pages import time_pages
from commands.results import Cost, Timed, median, on_new_floor, with_no_memo
from commands.ways import WAYS, Stage, Way, set_up, set_up_floor

# A server first catches up on the others' entries, so a quick read is made several times in a row.
BURST, QUICK_MS = 5, 50
# Their first call does the work, so it is timed apart.
WITH_MEMOS = ("backtest show", "backtest trades", "floor standings")


@dataclass(frozen=True)
class Effort:
    rounds: int
    """The most turns that a command gets on each interface."""
    seconds: float
    """After this long, a command gets no third or later round."""
    long_seconds: float
    """A command that computes for longer than this on the CLI is tried through nothing else."""
    page_loads: int
    only: list[str]
    """If it is not empty, no other command is timed."""


def read_registry(home: Home) -> dict[str, Json]:
    with home.mcp("--operator") as client:
        names = [it["command"] for it in client.call("help", limit=10_000)["commands"]]
        return {name: client.call("describe", command=name) for name in names}


def is_read(described: Json) -> bool:
    return described["risk"] in ("local_readonly", "network_readonly")


def once(command: str, stage: Stage, helper: Stage) -> Cost:
    way = WAYS.get(command, Way())
    arguments = stage.arguments(command, way.given | way.before(helper))
    envelope, cost = stage.interface(command, arguments)
    # The stand-in has a real venue's allowance, which quick calls use up.
    if (error := envelope.get("error", {})).get("code") == "rate_limited":
        time.sleep(error["details"]["retry_after_seconds"])
        envelope, cost = stage.interface(command, arguments)
    way.after(helper, arguments, payload(envelope))
    return cost


def time_command(command: str, stages: dict[str, Stage], effort: Effort) -> Timed:
    described = stages["cli"].registry[command]
    read = is_read(described)
    floor = (
        stages[on_new_floor("mcp")].arguments(command, WAYS.get(command, Way()).given).get("floor")
    )
    if not read or floor != NEW:
        stages = {name: stage for name, stage in stages.items() if stage.floor != NEW}
    taken: dict[str, list[Cost]] = {name: [] for name in stages}
    start = time.monotonic()
    for played in range(effort.rounds):
        if played >= 2 and time.monotonic() - start > effort.seconds:
            break
        # In turn, so that a busy moment on the machine falls on all of them.
        for name, stage in stages.items():
            if name.endswith("cli"):
                helper = replace(stages["mcp"], floor=stage.floor)
                taken[name].append(cold := once(command, stage, helper))
                if not played and name == "cli" and cold.cpu_ms > effort.long_seconds * 1e3:
                    return Timed(command, read, {name: cold})
            else:
                calls = BURST if read and taken["cli"][0].cpu_ms < QUICK_MS else 1
                taken[name] += [once(command, stage, stage) for _ in range(calls)]
    return Timed(command, read, {name: median(costs) for name, costs in taken.items()})


def time_home(home: Home, effort: Effort) -> Iterator[Timed]:
    """Works in the home's parent folder, where the examples' relative paths lead."""
    folder, registry = home.folder.parent, read_registry(home)
    samples.write_examples(folder)
    with chdir(folder), interfaces.opened(home) as ways_in:
        stages = {name: Stage(registry, interface) for name, interface in ways_in.items()}
        stages |= {on_new_floor(it): replace(stages[it], floor=NEW) for it in ("cli", "mcp")}
        backtest_id = set_up(stages["mcp"])
        set_up_floor(stages["mcp"])
        set_up_floor(stages[on_new_floor("mcp")])
        arena = home.command("arena", "run", "prompts.toml", "--json")
        subprocess.run(arena, check=True, capture_output=True, env=ENVIRONMENT)
        for gone in sorted(WAYS.keys() - registry.keys()):
            yield Timed(gone, False, {}, "it has a way to run, but is not in the registry")
        # Pages and reads come first, and so see the home as it was built.
        if effort.page_loads:
            yield from time_pages(home, backtest_id, effort.page_loads)
        shutil.rmtree(home.folder / "cache")
        for command in (it for it in WITH_MEMOS if it in (effort.only or registry)):
            cost = once(command, stages["cli"], stages["mcp"])
            yield Timed(with_no_memo(command), False, {"cli": cost})
        for command in sorted(effort.only or registry, key=lambda it: not is_read(registry[it])):
            try:
                yield time_command(command, stages, effort)
            except RuntimeError as refusal:
                yield Timed(command, False, {}, str(refusal))
