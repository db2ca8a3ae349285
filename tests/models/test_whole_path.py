"""Paths whose penalties are solved together, against one fit at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchzoo_models.estimators.counts.penalised import PoissonElasticNetRegressor
from benchzoo_models.estimators.solvers.whole_path import PathSolver
from benchzoo_models.estimators.survival.base import FollowUp, survival_target
from benchzoo_models.estimators.survival.partial_likelihood import (
    log_baseline_hazard,
    proportional_curves,
    risk_sets,
)
from benchzoo_models.estimators.survival.penalised_cox import CoxLasso

pytestmark = pytest.mark.filterwarnings("error")
RATIOS, TIMES = np.geomspace(1, 1e-3, 12), np.array([0, 0.3, 1, 2])


@pytest.fixture
def unsolved(monkeypatch):
    """How many penalties each joint attempt left to Newton's method."""
    found, together = [], PathSolver._together

    def counted(*arguments):
        found.append(len(left := together(*arguments)))
        return left

    monkeypatch.setattr(PathSolver, "_together", counted)
    return found


def test_a_cox_path_is_solved_together_among_ties_and_weights(unsolved):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(200, 6)), rng.choice([0.4, 1, 3], 200)
    y = survival_target(rng.exponential(np.exp(X[:, 0])).round(1), rng.random(200) < 0.7)
    path = CoxLasso().predict_path(X, y, X, RATIOS, times=TIMES, sample_weight=weights)
    alone = [CoxLasso(ratio).fit(X, y, weights).predict_survival(X, TIMES) for ratio in RATIOS]
    assert_allclose(path, alone, atol=1e-7)
    assert unsolved == [0] and not np.ptp(path[0], axis=0).any()


@pytest.mark.parametrize(("effect", "falls_back"), [(0.5, False), (4, True)])
def test_a_poisson_path_is_right_whether_or_not_joint_steps_reach_it(unsolved, effect, falls_back):
    rng = np.random.default_rng(0)
    X, exposure = rng.normal(size=(200, 6)), rng.uniform(0.5, 2, 200)
    y = rng.poisson(exposure * np.exp(effect * (X[:, 0] - X[:, 1])))
    model = PoissonElasticNetRegressor
    path = model().predict_path(X, y, X, RATIOS, exposure=exposure)
    alone = [model(ratio).fit(X, y, exposure=exposure).predict(X) for ratio in RATIOS]
    assert_allclose(path, alone, rtol=1e-6)
    assert [left > 0 for left in unsolved] == [falls_back]


def test_curves_do_not_depend_on_the_size_of_the_scores():
    rng = np.random.default_rng(0)
    time, event = rng.exponential(size=60).round(1), rng.random(60) < 0.7
    sets = risk_sets(FollowUp(time, event, rng.choice([0, 0.4, 1, 3], 60)))
    scores = rng.normal(size=(3, 60))
    small, large = (
        proportional_curves(log_baseline_hazard(sets, each, TIMES), each)
        for each in (scores, scores + 1000)
    )
    assert_allclose(small, large, atol=1e-11)
