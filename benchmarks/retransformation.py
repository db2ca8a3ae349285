"""Whether log_target predicts the mean, against the plain exponential and Duan's smearing."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

import benchzoo
from benchmarks.harness import markdown

ESTIMATORS = {"line": LinearRegression(), "forest": RandomForestRegressor(30, random_state=0)}
TABLES, ROWS, NEW_ROWS = 100, 300, 3000


def costs(rows: int, seed: int, unequal: bool) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Log-normal, with each row's true mean."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 6))).add_prefix("x")
    centre, sd = X["x0"] / 2 + X["x1"] / 4, 0.8 + 0.3 * np.tanh(X["x0"]) * unequal
    return X, np.exp(centre + sd * rng.normal(size=rows)), np.exp(centre + sd**2 / 2)


def main() -> None:
    X, y, _ = costs(ROWS, 0, False)
    registry = [benchzoo.Model(name, regressor=own) for name, own in ESTIMATORS.items()]
    result = benchzoo.compare(X, y, registry=registry, recipes="log_target", preset="quick", jobs=1)
    rows = []
    for name, estimator in ESTIMATORS.items():
        for unequal in (False, True):
            ratios = []
            for seed in range(1, TABLES + 1):
                (X, y, _), (new, _, means) = costs(ROWS, seed, unequal), costs(NEW_ROWS, 0, unequal)
                own = result.pipeline(f"{name}+log_target").fit(X, y).predict(new).mean()
                logged = clone(estimator).fit(X, np.log(y))
                plain, smear = np.exp(logged.predict(new)), y / np.exp(logged.predict(X))
                ratios.append(np.r_[own, plain.mean() * np.array([1, smear.mean()])] / means.mean())
            rows.append((name, "unequal" if unequal else "equal", *np.mean(ratios, axis=0)))
    print("## Mean prediction ÷ true mean, after fitting a logarithm\n")
    header = "model", "spread", "log_target", "plain exponential", "smearing on own rows"
    print(markdown.table(header, rows))
