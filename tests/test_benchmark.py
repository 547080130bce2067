"""The benchmark of all commands still reaches each of them, and its verdict follows its rules."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks need Linux")


def test_every_command_is_timed_through_every_interface(home, tmp_path):
    line = [sys.executable, ROOT / "bench/commands_speed.py", "--binary", BINARY]
    line += ["--stand-in", Path(BINARY).parent / "examples/standin", "--keep", tmp_path]
    line += ["--homes", "tiny", "--rounds", "1", "--long-seconds", "inf", "--page-loads", "0"]
    rows = map(json.loads, subprocess.check_output(line).splitlines())
    interfaces = {"cli_ms", "mcp_ms", "rest_ms", "python_ms"}
    timed = {row["work"] for row in rows if interfaces <= row.keys()}
    assert timed == {it["command"] for it in home.call("help", limit=10_000)["commands"]}


def test_the_verdict_names_what_breaks_each_rule(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    from commands.homes import SIZES
    from commands.results import Cost, Timed
    from commands.verdict import Run, verdict

    def run(name, table):
        def timed(command, long, new):
            costs = {"mcp": long, "new_mcp": new, "cli": long + 5, "new_cli": new + 5}
            return Timed(command, True, {name: Cost(0, ms, 0) for name, ms in costs.items()})

        return Run(name, SIZES[name], SIZES[name].entries, {row[0]: timed(*row) for row in table})

    # A command, and its milliseconds on the tenth, on the large home and on that one's new floor.
    table = [
        ("account show", 1, 1, 1),
        ("fill list", 1, 3, 3),
        ("order list", 11, 11, 11),
        ("trade list", 4, 4, 2),
        ("journal verify", 100, 1000, 1),
    ]
    tenth = run("tenth", [(command, ms, ms) for command, ms, _, _ in table])
    large = run("large", [(command, ms, new) for command, _, ms, new in table])
    named = [line.split(":")[0].strip() for line in verdict([tenth, large])]
    assert named[1:6:2] == ["fill list", "order list", "trade list"]
    assert named[6].startswith("An agent may")
