"""Forests: averages of many deep trees."""

from typing import Any

from optuna.distributions import FloatDistribution, IntDistribution

from benchzoo_models.families.tree import both_tasks
from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Needs, Path, Shape


def _smallest_split(shape: Shape) -> int:
    """Keeps a tree to about 25,000 nodes, and to fewer when each holds many class shares."""
    return max(2, int(shape.rows * max(1, shape.classes / 5)) // 10_000)


def _split_sizes(shape: Shape) -> list[int]:
    return [_smallest_split(shape) * size // 2 for size in (100, 60, 40, 28, 20, 14, 10, 7, 4, 2)]


def _column_share(shape: Shape) -> dict[str, Any]:
    lowest = min(0.3, shape.columns**-0.5 / 2 if shape.classes else 0.15)
    # Past 100 columns the largest share costs much and seldom wins.
    highest = 1.0 if shape.columns <= 20 else 0.7 if shape.columns <= 100 else 0.5
    return {"column_share": FloatDistribution(lowest, highest, log=bool(shape.classes))}


def _usual_share(shape: Shape) -> dict[str, Any]:
    """Breiman's advice: the square root of the columns for classes, else a third, at least 4."""
    share = shape.columns**-0.5 if shape.classes else max(1 / 3, min(0.7, 4 / shape.columns))
    return {"column_share": round(share, 3)}


SPLIT_SIZES = Path("min_split", _split_sizes)
COLUMN_SAMPLING: dict[str, Any] = {
    "space": _column_share,
    "path": SPLIT_SIZES,
    "simplest": ("-min_split", "column_share"),
    "inputs": "ordinal",
    "candidates": 4,
}

MODELS = [
    Model(
        "random_forest",
        family="forest",
        label="Random forest",
        aliases=("rf", "ranger", "parRF"),
        **both_tasks("forests:RandomForest"),
        **COLUMN_SAMPLING,
        defaults=_usual_share,
        cost=35,
        reference="Breiman (2001). Random forests. Machine Learning 45, 5–32.",
    ),
    Model(
        "extra_trees",
        family="forest",
        label="Extremely randomised trees",
        aliases=("extraTrees",),
        **both_tasks("forests:ExtraTrees"),
        **COLUMN_SAMPLING,
        defaults=lambda shape: {
            "column_share": min(1.5 * _usual_share(shape)["column_share"], 1.0)
        },
        cost=40,
        reference="Geurts, Ernst and Wehenkel (2006). Extremely randomized trees. "
        "Machine Learning 63, 3–42.",
    ),
    Model(
        "bagged_trees",
        family="forest",
        label="Bagged trees",
        aliases=("treebag",),
        **both_tasks("forests:RandomForest", n_trees=25, column_share=1.0),
        path=SPLIT_SIZES,
        simplest=("-min_split",),
        inputs="ordinal",
        cost=7,
        reference="Breiman (1996). Bagging predictors. Machine Learning 24, 123–140.",
    ),
    Model(
        "quantile_forest",
        family="forest",
        label="Quantile regression forest",
        aliases=("qrf",),
        regressor=Lazy(".trees.quantile:QuantileForestRegressor"),
        space=lambda shape: (
            _column_share(shape)
            | {
                "min_split": IntDistribution(
                    _smallest_split(shape), _split_sizes(shape)[3], log=True
                )
            }
        ),
        defaults=lambda shape: _usual_share(shape) | {"min_split": max(5, _smallest_split(shape))},
        simplest=("-min_split", "column_share"),
        inputs="ordinal",
        candidates=5,
        cost=35,
        reference="Meinshausen (2006). Quantile regression forests. "
        "Journal of Machine Learning Research 7, 983–999.",
    ),
    Model(
        "conditional_forest",
        family="forest",
        label="Conditional inference forest",
        aliases=("cforest",),
        **both_tasks("forests:ConditionalForest"),
        **COLUMN_SAMPLING,
        defaults=_usual_share,
        cost=20,
        reference="Strobl, Boulesteix, Zeileis and Hothorn (2007). Bias in random forest variable "
        "importance measures: illustrations, sources and a solution. BMC Bioinformatics 8, 25.",
    ),
    Model(
        "regularized_forest",
        family="forest",
        label="Regularised random forest",
        aliases=("RRF", "RRFglobal"),
        **both_tasks("forests:RegularizedForest"),
        space=lambda shape: {
            "new_column_factor": FloatDistribution(0.05, 1.0),
            "min_split": IntDistribution(_split_sizes(shape)[-2], _split_sizes(shape)[2], log=True),
        },
        defaults=lambda shape: {"new_column_factor": 0.5, "min_split": _split_sizes(shape)[-3]},
        simplest=("new_column_factor", "-min_split"),
        inputs="ordinal",
        candidates=5,
        cost=25,
        reference="Deng and Runger (2012). Feature selection via regularized trees. "
        "International Joint Conference on Neural Networks, 1–8.",
    ),
    Model(
        "rotation_forest",
        family="forest",
        label="Rotation forest",
        aliases=("rotationForest",),
        **both_tasks("rotation:RotationForest"),
        space={"group_size": IntDistribution(2, 6)},
        defaults={"group_size": 3},
        path=SPLIT_SIZES,
        simplest=("-min_split", "group_size"),
        inputs="ordinal",
        needs=Needs(max_cells=10_000_000, instead="extra_trees"),
        candidates=3,
        cost=40,
        reference="Rodríguez, Kuncheva and Alonso (2006). Rotation forest: a new classifier "
        "ensemble method. IEEE Transactions on Pattern Analysis and Machine Intelligence 28, "
        "1619–1630.",
    ),
]
