"""Simulated tables of every kind of outcome, for the contract that every model must keep."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchzoo.fitting.workflow import Workflow
from benchzoo.io.schema import Schema
from benchzoo.outcomes.count import Count
from benchzoo.outcomes.ordinal import Ordinal
from benchzoo.outcomes.survival import Survival
from benchzoo.outcomes.target import Target, exposed
from benchzoo.preprocess.recipes import Rows
from benchzoo_models import Shape, default_registry
from support import outcome_with

STRICT = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")
MODELS = [model for model in default_registry() if not model.needs.missing(model.tasks[0])]
OUTCOMES = {
    "continuous": outcome_with(0),
    "binary": outcome_with(2),
    "multiclass": outcome_with(3),
    "ordinal": Ordinal("y", [0, 1, 2, 3]),
    "count": Count("y"),
    "exposed": Count("y", exposure="years"),
    "survival": Survival("y", horizons=(0.0, 1.0, 1e6), grid=tuple(np.linspace(0, 2, 9))),
}
N_MESSY = 240


def cases(kinds=OUTCOMES, where=lambda model, outcome: True):
    """Parametrises a test by each model, and each of these kinds that it has an estimator for."""
    found = [
        pytest.param(model, OUTCOMES[kind], id=f"{model.name}-{kind}")
        for model in MODELS
        for kind in kinds
        if OUTCOMES[kind].task in model.tasks
        and len(OUTCOMES[kind].classes) <= (model.needs.max_classes or np.inf)
        and where(model, OUTCOMES[kind])
    ]
    return pytest.mark.parametrize(("model", "outcome"), found)


def simulated(outcome, signal, n_known, rng, cuts=None):
    """A target that rises with the signal. `cuts` are the cumulative shares of the classes."""
    if classes := len(outcome.classes):
        shares = np.arange(1, classes) / classes if cuts is None else cuts
        return Target(np.searchsorted(np.quantile(signal[:n_known], shares), signal))
    middle, upper = np.quantile(signal, [0.5, 0.84])
    # Levelled off, so that no one row's rate decides a score.
    score = 12 * expit((signal - middle) / (upper - middle) / 3) - 6
    if outcome.task == "count":
        exposure = rng.lognormal(0, 0.7, len(signal)) if outcome.exposure else None
        rates = exposed(2 * np.exp(0.8 * score)[:, None], exposure)[:, 0]
        return Target(1.0 * rng.poisson(rates), exposure=exposure)
    if outcome.task == "survival":
        times, ends = np.exp(-score) * rng.weibull(4, len(score)), rng.uniform(0, 6, len(score))
        return Target(np.minimum(times, ends), events=times <= ends).censored_as()
    return Target(1000 + 50 * signal)


class Split(NamedTuple):
    outcome: object
    known: Target
    new: Target

    @classmethod
    def of(cls, outcome, target, n_known):
        return cls(outcome, target.take(slice(n_known)), target.take(slice(n_known, None)))

    def shape(self, X, model):
        return Shape(*X.shape, len(self.outcome.classes), model.serving(self.outcome.task))

    def error(self, outputs):
        """Of predictions for one unit of exposure, as a share of the baseline's."""
        assert np.isfinite(outputs).all()
        constant = self.new.constant(self.outcome.constants(self.known)[0][1])
        found, baseline = (
            self.outcome.row_loss(self.new, p).mean(axis=-1)
            for p in (exposed(outputs, self.new.exposure), constant)
        )
        return found / baseline


def first_candidate(model, shape):
    params = model.defaults_for(shape)
    if values := model.path_for(shape):
        params[model.path.parameter] = values[len(values) // 2]
    return params


class MessyTable:
    """A table that reaches the model as a fold of a comparison does.

    `spoil(frame, rng)` adds to three normal columns, or changes them, and returns the signal.
    """

    def __init__(self, model, outcome, spoil, cuts=None, n_known=N_MESSY, n_new=400):
        rng = np.random.default_rng(11)
        frame = pd.DataFrame(rng.normal(size=(n_known + n_new, 3)), columns=["a", "b", "c"])
        signal = np.asarray(spoil(frame, rng)) + 0.5 * rng.normal(size=len(frame))
        target = simulated(outcome, signal, n_known, rng, cuts)
        if outcome.task == "regression":
            target = replace(target, values=1e6 + 50 * signal)
        self.split, self.schema = Split.of(outcome, target, n_known), Schema.of(frame[:n_known])
        self.known, self.new = np.split(self.schema.matrix(frame), [n_known])
        self.model, self.workflow = model, Workflow(model, outcome.task)
        self.training = self.prepared(self.known, self.split.known)
        self.shape, self.error = self.split.shape(self.training.X, model), self.split.error

    def prepared(self, values, target):
        return self.workflow.prepare(self.schema, self.split.outcome, Rows(values), target)

    def predictor(self):
        """From raw rows to the predictions of the first candidate."""
        params, path = first_candidate(self.model, self.shape), self.model.path
        fit = self.workflow.fit(self.training, params, path and params[path.parameter], 1)
        return lambda rows, exposure=None: fit.predict(Rows(rows, exposure=exposure))

    def path(self):
        new, values = self.training.recipe(Rows(self.new)), self.model.path_for(self.shape)
        params = self.model.defaults_for(self.shape)
        return self.workflow.predict_path(self.training, new, params, values or [None], 1)
