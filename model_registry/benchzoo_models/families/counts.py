"""Models of counts."""

from typing import Any

from optuna.distributions import CategoricalDistribution

from benchzoo_models.declaring import variant_of
from benchzoo_models.families import forest, mars, tree
from benchzoo_models.families.linear import penalised
from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Needs

_LAWLESS = (
    "Lawless (1987). Negative binomial and mixed Poisson regression. "
    "Canadian Journal of Statistics 15, 209–225."
)
_FRIEDMAN = (
    "Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear models "
    "via coordinate descent. Journal of Statistical Software 33(1), 1–22."
)
_L1_RATIOS: dict[str, Any] = {
    "portfolio": [{"l1_ratio": 0.05}, {"l1_ratio": 0.95}],
    "candidates": 3,
}
_TWO_PARTS: dict[str, Any] = {
    "family": "linear",
    # The negative binomial weighs large counts less than the Poisson deviance does, so it can
    # predict worse however overdispersed they are.
    "space": {
        "overdispersed": CategoricalDistribution([False, True]),
        "penalty": CategoricalDistribution([0.0, 1.0, 10.0, 100.0]),
    },
    "defaults": {"overdispersed": False, "penalty": 1.0},
    "portfolio": [
        {"overdispersed": True},
        {"penalty": 10.0},
        {"overdispersed": True, "penalty": 10.0},
        {"penalty": 100.0},
    ],
    "simplest": ("-penalty", "overdispersed"),
    "needs": Needs(max_columns=200, instead="negative_binomial_elastic_net"),
    "headroom": 0.05,
}

MODELS = [
    Model(
        "poisson",
        family="linear",
        label="Poisson regression",
        count=Lazy(".counts.linear:PoissonRegressor"),
        cost=1,
        reference="Nelder and Wedderburn (1972). Generalized linear models. "
        "Journal of the Royal Statistical Society A 135, 370–384.",
    ),
    Model(
        "negative_binomial",
        family="linear",
        label="Negative binomial regression",
        aliases=("glm.nb",),
        count=Lazy(".counts.linear:NegativeBinomialRegressor"),
        cost=1.5,
        reference=_LAWLESS,
    ),
    variant_of(
        penalised.MODELS,
        "elastic_net",
        "poisson_elastic_net",
        label="Poisson elastic net",
        count=Lazy(".counts.penalised:PoissonElasticNetRegressor"),
        **_L1_RATIOS,
        headroom=0.005,
        cost=3,
        reference=_FRIEDMAN,
    ),
    variant_of(
        penalised.MODELS,
        "elastic_net",
        "negative_binomial_elastic_net",
        label="Negative binomial elastic net",
        count=Lazy(".counts.penalised:NegativeBinomialElasticNetRegressor"),
        **_L1_RATIOS,
        headroom=0.01,
        cost=5,
        promising=False,
        reference=f"{_LAWLESS}\n{_FRIEDMAN}",
    ),
    Model(
        "hurdle",
        label="Hurdle model",
        count=Lazy(".counts.zeros:HurdleRegressor"),
        cost=2,
        **_TWO_PARTS,
        reference="Mullahy (1986). Specification and testing of some modified count data models. "
        "Journal of Econometrics 33, 341–365.",
    ),
    Model(
        "zero_inflated",
        label="Zero-inflated model",
        count=Lazy(".counts.zeros:ZeroInflatedRegressor"),
        cost=4,
        **_TWO_PARTS,
        reference="Lambert (1992). Zero-inflated Poisson regression, with an application to "
        "defects in manufacturing. Technometrics 34, 1–14.",
    ),
    variant_of(
        mars.MODELS,
        "gam",
        "poisson_gam",
        label="Poisson additive model",
        count=Lazy(".counts.gam:PoissonGAMRegressor"),
        first={"n_knots": 7},
        portfolio=[{"gamma": 2.5}, {"select": False}, {"n_knots": 15}],
        headroom=0.08,
        cost=6,
        promising=True,
    ),
    variant_of(
        forest.MODELS,
        "random_forest",
        "poisson_forest",
        label="Poisson forest",
        count=Lazy(".counts.trees:PoissonForestRegressor"),
        portfolio=forest.most_columns,
        headroom=0.03,
        cost=100,
        reference="Henckaerts, Côté, Antonio and Verbelen (2021). Boosting insights in insurance "
        "tariff plans with tree-based machine learning methods. North American Actuarial Journal "
        "25, 255–285.",
    ),
    variant_of(
        tree.MODELS,
        "gbm",
        "poisson_gbm",
        label="Poisson gradient boosting",
        count=Lazy(".counts.trees:PoissonGbmRegressor"),
        portfolio=[{"max_depth": 2}, {"max_depth": 1, "learning_rate": 0.15}, {"max_depth": 6}],
        headroom=0.04,
        cost=70,
    ),
    variant_of(
        tree.MODELS,
        "xgboost",
        "poisson_xgboost",
        label="Poisson XGBoost",
        count=Lazy(".counts.xgb:PoissonXGBoostRegressor"),
        first={"max_depth": 2, "learning_rate": 0.15},
        portfolio=[
            {"max_depth": 4, "learning_rate": 0.08},
            {"max_depth": 3, "min_child_weight": 10.0},
        ],
        headroom=0.03,
        cost=80,
    ),
    variant_of(
        tree.MODELS,
        "lightgbm",
        "poisson_lightgbm",
        label="Poisson LightGBM",
        count=Lazy(".counts.lgbm:PoissonLightGBMRegressor"),
        portfolio=[{"max_leaves": 4, "learning_rate": 0.15}, {"max_leaves": 6, "l2": 10.0}],
        headroom=0.03,
        cost=90,
    ),
]
