"""Regression models of the time to an event."""

from typing import Any

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from benchzoo_models.declaring import BEST_COLUMNS, log_spaced
from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Needs, Path, Shape

_SIMON = (
    "Simon, Friedman, Hastie and Tibshirani (2011). Regularization paths for Cox's proportional "
    "hazards model via coordinate descent. Journal of Statistical Software 39(5), 1–13."
)
_UNPENALISED = Needs(max_columns=500, instead="cox_ridge")
_GAM_COLUMNS = 100
"""Each round inverts a matrix with a row for every knot of every column."""


def _lasso_ratios(shape: Shape) -> list[float]:
    # With few rows to a column, the fit orders every event long before the penalty vanishes.
    return log_spaced(1, 0.02 if shape.rows < 4 * shape.columns else 1e-3, 25)


def _ridge_ratios(shape: Shape) -> list[float]:
    return log_spaced(30, 1e-3 if shape.rows < 4 * shape.columns else 1e-5, 25)


def _gam_cost(shape: Shape) -> float:
    columns = min(shape.columns, _GAM_COLUMNS) / 10
    return 2 + shape.rows / 1000 * (2 * columns + columns**2) + 0.15 * columns**3


def _failure_time(estimator: str) -> dict[str, Any]:
    return {
        "family": "linear",
        "survival": Lazy(f".survival.parametric:{estimator}"),
        "needs": _UNPENALISED,
        "cost": 1,
        "reference": "Wei (1992). The accelerated failure time model: a useful alternative to the "
        "Cox regression model in survival analysis. Statistics in Medicine 11, 1871–1879.",
    }


MODELS = [
    Model(
        "cox",
        family="linear",
        label="Cox proportional hazards",
        aliases=("coxph",),
        survival=Lazy(".survival.cox:CoxRegression"),
        needs=_UNPENALISED,
        cost=1,
        promising=True,
        reference="Cox (1972). Regression models and life-tables. Journal of the Royal "
        "Statistical Society B 34, 187–220.\n"
        "Efron (1977). The efficiency of Cox's likelihood function for censored data. Journal of "
        "the American Statistical Association 72, 557–565.",
    ),
    Model(
        "cox_ridge",
        family="linear",
        label="Cox model with a ridge penalty",
        survival=Lazy(".survival.penalised_cox:CoxRidge"),
        path=Path("penalty_ratio", _ridge_ratios),
        simplest=("-penalty_ratio",),
        cost=6,
        reference="Verweij and van Houwelingen (1994). Penalized likelihood in Cox regression. "
        "Statistics in Medicine 13, 2427–2436.",
    ),
    Model(
        "cox_lasso",
        family="linear",
        label="Cox model with a lasso penalty",
        survival=Lazy(".survival.penalised_cox:CoxLasso"),
        path=Path("penalty_ratio", _lasso_ratios),
        simplest=("-penalty_ratio",),
        cost=6,
        reference="Tibshirani (1997). The lasso method for variable selection in the Cox model. "
        f"Statistics in Medicine 16, 385–395.\n{_SIMON}",
    ),
    Model(
        "cox_elastic_net",
        family="linear",
        label="Cox model with an elastic net penalty",
        survival=Lazy(".survival.penalised_cox:CoxElasticNet"),
        space={"l1_ratio": FloatDistribution(0.05, 0.95)},
        defaults={"l1_ratio": 0.5},
        portfolio=[{"l1_ratio": 0.1}, {"l1_ratio": 0.9}],
        path=Path("penalty_ratio", _lasso_ratios),
        simplest=("-penalty_ratio", "-l1_ratio"),
        candidates=3,
        headroom=0.03,
        cost=6,
        promising=True,
        reference=_SIMON,
    ),
    Model(
        "cox_boost",
        family="linear",
        label="Componentwise boosted Cox model",
        survival=Lazy(".survival.componentwise:ComponentwiseCox"),
        path=Path("n_steps", np.geomspace(1, 400, 22).round().astype(int).tolist()),
        simplest=("n_steps",),
        cost=12,
        reference="Bühlmann and Hothorn (2007). Boosting algorithms: regularization, prediction "
        "and model fitting. Statistical Science 22, 477–505.",
    ),
    Model("weibull", label="Weibull accelerated failure times", **_failure_time("WeibullAFT")),
    Model(
        "lognormal",
        label="Log-normal accelerated failure times",
        **_failure_time("LogNormalAFT"),
    ),
    Model(
        "loglogistic",
        label="Log-logistic accelerated failure times",
        **_failure_time("LogLogisticAFT"),
    ),
    Model(
        "royston_parmar",
        family="linear",
        label="Royston–Parmar spline model",
        survival=Lazy(".survival.parametric:RoystonParmar"),
        space={
            "n_knots": IntDistribution(1, 4),
            "link": CategoricalDistribution(["hazard", "odds", "normal"]),
        },
        defaults={"n_knots": 2, "link": "hazard"},
        portfolio=[{"link": "odds"}, {"link": "normal"}, {"n_knots": 4}],
        simplest=("n_knots",),
        needs=_UNPENALISED,
        candidates=4,
        headroom=0.03,
        cost=1.5,
        reference="Royston and Parmar (2002). Flexible parametric proportional-hazards and "
        "proportional-odds models for censored survival data, with application to prognostic "
        "modelling and estimation of treatment effects. Statistics in Medicine 21, 2175–2197.",
    ),
    Model(
        "cox_gam",
        family="mars",
        label="Additive Cox model",
        survival=Lazy(".survival.additive_cox:CoxGAM"),
        space={
            "n_knots": IntDistribution(4, 10),
            "gamma": FloatDistribution(1, 4, log=True),
            "select": CategoricalDistribution([True, False]),
        },
        defaults={"n_knots": 6, "gamma": 1.4, "select": False},
        portfolio=[{"select": True}, {"gamma": 2.5}],
        simplest=("-gamma", "n_knots"),
        needs=Needs(max_cells=3_000_000, best_columns=_GAM_COLUMNS, instead="cox_elastic_net"),
        candidates=4,
        headroom=lambda shape: 0.04 if shape.rows > 20 * shape.columns else 0.3,
        cost=_gam_cost,
        promising=True,
        reference="Hastie and Tibshirani (1986). Generalized additive models. Statistical Science "
        "1, 297–310.\n"
        "Wood and Fasiolo (2017). A generalized Fellner–Schall method for smoothing parameter "
        "optimization with application to Tweedie location, scale and shape models. Biometrics "
        "73, 1071–1081.",
    ),
    Model(
        "discrete_time_net",
        family="neural",
        label="Discrete-time hazard network",
        survival=Lazy(".survival.hazard_network:DiscreteTimeNet"),
        space={
            "hidden_units": IntDistribution(3, 16, log=True),
            "decay": FloatDistribution(1, 30, log=True),
            "n_intervals": IntDistribution(5, 16),
        },
        defaults={"hidden_units": 8, "decay": 5.0, "n_intervals": 9},
        portfolio=[{"hidden_units": 4, "decay": 3.0}, {"decay": 12.0}],
        path=Path("max_iter", (2, 3, 5, 8, 12, 18, 27, 40, 60, 90)),
        simplest=("hidden_units", "-decay", "n_intervals", "max_iter"),
        needs=Needs(best_columns=BEST_COLUMNS),
        candidates=6,
        headroom=0.08,
        cost=10,
        reference="Biganzoli, Boracchi, Mariani and Marubini (1998). Feed forward neural networks "
        "for the analysis of censored survival data: a partial logistic regression approach. "
        "Statistics in Medicine 17, 1169–1186.",
    ),
]
