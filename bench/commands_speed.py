"""Time every command of the registry through the CLI, MCP, REST and Python, and every page.

Standard output gets a line of JSON for each of them on each home, and standard error the verdict.
Commands that need a venue get the test kit's stand-in, on loopback. Needs Linux and GNU time.
"""

import argparse
import os
import sys
from dataclasses import asdict
from pathlib import Path

from commands import homes, stand_ins
from commands.homes import LONG, SIZES, Size
from commands.timing import Effort, time_home
from commands.verdict import BASELINE, Run, verdict
from harness import ROOT, Home, fresh_home, option_parser, report


def time_size(name: str, shelf: Path, options: argparse.Namespace) -> Run:
    binary, size = options.binary.resolve(), Size.named(name)
    real_data = options.real_data.resolve() if size.real else None
    built = homes.kept(Home(binary, shelf / name), size, real_data)
    report("home", home=name, **built)
    del built["seed"]
    run = Run(name, Size(**built), (shelf / name / f"floors/{LONG}.db").stat().st_size, {})
    only = options.only and list(dict.fromkeys([BASELINE, *options.only]))
    effort = Effort(options.rounds, options.seconds, options.long_seconds, options.page_loads, only)
    with fresh_home(binary, shelf) as scratch:
        home = Home(binary, scratch.folder / "home")
        homes.copy(shelf / name, home.folder)
        for timed in time_home(home, effort):
            run.timed[timed.work] = timed
            figures = {
                f"{interface}_{measure}": figure
                for interface, cost in timed.costs.items()
                for measure, figure in asdict(cost).items()
                if figure
            }
            report(timed.work, home=name, **figures)
    return run


def parse_options() -> argparse.Namespace:
    parser = option_parser(__doc__)
    add = parser.add_argument
    add(
        "--homes",
        nargs="+",
        help=f"from {', '.join(SIZES)}, each with any changes, as in tenth,traders=2000; "
        "by default small, tenth, large and, given its files, real",
    )
    add("--keep", type=Path, help="a folder in which homes are built once, and found again")
    add(
        "--real-data",
        type=Path,
        default=os.environ.get("PAPERFLOOR_TEST_DATA"),
        help="a folder with perps and reference, for the real home",
    )
    add("--stand-in", type=Path, default=ROOT / "target/debug/examples/standin")
    add("--only", nargs="+", default=[], metavar="COMMAND")
    add("--rounds", type=int, default=9, help="the most calls through each interface")
    add("--seconds", type=float, default=0.5, help="then a command gets no third or later round")
    add("--long-seconds", type=float, default=0.5, help="a longer call is timed only on the CLI")
    add("--page-loads", type=int, default=3, help="of each page; 0 needs no Node and no Chromium")
    options = parser.parse_args()
    if options.homes is None:
        options.homes = ["small", "tenth", "large", *(["real"] if options.real_data else [])]
    if not options.real_data and any(Size.named(name).real for name in options.homes):
        parser.error("the real home needs --real-data, or PAPERFLOOR_TEST_DATA")
    return options


def main() -> None:
    options = parse_options()
    with stand_ins.serving(options.stand_in), fresh_home(options.binary) as scratch:
        shelf = (options.keep or scratch.folder).resolve()
        runs = [time_size(name, shelf, options) for name in options.homes]
    print(*verdict(runs), sep="\n", file=sys.stderr)
    if not any(run.size.real for run in runs):
        print("SKIPPED: no home of real files was timed", file=sys.stderr)
    refused = [
        f"FAILED: `{timed.work}` on {run.home}: {timed.refusal}"
        for run in runs
        for timed in run.timed.values()
        if timed.refusal
    ]
    if refused:
        sys.exit("\n".join([*refused, "Give each a way to run, in bench/commands/ways.py."]))


if __name__ == "__main__":
    main()
