"""What every entry of the catalogue promises of messy tables, prepared as a comparison does."""

from dataclasses import replace

import numpy as np
import pytest

from benchzoo.outcomes.count import FLOOR
from model_tables import MODELS, N_MESSY, OUTCOMES, STRICT, MessyTable, cases

pytestmark = STRICT
FAR_WORSE = 1.75
EXPOSED_ONLY = [kind for kind in OUTCOMES if kind != "count"]
"""Of the two kinds of count, the harder."""
# They average over neighbours or prototypes, which blurs every boundary between classes.
BLURRING = {"knn", "kernel_knn", "grnn", "som", "shrunken_centroids"}


def with_levels(frame, rng):
    """A real category and two of noise, with rare levels and levels that only new rows have."""
    group = rng.integers(4, size=len(frame))
    frame["group"] = [f"g{code}" for code in group]
    frame["ten"] = [f"t{code}" for code in rng.integers(10, size=len(frame))]
    frame["many"] = [f"m{code}" for code in rng.geometric(0.1, size=len(frame))]
    frame.loc[N_MESSY + 2 : N_MESSY + 9, "group"] = "unseen"
    return 1.5 * frame["a"] + np.array([2, -2, 1, -1])[group]


def with_skew(frame, rng):
    """Ties and long tails, and a wild value of noise among the training rows and the new."""
    n = len(frame)
    frame["a"] = np.exp(frame["a"] / 2).round(1)
    frame["cost"] = np.exp(2 * rng.normal(size=n))
    frame["count"] = rng.poisson(0.3, n).astype(float)
    frame["dose"] = np.where(rng.random(n) < 0.97, 0, np.exp(3 + rng.normal(size=n)))
    frame.loc[0, "c"], frame.loc[N_MESSY, "cost"] = 40, 10 * frame["cost"][:N_MESSY].max()
    return 3 * frame["a"] + frame["b"]


def with_new_gaps(frame, rng):
    signal = 2 * frame["a"] + frame["b"]
    frame.iloc[N_MESSY:] = frame.iloc[N_MESSY:].mask(rng.random((len(frame) - N_MESSY, 3)) < 0.15)
    return signal


def with_rare_values(frame, rng):
    frame["many"] = [f"m{code}" for code in rng.geometric(0.25, size=len(frame))]
    frame["ticked"] = (rng.random(len(frame)) < 0.03).astype(float)
    return 2 * frame["a"] + frame["b"]


def with_one_cause(frame, rng):
    return 4 * frame["a"]


@pytest.mark.parametrize("spoil", [with_levels, with_skew, with_new_gaps])
@cases(EXPOSED_ONLY)
def test_finds_the_signal_in_a_messy_table_row_by_row(model, outcome, spoil):
    table = MessyTable(model, outcome, spoil)
    assert table.error(table.path()).min() < (0.9 if outcome.classes else 0.75)
    predict = table.predictor()
    together = predict(table.new)
    assert table.error(together) < FAR_WORSE
    alone = np.concatenate([predict(table.new[i : i + 1]) for i in range(6)])
    tolerance = 1e-4 * table.split.known.values.std()
    np.testing.assert_allclose(alone, together[:6], rtol=0, atol=tolerance)


# A scale prorates the items that a row has, by its definition.
@cases(EXPOSED_ONLY, lambda model, _: model.inputs != "scaled_gaps")
def test_a_gap_that_training_never_had_does_no_more_harm_than_a_median(model, outcome):
    table = MessyTable(model, outcome, with_new_gaps)
    predict = table.predictor()
    filled = np.where(np.isnan(table.new), np.median(table.known, axis=0), table.new)
    assert table.error(predict(table.new)) < 1.1 * table.error(predict(filled))


@cases(["binary", "multiclass", "ordinal"])
def test_a_rare_class_is_never_far_worse_than_the_baseline(model, outcome):
    for spoil in (with_rare_values, with_one_cause):
        table = MessyTable(model, outcome, spoil, cuts=[0.2, 0.5, 0.96][4 - len(outcome.classes) :])
        errors = table.error(table.path())
        assert errors.max() < FAR_WORSE
    assert errors.min() < 0.9


@cases(["multiclass", "ordinal"])
def test_classes_that_lie_between_others_are_not_masked(model, outcome):
    five = replace(outcome, classes=list(range(5)))
    table = MessyTable(model, five, with_one_cause, cuts=[0.1, 0.3, 0.6, 0.85])
    path, observed = table.path(), table.split.new.values
    chosen = path[table.error(path).argmin()].argmax(axis=1)
    assert min(np.mean(chosen[observed == code] == code) for code in (1, 2, 3)) > 0.4
    assert table.error(path).min() < (0.7 if model.name in BLURRING else 0.45)


def inheriting(task):
    models = [model for model in MODELS if model.does(task) and task not in model.tasks]
    models = [model for model in models if model.needs.max_classes != 2]
    return pytest.mark.parametrize("model", models, ids=lambda model: model.name)


@inheriting("ordinal")
def test_a_classifier_serves_ordered_levels(model):
    table = MessyTable(model, OUTCOMES["ordinal"], with_one_cause, n_known=80, n_new=100)
    assert table.error(table.path()).min() < 0.75


@inheriting("count")
def test_a_regressor_serves_counts_over_an_exposure(model):
    table = MessyTable(model, OUTCOMES["exposed"], with_one_cause, n_known=80, n_new=100)
    path, known, exposure = table.path(), table.split.known, table.split.new.exposure
    assert path.min() >= 0.999 * FLOOR * known.values.sum() / known.exposure.sum()
    assert table.error(path).min() < 0.75
    predict = table.predictor()
    np.testing.assert_allclose(predict(table.new, exposure), exposure[:, None] * predict(table.new))
