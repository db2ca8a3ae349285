"""Tables of figures, and verdicts on targets."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from benchmarks.harness.ledger import Measurement

Verdict = tuple[str, float, str, str]
VERDICT = ("measure", "found", "target", "met")


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(_cell, line))} |\n" for line in lines)


def usage(measurement: Measurement) -> str:
    """The cell under a heading of "CPU / wall / MB"."""
    return "{cpu:,.2f} / {wall:,.2f} / {megabytes:,.0f}".format_map(measurement)


def statuses(run: Measurement) -> str:
    """How many models finished, and what became of the others."""
    return ", ".join(f"{n} {status}" for status, n in Counter(run["statuses"].values()).items())


def at_least(measure: str, found: float, target: float) -> Verdict:
    return measure, found, f"at least {target:g}", "yes" if found >= target else "**no**"


def at_most(measure: str, found: float, target: float) -> Verdict:
    return measure, found, f"at most {target:g}", "yes" if found <= target else "**no**"
