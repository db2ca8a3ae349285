"""Models that use the order of the classes."""

from benchzoo_models.declaring import variant_of
from benchzoo_models.families import forest, tree
from benchzoo_models.families.linear import penalised
from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model

_MCCULLAGH = (
    "McCullagh (1980). Regression models for ordinal data. "
    "Journal of the Royal Statistical Society B 42, 109–142."
)
_FRIEDMAN = next(model.reference for model in tree.MODELS if model.name == "gbm")

MODELS = [
    Model(
        "proportional_odds",
        family="linear",
        label="Proportional odds model",
        aliases=("polr", "vglmCumulative"),
        ordinal=Lazy(".ordinal.linear:ProportionalOddsClassifier"),
        cost=1,
        promising=True,
        reference=_MCCULLAGH,
    ),
    Model(
        "continuation_ratio",
        family="linear",
        label="Continuation ratio model",
        aliases=("vglmContRatio",),
        ordinal=Lazy(".ordinal.linear:ContinuationRatioClassifier"),
        cost=1,
        reference="Tutz (1991). Sequential models in categorical regression. "
        "Computational Statistics & Data Analysis 11, 275–295.",
    ),
    variant_of(
        penalised.MODELS,
        "elastic_net",
        "ordinal_elastic_net",
        label="Proportional odds elastic net",
        aliases=("ordinalNet",),
        ordinal=Lazy(".ordinal.penalised:OrdinalElasticNetClassifier"),
        portfolio=[{"l1_ratio": 0.95}, {"l1_ratio": 0.05}],
        candidates=3,
        headroom=0.005,
        cost=3,
        reference="Wurm, Rathouz and Hanlon (2021). Regularized ordinal regression and the "
        "ordinalNet R package. Journal of Statistical Software 99(6), 1–42.",
    ),
    variant_of(
        forest.MODELS,
        "random_forest",
        "ordinal_forest",
        label="Ordinal forest",
        ordinal=Lazy(".ordinal.trees:OrdinalForestClassifier"),
        portfolio=forest.most_columns,
        headroom=0.04,
        cost=30,
        reference="Lechner and Okasa (2025). Random forest estimation of the ordered choice "
        "model. Empirical Economics 68, 1–106.",
    ),
    variant_of(
        tree.MODELS,
        "gbm",
        "cumulative_boosting",
        label="Boosted cumulative logits",
        ordinal=Lazy(".ordinal.trees:CumulativeBoostingClassifier"),
        first={"max_depth": 2, "learning_rate": 0.1},
        portfolio=[
            {"max_depth": 4, "learning_rate": 0.05},
            {"max_depth": 1, "learning_rate": 0.15},
            {"max_depth": 6, "learning_rate": 0.1},
        ],
        headroom=0.02,
        cost=20,
        reference=f"{_MCCULLAGH}\n{_FRIEDMAN}",
    ),
]
