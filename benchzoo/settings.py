"""Every option of `compare`, with its default, its help and its check, written once.

The command line is generated from these fields, so this module imports nothing heavy.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, Field, dataclass, field, fields
from difflib import get_close_matches
from functools import partial
from pathlib import PurePath
from typing import Any

from benchzoo.common.option_values import (
    as_feature_sets,
    as_fraction,
    as_jobs,
    as_names,
    as_path_or_object,
    as_recipes,
    as_registry,
    as_seconds,
    as_span,
    as_splits,
    as_texts,
    as_threshold,
    as_times,
    as_window,
    one_of,
    whole,
)
from benchzoo.common.presets import PRESETS, Preset
from benchzoo.errors import InputError

RULES = ("iqr", "overlap", "ttest")
TASKS = ("regression", "classification", "ordinal", "count", "survival")
MOST_STEPS = 1000
BENCHMARK_DEFAULTS: dict[str, Any] = {"tuning": "equal", "importance_samples": 0}
_IMPLIED_TASKS = {"levels": "ordinal", "exposure": "count", "event": "survival"}
_NEEDS = {
    "known": ("lead", "horizon"),
    "max_gap": ("lead", "lags", "horizon"),
    "clock": ("panel",),
    "pooled": ("by",),
}
_EXCLUSIVE = {
    ("time", "folds_file"): "",
    ("time", "group"): "; for several series use --panel",
    ("folds_file", "folds"): "",
    ("cv", "time"): "; --initial, --assess and --gap lay out windows in time",
    ("cv", "folds"): "",
    ("cv", "folds_file"): "",
    ("cv", "pooled"): "",
    ("holdout", "test"): "",
    ("time", "event"): "; the follow-up time is the --target, and later patients go in --test",
    ("exposure", "lead"): ", as a later row's exposure is not known",
    ("exposure", "horizon"): ", as a later row's exposure is not known",
    ("horizon", "lead"): "; --lead N scores the one step N",
    ("pooled", "event"): ", as each unit is scored over its own span of time",
    ("pooled", "estimate"): ", as a personal model's score must allow for its having been picked",
    ("exposure", "lags"): "; add the earlier rates as columns of your own",
    ("event", "threshold"): "; the report shows the net benefit at every cut-off",
    ("levels", "positive"): "",
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def help_of(option: Field) -> str:
    has_default = type(option.default) in (int, str)
    return option.metadata["help"] + f" (default: {option.default})" * has_default


def _option(
    group: str, metavar: str, help: str, check: Callable[[Any], Any] = str, default: Any = None
) -> Any:
    """A default of () lets the option be repeated, and one of False lets it go without a value."""
    details = {"group": group, "metavar": metavar, "help": help, "check": check}
    return field(default=default, metadata=details)


_outcome = partial(_option, "outcome")
_reading = partial(_option, "reading")
_models = partial(_option, "models")
_kfold = partial(_option, "k-fold")
_rolling = partial(_option, "rolling origin")
_holdout = partial(_option, "holdout")
_study = partial(_option, "study")
_analysis = partial(_option, "analysis")
_running = partial(_option, "running")


@dataclass(frozen=True)
class Settings:
    """The annotations are what a caller may pass; `validated` brings each to one form."""

    target: Any = _outcome("COLUMN", "the column to predict; repeat it for a study", as_texts, ())
    _: KW_ONLY
    task: str | None = _outcome(
        "TASK",
        "regression, classification, ordinal, count or survival (default: inferred)",
        one_of(*TASKS),
    )
    levels: Sequence[str] = _outcome(
        "A,B,C", "the levels of an ordinal target, the lowest first", as_texts, ()
    )
    exposure: str | None = _outcome("COLUMN", "the time or size over which each count was made")
    event: Any = _outcome(
        "COLUMN",
        "for survival: whether the time in --target ended in the event; one for each target",
        as_texts,
        (),
    )
    at: Any = _outcome(
        "T,...", "the times at which risk is reported (default: the median time)", as_times, ()
    )
    weights: str | None = _outcome("COLUMN", "case weights, for both fits and scores")
    positive: Any = _outcome(
        "LABEL",
        "the positive one of two classes, or the value of --event for an event (default: one such "
        "as case, dead or yes; of other classes, the last in sorted order)",
    )
    metric: Any = _outcome(
        "NAME",
        "rmse, mae, r2, correlation, brier, roc_auc, average_precision, log_loss, accuracy, "
        "balanced_accuracy, f1, kappa, mcc, rps, weighted_kappa, poisson_deviance, "
        "integrated_brier, c_index, uno_c, or the name of a scikit-learn scorer (default: rmse, "
        "brier, rps, poisson_deviance or integrated_brier)",
        as_path_or_object,
    )
    threshold: float | str | None = _outcome(
        "RULE",
        "the cut-off for two classes: a probability, youden, sensitivity=S or specificity=S "
        "(default: 0.5, or tuned for a --metric that needs another)",
        as_threshold,
    )

    drop: Sequence[str] = _reading("A,B", "columns that are no predictors", as_texts, ())
    keep: Sequence[str] = _reading(
        "A,B",
        "columns to use even if they look like identifiers or leaks, or differ in --test",
        as_texts,
        (),
    )
    categorical: Sequence[str] = _reading(
        "A,B", "number columns that hold category codes", as_texts, ()
    )
    sheet: str | None = _reading("NAME", "the sheet of a workbook")
    encoding: str | None = _reading("NAME", "the text encoding, such as cp1252")
    separator: str | None = _reading("CHAR", "what separates the fields")
    decimal: str | None = _reading("CHAR", "the decimal mark, . or ,")
    date_format: str | None = _reading("FORMAT", "how dates are written, such as %d/%m/%Y")
    missing: Sequence[str] = _reading(
        "CODE,...",
        "values that mean missing in any column, such as -999,refused; off stops their detection",
        as_names,
        (),
    )
    below_limit: str | None = _reading(
        "RULE",
        "half, limit or missing: what <2 or ND stands for (default: half, but a target needs it)",
        one_of("half", "limit", "missing"),
    )

    models: Sequence[str] = _models(
        "A,B", "names, caret aliases or family:NAME (default: all)", as_names, ()
    )
    exclude: Sequence[str] = _models(
        "A,B", "models to leave out, written the same way", as_names, ()
    )
    registry: Any = _models(
        "FILE.py",
        "a file that defines `registry`, which replaces the built-in one",
        as_registry,
    )
    recipes: Any = _models(
        "A,B",
        "also try each model after each of these: yeo_johnson, quantile, pca, spatial_sign, "
        "drop_correlated, near_zero_variance, knn_impute, iterative_impute, missing_flags, "
        "interactions, log_target, upsample, downsample, smote; A+B chains two. In Python, also "
        "any transformer",
        as_recipes,
        (),
    )
    preset: str = _models("NAME", "quick, standard or full", one_of(*PRESETS), "standard")
    candidates: int | None = _models(
        "N", "candidates per model; 1 means its defaults, with its whole path", whole(1, 1000)
    )
    tuning: str = _models(
        "RULE",
        "raced gives the leading models more candidates and resamples; equal gives all the same",
        one_of("raced", "equal"),
        "raced",
    )
    select: str = _models(
        "RULE",
        "best, or one-se for the simplest candidate within one standard error",
        one_of("best", "one-se"),
        "best",
    )

    folds: int | None = _kfold(
        "K", "folds per repeat (default: 10; 5 in quick, and from 50,000 rows)", whole(2, 10_000)
    )
    repeats: int | None = _kfold(
        "R", "repeats (default: 3 to 10, as needed; fewer above 1,500 rows)", whole(1, 1000)
    )
    group: str | None = _kfold("COLUMN", "rows that share a value stay on one side of every split")
    folds_file: Any = _kfold(
        "FILE", "your own folds: a row per data row, a column per repeat", as_path_or_object
    )
    cv: Any = _kfold(
        "K",
        "scikit-learn's K unshuffled folds; in Python, any splitter or list of (train, test) rows",
        as_splits,
    )

    time: Any = _rolling(
        "COLUMN[,COLUMN]",
        "orders the rows, or two such as day,prompt; models train on the past only",
        lambda value: ",".join(as_texts(value)),
    )
    initial: int | None = _rolling(
        "N", "rows of the first training set (default: a third)", whole(2)
    )
    assess: int | None = _rolling(
        "N", "rows of each assessment window (default: 5 or more)", whole(1)
    )
    skip: int | None = _rolling("N", "origins to pass over (default: windows adjoin)", whole(0))
    window: bool | int = _rolling(
        "N",
        "slide a training set of N rows (default: --initial) instead of growing it",
        as_window,
        False,
    )
    gap: int = _rolling("N", "rows left out between training and assessment", whole(0), 0)
    lead: int = _rolling("N", "predict the target N rows ahead", whole(0), 0)
    horizon: int | None = _rolling("N", "forecast 1 to N steps ahead", whole(1, MOST_STEPS))
    known: Sequence[str] = _rolling(
        "A,B", "predictors that are known in advance, for --lead or --horizon", as_texts, ()
    )
    max_gap: Any = _rolling(
        "TIME",
        "the longest step that a lead or lag may span, such as 6h (default: ten usual steps)",
        as_span,
    )
    lags: int = _rolling(
        "N", "add the N earlier values of the target and the predictors", whole(0, 1000), 0
    )
    panel: str | None = _rolling("COLUMN", "names each row's series; all series share one model")
    clock: str | None = _rolling(
        "RULE",
        "shared, or own to split each series by its own rows (default: own if they hardly overlap)",
        one_of("shared", "own"),
    )

    holdout: float | None = _holdout(
        "FRACTION", "a share of rows that takes no part in tuning or selection", as_fraction
    )
    test: Any = _holdout("FILE", "a second table to use as the holdout", as_path_or_object)

    by: str | None = _study("COLUMN", "one comparison for each value of this column")
    feature_set: Any = _study(
        "NAME=PATTERN,...",
        "one comparison for each named set of predictors; * and ? are wildcards",
        as_feature_sets,
        (),
    )

    pooled: bool = _study("", "with --by, also score one model for all units", bool, False)

    retain: str = _analysis("RULE", "iqr, overlap or ttest", one_of(*RULES), "iqr")
    importance_samples: int | None = _analysis(
        "N",
        "samples per variable; 0 skips importances (default: 1,000 for the LASSO, 200 for others)",
        whole(0, 100_000),
    )
    subgroups: Sequence[str] = _analysis(
        "A,B", "also report performance by the levels of these columns", as_texts, ()
    )
    reduce: bool = _analysis("", "find the fewest variables that do as well", bool, False)
    estimate: bool = _analysis("", "skip the honest estimate", bool, True)
    report: bool = _analysis("", "write no report.html and no figures", bool, True)

    jobs: int | None = _running(
        "N", "local worker processes (default: as many as the CPUs and memory allow)", as_jobs
    )
    scheduler: Any = _running("ADDRESS", "a Dask scheduler to run the fits on", as_path_or_object)
    budget: Any = _running("TIME", "end after about this long, such as 10m", as_seconds)
    fit_timeout: Any = _running(
        "TIME", "kill a fit after this long (default: 60s, more on large tables)", as_seconds
    )
    seed: int = _running("N", "the seed of every random choice", whole(0, 2**32 - 1), 0)
    out: Any = _running("DIR", "the run folder (default: reports/DATA-TARGET)", os.fspath)
    overwrite: bool = _running("", "replace a different run in --out", bool, False)

    @classmethod
    def checked(cls, options: Mapping[str, Any]) -> "Settings":
        return cls(**with_own_names(dict(options))).validated()

    def validated(self) -> "Settings":
        given = {o.name: v for o in fields(self) if (v := getattr(self, o.name)) is not o.default}
        settings = Settings(**self.values_of(given))
        settings._check_together()
        return settings

    @classmethod
    def values_of(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Each option that is given, checked on its own."""
        known = {option.name: option for option in fields(cls)}
        values = {}
        for name, value in options.items():
            try:
                if value is not None:
                    values[name] = known[name].metadata["check"](value)
            except (ValueError, TypeError) as error:
                wanted = error if isinstance(error, ValueError) else known[name].metadata["metavar"]
                raise InputError(f"{flag(name)} takes {wanted}, not {value!r}") from None
        return values

    def _check_together(self) -> None:
        given = set(self.changed())
        if not self.target:
            raise InputError("--target is required: name the column to predict")
        rolling = {o.name for o in fields(self) if o.metadata["group"] == "rolling origin"}
        if (orphans := sorted(given & rolling)) and not self.time:
            raise InputError(f"{flag(orphans[0])} needs --time")
        for name, needed in _NEEDS.items():
            if name in given and not given & {*needed}:
                raise InputError(f"{flag(name)} needs {' or '.join(map(flag, needed))}")
        for name, task in _IMPLIED_TASKS.items():
            if name in given and task != self.implied_task:
                raise InputError(f"{flag(name)} is for --task {task}, not {self.implied_task}")
        if not self.event and (self.implied_task == _IMPLIED_TASKS["event"] or self.at):
            option = "--at" if self.at else "--task survival"
            raise InputError(f"{option} needs --event: the column that tells events from censoring")
        for (first, other), hint in _EXCLUSIVE.items():
            if {first, other} <= given:
                other = "no_estimate" if other == "estimate" else other
                raise InputError(f"{flag(first)} and {flag(other)} cannot be combined{hint}")

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {
            option.name: value
            for option in fields(self)
            if type(value := getattr(self, option.name)) is not type(option.default)
            or value != option.default
        }

    def stored(self) -> dict[str, Any]:
        """What decides the results. Files and objects passed from Python are only named."""
        options = {}
        for name, value in self.changed().items():
            if name in ("test", "folds_file", "registry") and isinstance(value, str):
                value = PurePath(value).name
            elif not isinstance(value, str | int | float | tuple | dict):
                value = f"<{getattr(value, '__name__', type(value).__name__)}>"
            if name not in ("jobs", "scheduler", "out", "overwrite"):
                options[name] = value
        return options

    @property
    def implied_task(self) -> str | None:
        implied = (task for name, task in _IMPLIED_TASKS.items() if getattr(self, name))
        return self.task or next(implied, None)

    @property
    def effort(self) -> Preset:
        preset = PRESETS[self.preset]
        return preset.levelled() if self.tuning == "equal" else preset

    @property
    def is_study(self) -> bool:
        return len(self.target) > 1 or self.by is not None or bool(self.feature_set)


def with_own_names(options: dict[str, Any]) -> dict[str, Any]:
    """The same dict, in which `no_report=True` has become `report=False`."""
    known = [option.name for option in fields(Settings)]
    for name in [name for name in options if name not in known]:
        if name not in ("no_estimate", "no_report"):
            near = "".join(f"; did you mean {n}?" for n in get_close_matches(name, known, 1))
            raise InputError(f"no option {name!r}{near}")
        options[name.removeprefix("no_")] = not options.pop(name)
    return options
