"""A row of weight 3 counts as three rows, in the preparation and in every model.

Distances from the fit to repeated rows are shares of the way from there to the unweighted fit.
A model must match that fit at the same seed, unless it is listed here.
"""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

from benchzoo.fitting.workflow import NO_WEIGHTS, Workflow
from benchzoo.preprocess.recipes import Rows
from benchzoo_models import Model, default_registry
from benchzoo_models.weights import takes_weights
from model_tables import MODELS, OUTCOMES, STRICT, MessyTable, cases

pytestmark = STRICT
ZOO = default_registry()
SMALLER = {"n_trees": 20, "n_rules": 40, "n_estimators": 5, "n_networks": 2, "n_bags": 2}

EXACT = 1e-5
LOOSER = {
    # The dual solver stops at a tolerance.
    **dict.fromkeys(["svm_linear", "svm_poly", "svm_rbf", "svm_laplace"], 3e-3),
    # Rounding chooses between equally good offsets, or cuts.
    **dict.fromkeys(["nu_svm", "random_forest", "conditional_forest", "poisson_forest"], 0.08),
    # Rounding decides which local optimum the greedy search reaches, with weights or without.
    **dict.fromkeys(["rvm_poly", "rvm_rbf"], 0.5),
    # Training magnifies the rounding of single precision.
    **dict.fromkeys(["nnet", "averaged_nnet", "pca_nnet", "bagged_nnet"], 0.08),
    # Their samplers draw other random numbers, and their means have that Monte Carlo error.
    **dict.fromkeys(["bayes_lasso", "spike_slab"], 0.15),
}
# By model, or by model and kind. They draw other random numbers than for repeated rows, or their
# rounding leads to another optimum as a seed does.
RANDOM = {
    *("bagged_mars", "adaboost-continuous", "bayes_nnet"),
    *("xgboost", "poisson_xgboost", "xgboost_cox", "xgboost_aft"),
    *("lightgbm-continuous", "dart-continuous", "linear_leaf_boosting-continuous"),
    *("poisson_forest-exposed", "poisson_gbm-exposed"),
}
APPROXIMATE = {
    # LightGBM's least leaf counts each row at the mean weight, unless the loss is squared error.
    **dict.fromkeys(["lightgbm", "dart", "linear_leaf_boosting", "poisson_lightgbm"], 0.35),
    # A row's copies are in one batch, so the steps are noisier and an early epoch has fitted less.
    **dict.fromkeys(["mlp", "autoencoder_mlp"], 0.5),
    "mlp-continuous": 0.8,
    # A row is left out whole, where repeated rows would tell each other their target.
    **dict.fromkeys(["catboost", "rbf_network-binary", "rbf_network-multiclass"], 0.35),
    **dict.fromkeys(["elm-binary", "elm-multiclass"], 0.6),
}
INNER_FOLDS = 0.35
"""Likewise for the folds that set a classifier's probabilities. Without them it must match."""


def with_gaps_and_levels(frame, rng):
    group = rng.integers(3, size=len(frame))
    signal = frame["a"] + np.sin(2 * frame["b"]) + group
    frame["group"] = [f"g{code}" for code in group]
    frame.loc[rng.random(len(frame)) < 0.1, "b"] = np.nan
    return signal + 2.5 * rng.normal(size=len(frame))


def distance(ours, theirs):
    return np.sqrt(np.mean((ours - theirs) ** 2))


def bias(ours, theirs):
    """The distance between the means of two sets of fits, less what their seeds explain."""
    noise = sum(fits.var(axis=0, ddof=1).mean() / len(fits) for fits in (ours, theirs))
    return np.sqrt(max(0, distance(ours.mean(axis=0), theirs.mean(axis=0)) ** 2 - noise))


class Weighing:
    """One table three ways. The heavy rows are those that tie the target to a column of noise."""

    def __init__(self, model, outcome, n_known=70):
        table = MessyTable(model, outcome, with_gaps_and_levels, n_known=n_known, n_new=40)
        values, target = table.known, table.split.known
        level = target.values if outcome.task == "ordinal" else outcome.proxy(target)[:, -1]
        is_heavy = (level > level.mean()) == (values[:, 2] > 0)
        copies = np.where(is_heavy, 4 + np.arange(n_known) % 3, 1)
        rows = np.arange(n_known).repeat(copies)
        self.weighted = table.prepared(values, replace(target, weights=1.0 * copies))
        self.repeated = table.prepared(values[rows], target.take(rows))
        self.unweighted, self.workflow, self.new = table.training, table.workflow, Rows(table.new)
        shape, own = table.split.shape(self.repeated.X, model), parameters(model, outcome)
        path = model.path_for(shape) or [None]
        self.values = list(dict.fromkeys([path[len(path) // 4], path[len(path) // 2]]))
        self.params = model.defaults_for(shape) | {k: v for k, v in SMALLER.items() if k in own}

    def path(self, training, seed=1):
        new = training.recipe(self.new)
        return self.workflow.predict_path(training, new, self.params, self.values, seed)

    def fit(self, training):
        return self.workflow.fit(training, self.params, self.values[-1], 1).predict(self.new)

    def by_seed(self, count):
        """Weighted, repeated and unweighted paths, each from seeds of its own."""
        trainings = enumerate((self.weighted, self.repeated, self.unweighted))
        return [np.array([self.path(t, count * i + s) for s in range(count)]) for i, t in trainings]


def parameters(model, outcome):
    return model.build(outcome.task, {}).get_params()


def listed_as(model, outcome, names):
    kind = next(kind for kind, own in OUTCOMES.items() if own is outcome)
    return next((name for name in (f"{model.name}-{kind}", model.name) if name in names), None)


def is_random(model, outcome):
    return listed_as(model, outcome, RANDOM)


def is_approximate(model, outcome):
    return listed_as(model, outcome, APPROXIMATE) and not is_random(model, outcome)


def is_exact(model, outcome):
    is_listed = listed_as(model, outcome, {*RANDOM, *APPROXIMATE, "ebm"})
    return not is_listed and takes_weights(model, outcome.task)


def test_a_model_takes_weights_or_is_kept_out_of_a_weighted_comparison():
    weighted = [replace(outcome, weights="w") for outcome in OUTCOMES.values()]
    refusing = {
        model.name
        for model in MODELS
        for outcome in weighted
        if model.does(outcome.task) and Workflow(model).obstacle(outcome) == NO_WEIGHTS
    }
    assert refusing <= {"cubist", "tabpfn", "tabicl"}
    assert len(MODELS) - len(refusing) >= 60


def test_a_model_that_cannot_take_weights_is_never_fitted_without_them():
    weighing = Weighing(Model("mine", regressor=KNeighborsRegressor()), OUTCOMES["continuous"])
    with pytest.raises(TypeError, match=NO_WEIGHTS):
        weighing.fit(weighing.weighted)


@cases(where=is_exact)
def test_whole_weights_give_the_fit_to_repeated_rows(model, outcome):
    weighing = Weighing(model, outcome)
    if "folds" in parameters(model, outcome):
        weighing.params["folds"] = 0
    repeated = weighing.path(weighing.repeated)
    way = distance(weighing.path(weighing.unweighted), repeated)
    assert way > 0.05 * repeated.std()
    tolerance = way * LOOSER.get(model.name, EXACT)
    assert distance(weighing.path(weighing.weighted), repeated) < tolerance
    if model.path:
        assert distance(weighing.fit(weighing.weighted), repeated[-1]) < tolerance


def assert_fit_is_on_the_path(weighing):
    if weighing.workflow.model.path:
        path = weighing.path(weighing.weighted)
        assert distance(weighing.fit(weighing.weighted), path[-1]) < 1e-3 * path.std()


@cases(where=is_random)
def test_a_random_fit_differs_from_that_to_repeated_rows_as_seeds_do(model, outcome):
    weighing = Weighing(model, outcome)
    # Their seeds differ by nearly as much as the weights change.
    count = 12 if model.name in ("adaboost", "bagged_mars") else 5
    weighted, repeated, unweighted = weighing.by_seed(count)
    between_seeds = np.sqrt(2 * repeated.var(axis=0, ddof=1).mean())
    assert distance(weighted[:, None], repeated) < 1.3 * between_seeds
    assert bias(weighted, repeated) < 0.35 * bias(unweighted, repeated)
    assert_fit_is_on_the_path(weighing)


def assert_near(weighing, share):
    weighted, repeated, unweighted = weighing.by_seed(3)
    assert bias(weighted, repeated) < share * bias(unweighted, repeated)
    assert_fit_is_on_the_path(weighing)


@cases(where=is_approximate)
def test_an_approximate_fit_is_near_that_to_repeated_rows(model, outcome):
    assert_near(Weighing(model, outcome, 300), APPROXIMATE[listed_as(model, outcome, APPROXIMATE)])


@cases(["continuous"], lambda model, _: model.name in ("mlp", "autoencoder_mlp"))
def test_a_network_that_has_converged_has_the_fit_to_repeated_rows(model, outcome):
    weighing = Weighing(model, outcome)
    weighing.params, weighing.values = {"hidden_layers": 1, "hidden_units": 8, "decay": 20}, [300]
    assert_near(weighing, 0.1)


@cases(["binary"], lambda model, outcome: parameters(model, outcome).get("folds"))
def test_inner_folds_of_whole_rows_leave_a_fit_near_that_to_repeated_rows(model, outcome):
    assert_near(Weighing(model, outcome, 300), INNER_FOLDS)


@cases(where=lambda model, _: model.name == "ebm")
def test_early_stopping_on_whole_rows_finds_the_effect_that_the_weights_make(model, outcome):
    """On repeated rows it would not stop, so another additive model's fit to them is the truth."""

    def effect(weighing, training):
        raised, lowered = (weighing.new.values.copy() for _ in range(2))
        raised[:, 2], lowered[:, 2] = 1, -1
        fit = weighing.workflow.fit(getattr(weighing, training), weighing.params, None, 1)
        return (fit.predict(Rows(raised)) - fit.predict(Rows(lowered)))[:, -1].mean()

    ours, theirs = (Weighing(own, outcome, 300) for own in (model, ZOO["gam"]))
    truth = effect(theirs, "repeated")
    assert abs(effect(ours, "weighted") - truth) < 0.4 * abs(effect(ours, "unweighted") - truth)
