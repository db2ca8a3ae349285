"""What every entry of the catalogue promises, checked from what it declares."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from optuna.distributions import CategoricalDistribution

from benchzoo.outcomes.outcome import Taker
from benchzoo_models.model import example_shape
from benchzoo_models.vetting import vet
from benchzoo_models.weights import accepts
from model_tables import MODELS, STRICT, Split, cases, first_candidate, simulated

pytestmark = STRICT
N_NEW = 60
AWKWARD = "tiny", "single", "wide", "collinear", "constant", "blank", "gaps", "lone"
AWKWARD_TARGETS = {"count": ["zeros"], "survival": ["at_once", "ties", "censored"]}


def spoilt(kind, outcome, target):
    """The training rows' target. In a lone one, a single row differs or has an event."""
    y, events, rows = target.values.copy(), target.events, np.arange(len(target))
    if kind == "lone" and outcome.task == "survival":
        events = rows == 0
    elif kind == "lone" and outcome.classes:
        y = np.where(y == y[0], y[y != y[0]][0], y)
        y[0] = target.values[0]
    elif kind == "lone":
        y = 3.0 * (rows == 0) if outcome.task == "count" else np.full(len(y), y[0])
    elif kind == "zeros":
        y[rows % 12 > 0] = 0
    elif kind == "at_once":
        y[::3] = 0
    elif kind == "ties":
        y = np.minimum(np.ceil(y), 2)
    elif kind == "censored":
        events = rows % 10 == 0
    return replace(target, values=y, events=events)


class Table:
    """A table that reaches the estimator itself, with no preparation and no mending of answers."""

    def __init__(self, kind, model, outcome):
        rng = np.random.default_rng(0)
        n, p = {"tiny": (9, 2), "wide": (24, 60), "single": (40, 1)}.get(kind, (130, 5))
        # A score needs more rows than a check of each prediction does.
        X = rng.normal(size=(n + (300 if kind == "plain" else N_NEW), p))
        signal = 2 * X[:, 0] + X[:, -1] + 0.4 * rng.normal(size=len(X))
        if kind == "curved":
            signal += 2 * np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3]
        if kind == "collinear":
            X[:, 1], X[:, 2] = X[:, 0], X[:, 0] - X[:, 4]
        if kind == "constant":
            X[:n, 1], X[:, 2], X[:, 3] = 0, 0, X[:, 3] > 2
        if kind == "blank":
            X[:n] = 0
        if kind == "gaps":
            X[rng.random(X.shape) < 0.15] = np.nan if model.inputs.endswith("gaps") else 0
        split = Split.of(outcome, simulated(outcome, signal, n, rng), n)
        self.split = split._replace(known=spoilt(kind, outcome, split.known))
        self.model, self.outcome, self.X, self.X_new = model, outcome, X[:n], X[n:]
        self.shape = split.shape(self.X, model)

    def _given(self, estimator):
        target = self.split.known
        if target.exposure is None:
            return self.outcome.records(target).copy(), {}
        if accepts(estimator.fit, "exposure"):
            return target.values.copy(), {"exposure": target.exposure.copy()}
        return target.values / target.exposure, {"sample_weight": target.exposure.copy()}

    def fit(self, params):
        """From new rows to the estimator's answer."""
        estimator = self.model.build(self.shape.task, params, 1)
        y, named = self._given(estimator)
        estimator.fit(self.X.copy(), y, **named)
        return lambda X: self.outcome.ask(estimator, X.copy())

    def path(self, params=(), values=None):
        params = self.model.defaults_for(self.shape) | dict(params)
        if not self.model.path:
            return self.fit(params)(self.X_new)[None]
        estimator = self.model.build(self.shape.task, params, 1)
        (y, named), values = self._given(estimator), values or self.model.path_for(self.shape)
        X, X_new, named = self.X.copy(), self.X_new.copy(), named | self.outcome.asked()
        return np.asarray(self.model.path.predictions(estimator, X, y, X_new, values, **named))

    def assert_valid(self, answers):
        width = self.shape.classes or len(self.outcome.asked().get("times", ()))
        assert answers.shape[1:] == ((N_NEW, width) if width else (N_NEW,))
        assert np.isfinite(answers).all()
        if self.shape.classes:
            assert answers.min() >= 0
            np.testing.assert_allclose(answers.sum(axis=-1), 1, atol=1e-5)
        if self.shape.task == "count":
            assert answers.min() > 0
        if self.shape.task == "survival":
            assert answers.min() >= 0 and answers.max() <= 1 and np.diff(answers).max() <= 0


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_declaration_is_whole(model):
    vet(model)
    assert model.label and model.reference
    tuned = set()
    for task in model.tasks:
        shape = example_shape(task, 200, 10)
        tuned |= set(model.space_for(shape))
        assert set(model.space_for(shape)) <= set(model.defaults_for(shape))
    assert bool(model.simplest) or not tuned
    assert {key.lstrip("-") for key in model.simplest} <= tuned | {
        model.path and model.path.parameter
    }


@cases()
def test_awkward_tables_give_valid_predictions(model, outcome):
    for kind in (*AWKWARD, *AWKWARD_TARGETS.get(outcome.task, ())):
        table = Table(kind, model, outcome)
        table.assert_valid(table.path())


@cases()
def test_corners_of_the_space_give_valid_predictions(model, outcome):
    for kind, end in itertools.product(("tiny", "wide"), (0, -1)):
        table = Table(kind, model, outcome)
        corner = {
            name: (d.choices if isinstance(d, CategoricalDistribution) else (d.low, d.high))[end]
            for name, d in model.space_for(table.shape).items()
        }
        table.assert_valid(table.path(corner))


@cases()
def test_a_prediction_depends_on_the_seed_and_its_own_row_alone(model, outcome):
    table = Table("gaps", model, outcome)
    params = first_candidate(model, table.shape)
    predict = table.fit(params)
    together = predict(table.X_new)
    np.testing.assert_array_equal(together, table.fit(params)(table.X_new))
    alone = np.concatenate([predict(table.X_new[i : i + 1]) for i in range(4)])
    np.testing.assert_allclose(alone, together[:4], rtol=1e-5, atol=1e-6)


@cases()
def test_beats_the_baseline_on_a_plain_signal(model, outcome):
    table = Table("plain", model, outcome)
    answers = table.path()
    present = outcome.for_estimator(table.split.known, Taker(outcome.task, bool)).present
    outputs = outcome.from_estimator(answers, answers.shape[:2], present)
    assert table.split.error(outputs).min() < 0.75


@cases(where=lambda model, _: model.path)
def test_path_equals_separate_fits(model, outcome):
    table = Table("curved", model, outcome)
    params, values, whole = (
        model.defaults_for(table.shape),
        model.path_for(table.shape),
        table.path(),
    )
    assert len(whole) == len(values)
    tolerance = 2e-3 * (table.split.known.values.std() if whole.ndim == 2 else 1)
    for index in {0, len(values) // 2, len(values) - 1}:
        separate = table.fit(params | {model.path.parameter: values[index]})(table.X_new)
        np.testing.assert_allclose(whole[index], separate, atol=tolerance, rtol=0)
        part = table.path(values=[values[index]])
        np.testing.assert_allclose(part[0], separate, atol=tolerance, rtol=0)
