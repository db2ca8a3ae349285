"""Single trees, rules and boosted trees."""

from typing import Any

from optuna.distributions import FloatDistribution, IntDistribution

from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Needs, Path, Shape

ROUNDS = (5, 10, 15, 20, 30, 40, 55, 75, 100, 130, 160, 200, 250, 300, 400)


def _both(stem: str) -> dict[str, Any]:
    return {
        "regressor": Lazy(f".trees.{stem}Regressor"),
        "classifier": Lazy(f".trees.{stem}Classifier"),
    }


def _native(library: str) -> Needs:
    return Needs(library=library, remedy=f"pip install {library}; on macOS, brew install libomp")


def _booster_space(shape: Shape) -> dict[str, Any]:
    return {
        "learning_rate": FloatDistribution(0.02, 0.3, log=True),
        "subsample": FloatDistribution(0.5, 1.0),
        "column_share": FloatDistribution(0.3, 1.0),
    }


BOOSTER = {"learning_rate": 0.1, "subsample": 0.8, "column_share": 0.8}

MODELS = [
    Model(
        "cart",
        family="tree",
        label="CART",
        regressor=Lazy("sklearn.tree:DecisionTreeRegressor"),
        classifier=Lazy("sklearn.tree:DecisionTreeClassifier"),
        space={"min_samples_leaf": IntDistribution(1, 30, log=True)},
        defaults={"min_samples_leaf": 5},
        simplest=("-min_samples_leaf",),
        inputs="ordinal",
        cost=3,
        reference="Breiman et al. (1984). Classification and Regression Trees. Wadsworth.",
    ),
    Model(
        "xgboost",
        family="tree",
        label="XGBoost",
        **_both("xgb:XGBoost"),
        space=lambda shape: _booster_space(shape) | {"max_depth": IntDistribution(2, 8)},
        defaults=BOOSTER | {"max_depth": 4},
        path=Path("n_trees", ROUNDS),
        simplest=("max_depth", "n_trees"),
        inputs="ordinal_gaps",
        needs=_native("xgboost"),
        cost=80,
        reference="Chen and Guestrin (2016). XGBoost: a scalable tree boosting system. KDD.",
    ),
    Model(
        "lightgbm",
        family="tree",
        label="LightGBM",
        **_both("lgbm:LightGBM"),
        space=lambda shape: _booster_space(shape) | {"max_leaves": IntDistribution(3, 32)},
        defaults=BOOSTER | {"max_leaves": 16},
        path=Path("n_trees", ROUNDS),
        simplest=("max_leaves", "n_trees"),
        inputs="ordinal_gaps",
        needs=_native("lightgbm"),
        cost=80,
        reference="Ke et al. (2017). LightGBM. NeurIPS 30.",
    ),
]
