"""Fit every model's chosen candidate on the development rows, and predict the held-out ones."""

from dataclasses import replace

from benchzoo.common.notes import Note
from benchzoo.common.text import listed
from benchzoo.execution.flow import Together, results_of
from benchzoo.fitting.jobs import Done, Failure, Trial
from benchzoo.record import Record
from benchzoo.run.stages.stage import Additions, Raced


def holdout(record: Record, raced: Raced, deadline: float) -> Additions:
    if record.plan.holdout is None:
        return {}
    rank, flows = {name: position for position, name in enumerate(raced.retained)}, {}
    for model in record.scored:
        trial = Trial(model.name, model.params, [model.path_value], (("holdout",),))
        priority = -1 if model.is_baseline else rank.get(model.name, len(rank))
        flows[model.name] = results_of(raced.context, [trial], priority)
    results = dict(zip(flows, (yield Together([*flows.values()], deadline)), strict=True))
    metric = raced.context.problem.metric
    models, notes = [], []
    for model in record.models:
        match results.get(model.name):
            case [Done({"predictions": predictions, "scores": scores})]:
                model = replace(model, holdout=predictions[0], holdout_score=scores[0])
                if model.cut_off is not None and metric.uses_cut_off:
                    model = replace(model, holdout_score=record.holdout_score(model, metric))
            case [Failure(_, reason)]:
                model = replace(model, holdout_failure=reason)
                message = f"{model.name} has no holdout predictions: it {reason}."
                notes.append(Note("holdout_failed", None, message))
        models.append(model)
    if late := [name for name, result in results.items() if result is None]:
        message = f"The budget left no time for the holdout of {listed(late)}."
        notes.append(Note("budget", None, message))
    return {"models": models, "notes": notes}
