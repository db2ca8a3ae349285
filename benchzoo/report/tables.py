"""Tables as cells of text, each with the value that it sorts by."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from textwrap import shorten
from typing import Any

import pandas as pd

from benchzoo.analysis.agreement import variable_summary
from benchzoo.analysis.comparison import Analysis
from benchzoo.analysis.findings import tested_ties
from benchzoo.analysis.importance import explained_models
from benchzoo.analysis.listing import folded
from benchzoo.analysis.recipes import LEADERS
from benchzoo.common.text import counted, p_value
from benchzoo.report import outcomes, words
from benchzoo.report.palette import family_label

MOST_ROWS, MOST_VARIABLES = 2500, 200
Row = dict[Any, Any]


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    show: Callable[[Any], str] | None = None
    """How a number is written; None for text."""
    hint: str = ""
    wraps: bool = False
    is_name: bool = False
    """It stays in view as the table is scrolled sideways."""

    @property
    def styles(self) -> str:
        own = {"number": self.show, "wraps": self.wraps, "pinned": self.is_name}
        return " ".join(name for name, applies in own.items() if applies)

    def text(self, row: Row) -> str:
        value = row.get(self.key)
        if self.show is None:
            return "" if value is None else str(value)
        return "–" if value is None or math.isnan(value) else self.show(value)

    def order(self, row: Row) -> str:
        value = row.get(self.key)
        return "" if value is None or not math.isfinite(value) else f"{value:.10g}"


MODEL = Column("model", "Model", is_name=True)


@dataclass(frozen=True)
class Listing:
    columns: list[Column]
    rows: list[Row] = field(default_factory=list)
    """Besides the columns' keys: `retained` marks a row, and `detail` unfolds below its name."""
    left_out: int = 0


def filled(columns: list[Column], rows: list[Row], most: int = MOST_ROWS) -> Listing:
    """The first rows, without the columns that would be empty."""
    shown = rows[:most]
    columns = [c for c in columns if any(c.text(row) not in ("", "–") for row in shown)]
    return Listing(columns, shown, len(rows) - len(shown))


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(value: float) -> str:
    return f"{value:z.1%}".replace("-", "−")


def aligned(key: str, heading: str, typical: float, hint: str = "", plus: bool = False) -> Column:
    """Numbers with as many decimals as give `typical` four significant digits."""
    size = abs(typical) if math.isfinite(typical) and typical else 1
    places = max(0, 3 - math.floor(math.log10(size)))

    def show(value: float) -> str:
        if places > 7 or abs(value) >= 1e4 * max(size, 10):
            return words.figure(value, 3) if abs(value) < 1e6 else f"{value:.2e}"
        return f"{value:{'+' * (plus and value != 0)}z,.{places}f}".replace("-", "−")

    return Column(key, heading, show, hint)


def _other_metrics(result: Analysis, scores: pd.DataFrame) -> list[Column]:
    """Scores without a unit get three or four decimals, whatever their size."""
    others = [m for m in result.record.task.outcome.metrics() if m.name != result.metric]
    typical = scores.filter(["rmse", "mae", "poisson_deviance"]).iloc[0]
    return [aligned(m.name, words.capital(m.label), typical.get(m.name, 1)) for m in others]


def _typical(result: Analysis) -> float:
    """A perfect score must not ask for endless decimals."""
    means = result.leaderboard.set_index("model")["mean"].abs()
    return max(means.iloc[0], means["baseline"] / 10, 0.1 * result.record.metric.greater_is_better)


def leaderboard(result: Analysis) -> Listing:
    record, board, typical = result.record, result.leaderboard, _typical(result)
    label, ties = words.capital(record.metric.label), tested_ties(result.differences)
    scored = board.merge(result.differences, on="model")
    rows = []
    for rank, row in enumerate(scored.to_dict("records"), 1):
        model = record.model(row["model"])
        standing = ["best" if rank == 1 else "retained" * row["retained"]]
        standing += ["stopped" * (model.status == "stopped"), "tie" * (model.name in ties)]
        details = [model.label, words.settings(model.all_params), model.reason, model.reference]
        row |= {"rank": rank, "family": family_label(model.family)}
        row |= {"standing": ", ".join(filter(None, standing)), "detail": [*filter(None, details)]}
        rows.append(row | {"p_adjusted": math.nan if math.isnan(row["low"]) else row["p_adjusted"]})
    gap = "Δz" if record.metric.fisher else "Δ"
    columns = [
        Column("rank", "#", count),
        MODEL,
        aligned("mean", label, typical, "Mean over resamples"),
        aligned("sd", "SD", typical, "Standard deviation over resamples"),
        aligned("difference", gap, typical, "Paired difference from the best", plus=True),
        Column("p_adjusted", "p", p_value, "Corrected paired test, Holm-adjusted"),
        Column("standing", "Standing"),
        Column("family", "Family"),
        *([aligned("holdout", "Holdout", typical)] if "holdout" in board else []),
        *_other_metrics(result, board),
        *(
            [aligned("threshold", "Cut-off", 1, "Tuned for this model")]
            if "threshold" in board
            else []
        ),
        Column("n_resamples", "n", count, "Resamples with a score"),
        Column("fit_seconds", "Fit", words.fit_time, "Median time for one resample"),
    ]
    return Listing(columns, rows)


def holdout(result: Analysis, models: Iterable[str]) -> Listing | None:
    scores = result.holdout_scores
    if scores is None or not len(scores):
        return None
    label = words.capital(result.record.metric.label)
    columns = [MODEL, aligned("score", label, _typical(result))]
    rows = scores[scores["model"].isin(list(models))].to_dict("records")
    return Listing([*columns, *_other_metrics(result, scores)], rows)


def unscored(result: Analysis) -> Listing:
    columns = [MODEL, Column("status", "Status")]
    board = result.leaderboard
    own = folded(result.record, board[~board["status"].isin(["complete", "stopped"])])
    rows = [row | {"detail": [*filter(None, [row["names"]])]} for row in own.to_dict("records")]
    return Listing([*columns, Column("reason", "Reason", wraps=True)], rows)


def recipes(result: Analysis) -> Listing | None:
    if (table := result.recipes) is None:
        return None
    typical, places = _typical(result), result.leaderboard["model"].tolist()
    columns = [
        Column("recipe", "Recipe", is_name=True),
        Column("models", "Models", count, "Those with a score both with and without it"),
        aligned("gain", "Typical gain", typical, plus=True),
        aligned("low", "95% from", typical, plus=True),
        aligned("high", "to", typical, plus=True),
        Column("better", "Better", count),
        Column("worse", "Worse", count),
        aligned("leaders_gain", f"Among the best {LEADERS}", typical, plus=True),
        Column("best", "Best with it"),
        Column("rank", "Its rank", count),
        Column("reason", "Why there is no result", wraps=True),
    ]
    rows = table.to_dict("records")
    return filled(
        columns, [r | {"rank": places.index(r["best"]) + 1} if r["best"] else r for r in rows]
    )


def table_columns(result: Analysis) -> Listing:
    """How each column was read."""
    task, remarks = result.record.task, dict[str | None, list[str]]()
    for note in task.notes:
        remarks.setdefault(note.column, []).append(note.message)
    own, rows = task.features[~task.is_test], []
    missing = own.isna().sum().to_dict()
    in_test = task.features[task.is_test].isna().sum().to_dict() if task.is_test.any() else {}
    wording = outcomes.wording(result.record)
    target = {task.outcome.name: wording.read_as}
    for name, kind in (target | task.columns | target).items():
        is_category = kind == "categorical" and name in missing
        role = "predictor" if name in missing else "not a predictor"
        levels = own[name].nunique() if is_category else None
        if name in task.texts:
            kind, role, levels = "text", "predictor of raw models", None
        role, levels = ("target", wording.levels) if name in target else (role, levels)
        if kind in task.outcome.companions:
            kind, role = task.formats[name].kind, kind
        row = {"name": name, "kind": kind, "role": role, "levels": levels}
        row |= {"missing": missing.get(name), "missing_in_test": in_test.get(name)}
        rows.append(row | {"remark": " ".join(remarks.get(name, ()))})
    if len(rows) > MOST_ROWS:
        rows.sort(key=lambda row: row["role"] == "predictor" and not row["remark"])
    columns = [Column("name", "Column", wraps=True, is_name=True), Column("kind", "Read as")]
    columns += [Column("role", "Role"), Column("levels", "Levels", count)]
    columns += [Column("missing", "Missing in training" if in_test else "Missing", count)]
    columns += [Column("missing_in_test", "Missing in test", count)]
    return filled([*columns, Column("remark", "Remark", wraps=True)], rows)


def variables(result: Analysis) -> Listing:
    """Over the retained models or, if none of them has importances, over those that have."""
    measured = result.importances.dropna(subset="mean")
    if not (models := explained_models(measured, result.retained)):
        return Listing([])
    first = measured[measured["model"] == models[0]].set_index("variable")[["mean", "low", "high"]]
    summary = variable_summary(measured, models).join(first)
    summary["direction"] = (
        pd.Series(result.directions, dtype=object).reindex(summary.index).fillna("")
    )
    columns = [Column("variable", "Variable", wraps=True, is_name=True)]
    columns += [Column("mean", f"Importance in {models[0]}", percent)]
    columns += [Column("low", "2.5%", percent), Column("high", "97.5%", percent)]
    heading = f"Direction of the {outcomes.wording(result.record).prediction}"
    columns += [Column("direction", heading, wraps=True)]
    if len(models) > 1:
        columns += [Column("share", "Mean share", percent, "Of each model’s summed importances")]
        columns += [Column("least", "Low share", percent, "The 10th percentile across models")]
        columns += [Column("most", "High share", percent, "The 90th percentile across models")]
    columns += [Column("relevant", f"Relevant in (of {counted(len(models), 'model')})", count)]
    return filled(columns, summary.reset_index().to_dict("records"), MOST_VARIABLES)


def coefficients(result: Analysis, model: str | None) -> Listing:
    own = result.coefficients[result.coefficients["model"] == model]
    rows = own.sort_values("standardised", key=abs, ascending=False, kind="stable").to_dict(
        "records"
    )
    for row in rows:
        row["name"] = words.term(row["variable"], row["term"]) if row["variable"] else row["term"]
    columns = [Column("name", "Term", wraps=True, is_name=True), Column("class", "Class")]
    columns += [Column("coefficient", "Coefficient", words.signed)]
    return filled(
        [*columns, Column("standardised", "Per standard deviation", words.signed)],
        rows,
        MOST_VARIABLES,
    )


def ratios(table: pd.DataFrame) -> Listing:
    rows = table.to_dict("records")
    for row in rows:
        row["name"] = words.term(row["variable"], row["term"])
        row["against"] = row["reference"] or ("" if row["term"] else "one unit less")
    heading, four = words.capital(table["measure"].iloc[0].replace("_", " ")), words.figure
    columns = [Column("name", "Term", wraps=True, is_name=True), Column("against", "Against")]
    columns += [Column("ratio", heading, four)]
    columns += [
        Column(end, end.capitalize(), four, "Of the 95% interval") for end in ("low", "high")
    ]
    return filled(columns, rows, MOST_VARIABLES)


def reduction(result: Analysis) -> Listing:
    if result.reduction is None:
        return Listing([])
    rows, typical, earlier = result.reduction.to_dict("records"), _typical(result), ""
    for row in rows:
        added, earlier = row["variables"].removeprefix(earlier).lstrip(","), row["variables"]
        row |= {
            "retained": row["chosen"],
            "choice": "chosen" * row["chosen"],
            "added": shorten(added.replace(",", ", "), 200, placeholder=" …"),
        }
    columns = [
        Column("n_variables", "Variables", count),
        Column("added", "Added at this size", wraps=True),
    ]
    columns += [
        aligned(
            "mean",
            words.capital(result.record.metric.label),
            typical,
            "Pooled over the resampled rows, and corrected",
        )
    ]
    columns += [
        aligned("low", "Low", typical, "Of the 95% interval"),
        aligned("high", "High", typical, "Of the 95% interval"),
    ]
    return Listing([*columns, Column("choice", "Choice")], rows)
