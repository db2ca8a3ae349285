"""A comparison's result in plain sentences."""

from dataclasses import dataclass

from benchzoo.analysis import agreement, performance_statements, statements
from benchzoo.analysis.comparison import Analysis
from benchzoo.analysis.findings import READABLE_FAMILIES, Findings, findings, relevant_leaders
from benchzoo.analysis.importance import explained_models, leading_variables
from benchzoo.analysis.retention import is_skewed
from benchzoo.common.notes import Note, caveat, folded
from benchzoo.common.text import counted, listed
from benchzoo.metrics.metric import Metric
from benchzoo.record import Record
from benchzoo.report import outcomes, words
from benchzoo.report.palette import family_label
from benchzoo.task.task import Task

ABOUT_IMPORTANCE = ("nothing_to_explain", "wide_importance", "collinear", "importance_failed")
"""Codes of the notes that stand beside the importances and not in the verdict."""
MOST_VARIABLES, MOST_WARNINGS = 5, 5
NAIVE_FORECASTS = {
    "last_value": "carries the last known value forward",
    "seasonal_naive": "repeats the last known value from the same point of the cycle",
    "series_mean": "predicts each series’ own training average",
}


@dataclass(frozen=True)
class Verdict:
    headline: str
    tone: str
    """"good", "doubt" or "plain"."""
    points: dict[str, str]
    """Sentences by topic."""
    warnings: list[Note]
    notes: dict[Note, list[Note]]
    """Each with those that are folded into it."""

    @classmethod
    def of(cls, headline: str, tone: str, points: dict[str, str], notes: list[Note]) -> "Verdict":
        warnings = [note for note in notes if note.urgent][:MOST_WARNINGS]
        rest = folded(note for note in notes if note not in warnings)
        return cls(
            headline, tone, {topic: text for topic, text in points.items() if text}, warnings, rest
        )


def meaning(record: Record, metric: Metric, scored: Task | None = None) -> str:
    """Of the metric and the baselines. `scored` holds the rows, if they are not the run's own."""
    weights = (scored or record.task).outcome.weights
    better = "Higher" if metric.greater_is_better else "Lower"
    constant = record.task.outcome.constant_words(record.model("baseline").params)
    naive = "".join(
        f"; {m.name} {NAIVE_FORECASTS[m.name]}"
        for m in record.baselines
        if m.name in NAIVE_FORECASTS
    )
    return (
        f"The {metric.label} is {metric.meaning or 'your own metric'}. {better} is better. "
        f"The baseline ignores the predictors, and always predicts {constant}{naive}."
        + f" Every score is weighted by {weights}."
        * bool(weights)
    )


def verdict(result: Analysis) -> Verdict:
    facts = findings(result.record, result.retained, result.differences, result.coefficients)
    headline, tone = "Only the baselines finished.", "doubt"
    points = {
        "Expected score": _expected(result),
        "By step": _by_step(result),
        "In plain words": meaning(result.record, result.record.metric),
    }
    if result.record.contestants:
        headline, tone = _headline(result)
        points |= {
            **_performance(result),
            "Retained": _retained(result, facts),
            "Ties": _ties(result, facts),
            "Simplest, fastest": _choice(facts) if facts.ties else "",
            "Recipes": result.about_recipes,
            "Ensemble": statements.ensemble(result.record),
            "Variables": _variables(result),
            "Fewer variables": performance_statements.reduction(result),
        }
    notes = [note for note in result.notes if note.code not in ABOUT_IMPORTANCE]
    return Verdict.of(headline, tone, points, notes)


def _performance(result: Analysis) -> dict[str, str]:
    said, best = performance_statements, result.record.model(result.best)
    outcome = result.record.task.outcome
    points = {
        "Sample size": said.sample_size(outcome, result.sufficiency),
        "Separation": said.separation(result.sufficiency),
    }
    if best.is_baseline:
        return points
    rule, rates = result.record.outcome_of(best).decision_rule, said.rates(result.measures)
    is_needed = rates or result.record.metric.uses_cut_off
    own = {
        "Performance": said.discrimination_and_calibration(outcome, result.measures),
        "Cut-off": f"{rule} {rates}".strip() if is_needed else "",
    }
    return own | {"Intervals": said.few_units(result.assessed)} | points


def _headline(result: Analysis) -> tuple[str, str]:
    record, best = result.record, result.best
    if result.estimate is None:
        tone = "doubt" if record.model(best).is_baseline else "plain"
        return (
            f"{statements.full_name(record.model(best))} has the best "
            f"{words.mean_of(record.metric)}.",
            tone,
        )
    is_good = result.beats_baseline and not (record.stricter or caveat(result.notes))
    return statements.headline(record, best), "good" if is_good else "doubt"


def _expected(result: Analysis) -> str:
    record, estimate, metric = result.record, result.estimate, result.record.metric
    if estimate is None:
        means = {m.name: words.figure(metric.mean(m.scores)) for m in record.scored}
        others = [m.name for m in record.baselines if m.name != result.best]
        against = listed([f"{means[name]} for {name}" for name in others])
        return (
            f"The honest estimate was not made. {result.best} has a {words.mean_of(metric)} of "
            f"{means[result.best]}{f', against {against}' * bool(others)}. Having been picked "
            "as the best, it will tend to do worse on new rows."
        )
    # The headline has the full name only where it names a winner.
    name = statements.full_name(record.model(result.best))
    name = result.best if name in statements.headline(record, result.best) else name
    held = "held-out forecast" if record.settings.horizon else "held-out row"
    source = (
        f"This is the score of {name} on {counted(len(record.plan.holdout), held)}, "
        "which took no part in tuning or selection."
        if estimate.method == "holdout" and record.plan.holdout is not None
        else f"This allows for {name} having been picked as the best; uncorrected, its "
        f"score over the pooled rows is {words.figure(estimate.uncorrected)}."
    )
    if estimate.method != "holdout" and record.plan.holdout is not None:
        source += " The holdout gave no score, so the estimate comes from the resamples."
    sentences = [
        f"On new rows, expect the {metric.label} to be {statements.score(estimate)}.",
        source,
        statements.gain(estimate, result.best),
        *statements.stricter_scores(record),
    ]
    return " ".join(filter(None, sentences))


def _by_step(result: Analysis) -> str:
    if result.horizons is None or not result.record.metric.formula:
        return ""
    record, table = (
        result.record,
        result.horizons.pivot(index="step", columns="model", values="score"),
    )
    own, sign = table[result.best].dropna(), record.metric.sign
    if len(own) < 2 or record.model(result.best).is_baseline:
        return ""
    ahead = sign * own < (sign * table[[m.name for m in record.baselines]]).min(axis=1)[own.index]
    return (
        f"That is over all steps together. On the resampled rows, the {record.metric.label} goes "
        f"from {words.figure(own.iloc[0])} at step {own.index[0]} to {words.figure(own.iloc[-1])} "
        f"at step {own.index[-1]}, and is better than every baseline’s at {ahead.sum():,} of the "
        f"{len(own):,} steps."
    )


def _retained(result: Analysis, facts: Findings) -> str:
    record, count = result.record, len(result.retained)
    families = listed([f"{family_label(name)} ({n})" for name, n in facts.families.items()], 12)
    text = f"{count} of {len(record.scored)} models are retained, by family: {families}."
    if count == 1:
        text = f"Of {len(record.scored)} models, only {result.best} is retained."
    skewed = is_skewed(record.model(result.best).scores, record.metric)
    text += f" A model is retained when {words.rule(result.retain, record.metric, skewed)}."
    if baselines := [name for name in result.retained if record.model(name).is_baseline]:
        text += (
            f" That includes {listed(baselines)}, which is a finding: any gain from "
            "modelling is small beside the variation between resamples."
        )
    return text


def _ties(result: Analysis, facts: Findings) -> str:
    if not facts.is_tested:
        return "There are too few independent resamples for a paired test."
    best, others = result.best, len(result.record.scored) - 1
    kinds = {"retained": facts.ties, "complete but not retained": facts.other_ties}
    parts = [f"{len(names)} {kind} ({listed(names, 5)})" for kind, names in kinds.items() if names]
    if facts.stopped_ties:
        parts.append(
            f"{len(facts.stopped_ties)} that stopped early, and so had fewer resamples to show a "
            "difference"
        )
    if not parts:
        return f"A paired test finds every other model worse than {best}."
    count = len(facts.ties) + len(facts.other_ties) + len(facts.stopped_ties)
    return (
        f"A paired test cannot tell {best} from {count} of the other {counted(others, 'model')}: "
        f"{listed(parts)}. A tie means that these data show no difference, not that there is none."
    )


def _choice(facts: Findings) -> str:
    simplest, fastest = facts.simplest, facts.fastest
    speed = f"{words.fit_time(fastest.fit_seconds)} a fit"
    opening = "Among the best and the retained models that tie with it,"
    if simplest.family not in READABLE_FAMILIES:
        return (
            f"{opening} the fastest is {fastest.name} ({speed}). None is from the linear, "
            "discriminant or spline family, so it also stands as the simplest."
        )
    size = "" if facts.terms is None else f", with {counted(facts.terms, 'non-zero coefficient')}"
    other = "it is also the fastest" if fastest is simplest else f"the fastest is {fastest.name}"
    return (
        f"{opening} the simplest is {statements.full_name(simplest)}{size}, and {other} ({speed}). "
        "Simplicity goes by family (baseline, linear, discriminant, spline, the rest), then by "
        "non-zero coefficients, then by fit time."
    )


def _variables(result: Analysis) -> str:
    measured = result.importances.dropna(subset="mean")
    if result.record.settings.importance_samples == 0:
        return "Importances were not measured."
    if not (explained := explained_models(measured, result.retained)):
        if any(note.code == "nothing_to_explain" for note in result.notes):
            return "There is nothing to explain: no retained model is shown to beat the baseline."
        return "No retained model’s importances could be measured."
    if not (leaders := relevant_leaders(measured, explained)):
        return "No single variable is relevant: each one’s importance could be zero."
    who = "The retained models rely" if len(explained) > 1 else f"{explained[0]} relies"
    if explained[0] not in result.retained:
        who = f"No retained model has importances. {who}"
    elif 1 < len(explained) < len(result.retained):
        who = f"The {len(explained)} retained models that have importances rely"
    named = [
        name
        + (
            f" (the {outcomes.wording(result.record).prediction} {way})"
            if (way := result.directions.get(name, "")) in ("rises", "falls")
            else ""
        )
        for name in leaders[:MOST_VARIABLES]
    ]
    order = leading_variables(measured, explained)
    unsure = [n for n in order[: order.index(leaders[: len(named)][-1])] if n not in leaders]
    doubt = "Read this with care, as no model is shown to beat every baseline."
    sentences = [
        f"{who} most on {listed(named)}.",
        f"The importance of {listed(unsure, 5)} is as large, but could be zero." * bool(unsure),
        agreement_on_variables(result),
        "That is reliance, not cause.",
    ]
    return " ".join(filter(None, [*sentences, doubt * (result.beats_baseline is False)]))


def agreement_on_variables(result: Analysis) -> str:
    if len(explained := explained_models(result.importances, result.retained)) < 2:
        return ""
    disputed = agreement.controversial(agreement.variable_summary(result.importances, explained))
    if disputed:
        return (
            f"The models disagree on {listed(disputed)}, which some rely on and others hardly use."
        )
    return "The models agree on which variables matter."
