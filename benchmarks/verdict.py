"""How often the baseline is called beaten, on noise and with a signal, for each design."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import binomtest
from sklearn.feature_selection import SelectKBest

import benchzoo
from benchmarks.harness.options import Options
from benchzoo.analysis.overview import Overview

MODELS = "ols,ridge,lasso,pls,biscwit,knn,kernel_knn,cart"
FIRST_SEED = 50_000
"""The method was settled on seeds below 1,000."""
NOISE_RUNS, SIGNAL_RUNS, ZOO_RUNS = 200, 50, 40
Table = Callable[[np.random.Generator, float], pd.DataFrame]


def plain(
    rng: np.random.Generator, explained: float, rows: int = 100, columns: int = 10
) -> pd.DataFrame:
    """The first two columns together explain a share of y's variance."""
    X = rng.normal(size=(rows, columns))
    y = X[:, :2].sum(axis=1) * np.sqrt(explained / 2) + np.sqrt(1 - explained) * rng.normal(
        size=rows
    )
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def changed(table: Table, change: Callable[[pd.Series], Any]) -> Table:
    return lambda rng, explained: table(rng, explained).assign(y=lambda frame: change(frame["y"]))


def classes(table: Table, cut: float = 0) -> Table:
    return changed(table, lambda y: y > cut)


def grouped(rng: np.random.Generator, explained: float, groups: int, size: int) -> pd.DataFrame:
    """Each group shifts every column by its own amount, which tells nothing of another group."""
    frame, group = plain(rng, explained, groups * size), np.repeat(np.arange(groups), size)
    frame += 0.5 * rng.normal(size=(groups, frame.shape[1]))[group]
    return frame.assign(g=group, t=np.tile(np.arange(size), groups))


def in_time(rng: np.random.Generator, explained: float) -> pd.DataFrame:
    return plain(rng, explained, 150).assign(t=np.arange(150))


def walk(rng: np.random.Generator, explained: float) -> pd.DataFrame:
    """The predictors tell the next step."""
    return in_time(rng, explained).assign(y=lambda frame: frame["y"].cumsum().shift(fill_value=0))


def people(rng: np.random.Generator, explained: float) -> pd.DataFrame:
    return plain(rng, explained, 12 * 48).assign(g=np.repeat(np.arange(12), 48))


def censored(table: Table, share: float) -> Table:
    """Log-normal times, about this share of them censored."""

    def make(rng: np.random.Generator, explained: float) -> pd.DataFrame:
        frame = table(rng, explained)
        ends = rng.normal(-np.sqrt(2) * ndtri(share), 1, len(frame))
        return frame.assign(y=np.exp(np.minimum(frame["y"], ends)), status=frame["y"] <= ends)

    return make


def counts(table: Table, mean: float) -> Table:
    """Overdispersed, over exposures that differ widely."""

    def make(rng: np.random.Generator, explained: float) -> pd.DataFrame:
        frame = table(rng, explained)
        size = rng.lognormal(0, 0.8, len(frame))
        return frame.assign(y=rng.poisson(mean * size * np.exp(frame["y"] - 0.82)), size=size)

    return make


def weighted(table: Table, spread: float = 1) -> Table:
    """With the usual spread, a third of the rows are left in effect."""

    def make(rng: np.random.Generator, explained: float) -> pd.DataFrame:
        frame = table(rng, explained)
        return frame.assign(w=rng.lognormal(0, spread, len(frame)))

    return make


def with_gaps(table: Table) -> Table:
    def make(rng: np.random.Generator, explained: float) -> pd.DataFrame:
        frame = table(rng, explained)
        return frame.mask((rng.random(frame.shape) < 0.1) & (frame.columns != "y"))

    return make


def redundant(rng: np.random.Generator, explained: float) -> pd.DataFrame:
    """A third of the columns are near copies of others, and a third are nearly constant."""
    frame = plain(rng, explained, 60, 100)
    X = frame.drop(columns="y")
    copies, rare = (
        X + 0.2 * rng.normal(size=X.shape),
        1 * (X.sample(frac=1, random_state=rng) > 1.8),
    )
    return frame.join([copies.add_suffix("_copy"), rare.set_axis(X.index).add_suffix("_rare")])


@dataclass(frozen=True)
class Case:
    title: str
    table: Table
    options: dict[str, Any] = field(default_factory=dict)
    explained: float = 0.3
    runs: tuple[int, int] = NOISE_RUNS, SIGNAL_RUNS


wide, large = partial(plain, rows=60, columns=1000), partial(plain, rows=200)
rare, skewed = classes(partial(plain, rows=300), 1.645), changed(large, np.exp)
three = changed(large, lambda y: pd.cut(y, [-9, -0.5, 0.5, 9], labels=list("abc")))
AUC, ACCURACY = {"metric": "roc_auc"}, {"metric": "accuracy"}
WIDE, GROUP, TIME = {"models": "biscwit,lasso"}, {"group": "g", "drop": "t"}, {"time": "t"}
STUDY = {"by": "g", "models": "lasso,biscwit,knn", "estimate": False, "folds": 5}
ZOO = {"models": None, "preset": "quick", "repeats": None}
five = changed(large, lambda y: np.digitize(y, [-1.3, -0.5, 0.4, 1.5]))
longer = partial(plain, rows=400)
SURVIVAL = {"event": "status", "models": "cox,cox_lasso,weibull,cox_boost,survival_tree,cox_gbm"}
ORDINAL = {"task": "ordinal", "models": "polr,ordinal_elastic_net,lasso,lda,knn,cart"}
COUNT = {"exposure": "size", "models": "poisson,glm.nb,poisson_elastic_net,hurdle,lasso,cart"}
C_INDEX, WEIGHTS = {"metric": "c_index"}, {"weights": "w"}
SAMPLERS, GAPS = "upsample,downsample,smote", "knn_impute,iterative_impute,missing_flags"
SHAPES = "yeo_johnson,quantile,pca,spatial_sign,interactions,log_target"
FILTERS = ["drop_correlated", "near_zero_variance", ("top", SelectKBest(k=10))]
WITH_RECIPES = {
    "auc": ("300 rows, 5% events, AUC; sampling", rare, AUC, SAMPLERS, 0.5),
    "balanced": (
        "the same by balanced accuracy",
        rare,
        {"metric": "balanced_accuracy"},
        SAMPLERS,
        0.5,
    ),
    "shapes": ("200 × 10, skewed, RMSE; transformations", skewed, {}, SHAPES, 0.5),
    "gaps": ("200 × 10, 10% missing, RMSE; imputation", with_gaps(large), {}, GAPS, 0.3),
    "filters": ("60 × 300, AUC; filters", classes(redundant), AUC, FILTERS, 0.9),
}
CASES = {
    "rmse": Case("200 × 10, RMSE", large),
    "mae": Case("200 × 10, skewed, MAE", skewed, {"metric": "mae", "models": "huber,lasso,knn"}),
    "brier": Case("200 × 10, Brier score", classes(large)),
    "auc": Case("200 × 10, AUC", classes(large), AUC),
    "accuracy": Case("200 × 10, accuracy", classes(large), ACCURACY),
    "three": Case("200 × 10, three classes, log loss", three, {"metric": "log_loss"}),
    "wide_rmse": Case("60 × 1,000, RMSE", wide, WIDE, 0.8),
    "wide_auc": Case("60 × 1,000, AUC", classes(wide), WIDE | AUC, 0.9),
    "wide_accuracy": Case("60 × 1,000, accuracy", classes(wide), WIDE | ACCURACY, 0.9),
    "rare_brier": Case("300 rows, 5% events, Brier score", rare, {}, 0.5),
    "rare_auc": Case("300 rows, 5% events, AUC", rare, AUC, 0.5),
    "rare_balanced": Case(
        "300 rows, 5% events, balanced accuracy", rare, {"metric": "balanced_accuracy"}, 0.5
    ),
    "rare_f1": Case("300 rows, 5% events, F1", rare, {"metric": "f1"}, 0.5),
    "rare_precision": Case(
        "300 rows, 5% events, average precision", rare, {"metric": "average_precision"}, 0.5
    ),
    "mcc": Case("200 × 10, MCC", classes(large), {"metric": "mcc"}),
    "wide_kappa": Case("60 × 1,000, kappa", classes(wide), WIDE | {"metric": "kappa"}, 0.9),
    "few_groups": Case(
        "2 to 4 groups of 40",
        lambda rng, explained: grouped(rng, explained, rng.integers(2, 5), 40),
        GROUP,
        0.5,
    ),
    "six_groups": Case("6 groups of 40", partial(grouped, groups=6, size=40), GROUP, 0.5),
    "groups": Case(
        "40 groups of 5, AUC", classes(partial(grouped, groups=40, size=5)), GROUP | AUC, 0.5
    ),
    "panel": Case("a panel, 12 × 30", partial(grouped, groups=12, size=30), TIME | {"panel": "g"}),
    "rolling": Case("rolling origin, 150 rows", in_time, TIME, 0.5),
    "rolling_r": Case(
        "overlapping windows, correlation",
        in_time,
        TIME | {"metric": "correlation", "assess": 10, "skip": 4},
        0.5,
    ),
    "walk": Case("a random walk, with a holdout", walk, TIME | {"lead": 1, "holdout": 0.3}, 0.7),
    "horizon": Case(
        "a random walk, four steps ahead; the signal is in the first",
        walk,
        TIME | {"horizon": 4},
        0.7,
    ),
    "holdout": Case("200 × 10, a 30% holdout, AUC", classes(large), AUC | {"holdout": 0.3}),
    "ranks": Case("a study's ranks, 12 units, AUC", classes(people), STUDY | AUC),
    "ranks_holdout": Case(
        "the same with a holdout", classes(people), STUDY | AUC | {"holdout": 0.3}
    ),
    "survival": Case("survival, 200 × 10, 30% censored", censored(large, 0.3), SURVIVAL),
    "survival_c": Case("the same by Harrell's C", censored(large, 0.3), SURVIVAL | C_INDEX),
    "censored": Case("survival, 400 × 10, 90% censored", censored(longer, 0.9), SURVIVAL, 0.5),
    "censored_c": Case("the same by Harrell's C", censored(longer, 0.9), SURVIVAL | C_INDEX, 0.5),
    "censored_uno": Case(
        "the same by Uno's C", censored(longer, 0.9), SURVIVAL | {"metric": "uno_c"}, 0.5
    ),
    "censored_holdout": Case(
        "400 × 10, 80% censored, a 30% holdout, Harrell's C",
        censored(longer, 0.8),
        SURVIVAL | C_INDEX | {"holdout": 0.3},
    ),
    "wide_survival": Case(
        "survival, 60 × 1,000, Harrell's C",
        censored(wide, 0.3),
        SURVIVAL | C_INDEX | {"models": "cox_lasso,cox_boost"},
        0.9,
    ),
    "ordinal": Case("five levels, 200 × 10", five, ORDINAL),
    "ordinal_kappa": Case(
        "the same by weighted kappa", five, ORDINAL | {"metric": "weighted_kappa"}
    ),
    "ordinal_mae": Case("the same by MAE", five, ORDINAL | {"metric": "mae"}, 0.5),
    "counts": Case("overdispersed counts with exposure, 400 × 10", counts(longer, 3), COUNT, 0.5),
    "sparse_counts": Case("the same, 85% of them 0", counts(longer, 0.2), COUNT, 0.5),
    "weighted": Case("weighted, 400 × 10, RMSE", weighted(longer), WEIGHTS),
    "weighted_auc": Case("weighted, 400 × 10, AUC", weighted(classes(longer)), WEIGHTS | AUC),
    "unequal": Case(
        "very unequal weights, a 30% holdout, AUC",
        weighted(classes(longer), 1.7),
        WEIGHTS | AUC | {"holdout": 0.3},
        0.5,
    ),
    "weighted_ordinal": Case("weighted, five levels", weighted(five), ORDINAL | WEIGHTS, 0.5),
    "weighted_counts": Case("weighted counts", weighted(counts(longer, 3)), COUNT | WEIGHTS, 0.5),
    "weighted_survival": Case(
        "weighted, 400 × 10, 80% censored, Harrell's C",
        weighted(censored(longer, 0.8)),
        SURVIVAL | WEIGHTS | C_INDEX,
        0.5,
    ),
    **{
        f"recipes_{key}{'_without' * (not recipes)}": Case(
            f"{title}, {'with its recipes' if recipes else 'plain'}",
            table,
            options | {"models": "ols,lasso,knn,cart", "recipes": recipes},
            explained,
        )
        for key, (title, table, options, own, explained) in WITH_RECIPES.items()
        for recipes in (None, own)
    },
    "zoo_survival": Case(
        "the whole zoo, survival, 200 × 10, 70% censored",
        censored(large, 0.7),
        SURVIVAL | ZOO,
        0.5,
        (ZOO_RUNS, 10),
    ),
    "zoo_auc": Case(
        "the whole zoo, 150 × 10, AUC",
        classes(partial(plain, rows=150)),
        ZOO | AUC,
        0.4,
        (ZOO_RUNS // 2, 5),
    ),
    "zoo_rmse": Case(
        "the whole zoo, 150 × 10, RMSE", partial(plain, rows=150), ZOO, 0.4, (ZOO_RUNS // 2, 5)
    ),
}


def run(case: Case, explained: float, seed: int, workers: Any) -> Any:
    options = {"models": MODELS, "preset": "quick", "importance_samples": 0} | case.options
    # Named models would be tuned more thoroughly than a default run tunes them.
    if names := options.pop("models"):
        options["registry"] = benchzoo.default_registry().select(*names.split(","))
    frame = case.table(np.random.default_rng([seed, explained > 0]), explained)
    return benchzoo.compare(frame, "y", seed=seed, scheduler=workers, **options)


def claim(result: Any) -> bool | None:
    """For a study, whether some model is said to rank clearly ahead of the baseline."""
    if isinstance(result, benchzoo.Comparison):
        return result.beats_baseline
    view = Overview(result)
    return bool(view.ranking and view.ranking.ahead_of(view.baselines))


def main(options: Options) -> None:
    """`--tables` picks cases by their keys."""
    print("## The verdict in simulation\n")
    print("| case | beaten on noise | its 95% interval | signal's R² | beaten with it | untested |")
    print("|---|---|---|---|---|---|")
    with benchzoo.LocalWorkers(1) as workers:
        for key, case in CASES.items():
            if options.tables and key not in options.tables:
                continue
            noise, signal = (
                [claim(run(case, explained, FIRST_SEED + i, workers)) for i in range(runs)]
                for explained, runs in zip((0, case.explained), case.runs, strict=True)
            )
            low, high = binomtest(noise.count(True), len(noise)).proportion_ci()
            print(
                f"| {case.title} | {noise.count(True)} of {len(noise)} | {low:.1%} to {high:.1%} "
                f"| {case.explained} | {signal.count(True)} of {len(signal)} "
                f"| {(noise + signal).count(None)} |"
            )
