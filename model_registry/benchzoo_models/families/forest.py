"""Forests: averages of many deep trees."""

from typing import Any

from optuna.distributions import FloatDistribution, IntDistribution

from benchzoo_models.declaring import both_tasks, on_best_columns
from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Needs, Path, Shape


def _smallest_split(shape: Shape) -> int:
    """Keeps a tree to about 25,000 nodes, and to fewer when each holds many class shares."""
    return max(2, int(shape.rows * max(1, shape.classes / 5)) // 10_000)


def _split_sizes(shape: Shape) -> list[int]:
    halves = (250, 150, 90, 60, 40, 28, 20, 14, 10, 7, 4, 2)
    sizes = [_smallest_split(shape) * half // 2 for half in halves]
    return [size for size in sizes if size <= max(2, shape.rows // 3)]


def _split_range(shape: Shape, widest: int) -> dict[str, Any]:
    smallest = _smallest_split(shape)
    return {"min_split": IntDistribution(smallest, widest * smallest, log=True)}


def _columns_tried(shape: Shape) -> dict[str, Any]:
    fewest = shape.columns**0.5 / 2 if shape.classes else min(shape.columns / 8, shape.columns**0.5)
    # Among many columns, trying most of them costs much and seldom wins.
    most = min(shape.columns, 10 + shape.columns // 2, round(8 * shape.columns**0.5))
    return {"max_features": IntDistribution(max(1, round(fewest)), most, log=bool(shape.classes))}


def _usually_tried(shape: Shape, times: float = 1) -> dict[str, Any]:
    """The square root of the columns for classes. Otherwise a third: more of few, fewer of many."""
    p = shape.columns
    usual = p**0.5 if shape.classes else max(min(p / 3, 3 * p**0.5), min(4, 0.7 * p))
    return {"max_features": min(p, round(times * usual))}


def most_columns(shape: Shape) -> list[dict[str, Any]]:
    """A portfolio of the one candidate that tries the most columns."""
    return [{"max_features": _columns_tried(shape)["max_features"].high}]


SPLIT_SIZES = Path("min_split", _split_sizes)
COLUMN_SAMPLING: dict[str, Any] = {
    "space": _columns_tried,
    "path": SPLIT_SIZES,
    "simplest": ("-min_split", "max_features"),
    "inputs": "ordinal",
    "candidates": 4,
}
_TESTING_LEVELS: dict[str, Any] = COLUMN_SAMPLING | {"inputs": "nominal"}

MODELS = [
    Model(
        "random_forest",
        family="forest",
        label="Random forest",
        aliases=("rf", "ranger", "parRF"),
        **both_tasks(".trees.forests:RandomForest"),
        **COLUMN_SAMPLING,
        defaults=_usually_tried,
        promising=True,
        uses_ranks=True,
        reference="Breiman (2001). Random forests. Machine Learning 45, 5–32.",
    ),
    Model(
        "extra_trees",
        family="forest",
        label="Extremely randomised trees",
        aliases=("extraTrees",),
        **both_tasks(".trees.forests:ExtraTrees"),
        **COLUMN_SAMPLING,
        defaults=lambda shape: _usually_tried(shape, 1.5),
        promising=True,
        reference="Geurts, Ernst and Wehenkel (2006). Extremely randomized trees. "
        "Machine Learning 63, 3–42.",
    ),
    Model(
        "bagged_trees",
        family="forest",
        label="Bagged trees",
        aliases=("treebag",),
        **both_tasks(".trees.forests:RandomForest", n_trees=25, max_features=1.0),
        path=SPLIT_SIZES,
        simplest=("-min_split",),
        inputs="ordinal",
        uses_ranks=True,
        reference="Breiman (1996). Bagging predictors. Machine Learning 24, 123–140.",
    ),
    Model(
        "quantile_forest",
        family="forest",
        label="Quantile regression forest",
        aliases=("qrf",),
        regressor=Lazy(".trees.quantile:QuantileForestRegressor"),
        space=lambda shape: _columns_tried(shape) | _split_range(shape, 15),
        defaults=lambda shape: (
            _usually_tried(shape) | {"min_split": max(5, _smallest_split(shape))}
        ),
        simplest=("-min_split", "max_features"),
        inputs="ordinal",
        candidates=5,
        uses_ranks=True,
        reference="Meinshausen (2006). Quantile regression forests. "
        "Journal of Machine Learning Research 7, 983–999.",
    ),
    Model(
        "conditional_forest",
        family="forest",
        label="Conditional inference forest",
        aliases=("cforest",),
        **both_tasks(".trees.forests:ConditionalForest"),
        **_TESTING_LEVELS,
        defaults=_usually_tried,
        reference="Strobl, Boulesteix, Zeileis and Hothorn (2007). Bias in random forest variable "
        "importance measures: illustrations, sources and a solution. BMC Bioinformatics 8, 25.",
    ),
    Model(
        "regularized_forest",
        family="forest",
        label="Regularised random forest",
        aliases=("RRF", "RRFglobal"),
        **both_tasks(".trees.forests:RegularizedForest"),
        space=lambda shape: (
            _split_range(shape, 30) | {"new_column_factor": FloatDistribution(0.05, 1.0)}
        ),
        defaults=lambda shape: {"new_column_factor": 0.5, "min_split": 3 * _smallest_split(shape)},
        simplest=("new_column_factor", "-min_split"),
        inputs="ordinal",
        candidates=5,
        uses_ranks=True,
        reference="Deng and Runger (2012). Feature selection via regularized trees. "
        "International Joint Conference on Neural Networks, 1–8.",
    ),
    Model(
        "rotation_forest",
        family="forest",
        label="Rotation forest",
        aliases=("rotationForest",),
        **both_tasks(".trees.rotation:RotationForest"),
        space={"group_size": IntDistribution(2, 6)},
        defaults={"group_size": 3},
        path=SPLIT_SIZES,
        simplest=("-min_split", "group_size"),
        inputs="ordinal",
        needs=Needs(max_cells=10_000_000, instead="extra_trees"),
        candidates=3,
        reference="Rodríguez, Kuncheva and Alonso (2006). Rotation forest: a new classifier "
        "ensemble method. IEEE Transactions on Pattern Analysis and Machine Intelligence 28, "
        "1619–1630.",
    ),
]
MODELS = on_best_columns(MODELS)
