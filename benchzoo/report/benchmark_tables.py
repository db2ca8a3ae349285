"""The tables on a benchmark's page."""

from benchzoo.analysis import statements
from benchzoo.analysis.benchmark import BenchmarkAnalysis
from benchzoo.analysis.scope import SCORED, Scope
from benchzoo.common.text import listed, p_value
from benchzoo.report import words
from benchzoo.report.palette import family_label
from benchzoo.report.tables import MODEL, Column, Listing, count, filled

TABLE = Column("table", "Table", is_name=True)
_ratio = "{:,.3f}".format


def tables(benchmark: BenchmarkAnalysis) -> Listing:
    rows = benchmark.tables[: len(benchmark)].to_dict("records")
    for row, comparison in zip(rows, benchmark, strict=True):
        row["metric"] = comparison.record.metric.label
        row["verdict"] = statements.SHORT_VERDICTS[comparison.beats_baseline] * bool(
            comparison.estimate
        )
    columns = [TABLE, Column("target", "Target"), Column("n_rows", "Rows", count)]
    columns += [Column("metric", "Metric"), Column("leader", "Leader")]
    columns += [
        Column("score", "Its score", words.figure, "From the holdout, or corrected for tuning")
    ]
    columns += [Column("baseline", "Baseline", words.figure)]
    columns += [Column("estimate", "Estimate", words.figure, "Of the model that resampling chose")]
    columns += [Column("verdict", "Beats baseline"), Column("scored_on", "Scored on")]
    return filled(columns, rows)


def skipped(benchmark: BenchmarkAnalysis) -> Listing:
    rows = [{"table": name, "reason": why} for name, why in benchmark.skipped.items()]
    return Listing([TABLE, Column("reason", "Reason", wraps=True)], rows)


def reading(benchmark: BenchmarkAnalysis) -> Listing:
    rows = [
        {
            "table": name,
            "reading": f"{task.source} ({task.reading})" if task.source else task.reading,
        }
        | {"outcome": task.outcome.description, "resampling": each.record.plan.description}
        | {"predictors": task.features.shape[1]}
        for name, each in benchmark.comparisons.items()
        for task in [each.record.task]
    ]
    columns = [
        Column(key, key.capitalize(), wraps=True) for key in ("reading", "outcome", "resampling")
    ]
    return filled([TABLE, *columns, Column("predictors", "Predictors", count)], rows)


def ranks(scope: Scope) -> Listing:
    rows = scope.summary.to_dict("records")
    for row in rows:
        row["family"] = family_label(row["family"])
        row |= {key: row[key] or None for key in ("failed", "not_run")}
    columns = [
        MODEL,
        Column("mean_rank", "Mean rank", "{:.2f}".format, "1 is best"),
        Column("firsts", "First on", count, "Tables on which no ranked model did better"),
        Column("relative_error", "Error ÷ least", _ratio, "Geometric mean over the tables"),
        Column("median_relative_error", "Median", _ratio),
        Column("worst_relative_error", "Worst", _ratio),
        Column("cpu_seconds", "CPU", words.fit_time, "For all its fits, on the median table"),
        Column("scored", "Scored", count, "Tables"),
        Column("failed", "Failed", count, "Tables"),
        Column("not_run", "Not run", count, "Tables"),
        Column("family", "Family"),
    ]
    return filled(columns, rows)


def wins(scope: Scope, focus: str | None, is_tested: bool) -> Listing:
    columns = [Column("against", "Against", is_name=True)]
    columns += [
        Column(key, key.capitalize(), count) for key in ("tables", "wins", "ties", "losses")
    ]
    columns += [Column("error_ratio", "Error ÷ rival’s", _ratio, "Where both have a score")]
    columns += [Column("p_adjusted", "p", p_value, "Sign test, Holm-adjusted")] * is_tested
    return filled(columns, scope.wins[scope.wins["model"] == focus].to_dict("records"))


def scores(benchmark: BenchmarkAnalysis) -> Listing:
    """Models × tables. The keys are numbered, since a table may be called `model`."""
    wide = benchmark.scores.pivot(index="model", columns="table", values="score")
    wide = wide.loc[benchmark.ranks["model"].unique(), list(benchmark.comparisons)]
    columns = [Column(str(n), name, words.figure) for n, name in enumerate(wide.columns)]
    wide = wide.set_axis([column.key for column in columns], axis=1).dropna(how="all")
    return filled([MODEL, *columns], wide.reset_index().to_dict("records"))


def unscored(benchmark: BenchmarkAnalysis) -> Listing:
    missing = benchmark.scores[benchmark.scores["status"] != SCORED]
    rows = [
        {"model": model, "status": status, "tables": listed(own["table"].tolist()), "reason": why}
        for (model, status, why), own in missing.groupby(["model", "status", "reason"])
    ]
    columns = [MODEL, Column("status", "Status"), Column("tables", "Tables", wraps=True)]
    return filled([*columns, Column("reason", "Reason", wraps=True)], rows)
