"""scikit-survival's curves for every fold of a table.

The arguments are TABLE.csv, the file for the curves, and the job's settings as JSON.
"""

import json
import sys
import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn import set_config
from sksurv import ensemble
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv


def breslow(y: Any, known: Any, new: Any, times: Any) -> Any:
    """Curves from scores of path values × rows. The library has none for the earlier stages."""
    order = np.argsort(y["time"])
    ends, top = y["time"][order], known.max(axis=1, keepdims=True)
    at_risk = np.exp(known - top)[:, order[::-1]].cumsum(axis=1)[:, ::-1]
    steps = y["event"][order] / at_risk[:, np.searchsorted(ends, ends)]
    hazards = np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))[:, ends.searchsorted(times, "right")]
    return np.exp(-np.exp(new - top)[..., None] * hazards[:, None])


def at_times(curves: Any, steps: Any, times: Any) -> Any:
    passed = np.searchsorted(steps, times, "right")
    return np.where(passed > 0, curves[:, passed - 1], 1.0)


def standardised(X: Any, new: Any) -> tuple[Any, Any]:
    centre, scale = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    return (X - centre) / scale, (new - centre) / scale


def cox_lasso(X: Any, y: Any, new: Any, job: Any) -> Any:
    (X, new), path = standardised(X, new), job["path"]
    model = CoxnetSurvivalAnalysis(
        n_alphas=len(path),
        alpha_min_ratio=path[-1],
        l1_ratio=1.0,
        fit_baseline_model=not job["by_hand"],
    ).fit(X, y)
    if job["by_hand"]:
        curves = breslow(y, (X @ model.coef_).T, (new @ model.coef_).T, job["times"])
    else:
        whole = (model.predict_survival_function(new, a, return_array=True) for a in model.alphas_)
        curves = np.array([at_times(each, model.unique_times_, job["times"]) for each in whole])
    # The path ends early once the fit stops changing.
    return curves[np.minimum(np.arange(len(path)), len(curves) - 1)]


def cox_boost(X: Any, y: Any, new: Any, job: Any) -> Any:
    (X, new), path = standardised(X, new), job["path"]
    # Ours divides its rate by the share of events, so these are steps of the same length.
    model = ensemble.ComponentwiseGradientBoostingSurvivalAnalysis(
        n_estimators=path[-1], learning_rate=min(1.0, 0.1 / y["event"].mean())
    ).fit(X, y)
    steps = np.zeros((path[-1], 1 + X.shape[1]))
    for step, learner in zip(steps, model.estimators_, strict=True):
        step[learner.component] = model.learning_rate * learner.coef_
    slopes = steps.cumsum(axis=0)[np.array(path) - 1, 1:]
    return breslow(y, slopes @ X.T, slopes @ new.T, job["times"])


def survival_forest(X: Any, y: Any, new: Any, job: Any) -> Any:
    model = ensemble.RandomSurvivalForest(
        job["trees"], min_samples_leaf=15, max_features=job["tried"], n_jobs=1, random_state=0
    ).fit(X, y)
    curves = model.predict_survival_function(new, return_array=True)
    return at_times(curves, model.unique_times_, job["times"])[None]


def cox_gbm(X: Any, y: Any, new: Any, job: Any) -> Any:
    model = ensemble.GradientBoostingSurvivalAnalysis(
        n_estimators=job["path"][-1],
        # Our leaves divide their mean residual by about the share of events.
        learning_rate=job["rate"] / y["event"].mean(),
        max_depth=job["depth"],
        min_samples_leaf=job["leaf"],
        subsample=0.5,
        random_state=0,
    ).fit(X, y)
    stages = enumerate(model.staged_predict(np.vstack([X, new])), 1)
    scores = np.array([each.copy() for trees, each in stages if trees in job["path"]])
    return breslow(y, scores[:, : len(X)], scores[:, len(X) :], job["times"])


def main(table: str, file: str, settings: str) -> None:
    set_config(assume_finite=True, skip_parameter_validation=True)
    frame, job = pd.read_csv(table), json.loads(settings)
    fit = {f.__name__: f for f in (cox_lasso, cox_boost, survival_forest, cox_gbm)}[job["model"]]
    folds = [frame.pop(name).to_numpy() for name in frame.filter(like="fold")]
    y, X = Surv.from_arrays(frame.pop("status"), frame.pop("time")), frame.to_numpy(float)
    few = np.arange(0, len(X), max(1, len(X) // 100))
    fit(X[few], y[few], X[few], job)  # Untimed, so that it does not pay for its imports.
    start, runs = time.process_time(), 0
    while not runs or time.process_time() - start < job["shortest"]:
        tests = (own == fold for own in folds for fold in np.unique(own))
        curves, runs = [fit(X[~test], y[~test], X[test], job) for test in tests], runs + 1
    cpu = (time.process_time() - start) / runs
    np.concatenate(curves, axis=None).tofile(file)
    print("\nMEASURED", json.dumps({"cpu": cpu}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
