"""Forests: averages of many deep trees."""

from optuna.distributions import FloatDistribution

from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model

MODELS = [
    Model(
        name,
        family="forest",
        label=label,
        regressor=Lazy(f"sklearn.ensemble:{stem}Regressor"),
        classifier=Lazy(f"sklearn.ensemble:{stem}Classifier"),
        space={"max_features": FloatDistribution(0.1, 1.0)},
        defaults={"max_features": 0.5},
        simplest=("max_features",),
        inputs="ordinal",
        candidates=5,
        cost=150,
        reference="Breiman (2001). Random forests. Machine Learning 45, 5–32.",
    )
    for name, label, stem in (
        ("random_forest", "Random forest", "RandomForest"),
        ("extra_trees", "Extremely randomised trees", "ExtraTrees"),
    )
]
