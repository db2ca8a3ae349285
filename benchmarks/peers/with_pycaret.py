"""PyCaret compares its models, tunes the top three, and predicts with the best of them all."""

from typing import Any

import pandas as pd
from pycaret.classification import ClassificationExperiment
from pycaret.regression import RegressionExperiment
from timing import announce


def job(train: pd.DataFrame, test: pd.DataFrame, target: str, task: str) -> tuple[str, Any]:
    is_regression = task == "regression"
    experiment = RegressionExperiment() if is_regression else ClassificationExperiment()
    metric = "RMSE" if is_regression else "AUC"
    # Without test_data it would keep 30% of the training rows out of its search.
    experiment.setup(
        train, target=target, test_data=test, index=False, n_jobs=1, session_id=0, verbose=False
    )
    for model in experiment.compare_models(sort=metric, n_select=3, verbose=False):
        experiment.tune_model(model, optimize=metric, verbose=False)
    best = experiment.automl(optimize=metric, use_holdout=False)
    rows, name = experiment.get_config("X_test_transformed"), type(best).__name__
    if is_regression:
        return name, best.predict(rows)
    if hasattr(best, "predict_proba"):
        return name, best.predict_proba(rows)[:, 1]
    return name, best.decision_function(rows)


if __name__ == "__main__":
    announce(job)
