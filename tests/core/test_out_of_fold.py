"""Rows of different groups are ranked together, though each group had a fit of its own."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import auc, roc_auc_score

from benchzoo.analysis import assessed
from benchzoo.analysis.out_of_fold import OutOfFold
from benchzoo.report.outcomes import binary
from support import survival_table

OPTIONS = {"metric": "roc_auc", "models": "ridge", "preset": "quick"}


def sites(count, rows, seed):
    rng, site = np.random.default_rng(seed), np.repeat(np.arange(count), rows)
    x = pd.DataFrame(rng.normal(size=(len(site), 4))).add_prefix("x")
    risks = expit(0.6 * x["x0"] + rng.normal(size=count)[site] - 1)
    return x.assign(site=[f"s{n}" for n in site], y=1 * (rng.random(len(site)) < risks))


@pytest.fixture(scope="module")
def runs(compare):
    options = OPTIONS | {"group": "site", "folds": 6, "estimate": True}
    return [compare(sites(6, 80, seed), **options) for seed in range(8)]


def test_the_pooled_auc_is_that_of_new_groups(runs):
    new, found = sites(500, 4, 99), []
    for result in runs:
        own, risks = result.predictions("ridge"), result.fit("ridge").predict_proba(new)[:, 1]
        plain = roc_auc_score(own["observed"], own["probability_1"])
        found.append(np.array([plain, result.estimate.uncorrected]) - roc_auc_score(new.y, risks))
    plain, pooled = np.mean(found, axis=0)
    assert plain < -0.08 and abs(pooled) < 0.03


def test_the_curve_has_the_area_of_the_table(runs):
    record = runs[0].record
    own = assessed.resampled(record, record.model("ridge"))
    curve = next(binary.charts([own], "", 0)).numbers
    false, true = (curve.filter(like=name).squeeze() for name in ("false", "true"))
    assert auc(false, true) == pytest.approx(runs[0].estimate.uncorrected)


@pytest.mark.parametrize("follows", [0, 0.5, 0.98, 1])
def test_a_model_that_ignores_the_predictors_gains_nothing(runs, follows):
    for record in (result.record for result in runs):
        shares, rows = record.model("baseline").predictions, record.plan.tested_rows(6)
        ranked = OutOfFold.of(record).as_pooled(follows * shares + (1 - follows) / 2, record.metric)
        assert roc_auc_score(record.task.target.values[rows], ranked[:, 0]) <= 0.5


def test_nor_does_it_in_survival(compare):
    frame = survival_table(180).assign(site=np.arange(180) % 6)
    frame["y"] *= 1.5 ** frame["site"]
    options = {"event": "status", "group": "site", "metric": "c_index", "models": "cox"}
    record = compare(frame, **options).record
    risks, target = record.model("baseline").predictions, record.task.target
    ranked = OutOfFold.of(record).as_pooled(0.99 * risks, record.metric)
    assert record.metric.score(target.take(record.plan.tested_rows(6)), ranked) <= 0.5


def test_without_groups_the_auc_is_scikit_learns(compare):
    result = compare(sites(6, 40, 0), drop="site", estimate=True, **OPTIONS)
    own = result.predictions("ridge")
    assert result.estimate.uncorrected == pytest.approx(
        roc_auc_score(own["observed"], own["probability_1"])
    )
