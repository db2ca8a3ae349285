"""What the page of one comparison holds."""

from typing import TYPE_CHECKING, Any

from benchzoo.analysis.findings import leading_models
from benchzoo.report import tables, words
from benchzoo.report.command import command
from benchzoo.report.methods import Methods, citation
from benchzoo.report.pages import Sections
from benchzoo.report.plates import ranking
from benchzoo.report.verdict import ABOUT_IMPORTANCE, verdict
from benchzoo.text import counted, listed

if TYPE_CHECKING:
    from benchzoo.comparison import Comparison

TEMPLATE = "comparison.html"


def sections(result: "Comparison") -> Sections:
    return {
        "ranking": [*ranking.plates(result)],
        "holdout": [],
        "time": [],
        "variables": [],
        "diagnostics": [],
        "tuning": [],
    }


def summary(result: "Comparison") -> dict[str, Any]:
    """What a notebook shows."""
    title = f"Predicting {result.record.task.outcome.name}"
    return {"title": title, "verdict": verdict(result), "table": tables.leaderboard(result)}


def content(result: "Comparison") -> dict[str, Any]:
    record, task = result.record, result.record.task
    leaders = [model.name for model in leading_models(record)]
    baselines = [model.name for model in record.scored if model.is_baseline]
    kind = counted(task.n_classes, "class", "classes") if task.n_classes else "regression"
    sizes = [counted(task.n_rows, "row"), counted(task.features.shape[1], "predictor")]
    return summary(result) | {
        "subtitle": " · ".join(
            filter(None, [record.source, *sizes, kind, record.plan.description])
        ),
        "metric": record.metric,
        "ensemble": _ensemble(result),
        "unscored": tables.unscored(result),
        "holdout": tables.holdout(result, [result.best, *leaders, *baselines]),
        "holdout_text": "",
        "variables": tables.Table([]),
        "controversy": "",
        "importance_notes": [note for note in result.notes if note.code in ABOUT_IMPORTANCE],
        "reading": record.reading,
        "columns": tables.table_columns(result),
        "methods": Methods([record], result.retain, _design(result), _winner(result)),
        "command": command(record, result.retain),
        "versions": record.versions,
    }


def _design(result: "Comparison") -> str:
    task = result.record.task
    classes = f" ({task.n_classes} classes)" if task.n_classes else ""
    if task.n_classes == 2:
        classes = f" ({task.outcome.classes[1]} against {task.outcome.classes[0]})"
    return (
        f"We predicted {task.outcome.name}{classes} from "
        f"{counted(task.features.shape[1], 'variable')} in {counted(task.n_rows, 'row')}."
    )


def _winner(result: "Comparison") -> str:
    best = result.record.model(result.best)
    source = f" ({citation(best.reference)})" if best.reference else ""
    chosen = f", with {words.settings(best.all_params)}" if best.all_params else ""
    return f"The best model was {best.name}{source}{chosen}."


def _ensemble(result: "Comparison") -> str:
    record, blend = result.record, result.record.ensemble
    if blend is None or len(blend.params) < 2:
        return ""
    metric, best = record.metric, record.model(result.best)
    members = listed([f"{name} ({weight:.0%})" for name, weight in blend.params.items()])
    text = (
        f"A blend of {members} has a {words.mean_of(metric)} of "
        f"{words.figure(metric.mean(blend.scores))}, against "
        f"{words.figure(metric.mean(best.scores))} for {best.name}."
    )
    if blend.holdout is not None:
        held = (words.figure(model.holdout_score) for model in (blend, best))
        text += " On the holdout it scores {}, against {}.".format(*held)
    return (
        f"{text} Its weights were learned without the rows that score it, but its members were "
        "chosen on all resamples, so it is not ranked with them."
    )
