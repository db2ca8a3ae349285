"""FLAML searches for the given number of seconds, and predicts with its best model."""

from typing import Any

import pandas as pd
from flaml import AutoML
from timing import announce


def job(
    train: pd.DataFrame, test: pd.DataFrame, target: str, task: str, seconds: str
) -> tuple[str, Any]:
    metric = "rmse" if task == "regression" else "roc_auc"
    search = AutoML(task=task, metric=metric, n_jobs=1, seed=0, verbose=0)
    search.fit(dataframe=train, label=target, time_budget=float(seconds))
    rows = test.drop(columns=target)
    if task == "regression":
        return search.best_estimator, search.predict(rows)
    return search.best_estimator, search.predict_proba(rows)[:, 1]


if __name__ == "__main__":
    announce(job)
