"""Times every route that the web page lists, in Chromium."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import replace

from harness import ROOT, Home, Json

from commands.homes import AGENT, LONG, NEW
from commands.interfaces import metered
from commands.results import BROWSER, Cost, Timed, median, on_new_floor

# A route with any other place to fill ends the benchmark.
PLACES = {"trader": AGENT, "arena": "prompts", "episode": 1, "page": "reference"}
QUERIES = {"position=&entry=": "position=p1", "symbol=": "symbol=BTCUSDT"}


def time_pages(home: Home, backtest_id: str, rounds: int) -> Iterator[Timed]:
    script = ["node", str(ROOT / "web/tests/open-pages.mjs")]
    with (
        home.serve("ui") as (link, pid),
        subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node,
    ):

        def ask(line: str) -> str:
            assert node.stdin and node.stdout
            print(line, file=node.stdin, flush=True)
            if not (answer := node.stdout.readline()):
                raise RuntimeError(f"the browser failed at {line}")
            return answer

        def load(path: str, _: Json) -> Json:
            loaded: Json = json.loads(ask(path))
            return loaded

        def cost_of(route: str, floor: str) -> Cost:
            path, _, query = route.partition("?")
            path = path.format(floor=floor, backtest_id=backtest_id, **PLACES)
            drawn, cost = metered(pid, load)(f"{path}?{query and QUERIES[query]}", {})
            return replace(cost, **drawn)

        for route in json.loads(ask(link)):
            floors = {BROWSER: LONG} | ({on_new_floor(BROWSER): NEW} if "{floor}" in route else {})
            costs = {
                name: median([cost_of(route, floor) for _ in range(rounds)])
                for name, floor in floors.items()
            }
            yield Timed(route.partition("?")[0], False, costs)
