"""Single trees, rules and boosted trees."""

from typing import Any

import numpy as np
from optuna.distributions import FloatDistribution, IntDistribution

from benchzoo_models.declaring import both_tasks, log_spaced, on_best_columns
from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Needs, Path, Shape


def _native(library: str) -> Needs:
    return Needs(library=library, remedy=f"pip install {library}; on macOS, brew install libomp")


def _rounds(most: int, for_classes: int, fewest: int = 5) -> Path:
    """Tree counts. Gradient boosting overfits classes sooner than numbers."""

    def counts(shape: Shape) -> list[int]:
        last = for_classes if shape.classes else most
        return [round(n) for n in np.geomspace(fewest, last, 20)]

    return Path("n_trees", counts)


def _leaf_size(shape: Shape, lowest: int = 1) -> IntDistribution:
    return IntDistribution(lowest, int(np.clip(shape.rows // 8, lowest + 1, 50)), log=True)


def _usual_leaf(shape: Shape) -> int:
    return int(np.clip(shape.rows // 20, 1, 5 if shape.rows < 5000 else 20))


def _complexities(shape: Shape) -> list[float]:
    """Down to a split that explains about a hundredth of one row's share of the variance."""
    return log_spaced(0.2, 0.01 / shape.rows, 25)


def _rule_penalties(shape: Shape) -> list[float]:
    smallest = (0.005 if shape.classes else 0.0007) * np.clip(500 / shape.rows, 1, 5)
    return log_spaced(0.5, smallest, 18)


def _column_share(shape: Shape) -> float:
    return min(0.3, round(4 / shape.columns**0.5, 2)) if shape.columns > 30 else 0.7


def _boosting(shape: Shape, slowest: float = 0.02, fastest: float = 0.25) -> dict[str, Any]:
    share = _column_share(shape)
    return {
        "learning_rate": FloatDistribution(slowest, fastest, log=True),
        "subsample": FloatDistribution(0.5, 1.0),
        "column_share": FloatDistribution(share / 3 if share < 0.5 else 0.3, min(1.0, 3.4 * share)),
    }


def _usual_boosting(shape: Shape, rate: float = 0.08) -> dict[str, Any]:
    """Small tables overfit within a few rounds, so they start slower."""
    return {
        "learning_rate": rate / 2 if shape.rows < 500 else rate,
        "subsample": 0.7,
        "column_share": _column_share(shape),
    }


def _bins(shape: Shape) -> dict[str, Any]:
    """With few rows or many columns, searching fine cuts takes most of the time to no gain."""
    if shape.columns > 30 and shape.rows < 5000:
        return {"max_bins": 40}
    return {"max_bins": 128 if shape.rows < 2000 else 255}


def _leafwise(shape: Shape, most: int) -> dict[str, Any]:
    return {
        "max_leaves": IntDistribution(3, most * (4 if shape.rows > 10_000 else 1), log=True),
        "min_leaf": _leaf_size(shape, 2),
    }


def _usual_leafwise(shape: Shape, leaves: int) -> dict[str, Any]:
    return {
        "max_leaves": leaves * (2 if shape.rows > 10_000 else 1),
        "min_leaf": max(2, _usual_leaf(shape)),
    } | _bins(shape)


MODEL_TREE = Lazy(".trees.model_tree:ModelTreeRegressor")

MODELS = [
    Model(
        "cart",
        family="tree",
        label="CART",
        aliases=("rpart", "rpart1SE", "rpart2"),
        **both_tasks(".trees.single:Cart"),
        space=lambda shape: {"min_leaf": _leaf_size(shape)},
        defaults=lambda shape: {"min_leaf": _usual_leaf(shape)},
        path=Path("complexity", _complexities),
        simplest=("-complexity", "-min_leaf"),
        inputs="ordinal",
        candidates=6,
        uses_ranks=True,
        reference="Breiman, Friedman, Olshen and Stone (1984). Classification and Regression "
        "Trees. Wadsworth.",
    ),
    Model(
        "conditional_tree",
        family="tree",
        label="Conditional inference tree",
        aliases=("ctree", "ctree2"),
        **both_tasks(".trees.single:ConditionalTree"),
        space=lambda shape: {"min_leaf": _leaf_size(shape)},
        defaults=lambda shape: {"min_leaf": _usual_leaf(shape)},
        path=Path("alpha", (1e-4, 1e-3, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 0.95)),
        simplest=("alpha", "-min_leaf"),
        inputs="nominal",
        candidates=6,
        reference="Hothorn, Hornik and Zeileis (2006). Unbiased recursive partitioning: a "
        "conditional inference framework. Journal of Computational and Graphical Statistics 15, "
        "651–674.",
    ),
    Model(
        "model_tree",
        family="tree",
        label="M5 model tree",
        aliases=("M5",),
        regressor=MODEL_TREE,
        classifier=Lazy(".probabilities:ScoreClassifier", estimator=MODEL_TREE, folds=3),
        space=lambda shape: {
            "min_leaf": _leaf_size(shape, 2),
            "penalty": FloatDistribution(0.5, 8, log=True),
        },
        defaults=lambda shape: {"min_leaf": max(2, _usual_leaf(shape)), "penalty": 2.0},
        path=Path("smoothing", (3000, 1200, 500, 250, 120, 60, 30, 15, 7, 3, 0)),
        simplest=("-penalty", "-min_leaf", "-smoothing"),
        inputs="ordinal",
        needs=Needs(max_cells=10_000_000, instead="linear_leaf_boosting"),
        candidates=8,
        reference="Quinlan (1992). Learning with continuous classes. Proceedings of the 5th "
        "Australian Joint Conference on Artificial Intelligence, 343–348.\n"
        "Wang and Witten (1997). Induction of model trees for predicting continuous classes. "
        "Poster Papers of the 9th European Conference on Machine Learning.",
    ),
    Model(
        "cubist",
        family="tree",
        label="Cubist",
        regressor=Lazy(".trees.cubist:CubistRegressor"),
        space={
            "n_committees": IntDistribution(1, 40, log=True),
            "neighbours": IntDistribution(0, 9),
        },
        defaults={"n_committees": 10, "neighbours": 5},
        simplest=("n_committees", "neighbours"),
        inputs="ordinal",
        needs=Needs(
            max_rows=20_000,
            max_cells=500_000,
            instead="model_tree",
            library="cubist",
            remedy="pip install 'benchzoo[cubist]' (it is under the GPL)",
        ),
        candidates=6,
        cost=100,
        reference="Quinlan (1993). Combining instance-based and model-based learning. Proceedings "
        "of the 10th International Conference on Machine Learning, 236–243.",
    ),
    Model(
        "rulefit",
        family="tree",
        label="RuleFit",
        aliases=("pre",),
        regressor=Lazy(".trees.rulefit:RuleFitRegressor", n_rules=1000),
        classifier=Lazy(".trees.rulefit:RuleFitClassifier", n_rules=400),
        space={
            "max_depth": IntDistribution(1, 4),
            "learning_rate": FloatDistribution(0.01, 0.4, log=True),
        },
        defaults={"max_depth": 3, "learning_rate": 0.1},
        path=Path("penalty_ratio", _rule_penalties),
        simplest=("max_depth", "-penalty_ratio"),
        inputs="ordinal",
        needs=Needs(max_rows=30_000, max_cells=10_000_000, instead="gbm"),
        candidates=6,
        reference="Friedman and Popescu (2008). Predictive learning via rule ensembles. "
        "Annals of Applied Statistics 2, 916–954.",
    ),
    Model(
        "gbm",
        family="tree",
        label="Stochastic gradient boosting",
        aliases=("bstTree",),
        **both_tasks(".trees.gbm:Gbm"),
        space=lambda shape: (
            _boosting(shape, 0.01, 0.2)
            | {"max_depth": IntDistribution(1, 7), "min_leaf": _leaf_size(shape, 2)}
        ),
        defaults=lambda shape: (
            _usual_boosting(shape, 0.06) | {"max_depth": 4, "min_leaf": max(2, _usual_leaf(shape))}
        ),
        path=_rounds(700, for_classes=350),
        simplest=("max_depth", "n_trees"),
        inputs="ordinal",
        promising=True,
        uses_ranks=True,
        reference="Friedman (2002). Stochastic gradient boosting. "
        "Computational Statistics & Data Analysis 38, 367–378.",
    ),
    Model(
        "adaboost",
        family="tree",
        label="AdaBoost",
        aliases=("AdaBoost.M1", "ada"),
        **both_tasks(".trees.adaboost:AdaBoost"),
        space=lambda shape: {
            "learning_rate": FloatDistribution(0.03, 1, log=True),
            "max_depth": IntDistribution(1, 6) if shape.classes else IntDistribution(3, 14),
        },
        defaults=lambda shape: {
            "learning_rate": 0.2 if shape.classes else 0.3,
            "max_depth": 2 if shape.classes else 9,
        },
        path=_rounds(100, for_classes=300),
        simplest=("max_depth", "n_trees"),
        inputs="ordinal",
        candidates=8,
        uses_ranks=True,
        reference="Drucker (1997). Improving regressors using boosting techniques. Proceedings of "
        "the 14th International Conference on Machine Learning, 107–115.\n"
        "Zhu, Zou, Rosset and Hastie (2009). Multi-class AdaBoost. Statistics and Its Interface "
        "2, 349–360.",
    ),
    Model(
        "xgboost",
        family="tree",
        label="XGBoost",
        aliases=("xgbTree", "xgbLinear"),
        **both_tasks(".trees.xgb:XGBoost"),
        space=lambda shape: (
            _boosting(shape)
            | {
                "max_depth": IntDistribution(1, 7),
                "min_child_weight": FloatDistribution(
                    0.2 if shape.classes else 1, 5 if shape.classes else 20, log=True
                ),
                "l2": FloatDistribution(0.1, 20, log=True),
            }
        ),
        defaults=lambda shape: (
            _usual_boosting(shape)
            | {"max_depth": 4, "min_child_weight": 1.0, "l2": 1.0}
            | _bins(shape)
        ),
        path=_rounds(500, for_classes=250),
        simplest=("max_depth", "n_trees"),
        inputs="ordinal_gaps",
        needs=_native("xgboost"),
        promising=True,
        uses_ranks=True,
        reference="Chen and Guestrin (2016). XGBoost: a scalable tree boosting system. "
        "Proceedings of the 22nd ACM SIGKDD International Conference on Knowledge Discovery and "
        "Data Mining, 785–794.",
    ),
    Model(
        "lightgbm",
        family="tree",
        label="LightGBM",
        **both_tasks(".trees.lgbm:LightGBM"),
        space=lambda shape: (
            _boosting(shape) | _leafwise(shape, 32) | {"l2": FloatDistribution(0.1, 20, log=True)}
        ),
        defaults=lambda shape: _usual_boosting(shape) | _usual_leafwise(shape, 12) | {"l2": 1.0},
        path=_rounds(500, for_classes=250),
        simplest=("max_leaves", "n_trees"),
        inputs="ordinal_gaps",
        needs=_native("lightgbm"),
        promising=True,
        uses_ranks=True,
        reference="Ke, Meng, Finley, Wang, Chen, Ma, Ye and Liu (2017). LightGBM: a highly "
        "efficient gradient boosting decision tree. Advances in Neural Information Processing "
        "Systems 30, 3146–3154.",
    ),
    Model(
        "catboost",
        family="tree",
        label="Boosted symmetric trees",
        **both_tasks(".tree_sums.symmetric:SymmetricBoosting"),
        space=lambda shape: (
            _boosting(shape, 0.03)
            | {
                "depth": IntDistribution(2, 7),
                "l2": FloatDistribution(0.3, 20, log=True),
                "random_strength": FloatDistribution(0.1, 3, log=True),
            }
        ),
        defaults=lambda shape: (
            _usual_boosting(shape) | {"depth": 5, "l2": 3.0, "random_strength": 1.0} | _bins(shape)
        ),
        path=_rounds(800, for_classes=500, fewest=10),
        simplest=("depth", "n_trees"),
        inputs="nominal_gaps",
        promising=True,
        uses_ranks=True,
        reference="Prokhorenkova, Gusev, Vorobev, Dorogush and Gulin (2018). CatBoost: unbiased "
        "boosting with categorical features. Advances in Neural Information Processing Systems 31.",
    ),
    Model(
        "ebm",
        family="tree",
        label="Explainable boosting machine",
        **both_tasks(".tree_sums.ebm:ExplainableBoosting"),
        space={
            "learning_rate": FloatDistribution(0.05, 0.5, log=True),
            "n_pairs": IntDistribution(0, 30),
            "cuts_tried": IntDistribution(1, 32, log=True),
        },
        defaults=lambda shape: (
            {"learning_rate": 0.2, "n_pairs": 10, "cuts_tried": 4}
            # Many rows leave the bags little to average out, and take more rounds.
            | {"n_bags": 5 if shape.rows < 5000 else 2}
        ),
        simplest=("n_pairs", "cuts_tried"),
        inputs="nominal_gaps",
        candidates=6,
        uses_ranks=True,
        reference="Lou, Caruana, Gehrke and Hooker (2013). Accurate intelligible models with "
        "pairwise interactions. Proceedings of the 19th ACM SIGKDD International Conference on "
        "Knowledge Discovery and Data Mining, 623–631.",
    ),
    Model(
        "bart",
        family="tree",
        label="Bayesian additive regression trees",
        aliases=("bartMachine",),
        **both_tasks(".tree_sums.bart:Bart"),
        space={
            "n_trees": IntDistribution(20, 150, log=True),
            "k": FloatDistribution(0.7, 5, log=True),
        },
        defaults={"n_trees": 80, "k": 2.0},
        simplest=("-k", "n_trees"),
        inputs="ordinal",
        candidates=5,
        uses_ranks=True,
        reference="Chipman, George and McCulloch (2010). BART: Bayesian additive regression trees. "
        "Annals of Applied Statistics 4, 266–298.",
    ),
    Model(
        "dart",
        family="tree",
        label="Boosting with dropout",
        aliases=("xgbDART",),
        **both_tasks(".trees.lgbm:Dart"),
        space=lambda shape: (
            _boosting(shape, 0.1, 0.6)
            | _leafwise(shape, 32)
            | {"drop_rate": FloatDistribution(0.01, 0.15, log=True)}
        ),
        defaults=lambda shape: (
            _usual_boosting(shape, 0.4) | _usual_leafwise(shape, 12) | {"drop_rate": 0.04}
        ),
        # Its fast rate favours few trees, and by chance all of a few can lack the best column.
        path=_rounds(300, for_classes=150, fewest=15),
        simplest=("max_leaves", "n_trees"),
        inputs="ordinal_gaps",
        needs=_native("lightgbm"),
        candidates=8,
        uses_ranks=True,
        reference="Rashmi and Gilad-Bachrach (2015). DART: dropouts meet multiple additive "
        "regression trees. Proceedings of Machine Learning Research 38, 489–497.",
    ),
    Model(
        "linear_leaf_boosting",
        family="tree",
        label="Boosted trees with linear leaves",
        **both_tasks(".trees.lgbm:LinearLeaf"),
        space=lambda shape: (
            _boosting(shape)
            | _leafwise(shape, 16)
            | {"slope_l2": FloatDistribution(0.1, 100, log=True)}
        ),
        defaults=lambda shape: (
            _usual_boosting(shape, 0.1) | _usual_leafwise(shape, 8) | {"slope_l2": 3.0}
        ),
        path=_rounds(300, for_classes=150),
        simplest=("max_leaves", "n_trees", "-slope_l2"),
        inputs="ordinal",
        needs=_native("lightgbm"),
        candidates=8,
        reference="Shi, Li and Li (2019). Gradient boosting with piece-wise linear regression "
        "trees. Proceedings of the International Joint Conference on Artificial Intelligence, "
        "3432–3438.",
    ),
]
MODELS = on_best_columns(MODELS)
