"""Learn the built-in models' portfolio.json on the yardstick's development tables.

    OMP_NUM_THREADS=1 python -m benchmarks.learn_portfolio [MODEL ...]

Fits are saved in .work/ and reused, except those of the models that are named.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear
from scipy.stats import qmc

from benchmarks.harness.fits import Fits
from benchmarks.harness.ledger import Ledger, Measurement
from benchmarks.harness.options import WORK, Options
from benchmarks.harness.tables import SEED, Table, simulated
from benchmarks.harness.yardstick import cases
from benchzoo_models import Model, Shape, portfolio
from benchzoo_models.families import declared_models

DRAWS, MOST_ROWS = 14, 1000
FOR_COST_ONLY = (12_000, 20), (200, 4000), (1500, 1500)
OTHER_SIZE, OTHER_TASK = 0.5, 0.3
"""The weight of a table that differs in this way from those that a portfolio is for."""
WORST_REGRET, REGRET_PER_DOUBLED_COST = 0.2, 0.002
FIRST_DOUBT, LEAST_FIRST_GAIN = 1.5, 0.005
"""In standard errors, and as a share of the error."""
KEEP_DEFAULTS = ("mda",)
"""What does best on these tables would hide a class that lies between others."""
HEADROOM_QUANTILE = 0.9
FOLD, HOLDOUT = ("resample", 0), ("holdout",)


def positions_of(model: Model) -> list[dict[str, float]]:
    """The declared defaults, then points of a Sobol sequence."""
    names = sorted({name for k in (0, 2) for name in model.space_for(Shape(1000, 10, k))})
    if not names:
        return [{}]
    points = qmc.Sobol(len(names), rng=SEED).random(16)[: min(DRAWS, 2 + 4 * len(names))]
    return [{}, *(dict(zip(names, point.round(3).tolist(), strict=True)) for point in points)]


def _tables() -> Iterator[tuple[str, Table, Table]]:
    """What to measure, and the training and test rows."""
    for case in cases(("development",)):
        yield "cost", case.train, case.test
        train, test = (replace(t, frame=t.frame[:MOST_ROWS]) for t in (case.train, case.test))
        yield "draws", replace(train, name=f"{train.name}-cut"), test
    for rows, columns in FOR_COST_ONLY:
        for task in ("regression", "classification"):
            table = simulated(rows + 20, columns, task)
            yield "cost", *(replace(table, frame=f) for f in (table.frame[20:], table.frame[:20]))


def _measure(what: str, fits: Fits, model: Model) -> Measurement:
    trials, shape = [], fits.shape(model)
    if fits.suits(model) and what == "cost":
        fits.trial(model, {}, ("subsample", 0, 30))  # Loads its compiled code.
        trials = [fits.trial(model, {}, FOLD)]
    elif fits.suits(model) and (space := model.space_for(shape)):
        draws = [portfolio.params_at(space, each) for each in positions_of(model)]
        trials = [fits.trial(model, params, HOLDOUT) for params in draws]
    return {"shape": astuple(shape), "trials": trials, "cpu": sum(ms for _, ms in trials) / 1000}


def survey(models: list[Model], anew: list[str]) -> dict[tuple[str, str], list[Measurement]]:
    """By what was measured and the model's name, a measurement for each table that suits it."""
    ledger, found = Ledger("portfolio", Options(reuse_peers=True)), {}
    for what, train, test in _tables():
        fits = cache(partial(Fits, train, test))
        for model in models:
            key = f"{what} {train.name} {model.name}"
            known = None if model.name in anew else ledger.reusable(key)
            known = known or ledger.save(key, _measure(what, fits(), model))
            found.setdefault((what, model.name), []).extend([known] if known["trials"] else [])
    return found


def cost_weights(measured: list[Measurement]) -> list[float]:
    """Least squares, held to growth and drawn a little towards a plain law."""
    terms = np.array([portfolio.cost_terms(Shape(*each["shape"])) for each in measured], float)
    times = np.log([each["trials"][0][1] for each in measured])
    usual = np.array([0, 0.7, 0.3, 0.5, 0.3, 0, 1, 0])
    pull = 0.5 * np.diag([0, 1, 1, 1, 1, 0.1, 0.5, 0.1])
    lowest = [-np.inf, 0, 0, 0, 0, -np.inf, 0, 0]
    fit = lsq_linear(np.vstack([terms, pull]), np.r_[times, pull @ usual], (lowest, np.inf))
    return fit.x.round(2).tolist()


def regrets(measured: list[Measurement]) -> np.ndarray:
    """Tables × candidates: the log of the RMSE, or of the root Brier score, over the default's."""
    errors = np.log([[error for error, _ in each["trials"]] for each in measured])
    errors /= np.array([[2 if Shape(*each["shape"]).classes else 1] for each in measured])
    return np.clip(errors - errors[:, :1], -WORST_REGRET, WORST_REGRET)


def greedy_order(measured: list[Measurement], group: str) -> list[int]:
    """The best on average, then each next one that most lowers the best error so far."""
    (size, task), gaps = group.split(), regrets(measured)
    own = [portfolio.group_of(Shape(*each["shape"])).split() for each in measured]
    weights = np.array([OTHER_SIZE ** (s != size) * OTHER_TASK ** (t != task) for s, t in own])
    weights /= weights.sum()
    times = np.log2([[ms for _, ms in each["trials"]] for each in measured])
    # Among draws that gain nothing here, those that are good on average come first.
    surcharge = weights @ (REGRET_PER_DOUBLED_COST * times + 0.05 * gaps)
    means = weights @ gaps
    errors = np.sqrt(weights**2 @ (gaps - means) ** 2)
    # The declared defaults give way only to a clear gain.
    doubts = np.r_[0, np.maximum(FIRST_DOUBT * errors[1:], LEAST_FIRST_GAIN)]
    order = [int(np.argmin(means + doubts + weights @ times * REGRET_PER_DOUBLED_COST))]
    while left := [index for index in range(gaps.shape[1]) if index not in order]:
        best = gaps[:, order].min(axis=1)
        order.append(min(left, key=lambda i: weights @ np.minimum(best, gaps[:, i]) + surcharge[i]))
    return order


def learned(model: Model, costs: list[Measurement], draws: list[Measurement]) -> dict[str, Any]:
    shapes, by_task = [Shape(*each["shape"]) for each in draws], {}
    order = {g: greedy_order(draws, g) for g in sorted(set(map(portfolio.group_of, shapes)))}
    if model.name in KEEP_DEFAULTS:
        order = {group: [0, *filter(None, own)] for group, own in order.items()}
    for shape, each in zip(shapes, draws, strict=True):
        errors, first = [error for error, _ in each["trials"]], order[portfolio.group_of(shape)][0]
        by_task.setdefault(shape.task, []).append(1 - min(errors) / errors[first])
    return {
        "cost": cost_weights(costs),
        "headroom": {t: round(np.quantile(g, HEADROOM_QUANTILE), 3) for t, g in by_task.items()},
        "positions": positions_of(model),
        "order": order,
    }


def gains_on_left_out_tables(draws: list[Measurement], count: int) -> tuple[float, float]:
    """What `count` candidates gain on the declared defaults: in our order, and in Sobol's."""
    found = []
    for index, gaps in enumerate(regrets(draws)):
        group = portfolio.group_of(Shape(*draws[index]["shape"]))
        order = greedy_order(draws[:index] + draws[index + 1 :], group)
        found.append((gaps[order[:count]].min(), gaps[:count].min()))
    return tuple(-np.mean(found, axis=0))


def learn(anew: list[str]) -> None:
    WORK.mkdir(exist_ok=True)
    # Optional libraries keep their declared costs, so that the file is the same without them.
    models = [m for m in declared_models() if m.needs.library in ("", "xgboost", "lightgbm")]
    found = survey(models, anew)
    entries = {m.name: learned(m, found["cost", m.name], found["draws", m.name]) for m in models}
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items()]
    portfolio.FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    tuned = [found["draws", model.name] for model in models if found["draws", model.name]]
    for count in (1, 3, 5):
        ours, sobol = np.mean([gains_on_left_out_tables(each, count) for each in tuned], axis=0)
        print(f"On a left-out table the first {count} gain {ours:.2%}, and Sobol's {sobol:.2%}.")


if __name__ == "__main__":
    learn(sys.argv[1:])
