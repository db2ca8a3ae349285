"""`--reduce`: the best model with the fewest variables that do as well."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchzoo.analysis.cut_offs import CutOffs
from benchzoo.analysis.estimate import Estimator
from benchzoo.analysis.out_of_fold import OutOfFold
from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.execution.flow import Together, results_of
from benchzoo.fitting.elimination import VariableElimination
from benchzoo.fitting.jobs import Done
from benchzoo.metrics.metric import Metric
from benchzoo.record import ModelRecord, Record, Reduction
from benchzoo.run.stages.stage import Additions, Raced

ONE_BY_ONE, ALL_AT_ONCE = 15, 100
"""Variables go singly up to the first, by quarters up to the second, and then by halves."""
MOST_REPEATS, ALLOWANCE_MS = 3, 30_000


def sizes_from(count: int) -> tuple[int, ...]:
    sizes = [count]
    while (last := sizes[-1]) > 1:
        share = 0.5 if last > ALL_AT_ONCE else 0.75
        sizes.append(max(ONE_BY_ONE, int(share * last)) if last > ONE_BY_ONE else last - 1)
    return tuple(sizes)


def reduction(record: Record, raced: Raced, deadline: float) -> Additions:
    if not record.settings.reduce:
        return {}
    best, plan, sources = record.model(raced.retained[0]), record.plan, record.task.sources
    # New rows bring the target's past in any case.
    names = [name for name in dict.fromkeys(sources.values()) if name != record.task.outcome.name]
    if best.is_baseline or not names:
        return _not_made("no model with predictors to drop does better than the baselines")
    owners, sizes = pd.Index(names).get_indexer([*sources.values()]), sizes_from(len(names))
    cost = raced.contest.races[best.name].cost * len(sizes)
    ends = [end for end in plan.repeat_ends[:MOST_REPEATS] if end * cost <= ALLOWANCE_MS]
    splits = [("resample", index) for index in range(max([plan.one_pass, *ends]))]
    jobs = [
        VariableElimination(best.name, best.params, [best.path_value], (split,), sizes, owners)
        for split in [*splits, ("all",) if plan.holdout is None else ("holdout",)]
    ]
    (results,) = yield Together([results_of(raced.context, jobs)], deadline)
    if results is None:
        return _not_made("the budget left no time for it")
    if failures := [result for result in results if not isinstance(result, Done)]:
        return _not_made(f"with fewer variables {best.name} {failures[0].reason}")
    *folds, whole = (result.value for result in results)
    return {"reduction": _chosen(record, raced.context.problem.metric, best, names, folds, whole)}


def _not_made(why: str) -> dict[str, list[Note]]:
    return {"notes": [Note("no_reduction", None, f"--reduce gave no result: {why}.")]}


def _chosen(
    record: Record, metric: Metric, best: ModelRecord, names: list[str], folds: list, whole: dict
) -> Reduction:
    """The smallest size within one standard error of the best one."""
    sizes, cut_offs = sizes_from(len(names)), CutOffs(record.task, record.plan)
    predictions = np.concatenate([fold["predictions"] for fold in folds], axis=1)
    scores = [cut_offs.scores(own, metric) for own in predictions]
    observed = record.task.target.take(cut_offs.rows[: predictions.shape[1]])
    # Pooled, as the estimate is: a mean over folds would let a small group count as a large one.
    scored = (OutOfFold.of(record).as_pooled(own, metric) for own in predictions)
    pooled = np.array([metric.score(observed, own) for own in scored])
    means = np.nan_to_num(metric.sign * pooled, nan=np.inf)
    limit = means.min() + _standard_error(record, scores[means.argmin()])
    index = int(np.flatnonzero(means <= limit)[-1])
    model = replace(best, scores=scores[index], predictions=predictions[index], holdout=None)
    model = cut_offs.given_to(replace(model, holdout_score=np.nan, tried=[]))
    if record.plan.holdout is not None:
        model = replace(model, holdout=whole["predictions"][index])
        model = replace(model, holdout_score=record.holdout_score(model, metric))
    estimator, rows = Estimator(record, metric, best), []
    optimism = _optimism(estimator, model, predictions)
    for size, own, score in zip(sizes, predictions, pooled, strict=True):
        mean = float(np.clip(score + metric.sign * optimism, *metric.bounds))
        variables = ",".join(names[variable] for variable in whole["order"][:size])
        rows.append(
            (size, variables, mean, *estimator.interval_of(own, mean), size == sizes[index])
        )
    table = pd.DataFrame(
        rows[::-1], columns=["n_variables", "variables", "mean", "low", "high", "chosen"]
    )
    kept = np.concatenate([fold["order"][: sizes[index]] for fold in folds])
    shares = np.bincount(kept, minlength=len(names)) / len(folds)
    ranked = pd.DataFrame({"variable": names, "share": shares}).iloc[whole["order"]]
    variables = ranked["variable"][: sizes[index]].tolist()
    ranked = ranked.sort_values("share", ascending=False, kind="stable", ignore_index=True)
    return Reduction(table, ranked, variables, model, optimism)


def _standard_error(record: Record, scores: Array) -> float:
    """Repeats add no rows, so it is that of one."""
    defined = scores[~np.isnan(scores)]
    count = min(len(defined), record.plan.one_pass)
    return float(defined.std(ddof=1) / np.sqrt(count)) if count > 1 else 0.0


def _optimism(estimator: Estimator, reduced: ModelRecord, rivals: Array) -> float:
    """That of the best model, and at least all that the chosen size seems to gain on it.

    So a reduced model is never said to do better than the one that it came from.
    """
    record, metric, best = estimator.record, estimator.metric, estimator.best
    gain = metric.sign * (estimator.pooled(best) - estimator.pooled(reduced))
    of_size = max(0, gain, estimator.optimism_of(reduced, rivals) if record.estimate else 0)
    return float(of_size + ((record.estimate and record.estimate.optimism) or 0))
