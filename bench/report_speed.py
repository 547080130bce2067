"""Time the reports and `trade explain` on a long, crowded floor, beside a new floor of one."""

import argparse
import statistics
from collections.abc import Callable

from harness import Home, Json, Mcp, fresh_home, medians, option_parser, report

SYMBOL = "DEMOUSDT"
DAYS = 10
BARS_A_DAY = 1440
POSITION = {"symbol": SYMBOL, "side": "buy", "notional": 1000, "leverage": 1, "stop_loss_pct": 45}
AGENT = {"trader": "agent"}
READS: dict[str, tuple[str, Json]] = {
    "account show": ("account show", AGENT),
    "report paper": ("report paper", AGENT),
    "report daily": ("report daily", AGENT),
    "report health": ("report health", AGENT),
    "report review": ("report review", AGENT),
    "report alerts, daily": ("report alerts", {"kind": "daily"}),
    "trade explain, held ten days": ("trade explain", AGENT | {"position_id": "p1"}),
    "trade explain, a bot's": ("trade explain", {"trader": "bot-0", "position_id": "p5"}),
}


def fill(home: Home, bots: int, entries: int) -> None:
    """`agent` holds one position while the bots trade, and then reads until the journal is long."""
    home.call("data synthesize", symbol=SYMBOL, bars=(DAYS + 1) * BARS_A_DAY)
    home.call("floor create")
    with home.mcp("--operator") as server:

        def call(command: str, **arguments: object) -> Json:
            return server.call("call", command=command, args=arguments)

        call("trader add", **AGENT)
        for seed in range(bots):
            config = {"notional": 100, "leverage": 1, "seed": seed + 1, "hold_bars": 240}
            call("trader add", trader=f"bot-{seed}", specialization="random", config=config)
        call("order place", **AGENT, **POSITION)
        for _ in range(DAYS):
            call("clock advance", bars=BARS_A_DAY)
        for _ in range(entries):
            call("account show", **AGENT)


def timer(server: Mcp, command: str, arguments: Json) -> Callable[[], float]:
    return lambda: statistics.median(
        server.timed("call", command=command, args=arguments)[0] for _ in range(15)
    )


def main(options: argparse.Namespace) -> None:
    with fresh_home(options.binary) as new, fresh_home(options.binary) as long:
        fill(new, bots=1, entries=0)
        fill(long, bots=199, entries=options.entries)
        with new.mcp("--operator") as on_new, long.mcp("--operator") as on_long:
            for work, read in READS.items():
                few, many, show = medians(
                    7,
                    timer(on_new, *read),
                    timer(on_long, *read),
                    timer(on_long, *READS["account show"]),
                )
                report(
                    f"{work}, 200 traders",
                    us=many * 1e6,
                    times_a_new_floor=many / few,
                    times_account_show=many / show,
                )


if __name__ == "__main__":
    parser = option_parser(__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    main(parser.parse_args())
