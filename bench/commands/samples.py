"""The files that the examples name, and reference data for them to find."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness import Json

FILER = "1640147"
FILING: Json = {"end": "2021-12-31", "val": 100, "accn": "a", "form": "10-K", "filed": "2022-02-07"}
FILINGS = {
    "accessionNumber": ["a"],
    "filingDate": ["2022-02-07"],
    "acceptanceDateTime": ["2022-02-04T20:11:00.000Z"],
    "form": ["10-K"],
}
FACTS = {
    "GDP.csv": "realtime_start,date,value\n2020-07-30,2020-04-01,190\n2020-08-27,2020-04-01,195\n",
    "TSLA.csv": "date,splits\n2022-08-25,3:1\n",
    "ark.csv": "date,fund,company,ticker,cusip,shares,market value ($),weight (%)\n"
    "06/03/2022,ARKK,ACME INC,ACME,000000001,1500,$30000.50,100%\n",
    "facts.json": json.dumps(
        {
            "cik": int(FILER),
            "entityName": "Snowflake",
            "facts": {"us-gaap": {"Assets": {"units": {"USD": [FILING]}}}},
        }
    ),
    "submissions.json": json.dumps(
        {
            "cik": "1318605",
            "entityType": "operating",
            "name": "Tesla",
            "tickers": ["TSLA"],
            "exchanges": ["Nasdaq"],
            "formerNames": [],
            "filings": {"files": [], "recent": FILINGS},
        }
    ),
    "ticker.json": json.dumps(
        {
            "jsonrpc": "2.0",
            "result": {
                "instrument_name": "BTC-27SEP24-40000-C",
                "timestamp": 1_699_578_548_021,
                "underlying_price": 38_992.71,
                "mark_iv": 61.27,
                "mark_price": 0.2168,
            },
        }
    ),
}
# What takes a sample's place on the real home.
REAL_FACTS = {
    "GDP.csv": "macro/GDP-all-releases.json",
    "ark.csv": "etf/ARKK_HOLDINGS_2024-06-03.csv",
    "facts.json": "sec/snow_facts.json",
    "submissions.json": "sec/company_submission.json",
    "ticker.json": "options/btc_option_data.csv",
}
ARENA = """
name = "prompts"
episodes = { symbols = ["BTCUSDT"], count = 20, bars = 24, interval = "5m", seed = 1 }
entrants = [
    { name = "holder", specialization = "holder", config = { notional = 1000, leverage = 1 } },
    { name = "coin", specialization = "random", config = { notional = 1000, leverage = 1 } },
]
"""


def write_examples(folder: Path) -> None:
    now = datetime.now(UTC)
    minutes = (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=it) for it in range(10_000))
    bars = "".join(f"{minute.isoformat()},5,6,4,5,9\n" for minute in minutes)
    (folder / "bars.csv").write_text(f"time,open,high,low,close,volume\n{bars}")
    (folder / "signals.csv").write_text(f"time,symbol\n{now:%Y-%m-%d %H:%M},BTC\n")
    (folder / "prompts.toml").write_text(ARENA)
    (folder / "SPARE.csv").write_text(FACTS["GDP.csv"])


def fact_files(folder: Path, real_data: Path | None) -> Iterator[Path]:
    for name, text in FACTS.items():
        if real_data and name in REAL_FACTS:
            yield real_data / "reference" / REAL_FACTS[name]
        else:
            (folder / name).write_text(text)
            yield folder / name
