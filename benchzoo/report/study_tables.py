"""A study's tables."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from benchzoo.analysis import statements
from benchzoo.analysis.across_units import SUMMARY_KEY, leading_metrics
from benchzoo.analysis.overview import Overview
from benchzoo.analysis.recipes import across_comparisons
from benchzoo.analysis.study import StudyAnalysis
from benchzoo.record import PERSONAL, Record
from benchzoo.report import outcomes, words
from benchzoo.report.palette import family_label
from benchzoo.report.tables import MODEL, Column, Listing, Row, aligned, count, filled

_KEY = [
    Column("target", "Target"),
    Column("unit", "Unit", is_name=True),
    Column("feature_set", "Feature set"),
]
_score = partial(words.figure, digits=3)


def choices(view: Overview) -> Listing:
    rows, extra = view.choices.to_dict("records"), {}
    for row, record in zip(rows, view.records, strict=True):
        best = record.model(row["model"])
        row["metric"] = record.metric.label
        row["verdict"] = statements.SHORT_VERDICTS[row["beats_baseline"]]
        row["detail"] = [*filter(None, [best.label, words.settings(best.all_params)])]
        scores = record.estimate.baselines if record.estimate else {}
        row |= {f"score of {name}": score for name, score in scores.items()}
        for column, value in outcomes.module_of(record).study_cells(record, best).items():
            extra[column.key], row[column.key] = column, value
    columns = [
        *_KEY,
        *(column for column in extra.values() if not column.show),
        Column("model", "Best model"),
        Column("verdict", "Beats baseline"),
        Column("metric", "Metric"),
        Column("estimate", "Expected", _score, "The honest estimate"),
        Column("low", "Low", _score, "Of the 95% interval"),
        Column("high", "High", _score, "Of the 95% interval"),
        Column("method", "Method", hint="What gave the estimate"),
        Column("against", "Against", hint="The baseline that scores best"),
        *(
            Column(
                f"score of {name}", f"Score of {name}", _score, "On the same rows as the estimate"
            )
            for name in view.baselines
        ),
        Column("mean", "Resampled mean", _score),
        *(column for column in extra.values() if column.show),
        Column("n_rows", "Rows", count),
    ]
    if view.choices["estimate"].isna().all():
        columns += [Column("baseline", "Baseline’s mean", _score)]
        columns += [Column("holdout", "Holdout", _score)]
    return filled(columns, rows)


def models(view: Overview) -> Listing:
    table = view.counts.assign(rank=view.ranking.mean_ranks if view.ranking else None)
    table = table.rename(columns={"retained": "times_retained"}).reset_index()
    rows = table.assign(family=table["family"].map(family_label)).to_dict("records")
    columns = [MODEL, Column("family", "Family")]
    for row in rows:
        row["detail"] = [
            next(
                r.model(row["model"]).label
                for r in view.records
                if any(m.name == row["model"] for m in r.models)
            )
        ]
    columns += [aligned("rank", "Mean rank", 10), Column("best", "Best", count)]
    columns += [Column("times_retained", "Retained", count), Column("scored", "Scored", count)]
    return filled(columns, rows)


def feature_sets(study: StudyAnalysis) -> Listing:
    """Every comparison, where there was a choice between feature sets."""
    rows = []
    if len(study.chosen) < len(study):
        for name, comparison in study.comparisons.items():
            record, is_chosen = comparison.record, name in study.chosen
            rows.append(
                {column.key: part for column, part in zip(_KEY, name, strict=True)}
                | {"retained": is_chosen, "chosen": "chosen" * is_chosen}
                | {"model": comparison.best, "metric": record.metric.label}
                | {"mean": record.metric.mean(record.model(comparison.best).scores)}
            )
    columns = [*_KEY, Column("chosen", "Choice"), Column("model", "Best model")]
    columns += [Column("metric", "Metric"), Column("mean", "Resampled mean", words.figure)]
    return filled(columns, rows)


def feature_set_wins(study: StudyAnalysis) -> Listing:
    if (wins := study.feature_set_wins) is None:
        return Listing([])
    rows = [
        {"target": target, "model": model, "units": own["units"].iloc[0]}
        | dict(zip("wins of " + own["feature_set"], own["wins"], strict=True))
        for (target, model), own in wins.groupby(["target", "model"], sort=False)
    ]
    sets = [Column(f"wins of {name}", name, _wins) for name in wins["feature_set"].unique()]
    return filled([_KEY[0], MODEL, *sets, Column("units", "Units", count)], rows)


def _wins(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def holdout_summary(view: Overview) -> Listing:
    """Of the leading metrics. A baseline is the same with every feature set, and is listed once."""
    if (table := view.study.holdout_summary) is None or not view.has_units:
        return Listing([])
    is_baseline = table["model"].isin(view.baselines)
    table = table.assign(feature_set=table["feature_set"].mask(is_baseline, ""))
    table, rows = table.drop_duplicates(SUMMARY_KEY), list[Row]()
    for target in view.targets:
        for metric in leading_metrics(view.first_records[target]):
            own = table[(table["target"] == target) & (table["metric"] == metric.name)]
            rows += own.assign(metric=metric.label).to_dict("records")
    columns = [_KEY[0], Column("metric", "Metric"), MODEL, _KEY[2]]
    columns += [Column("n", "Units", count, "Those whose holdout defines the metric")]
    headings = {"mean": "Mean", "sd": "SD", "median": "Median", "min": "Lowest", "max": "Highest"}
    return filled([*columns, *(Column(*pair, _score) for pair in headings.items())], rows)


def approaches(view: Overview) -> Listing:
    rows, pooled = [], view.study.pooled
    for standing in view.standings:
        assert pooled is not None
        for approach, rank in standing.mean_ranks.items():
            own = pooled[(pooled["target"] == standing.target) & (pooled["approach"] == approach)]
            row = {"target": standing.target, "approach": approach, "rank": rank}
            row |= {"metric": view.metrics[standing.target].label, "score": own["score"].mean()}
            if approach != PERSONAL:
                row |= {key: own[key].iloc[0] for key in ("model", "feature_set")}
                row |= {"better": sum(own["gain"] > 0), "clearly": sum(own["low"] > 0)}
                row |= {"worse": sum(own["high"] < 0)}
            rows.append(row | {"units": own["score"].count()})
    columns = [_KEY[0], Column("approach", "Approach"), Column("model", "Model"), _KEY[2]]
    columns += [Column("metric", "Metric"), Column("score", "Mean score", _score, "Over the units")]
    columns += [aligned("rank", "Mean rank", 10), Column("units", "Units", count)]
    columns += [Column("better", "Personal better", count, "Units in which it beats this model")]
    columns += [Column("clearly", "Clearly", count), Column("worse", "Clearly worse", count)]
    return filled(columns, rows)


def pooled(study: StudyAnalysis) -> Listing:
    rows = [] if study.pooled is None else study.pooled.to_dict("records")
    columns = [*_KEY[:2], Column("approach", "Approach"), _KEY[2], Column("model", "Model")]
    columns += [Column("score", "Score", _score), Column("gain", "Personal model’s gain", _score)]
    columns += [Column(end, end.title(), _score, "Of the 95% interval") for end in ("low", "high")]
    return filled(columns, rows)


def skipped(study: StudyAnalysis) -> Listing:
    rows = study.skipped.to_dict("records")
    return filled([*_KEY, Column("reason", "Reason", wraps=True)], rows)


def unscored(records: Sequence[Record]) -> Listing:
    found: dict[tuple[str, str], list[str]] = {}
    for model in (model for record in records for model in record.models if not len(model.scores)):
        found.setdefault((model.name, model.status), []).append(model.reason)
    rows = [
        {"model": name, "status": status, "times": len(reasons), "reason": reasons[0]}
        for (name, status), reasons in found.items()
    ]
    columns = [MODEL, Column("status", "Status")]
    columns += [Column("times", "Comparisons", count), Column("reason", "First reason", wraps=True)]
    return Listing(columns, rows)


def table_columns(records: Sequence[Record]) -> Listing:
    kinds = {name: "dropped" for record in records for name in record.task.columns}
    for record in records:
        kinds |= {name: kind for name, kind in record.task.columns.items() if kind != "dropped"}
    uses = Counter(name for record in records for name in record.task.features.columns.tolist())
    rows = [{"name": name, "kind": kind, "uses": uses[name]} for name, kind in kinds.items()]
    columns = [Column("name", "Column", wraps=True), Column("kind", "Read as")]
    return filled([*columns, Column("uses", "Comparisons that use it as a predictor", count)], rows)


def recipes(study: StudyAnalysis) -> Listing:
    if study.recipes is None:
        return Listing([])
    columns = [
        Column("target", "Target"),
        Column("recipe", "Recipe", is_name=True),
        Column("comparisons", "Comparisons", count),
        Column("gain", "Median typical gain", words.signed),
        Column("better", "Better", count),
        Column("worse", "Worse", count),
        Column("reason", "Why there is no result", wraps=True),
    ]
    return filled(columns, across_comparisons(study.recipes).to_dict("records"))
