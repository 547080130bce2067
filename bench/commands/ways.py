"""How to run each command again and again.

A command runs its declared example, as `agent` on the long floor. Only those that need more are
here, and a refusal fails the benchmark, so a new command is either timed or noticed.
"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from harness import Json, payload

from commands.homes import AGENT, ENTRY, LONG
from commands.interfaces import Interface
from commands.samples import FILER
from commands.stand_ins import webhook

SIGNALS, MINT, BACKUP = "signals", "mint", "backup"
NUMBERS = count(1)


@dataclass(frozen=True)
class Stage:
    """Makes the untimed calls around a timed one."""

    registry: dict[str, Json]
    """Each command's `describe`."""
    interface: Interface
    floor: str = LONG

    def arguments(self, command: str, given: Json) -> Json:
        """The example's, on this floor, with `given` over them. `None` leaves one out."""
        described = self.registry[command]
        takes = described["input_schema"]["properties"]
        place = {"floor": self.floor} if "floor" in takes else {}
        if "trader" in takes and "trader" in described["seats"]:
            place["trader"] = AGENT
        merged = described["example"] | place | given
        return {name: value for name, value in merged.items() if value is not None}

    def call(self, command: str, /, **given: object) -> Json:
        return payload(self.interface(command, self.arguments(command, given))[0])


Before = Callable[[Stage], Json]
After = Callable[[Stage, Json, Json], object]


@dataclass(frozen=True)
class Way:
    given: Json = field(default_factory=dict)
    before: Before = lambda _: {}
    """Readies the home, and returns further arguments."""
    after: After = lambda *_: None
    """Puts the home back, given the call's arguments and its reply's data."""


def first(command: str, /, **given: object) -> Before:
    def before(stage: Stage) -> Json:
        stage.call(command, **given)
        return {}

    return before


def then(command: str, /, *repeated: str, **given: object) -> After:
    """Calls `command` with the `repeated` fields of the timed call's reply or arguments."""
    return lambda stage, arguments, data: stage.call(
        command, **{name: (arguments | data)[name] for name in repeated}, **given
    )


def unused(argument: str, suffix: str = "") -> Before:
    return lambda _: {argument: f"made-{next(NUMBERS)}{suffix}"}


def delete(argument: str) -> After:
    def after(_: Stage, arguments: Json, __: Json) -> None:
        path = Path(arguments[argument])
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    return after


def writes(suffix: str = "", argument: str = "path", **given: object) -> Way:
    return Way(given, unused(argument, suffix), delete(argument))


def makes_floor(**given: object) -> Way:
    return Way(given, unused("floor"), then("floor remove", "floor"))


def file_from(command: str, path: str) -> Before:
    def before(stage: Stage) -> Json:
        if not Path(path).exists():
            stage.call(command, path=path)
        return {"path": path}

    return before


def keep_one_backup(_: Stage, arguments: Json, __: Json) -> None:
    shutil.rmtree(BACKUP, ignore_errors=True)
    Path(arguments["path"]).rename(BACKUP)


def working_order(stage: Stage) -> Json:
    return {"order_id": stage.call("order place")["order_id"]}


def open_position(stage: Stage) -> Json:
    stage.call("order place", **ENTRY, take_profit_pct=None)
    stage.call("clock advance", bars=1, trader=None)
    return {"symbol": "ETHUSDT"}


def newest_entry(stage: Stage) -> str:
    entries = stage.call("journal list", trader=None, newest_first=True, limit=1)["entries"]
    return str(entries[0]["audit_id"])


def a_thirtieth(stage: Stage) -> Json:
    """As many periods on a new floor as on a long one, since each is resampled."""
    shown = stage.call("floor show")
    span = datetime.fromisoformat(shown["now"]) - datetime.fromisoformat(shown["start"])
    return {"period": f"{span // timedelta(minutes=30)}m"}


def spare_floor(stage: Stage) -> Json:
    name = unused("floor")(stage)
    stage.call("floor create", **name)
    return name


def spare_series(stage: Stage) -> Json:
    stage.call("data synthesize")
    return {"symbol": "DEMOUSDT"}


def spare_token(stage: Stage) -> Json:
    return {"token_id": stage.call("token create", floor=None)["token_id"]}


def paper_strategy(stage: Stage) -> Json:
    name = unused("trader")(stage)
    stage.call("strategy start", **name)
    return name


def new_context(stage: Stage) -> Json:
    return unused("floor")(stage) | {"trader": None}


def set_up(stage: Stage) -> str:
    """What several commands share. Returns the id of a backtest."""
    stage.call("floor create", floor=SIGNALS, clock="context", symbols=None, interval=None)
    # On the long floor, the mint has sold out.
    stage.call("floor create", floor=MINT, collections=[{}])
    for floor in (SIGNALS, MINT):
        stage.call("trader add", floor=floor, trader=AGENT, cash=1_000_000)
    stage.call("episode create", floor="episode", bars=100)
    stage.call("profile init")
    return str(stage.call("backtest run", trader=None)["backtest_id"])


def set_up_floor(stage: Stage) -> None:
    stage.call("backtest run")
    stage.call("position manage", thesis=ADJUSTMENT)


ADJUSTMENT = {
    "action": "adjust_exit",
    "reason": "to have an intent to hand off",
    "position_ref": {"symbol": "BTCUSDT"},
    "exit_update": {"max_holding_minutes": 100_000},
}
ON_SIGNALS: Json = {"floor": SIGNALS}
AS_AGENT: Json = {"trader": AGENT}
RESUME = then("trader resume")

WAYS = {
    "init": makes_floor(),
    "chart fills": Way(AS_AGENT),
    "filing facts": Way({"entity": FILER}),
    "facts remove": Way({"subject": "SPARE"}, first("data import", path="SPARE.csv", symbol=None)),
    "order place": Way(after=then("order cancel", "order_id")),
    "order cancel": Way(before=working_order),
    "position close": Way(before=open_position, after=then("clock advance", bars=1, trader=None)),
    "position update": Way({"take_profit_pct": 80}),
    "position manage": Way({"thesis": ADJUSTMENT}),
    "venue sell": Way(before=first("venue buy")),
    "venue mint": Way({"floor": MINT, "quantity": 1}),
    "venue withdraw": Way({"quantity": 1}),
    "venue claim": Way({"dry_run": True}),
    "clock advance": Way({"bars": 1, "until": None, "trader": None}),
    "backtest export": writes(".csv"),
    "strategy start": Way(before=unused("trader"), after=then("strategy stop", "trader")),
    "strategy stop": Way(before=paper_strategy),
    "data import": Way(before=lambda _: {"symbol": f"I{next(NUMBERS)}USDT"}),
    "data export": writes(".parquet"),
    "data remove": Way(before=spare_series),
    "data fetch": Way(
        {"from": None, "to": None},
        after=then("data remove", symbol="BTCUSDT", kind=None, source="binance"),
    ),
    "data synthesize": Way(after=then("data remove", "symbol", kind=None)),
    "floor create": makes_floor(symbols=None, interval=None),
    "floor fork": Way(
        before=lambda stage: unused("floor")(stage) | {"from": newest_entry(stage)},
        after=then("floor remove", "floor"),
    ),
    "episode create": makes_floor(),
    "episode reveal": Way({"floor": "episode"}),
    "floor standings": Way(before=a_thirtieth),
    "floor halt": Way({"close_positions": False}, after=then("floor resume")),
    "floor resume": Way(before=first("floor halt", close_positions=False)),
    "floor backup": Way(before=unused("path"), after=keep_one_backup),
    "floor restore": Way(
        before=lambda stage: unused("floor")(stage) | file_from("floor backup", BACKUP)(stage),
        after=then("floor remove", "floor"),
    ),
    "floor move": writes(argument="to"),
    "floor remove": Way(before=spare_floor),
    "trader add": Way(before=unused("trader")),
    "trader pause": Way(after=RESUME),
    "trader resume": Way(before=first("trader pause")),
    "conductor veto": Way(before=working_order),
    "conductor investigate": Way(after=RESUME),
    "conductor restrict": Way(
        after=then("conductor restrict", lift=True, max_notional=None, max_leverage=None)
    ),
    "scenario save": writes(".toml", trader=AGENT),
    "context build": Way(ON_SIGNALS),
    "context run": Way(before=new_context, after=then("floor remove", "floor")),
    "profile init": Way({"overwrite": True}),
    "profile enable": Way(ON_SIGNALS),
    "profile disable": Way(ON_SIGNALS),
    "signal take": Way(ON_SIGNALS),
    "loop run": Way(ON_SIGNALS),
    "loop start": Way(ON_SIGNALS, after=then("loop stop", "floor")),
    "loop stop": Way(ON_SIGNALS, before=first("loop start", **ON_SIGNALS)),
    "report daily": Way(AS_AGENT),
    "report replay": Way(AS_AGENT),
    "report review": Way(AS_AGENT),
    "alert setup": Way(
        {"telegram_chat": None, "telegram_token": None},
        before=lambda _: {"webhook": webhook()},
        after=then("alert off"),
    ),
    "report html": writes(".html", trader=AGENT),
    "skill install": writes(),
    "token create": Way({"floor": None}),
    "token revoke": Way(before=spare_token),
    "journal show": Way(before=lambda stage: {"audit_id": newest_entry(stage), "trader": None}),
    "journal export": writes(".jsonl"),
    "bundle export": writes(".bundle"),
    "bundle verify": Way(before=file_from("bundle export", "kept.bundle")),
}
