"""How much tuning flatters a model's score in a benchmark, before and after the correction.

The truth is each model's RMSE on many new rows. Resampling is biased for any model, as it trains on
fewer rows, so the mean bias of three models that have nothing to tune is taken off.
"""

from typing import Any

import numpy as np
import pandas as pd
from optuna.distributions import IntDistribution
from sklearn.base import BaseEstimator, RegressorMixin

import benchzoo
from benchmarks.harness import markdown
from benchzoo.analysis.ranks import resampled_score

TABLES, ROWS, NEW_ROWS = 80, 100, 1500
TUNED, UNTUNED = (
    ["lasso", "pls", "knn", "cart", "guess", "projected"],
    ["ols", "guess0", "projected0"],
)


class Guess(RegressorMixin, BaseEstimator):
    """The mean, and a line that does not depend on the data. Each seed has its own."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, X: Any, y: Any) -> "Guess":
        line = np.random.default_rng(self.seed).normal(size=X.shape[1])
        self.mean_, self.coef_ = np.mean(y), 0.3 * line / np.linalg.norm(line)
        return self

    def predict(self, X: Any) -> Any:
        return self.mean_ + X @ self.coef_


class Projected(Guess):
    """Least squares on three random mixtures of the columns. Each seed has its own."""

    def fit(self, X: Any, y: Any) -> "Projected":
        mixtures = np.random.default_rng(self.seed).normal(size=(X.shape[1], 3))
        self.mean_ = np.mean(y)
        self.coef_ = mixtures @ np.linalg.lstsq(X @ mixtures, y - self.mean_)[0]
        return self


def _table(rng: np.random.Generator, rows: int, signal: float) -> pd.DataFrame:
    x = pd.DataFrame(rng.normal(size=(rows, 11))).add_prefix("x")
    return x.assign(x0=x["x0"] + signal * (x["x1"] + x["x2"] / 2 + x["x3"] * x["x4"] / 2))


def _registry() -> benchzoo.Registry:
    registry = benchzoo.default_registry().select("ols", "lasso", "knn", "cart", "pls")
    for name, estimator in (("guess", Guess), ("projected", Projected)):
        seeds = {"seed": IntDistribution(1, 10**6)}
        registry = registry.add(
            benchzoo.Model(f"{name}0", regressor=estimator(0)),
            benchzoo.Model(name, regressor=estimator(1), space=seeds),
        )
    return registry


def main() -> None:
    rng, columns = np.random.default_rng(1), {}
    for design, signal in (("noise", 0), ("signal", 1)):
        tasks = [
            {"data": _table(rng, ROWS, signal), "test": _table(rng, NEW_ROWS, signal)}
            for _ in range(TABLES)
        ]
        result = benchzoo.benchmark(
            tasks, target="x0", registry=_registry(), estimate=False, jobs=1
        )
        truth = result.scores.pivot(index="table", columns="model", values="score")
        found = {
            "plain mean": [each.leaderboard.set_index("model")["mean"] for each in result],
            "corrected": [resampled_score(each.record) for each in result],
        }
        for name, scores in found.items():
            bias = (pd.DataFrame(scores, list(result.comparisons)) - truth) / truth.mean(axis=None)
            bias = bias[TUNED].sub(bias[UNTUNED].mean(axis=1), axis=0)
            columns[f"{design}: {name}"] = [
                f"{b.mean():+.1%} ± {b.sem():.1%}" for _, b in bias.items()
            ]
    print(markdown.table(("model", *columns), zip(TUNED, *columns.values(), strict=True)))
