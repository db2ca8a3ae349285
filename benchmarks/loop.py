"""The default run against a scikit-learn loop over the same models, extrapolated from one fold."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from optuna.distributions import CategoricalDistribution, IntDistribution
from scipy import stats
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import benchzoo
from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger, Measurement
from benchmarks.harness.meter import Meter
from benchmarks.harness.options import Options
from benchmarks.harness.tables import FOLDS, SEED, Table, public

TABLES = ("auto", "concrete")
CANDIDATES = 15
REPEATS = 10
RESAMPLES = FOLDS * REPEATS


def _sampled(distribution: Any) -> Any:
    """An Optuna distribution as RandomizedSearchCV takes it."""
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    low, high, step = distribution.low, distribution.high, distribution.step
    if isinstance(distribution, IntDistribution) and distribution.log:
        return np.geomspace(low, high, min(200, high - low + 1)).round().astype(int).tolist()
    if step or low == high:
        return np.arange(low, high + (step or 1) / 2, step or 1).astype(type(low)).tolist()
    return stats.loguniform(low, high) if distribution.log else stats.uniform(low, high - low)


def _search(model: benchzoo.Model, shape: benchzoo.Shape, split: Any) -> RandomizedSearchCV:
    estimator = model.build(shape.task, model.defaults_for(shape))
    space = {name: _sampled(found) for name, found in model.space_for(shape).items()}
    if model.path:
        space[model.path.parameter] = model.path_for(shape)

    def in_pipeline(name: str) -> str:
        nested = (key for key in estimator.get_params() if f"__{key}".endswith(f"__{name}"))
        return "model__" + min(nested, key=len)

    steps = [("impute", SimpleImputer()), ("scale", StandardScaler()), ("model", estimator)]
    space = {in_pipeline(name): values for name, values in space.items()}
    return RandomizedSearchCV(
        Pipeline(steps), space, n_iter=CANDIDATES, cv=[split], refit=False, random_state=SEED
    )


def _one_fold(model: benchzoo.Model, table: Table) -> Measurement:
    X = pd.get_dummies(table.frame.drop(columns=table.target)).to_numpy(float)
    y = table.frame[table.target].to_numpy()
    held_out = pd.read_csv(table.folds_csv(REPEATS)).iloc[:, 0] == 1
    train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    classes = len(np.unique(y)) if table.task == "classification" else 0
    search = _search(model, benchzoo.Shape(len(train), X.shape[1], classes), (train, test))
    with warnings.catch_warnings(action="ignore"):
        # Imports and compiled code load here, untimed, or they would be counted a hundred times.
        search.estimator.fit(X[train], y[train]).predict(X[test])
        with Meter() as meter:
            search.fit(X, y)
    scores = search.cv_results_["mean_test_score"]
    return meter.usage | {"fits": len(scores), "failed": int(np.isnan(scores).sum())}


def _loop(table: Table, ours: Measurement, ledger: Ledger) -> list[Measurement]:
    """Over every model that our run did not skip."""
    found = []
    for model in benchzoo.default_registry():
        if ours["statuses"].get(model.name, "skipped") != "skipped":
            key = f"loop {table.name} {model.name}"
            found.append(ledger.reusable(key) or ledger.save(key, _one_fold(model, table)))
    return found


def main(options: Options) -> None:
    ledger, rows, verdicts = Ledger("loop", options), [], []
    for table in map(public, options.tables or TABLES):
        ours = sides.zoo_run(table, options.models, folds_file=table.folds_csv(REPEATS))
        ledger.save(f"benchzoo {table.name}", ours)
        folds = _loop(table, ours, ledger)
        loop = {
            name: RESAMPLES * sum(fold[name] for fold in folds)
            for name in ("cpu", "wall", "fits", "failed")
        }
        loop["megabytes"] = max(fold["megabytes"] for fold in folds)
        work = f"{len(folds)} models, {loop['fits']:,} fits, {loop['failed']:,} failed"
        rows += [
            (table.name, "the loop, extrapolated", markdown.usage(loop), work),
            (table.name, "benchzoo", markdown.usage(ours), markdown.statuses(ours)),
        ]
        measure = f"{table.name}: the loop's CPU (extrapolated) ÷ ours"
        verdicts.append(markdown.at_least(measure, loop["cpu"] / ours["cpu"], 20))
    print(ledger.heading("Against a scikit-learn loop"))
    print(markdown.table(markdown.VERDICT, verdicts))
    print(markdown.table(("table", "side", "CPU / wall / MB", "work"), rows))
    print(
        f"The loop is a Pipeline in RandomizedSearchCV with up to {CANDIDATES} candidates a model, "
        "a path's parameter sampled like any other. It ran on one fold; its times and counts are "
        f"multiplied by {RESAMPLES}."
    )
