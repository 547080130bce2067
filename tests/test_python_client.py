"""The Python client, its frames and the example notebook."""

import json
import os
import signal
import threading
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import nbclient
import nbformat
import numpy as np
import pytest
from conftest import ROOT

from paperfloor import Client, PaperfloorError
from paperfloor._reply import RUN_BACK

START = datetime(2025, 1, 1, tzinfo=UTC)
ORDER = {"symbol": "ETHUSDT", "side": "buy", "leverage": 1, "stop_loss_pct": 10}


@pytest.fixture
def operator(client_home, tmp_path):
    """Bar n opens at 2000 + n and closes half a dollar higher. The clock is at bar 500."""
    rows = [
        f"{START + timedelta(minutes=n):%FT%TZ},{2000 + n},{2001 + n},{1999 + n},{2000 + n}.5,9000"
        for n in range(900)
    ]
    bars = tmp_path / "bars.csv"
    bars.write_text("\n".join(["time,open,high,low,close,volume", *rows]))
    with Client(client_home) as client:
        client.data_import(path=bars, symbol="ETHUSDT")
        costs = {"taker_fee": Decimal("1E-3"), "slippage_bps": 0}
        client.floor_create(floor="main", start=START + timedelta(minutes=500), costs=costs)
        client.trader_add(trader="007", cash=np.float32(10_000))
        yield client


def test_every_command_has_a_method(operator):
    paths = json.loads((ROOT / "docs/openapi.json").read_text())["paths"]
    assert all(hasattr(operator, path["post"]["operationId"]) for path in paths.values())


def test_a_fill_is_exact_and_its_frames_are_typed(operator):
    operator.order_place(**ORDER, quantity=Decimal("0.3"))
    operator.clock_advance()
    fills = operator.fill_list()
    # 0.3 at bar 500's open of 2,500, and a thousandth of that as the fee.
    assert fills.polars(exact=True)["fee"].to_list() == [Decimal("0.75")]
    for frame in (fills.pandas(), fills.polars()):
        assert (frame["price"][0], frame["fee"][0]) == (2500.0, 0.75)
        assert frame["time"][0] == START + timedelta(minutes=500)
    assert operator.trader_list().polars()["trader"].to_list() == ["007"]
    with pytest.raises(ValueError, match="positions"):
        operator.account_show().pandas()


def test_pages_that_run_back_are_joined_oldest_first(operator, tmp_path):
    days = [f"{datetime(2020, 1, 1) + timedelta(days=n):%F}" for n in range(400)]
    table = tmp_path / "rates.csv"
    table.write_text("date,value\n" + "".join(f"{day},{n}\n" for n, day in enumerate(days)))
    operator.data_import(path=table, series="RATE", known_at="2022-01-01")
    newest = operator.macro_series(series="RATE")
    assert newest.next_cursor
    assert [row["date"] for row in newest.rows("observations")] == days


def test_the_client_knows_every_command_whose_pages_run_back():
    paths = json.loads((ROOT / "docs/openapi.json").read_text())["paths"].values()
    says_so = [it["post"] for it in paths if "without it, back" in json.dumps(it)]
    assert {it["operationId"] for it in says_so} == RUN_BACK


def test_a_long_list_of_markets_is_read_whole(client_home):
    names = [f"C{n:03}USDT" for n in range(120)]
    with Client(client_home) as client:
        for name in names:
            client.data_synthesize(symbol=name, bars=8)
        client.floor_create(floor="wide")
        first = client.market_symbols(floor="wide")
        assert first.next_cursor
        assert [row["symbol"] for row in first.rows("symbols")] == names


def test_a_frame_has_every_page_unless_a_limit_was_given(operator):
    whole = operator.market_bars(symbol="ETHUSDT", from_=START)
    assert whole.next_cursor
    assert whole.polars()["close"].to_list() == [2000.5 + n for n in range(500)]
    assert list(whole.pandas().columns) == ["time", "open", "high", "low", "close", "volume"]
    assert len(operator.market_bars(symbol="ETHUSDT", from_=START, limit=3).pandas()) == 3


def test_a_refusal_is_raised_with_its_code_and_the_client_goes_on(operator):
    with pytest.raises(PaperfloorError, match="agent_sizing_required") as raised:
        operator.order_place(**ORDER)
    assert (raised.value.code, raised.value.kind) == ("agent_sizing_required", "refusal")
    with pytest.raises(PaperfloorError, match="unknown_command"):
        operator.call("no such")
    with pytest.raises(PaperfloorError, match="limit_exceeded"):
        operator.order_place(**ORDER, reason="x" * 5_000_000)
    with pytest.raises(ValueError):
        operator.order_place(**ORDER, quantity=float("nan"))
    assert operator.account_show().data["equity"] == "10000"
    operator.close()
    with pytest.raises(ConnectionError):
        operator.account_show()


def test_a_trader_a_token_and_a_url_each_fix_the_seat(operator, client_home, home):
    token = operator.token_create(seat="viewer").data["token"]
    with Client(client_home, trader="007") as trader:
        assert trader.help().data["seat"] == "trader"
    with home.serve() as url, Client(url=url, token=token) as viewer:
        assert viewer.help().data["seat"] == "viewer"
    for wrong in ("pf_0", ""):
        with pytest.raises(PaperfloorError, match="unauthorized"):
            Client(client_home, token=wrong)


def test_an_interrupt_cancels_one_call(operator):
    operator.data_synthesize(bars=200_000)
    rule = "crossover(sma(close, fast), sma(close, slow))"
    strategy = {
        "params": {"fast": 2, "slow": 3},
        "size": {"notional": 100, "leverage": 1},
        "long": {"enter": rule, "exit": rule.replace("over", "under")},
    }
    grid = {"fast": range(2, 300), "slow": range(2, 300)}
    # As in a notebook: Python's handler, and then Polars' own, under which reads resume.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.siginterrupt(signal.SIGINT, False)
    threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        operator.backtest_sweep(strategy=strategy, grid=grid, symbols=["DEMOUSDT"])
    assert operator.account_show().data["equity"] == "10000"


def test_the_notebook_runs(client_home, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    notebook = nbformat.read(ROOT / "examples/python/tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=600)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
