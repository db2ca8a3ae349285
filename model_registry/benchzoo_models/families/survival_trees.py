"""Trees, forests and boosted trees for the time to an event.

Censored times carry little signal, so leaves are larger and trees shallower than for numbers.
"""

from typing import Any

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from benchzoo_models.declaring import log_spaced, on_best_columns, variant_of
from benchzoo_models.families import tree
from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Params, Path, Shape

_ISHWARAN = (
    "Ishwaran, Kogalur, Blackstone and Lauer (2008). Random survival forests. "
    "Annals of Applied Statistics 2, 841–860."
)
_HOTHORN = (
    "Hothorn, Lausen, Benner and Radespiel-Tröger (2004). Bagging survival trees. "
    "Statistics in Medicine 23, 77–91."
)


def _whole_numbers(first: float, last: float, count: int) -> list[int]:
    return [round(n) for n in np.geomspace(first, last, count)]


def _leaf(shape: Shape, times: float) -> int:
    """A size that grows with the root of the rows, and leaves room for a split."""
    return max(1, round(min(times * shape.rows**0.5, shape.rows / 4)))


def _split_sizes(shape: Shape) -> list[int]:
    """In sampled rows, of which the root has about half."""
    largest = min(shape.rows / 3, 12 * shape.rows**0.5)
    smallest = max(6, shape.rows**0.5 / 4)
    return _whole_numbers(max(largest, smallest), smallest, 10)


def _forest(times_root: float, subsample: float, most_tried: int) -> dict[str, Any]:
    """By default it tries `times_root` times the square root of the columns."""

    def tried(shape: Shape, times: float) -> int:
        usual = times_root * shape.columns**0.5
        return max(1, min(round(times * usual), shape.columns, most_tried))

    def candidate(shape: Shape, times: float, share: float, contrast: float) -> Params:
        return {"max_features": tried(shape, times), "subsample": share, "contrast": contrast}

    return {
        "family": "forest",
        "space": lambda shape: {
            "max_features": IntDistribution(tried(shape, 0.5), tried(shape, 2.5), log=True),
            "subsample": FloatDistribution(0.35, 0.85),
            "contrast": FloatDistribution(1.0, 1.5),
        },
        "defaults": lambda shape: candidate(shape, 1, subsample, 1.2),
        "portfolio": lambda shape: [
            candidate(shape, 1.8, subsample, 1.1),
            candidate(shape, 0.6, subsample, 1.4),
            candidate(shape, 1.5, 0.35, 1.35),
        ],
        "path": Path("min_split", _split_sizes),
        "simplest": ("-min_split", "max_features"),
        "inputs": "ordinal",
        "candidates": 4,
        "headroom": 0.04,
    }


def _column_share(shape: Shape) -> float:
    return min(0.5, round(3 / shape.columns**0.5, 2)) if shape.columns > 4 else 1.0


def _boosting_space(shape: Shape) -> dict[str, Any]:
    share = _column_share(shape)
    return {
        "learning_rate": FloatDistribution(0.02, 0.2, log=True),
        "max_depth": IntDistribution(1, 5),
        "subsample": FloatDistribution(0.4, 0.9),
        "column_share": FloatDistribution(share / 2, min(1.0, 3 * share)),
    }


def _usual_boosting(shape: Shape) -> Params:
    return {
        "learning_rate": 0.04 if shape.rows < 500 else 0.05 if shape.rows < 5000 else 0.08,
        "max_depth": 2 if shape.rows < 2000 else 3,
        "subsample": 0.5,
        "column_share": _column_share(shape),
    }


def _other_boosting(shape: Shape) -> list[Params]:
    """An additive model, and one of interactions."""
    share = min(1.0, 2 * _column_share(shape))
    return [
        {"max_depth": 1, "learning_rate": 0.12},
        {"max_depth": 4, "learning_rate": 0.035, "column_share": share},
    ]


def _xgboost_space(shape: Shape) -> dict[str, Any]:
    return _boosting_space(shape) | {
        "min_child_weight": FloatDistribution(0.5, 15, log=True),
        "l2": FloatDistribution(1, 50, log=True),
    }


def _usual_xgboost(shape: Shape) -> Params:
    usual = _usual_boosting(shape)
    return usual | {
        "learning_rate": round(1.5 * usual["learning_rate"], 3),  # The penalty slows it.
        "min_child_weight": 2.0,
        "l2": 10.0,
        "max_bins": 64 if shape.rows < 5000 else 255,
    }


_BOOSTING: dict[str, Any] = {
    "path": Path("n_trees", _whole_numbers(5, 300, 16)),
    "candidates": 6,
    "headroom": 0.04,
}

MODELS = [
    Model(
        "survival_tree",
        family="tree",
        label="Survival tree",
        survival=Lazy(".survival.forests:SurvivalTree"),
        space=lambda shape: {
            "min_leaf": IntDistribution(_leaf(shape, 0.3), _leaf(shape, 3), log=True)
        },
        defaults=lambda shape: {"min_leaf": _leaf(shape, 1.5)},
        portfolio=lambda shape: [{"min_leaf": _leaf(shape, times)} for times in (0.7, 2.5)],
        path=Path("complexity", lambda shape: log_spaced(0.2, min(0.01, 1 / shape.rows), 14)),
        simplest=("-complexity", "-min_leaf"),
        inputs="ordinal",
        candidates=4,
        headroom=0.06,
        cost=2,
        uses_ranks=True,
        reference="Therneau, Grambsch and Fleming (1990). Martingale-based residuals for survival "
        "models. Biometrika 77, 147–160.",
    ),
    Model(
        "survival_forest",
        label="Random survival forest",
        survival=Lazy(".survival.forests:SurvivalForest"),
        **_forest(0.8, 0.5, most_tried=100),
        cost=35,
        promising=True,
        uses_ranks=True,
        reference=f"{_ISHWARAN}\n{_HOTHORN}",
    ),
    Model(
        "survival_extra_trees",
        label="Extremely randomised survival trees",
        survival=Lazy(".survival.forests:SurvivalExtraTrees"),
        **_forest(1.5, 0.6, most_tried=150),
        cost=30,
        promising=True,
        reference="Geurts, Ernst and Wehenkel (2006). Extremely randomized trees. "
        f"Machine Learning 63, 3–42.\n{_HOTHORN}",
    ),
    Model(
        "oblique_survival_forest",
        label="Oblique random survival forest",
        survival=Lazy(".survival.forests:ObliqueSurvivalForest"),
        # A node's work grows with the square of its columns.
        **_forest(1.15, 0.65, most_tried=16),
        cost=45,
        promising=True,
        reference="Jaeger, Welden, Lenoir, Speiser, Segar, Pandey and Pajewski (2023). Accelerated "
        "and interpretable oblique random survival forests. Journal of Computational and "
        "Graphical Statistics. doi:10.1080/10618600.2023.2231048.",
    ),
    Model(
        "cox_gbm",
        family="tree",
        label="Gradient boosted Cox model",
        survival=Lazy(".survival.boosting:CoxGbm"),
        space=lambda shape: (
            _boosting_space(shape)
            | {"min_leaf": IntDistribution(_leaf(shape, 0.1), _leaf(shape, 1), log=True)}
        ),
        defaults=lambda shape: _usual_boosting(shape) | {"min_leaf": _leaf(shape, 0.35)},
        portfolio=_other_boosting,
        **_BOOSTING,
        simplest=("max_depth", "n_trees"),
        inputs="ordinal",
        cost=25,
        promising=True,
        uses_ranks=True,
        reference="Ridgeway (1999). The state of boosting. Computing Science and Statistics 31, "
        "172–181.",
    ),
]
MODELS = [
    *on_best_columns(MODELS),
    variant_of(
        tree.MODELS,
        "xgboost",
        "xgboost_cox",
        label="XGBoost of Cox's likelihood",
        survival=Lazy(".survival.xgb:XGBoostCox"),
        space=_xgboost_space,
        defaults=_usual_xgboost,
        portfolio=_other_boosting,
        **_BOOSTING,
        cost=60,
        promising=False,
    ),
    variant_of(
        tree.MODELS,
        "xgboost",
        "xgboost_aft",
        label="XGBoost of accelerated failure times",
        survival=Lazy(".survival.xgb:XGBoostAFT"),
        space=lambda shape: (
            _xgboost_space(shape) | {"link": CategoricalDistribution(["odds", "hazard", "normal"])}
        ),
        defaults=lambda shape: _usual_xgboost(shape) | {"link": "odds"},
        portfolio=lambda shape: [{"link": "hazard"}, *_other_boosting(shape), {"link": "normal"}],
        **_BOOSTING,
        cost=65,
        promising=False,
        reference="Barnwal, Cho and Hocking (2022). Survival regression with accelerated failure "
        "time model in XGBoost. Journal of Computational and Graphical Statistics 31, 1292–1302.",
    ),
]
