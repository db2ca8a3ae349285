"""The tables of one model's performance, and of the rows that it was scored on."""

import math
from collections.abc import Mapping

import pandas as pd

from benchzoo.analysis.performance import ALL, is_count
from benchzoo.metrics.measures import DECISIONS
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.outcome import Outcome
from benchzoo.report import words
from benchzoo.report.tables import MOST_VARIABLES, Column, Listing, Row, count, filled, percent


def _score(value: float) -> str:
    """Counts are whole, and scores without a unit have three decimals."""
    if type(value) is int:
        return count(value)
    return (
        f"{value:z.3f}".replace("-", "−")
        if 0.01 <= abs(value) < 10 or not value
        else words.figure(value, 4 if abs(value) >= 10 else 2)
    )


def _cells(key: str, row: Row) -> Row:
    value = int(row["value"]) if is_count(row["measure"]) else row["value"]
    interval = "" if math.isnan(row["low"]) else f"{_score(row['low'])} to {_score(row['high'])}"
    cells = {key: value, f"{key} interval": interval}
    is_corrected = abs(row["value"] - row["uncorrected"]) > 1e-3 * abs(row["value"])
    return cells | ({f"{key} uncorrected": row["uncorrected"]} if is_corrected else {})


def _headings(outcome: Outcome, names: list[str]) -> dict[str, Row]:
    """By measure, in order: its topic, label and meaning."""
    rows: dict[str, Row] = {"n": {"topic": "Rows", "label": "Rows"}}
    for name in (name for name in names if name.startswith("events")):
        rows[name] = {
            "topic": "Rows",
            "label": outcome.event_words(name.partition(":")[2]),
        }
    for measure in outcome.measures():
        if measure.topic == DECISIONS and "threshold" in names:
            rows.setdefault(
                "threshold",
                {
                    "topic": DECISIONS,
                    "label": "Cut-off",
                    "detail": ["The measures below rest on it."],
                },
            )
        metric = measure.metric
        rows[metric.name] = {
            "topic": measure.topic,
            "label": words.capital(metric.label),
            "detail": [f"{words.capital(metric.meaning)}."],
        }
    return rows


def measures(outcome: Outcome, sides: Mapping[str, pd.DataFrame]) -> Listing:
    """`sides` holds the measures of each kind of rows, by its heading."""
    rows, columns = _headings(outcome, [*pd.concat(sides.values())["measure"]]), []
    for heading, table in sides.items():
        for row in table[table["subgroup"] == ALL].to_dict("records"):
            rows[row["measure"]] |= _cells(heading, row)
        hint = "Before the correction for having been picked as the best"
        columns += [Column(heading, heading, _score), Column(f"{heading} interval", "95% interval")]
        columns.append(Column(f"{heading} uncorrected", "Uncorrected", _score, hint))
    shown = [
        row
        for row in rows.values()
        if any(not math.isnan(row.get(side, math.nan)) for side in sides)
    ]
    first = [Column("topic", "Topic"), Column("label", "Measure", is_name=True)]
    return filled([*first, *columns], shown)


def subgroups(outcome: Outcome, sides: Mapping[str, pd.DataFrame], shown: list[Metric]) -> Listing:
    rows = []
    for heading, table in sides.items():
        for subgroup, own in table[table["subgroup"] != ALL].groupby("subgroup", sort=False):
            rows.append({"side": heading, "subgroup": subgroup.replace("=", ": ", 1)})
            for row in own.to_dict("records"):
                rows[-1] |= _cells(row["measure"], row)
    columns = [
        Column("subgroup", "Subgroup", is_name=True),
        Column("side", "Scored on"),
        Column("n", "Rows", count),
    ]
    columns.append(Column("events", outcome.event_words(""), count))
    for metric in shown:
        columns += [
            Column(metric.name, words.capital(metric.label), _score),
            Column(f"{metric.name} interval", "95% interval"),
        ]
    return filled(columns, rows)


def populations(table: pd.DataFrame, other: str) -> Listing:
    """`other` names the rows that are set beside those of development."""
    rows = table.to_dict("records")
    for row in rows:
        row["name"] = words.term(row["variable"], row["level"])
        for side in ("development", "new"):
            if not math.isnan(mean := row[side]):
                spread = f"{words.figure(mean)} ({words.figure(row[f'{side}_sd'], 3)})"
                row[f"{side} text"] = percent(mean) if row["level"] else spread
            row[f"{side}_missing"] = row[f"{side}_missing"] or None
    columns = [Column("name", "Variable", wraps=True, is_name=True)]
    for side, heading in (("development", "Development"), ("new", other)):
        columns += [
            Column(f"{side} text", f"{heading}: mean (SD) or share"),
            Column(f"{side}_missing", "Missing", percent),
        ]
    columns.append(
        Column(
            "difference",
            "Standardised difference",
            lambda value: f"{value:+z.2f}".replace("-", "−"),
        )
    )
    return filled(columns, rows, MOST_VARIABLES)
