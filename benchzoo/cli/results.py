"""A finished run in the terminal."""

from benchzoo.analysis import benchmark_statements, listing, performance_statements, statements
from benchzoo.analysis.performance import is_count
from benchzoo.analysis.scope import ALL
from benchzoo.cli.terminal import print_table, say
from benchzoo.common.notes import DOUBTS
from benchzoo.common.text import counted, listed, number
from benchzoo.record import NOT_POOLED
from benchzoo.results.benchmark import Benchmark
from benchzoo.results.comparison import Comparison
from benchzoo.results.study import Study
from benchzoo.results.validation import Validation

RULE_WORDS = {
    "iqr": "mean within the best model's interquartile range, or near a skewed best mean",
    "overlap": "interquartile range overlaps the leading one",
    "ttest": "a corrected paired test cannot tell it from the best",
}


def print_result(result: Comparison | Study | Benchmark) -> None:
    if isinstance(result, Benchmark):
        _print_benchmark(result)
        return
    if isinstance(result, Study):
        _print_study(result)
        return
    for note in result.notes:
        if note.code in DOUBTS:
            say(f"WARNING [{note.code}]: {note.message}")
    _print_leaderboard(result)
    say()
    _print_headline(result)


def _print_leaderboard(result: Comparison) -> None:
    board, label = result.leaderboard, result.record.metric.label
    scores = ["mean", "sd", "q1", "q3", *(["holdout"] if "holdout" in board else [])]
    scored, rows = board[is_scored := board["n_resamples"] > 0], []
    shown = listing.shortened(result.record, scored)
    rest = listing.folded(result.record, board[~is_scored])
    for row in [*shown.to_dict("records"), *rest.to_dict("records")]:
        status = row["status"] if row["n_resamples"] else f"{row['status']}: {row['reason']}"
        names = ["*" if row["retained"] else "", row["model"], row["family"]]
        numbers = [number(row[name]) for name in scores]
        work = [str(row["n_resamples"] or "–"), number(1000 * row["fit_seconds"], 2)]
        rows.append([*names, *numbers, *work, "" if row["status"] == "complete" else status])
    header = ["", "model", "family", label, *scores[1:], "n", "ms/fit", ""]
    print_table(header, rows, right=range(3, len(header) - 1))
    say(f"* retained: {RULE_WORDS[result.retain]}")
    if count := len(scored) - len(shown):
        say(f"leaderboard.csv also has the {count:,} other models with a recipe.")


def _print_headline(result: Comparison) -> None:
    record, estimate = result.record, result.estimate
    label = record.metric.label
    if estimate:
        source = "from the holdout" if estimate.method == "holdout" else "corrected for selection"
        lines = [
            f"Expected {label} on new rows, {source}: {statements.score(estimate)}.",
            statements.gain(estimate, result.best),
            *statements.stricter_scores(record),
            statements.headline(record, result.best),
        ]
        for line in filter(None, lines):
            say(line)
    if record.metric.uses_cut_off or record.settings.threshold:
        say(record.outcome_of(record.model(result.best)).decision_rule)
    if record.settings.threshold:
        say(performance_statements.rates(result.measures))
    say(f"Best: {result.best}. Retained: {listed(result.retained)}.")
    if result.about_recipes:
        say(f"Recipes: {result.about_recipes}")
    if record.reduction:
        say(performance_statements.reduction(result))
    if record.ensemble_estimate:
        say(statements.ensemble(record))
    elif record.ensemble and len(record.ensemble.params) > 1:
        mean = number(record.metric.mean(record.ensemble.scores))
        best = number(record.metric.mean(record.model(result.best).scores))
        say(
            f"An ensemble of {len(record.ensemble.params)} models has a mean {label} over the "
            f"resamples of {mean}, against {best} for {result.best}."
        )


def print_validation(validation: Validation) -> None:
    for note in validation.notes:
        if note.urgent:
            say(f"WARNING [{note.code}]: {note.message}")
    table = validation.performance.query("subgroup == 'all'")[["measure", "value", "low", "high"]]
    rows = [
        [
            name,
            f"{value:,.0f}" if is_count(name) else number(value),
            *map(number, ends),
        ]
        for name, value, *ends in table.itertuples(index=False)
    ]
    print_table(list(table), rows, right=(1, 2, 3))
    say()
    say(performance_statements.validation_score(validation))
    say(performance_statements.validation_headline(validation))


def _print_benchmark(benchmark: Benchmark) -> None:
    everywhere, own = benchmark.scopes[ALL], benchmark.own_models
    for table, comparison in benchmark.comparisons.items():
        for note in comparison.notes:
            if note.code in (*DOUBTS, "budget"):
                say(f"WARNING [{note.code}]: {table}: {note.message}")
    rows = [
        [
            row["model"],
            number(row["mean_rank"], 3),
            number(row["relative_error"]),
            number(row["cpu_seconds"], 2),
            *(str(row[n]) for n in ("scored", "failed", "not_run")),
        ]
        for row in everywhere.summary.to_dict("records")
    ]
    header = ["model", "mean rank", "error/least", "CPU s", "scored", "failed", "not run"]
    print_table(header, rows, range(1, len(header)))
    say()
    for scope in benchmark.scopes.values():
        if scope is everywhere or scope.ranking:
            say(f"{benchmark_statements.lead(scope)} {benchmark_statements.test(scope)}".strip())
    if gaps := benchmark_statements.gaps(everywhere):
        say(gaps)
    for model in own:
        say(benchmark_statements.standing(everywhere, model, len(own) == 1))
    for table, reason in benchmark.skipped.items():
        say(f"Skipped {table}: {reason}")


def _print_study(study: Study) -> None:
    choices = study.choices
    if len(choices):
        keys = [name for name in ("target", "unit", "feature_set") if choices[name].ne("").any()]
        is_tested = choices["estimate"].notna().any()
        shown = ["estimate", "against", "against_score"] if is_tested else ["mean", "baseline"]
        rows = [
            [row[name] for name in (*keys, "model", "metric")]
            + [row[name] if name == "against" else number(row[name]) for name in shown]
            + [statements.SHORT_VERDICTS[row["beats_baseline"]]]
            for row in choices.to_dict("records")
        ]
        header = [*keys, "best", "metric", *(s.replace("against_", "its ") for s in shown)]
        print_table([*header, "beats baseline"], rows, range(len(keys) + 2, len(header)))
    outcomes = (comparison.record.task.outcome for comparison in study.comparisons.values())
    for target, label in {o.name: o.positive for o in outcomes if o.cut_off is not None}.items():
        say(f"The positive class of {target!r} is {str(label)!r}.")
    for *name, reason in study.skipped.itertuples(index=False):
        say(f"Skipped {' / '.join(filter(None, name))}: {reason}")
    for standing in study.standings:
        say(standing.statement)
    notes = (note for comparison in study for note in comparison.record.notes)
    for message in dict.fromkeys(note.message for note in notes if note.code == NOT_POOLED):
        say(message)
    if warning := statements.outdated(comparison.record for comparison in study):
        say(warning)
    say(f"{counted(len(study), 'comparison')} made, {len(study.skipped)} skipped.")
