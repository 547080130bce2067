"""What is measured."""

import statistics
from dataclasses import dataclass, fields

BROWSER = "browser"


def with_no_memo(command: str) -> str:
    return f"{command}, with no memo"


def on_new_floor(interface: str) -> str:
    return f"new_{interface}"


@dataclass(frozen=True)
class Cost:
    ms: float
    """As the caller waits."""
    cpu_ms: float
    """Of Paperfloor's process, on all its threads."""
    peak_mb: float
    """Resident, with the mapped bars that it has read. A server's includes what it held before."""
    heap_mb: float = 0
    """Of the page's script."""


@dataclass(frozen=True)
class Timed:
    work: str
    """A command, or a page's route."""
    is_read: bool
    costs: dict[str, Cost]
    """By interface, on the long floor and for some also `on_new_floor`."""
    refusal: str | None = None
    """Why it has no costs."""


def median(costs: list[Cost]) -> Cost:
    """The lower one, so that of two calls the cold one does not count."""
    columns = ([getattr(cost, field.name) for cost in costs] for field in fields(Cost))
    return Cost(*map(statistics.median_low, columns))
