"""An envelope, and the lists in it as data frames."""

import os
import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Json = dict[str, Any]
# Numbers, times and paths all travel as text.
Text = str | int | float | Decimal | date | os.PathLike[str]
Data = TypeVar("Data")

MOST_ROWS = 10_000
# Their pages would run back through all of a venue's history.
WITHOUT_END = {"market_bars", "market_indicator"}
# Without `from`, each page is older than the one before, though its rows are oldest first.
RUN_BACK = WITHOUT_END | {
    "filing_facts",
    "filing_list",
    "macro_series",
    "macro_vintages",
    "security_actions",
}
NUMBER = re.compile(r"-?\d+(\.\d+)?")
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
# Columns that hold names or somebody's words, however much one may look like a number.
WORDS = re.compile(
    r"(.*[._])?(arena|cik|entity|entrant|floor|hash|id|key|label|message|name|reason|series"
    r"|symbol|text|trader)"
)
# The columns of rows that arrive as plain lists.
BY_WIDTH = {2: ["time", "value"], 6: ["time", "open", "high", "low", "close", "volume"]}


class Reply(Generic[Data]):
    """A call's result. In `data`, money and prices are exact decimal strings."""

    __slots__ = ("_arguments", "_call", "_command", "data", "envelope")

    def __init__(
        self,
        envelope: Json,
        command: str,
        arguments: Json,
        call: Callable[[str, Json], "Reply[Any]"],
    ) -> None:
        self.envelope = envelope
        self.data: Data = envelope["data"]
        self._command, self._arguments, self._call = command, arguments, call

    def __repr__(self) -> str:
        return f"Reply(data={self.data!r}, quality={[note['code'] for note in self.quality]})"

    @property
    def quality(self) -> list[Json]:
        """What limits this result, such as gaps or synthetic data."""
        notes: list[Json] = self.envelope.get("quality", [])
        return notes

    @property
    def next_cursor(self) -> str | None:
        cursor: str | None = self.envelope.get("page", {}).get("next_cursor")
        return cursor

    def rows(self, field: str | None = None) -> list[Any]:
        """One of the lists in `data`, with its later pages unless the call had a `limit`."""
        field = field or self._only_list()
        rows, page = list(self.envelope["data"][field]), self
        command, arguments = self.envelope["schema"].split(".")[1], self._arguments
        runs_back = command in RUN_BACK and arguments.get("from") is None
        if arguments.get("limit") is not None or (runs_back and command in WITHOUT_END):
            return rows
        while page.next_cursor:
            more = {"cursor": page.next_cursor, "limit": MOST_ROWS}
            page = self._call(self._command, arguments | more)
            at = 0 if runs_back else len(rows)
            rows[at:at] = page.envelope["data"][field]
        return rows

    def pandas(self, field: str | None = None, *, exact: bool = False) -> "pd.DataFrame":
        """`rows` as a frame. Numbers are floats or, with `exact`, decimals."""
        import pandas as pd

        return pd.DataFrame(_columns(self.rows(field), exact))

    def polars(self, field: str | None = None, *, exact: bool = False) -> "pl.DataFrame":
        """`rows` as a frame. Numbers are floats or, with `exact`, decimals."""
        import polars as pl

        return pl.DataFrame(_columns(self.rows(field), exact), strict=False)

    def _only_list(self) -> str:
        lists = [name for name, value in self.envelope["data"].items() if isinstance(value, list)]
        if len(lists) != 1:
            raise ValueError(f"Name the field to read. This reply's lists are {lists}.")
        return str(lists[0])


def _columns(rows: list[Any], exact: bool) -> dict[str, list[Any]]:
    records = [_flat(row) for row in rows]
    names = dict.fromkeys(name for record in records for name in record)
    return {name: _typed(name, [record.get(name) for record in records], exact) for name in names}


def _flat(row: object, prefix: str = "") -> Json:
    """A row's cells by name. An inner object's names are dotted."""
    if isinstance(row, list):
        names = BY_WIDTH.get(len(row)) or [f"column_{index}" for index in range(len(row))]
        return dict(zip(names, row, strict=True))
    if not isinstance(row, dict):
        return {"value": row}
    cells: Json = {}
    for name, value in row.items():
        inner = isinstance(value, dict)
        cells |= _flat(value, f"{prefix}{name}.") if inner else {prefix + name: value}
    return cells


def _typed(name: str, cells: list[Any], exact: bool) -> list[Any]:
    filled = [cell for cell in cells if cell is not None]
    if WORDS.fullmatch(name) or not all(isinstance(cell, str) for cell in filled):
        return cells
    readers: dict[re.Pattern[str], Callable[[str], object]] = {
        NUMBER: Decimal if exact else float,
        TIME: datetime.fromisoformat,
    }
    for pattern, read in readers.items():
        if all(map(pattern.fullmatch, filled)):
            return [None if cell is None else read(cell) for cell in cells]
    return cells
