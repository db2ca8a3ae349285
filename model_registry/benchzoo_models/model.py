"""One entry of the catalogue: what to fit, how to tune it, and what it needs."""

import importlib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, Literal, TypeVar, get_args

from benchzoo_models.lazy import Lazy, resolve
from benchzoo_models.nesting import TABLE_INPUTS, cloned, set_nested, usual_inputs

Inputs = Literal[
    "auto",
    "raw",
    "raw_strings",
    "named",
    "named_gaps",
    "scaled",
    "scaled_gaps",
    "ordinal",
    "ordinal_gaps",
    "nominal",
    "nominal_gaps",
    "last_value",
    "last_season",
    "series",
    "nothing",
]
Params = dict[str, Any]
T = TypeVar("T")

ESTIMATOR_FIELDS = {
    "regression": "regressor",
    "classification": "classifier",
    "ordinal": "ordinal",
    "count": "count",
    "survival": "survival",
}
"""For each task, the field of a Model that holds its estimator."""
INHERITS = {"ordinal": "classification", "count": "regression"}
"""Whose estimator serves a task for which a model has none of its own."""
CLASS_TASKS = "classification", "ordinal"


@dataclass(frozen=True)
class Shape:
    """A table as one model meets it. A space, defaults or a path may be a function of it.

    >>> Shape(rows=900, columns=8, classes=2).task
    """

    rows: int
    """Rows of the smallest training set."""
    columns: int
    """Columns after encoding. A single fold can have fewer."""
    classes: int = 0
    """0 where the target is a number, a count or a time."""
    task: str = ""
    """That of the estimator which is fitted. By default, it follows from the classes."""

    def __post_init__(self) -> None:
        usual = "classification" if self.classes else "regression"
        object.__setattr__(self, "task", self.task or usual)


def example_shape(task: str, rows: int, columns: int) -> Shape:
    return Shape(rows, columns, {"classification": 2, "ordinal": 3}.get(task, 0), task)


def _for_shape(declared: T | Callable[[Shape], T], shape: Shape) -> T:
    return declared(shape) if callable(declared) else declared


@dataclass(frozen=True)
class Path:
    """A parameter whose values all come from one fit, listed simplest first.

    `predict(estimator, X, y, X_new, values)` returns one array of predictions (or of class
    probabilities) per value. It is a function or a `"module:name"`; by default it is the
    estimator's own `predict_path(X, y, X_new, values)`. It may be asked for any subsequence of
    the values, and must agree with separate fits. Where they apply, it is also given
    `sample_weight`, `exposure` and a survival curve's `times` by name.

    >>> Path("n_items", lambda shape: range(1, shape.columns + 1))
    """

    parameter: str
    values: Sequence[Any] | Callable[[Shape], Sequence[Any]]
    predict: str | Callable[..., Any] | None = None

    def function(self, estimator: Any) -> Callable[..., Any]:
        if self.predict is None:
            return estimator.predict_path
        predict = resolve(self.predict) if isinstance(self.predict, str) else self.predict
        return partial(predict, estimator)

    def predictions(
        self, estimator: Any, X: Any, y: Any, X_new: Any, values: list[Any], **named: Any
    ) -> Any:
        return self.function(estimator)(X, y, X_new, values, **named)


@dataclass(frozen=True)
class Needs:
    """When a model applies. The size limits save time, so naming the model lifts them.

    Every field is explained in docs/own-models.md.

    >>> Needs(max_rows=5000, instead="ridge", target="positive")
    """

    max_rows: int | None = None
    max_columns: int | None = None
    max_cells: int | None = None
    best_columns: int | None = None
    """Of more columns, it gets this many: those most associated with the training rows' target."""
    instead: str = ""
    """A model to suggest past the size limits."""
    square_matrices: float = 0
    """How many rows × rows matrices of doubles a fit holds at once."""
    max_classes: int | None = None
    target: Literal["any", "non-negative", "positive"] = "any"
    library: str = ""
    remedy: str = ""
    """What to do when `library` does not import."""
    weights: str = ""
    """As `"module:name"`, a function `(task, may_download)` for the path of pretrained weights,
    or None if they are not on this machine."""

    def too_large(self, shape: Shape) -> str | None:
        for size, limit, unit in (
            (shape.rows, self.max_rows, "training rows"),
            (shape.columns, self.max_columns, "encoded columns"),
            (shape.rows * shape.columns, self.max_cells, "training cells"),
        ):
            if limit is not None and size > limit:
                other = f", or use {self.instead}" if self.instead else ""
                return (
                    f"{size:,} {unit} are over its limit of {limit:,}; "
                    f"name it in --models to run it anyway{other}"
                )
        return None

    def unmet(self, shape: Shape, smallest_target: float, memory: float) -> str | None:
        """Why no fit is possible, with the remedy."""
        if self.max_classes is not None and shape.classes > self.max_classes:
            return f"takes at most {self.max_classes} classes; merge classes to use it"
        if not shape.classes and (
            (self.target == "positive" and smallest_target <= 0)
            or (self.target == "non-negative" and smallest_target < 0)
        ):
            return f"needs a {self.target} target; shift the target to use it"
        if (wanted := self.square_matrices * 8 * shape.rows**2) > memory:
            other = self.instead or "fewer rows"
            return (
                f"needs about {wanted / 1e9:.1f} GB and a worker has {memory / 1e9:.1f} GB; "
                f"lower --jobs, or use {other}"
            )
        return None

    def missing_library(self) -> str | None:
        try:
            if self.library:
                importlib.import_module(self.library)
        # A wheel whose native library is absent raises OSError or an error class of its own.
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            remedy = self.remedy or f"pip install {self.library}"
            return f"{self.library} does not load ({cause}); {remedy}"
        return None

    def missing(self, task: str, may_download: bool = False) -> str | None:
        """Why this machine cannot fit it, with the remedy."""
        if (reason := self.missing_library()) or not self.weights:
            return reason
        try:
            if resolve(self.weights)(task, may_download):
                return None
        except Exception as error:  # Each library has its own errors for a failed download.
            return f"its weights did not download ({' '.join(str(error).split())[:200]})"
        return "its weights are not on this machine; naming it in --models downloads them"


@dataclass(frozen=True, eq=False)
class Model:
    """A named estimator for each task that it does, with their search space.

    `space`, `defaults` and a path's values may be functions of the table's `Shape`. A parameter
    of a nested estimator needs no `step__` prefix when its name is unique. Every field is explained
    in docs/own-models.md.

    >>> from optuna.distributions import FloatDistribution
    >>> from sklearn.linear_model import Ridge
    >>> Model("mine", regressor=Ridge(), space={"alpha": FloatDistribution(0.01, 100, log=True)})
    """

    name: str
    _: KW_ONLY
    family: str = "custom"
    label: str = ""
    classifier_name: str = ""
    """What a leaderboard of classes calls it, if not by its name. Both names find it."""
    classifier_label: str = ""
    aliases: tuple[str, ...] = ()
    regressor: Any = None
    classifier: Any = None
    ordinal: Any = None
    """A classifier that uses the order of the classes' codes. Without one, `classifier` serves."""
    count: Any = None
    """A regressor of counts, whose `fit` may take `exposure`. Without one, `regressor` serves."""
    survival: Any = None
    """Fitted to records of event and time, it gives `predict_survival(X, times)`."""
    space: Mapping[str, Any] | Callable[[Shape], Mapping[str, Any]] = field(default_factory=dict)
    defaults: Mapping[str, Any] | Callable[[Shape], Mapping[str, Any]] = field(default_factory=dict)
    """The first candidate. Parameters left out keep the estimator's own value."""
    path: Path | None = None
    simplest: tuple[str, ...] = ()
    """Sort keys: `"depth"` if smaller is simpler, `"-penalty"` if larger is."""
    inputs: Inputs = "auto"
    """`"raw"` is the table as read, and `"named"` a frame of numbers in their own units.

    `"raw_strings"` is `"raw"` with strings and booleans in place of `category` columns.
    `"auto"` becomes one of those for a Pipeline, and otherwise `"scaled"`. `"nominal"` is
    `"ordinal"` for an estimator that takes `categorical_features`."""
    linear_probability: bool = False
    """For two classes, the probability is the regressor's prediction of 0 or 1, clipped."""
    uses_ranks: bool = False
    """Only the order of a number matters to it, so recipes that keep that order are skipped."""
    needs: Needs = Needs()
    candidates: int | None = None
    """Where tuning hardly matters: the most candidates that the standard preset tries."""
    portfolio: Sequence[Params] | Callable[[Shape], Sequence[Params]] = ()
    """Candidates to try after the default, the likeliest first. Later ones come from the space."""
    headroom: float | Callable[[Shape], float] = math.inf
    """The share of its default's error that tuning seldom takes more than; infinite if unknown."""
    cost: float | Callable[[Shape], float] = 50
    """Rough milliseconds per fit, which order and size the work. A plain number is for 1,000 rows
    and 10 columns, and is taken to grow with the table."""
    promising: bool = False
    """Often among the best at its defaults, so a run with a budget tries it first."""
    reference: str = ""

    def __post_init__(self) -> None:
        for name in self.names:
            if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+-]*", name):
                raise ValueError(f"model name {name!r} may hold only letters, digits and _ . + -")
        if not self.tasks:
            raise ValueError(
                f"model {self.name!r} needs a regressor or a classifier, "
                "or an ordinal, count or survival estimator"
            )
        if self.inputs not in get_args(Inputs):
            raise ValueError(f"model {self.name!r}: inputs must be one of {get_args(Inputs)}")
        if self.inputs == "auto":
            object.__setattr__(self, "inputs", usual_inputs([*map(self.declared, self.tasks)]))
        if self.reads_text and self.needs.best_columns:
            raise ValueError(f"model {self.name!r}: raw inputs cannot be cut to best_columns")
        if isinstance(self.aliases, str) or isinstance(self.simplest, str):
            raise ValueError(f"model {self.name!r}: aliases and simplest are tuples of names")
        if self.candidates is not None and self.candidates < 1:
            raise ValueError(f"model {self.name!r}: candidates must be 1 or more")
        if not (callable(self.cost) or self.cost > 0):
            raise ValueError(f"model {self.name!r}: cost must be positive")

    @property
    def tasks(self) -> tuple[str, ...]:
        """Those for which it has an estimator of its own."""
        return tuple(t for t, own in ESTIMATOR_FIELDS.items() if getattr(self, own) is not None)

    @property
    def takes_frame(self) -> bool:
        return self.inputs in TABLE_INPUTS

    @property
    def reads_text(self) -> bool:
        return self.inputs.startswith("raw")

    def serving(self, task: str) -> str:
        """The task whose estimator it fits for this one."""
        return task if task in self.tasks else INHERITS.get(task, task)

    def does(self, task: str) -> bool:
        return self.serving(task) in self.tasks

    @property
    def names(self) -> list[str]:
        return [self.name, *filter(None, [self.classifier_name])]

    def name_for(self, task: str) -> str:
        return self.names[-1] if self.serving(task) == "classification" else self.name

    @property
    def description(self) -> str:
        """Its label for each task."""
        return "; ".join(filter(None, [self.label, self.classifier_label]))

    def label_for(self, task: str) -> str:
        return self.classifier_label * (self.serving(task) == "classification") or self.label

    def declared(self, task: str) -> Any:
        """The estimator, or its recipe, for a task."""
        return getattr(self, ESTIMATOR_FIELDS[self.serving(task)])

    def space_for(self, shape: Shape) -> dict[str, Any]:
        return dict(_for_shape(self.space, shape))

    def defaults_for(self, shape: Shape) -> Params:
        return dict(_for_shape(self.defaults, shape))

    def portfolio_for(self, shape: Shape) -> list[Params]:
        return [self.defaults_for(shape) | each for each in _for_shape(self.portfolio, shape)]

    def headroom_for(self, shape: Shape) -> float:
        return _for_shape(self.headroom, shape) if self.space_for(shape) else 0.0

    def cost_for(self, shape: Shape) -> float:
        if callable(self.cost):
            return self.cost(shape)
        growth = shape.rows / 1000 * math.sqrt(shape.columns / 10) * max(1, shape.classes / 2)
        return self.cost * max(0.25, growth)

    def path_for(self, shape: Shape) -> list[Any]:
        """The path's distinct values as plain Python objects; empty without a path."""
        values = _for_shape(self.path.values, shape) if self.path else ()
        return list(dict.fromkeys(v.item() if hasattr(v, "item") else v for v in values))

    def build(self, task: str, params: Mapping[str, Any], seed: int = 0) -> Any:
        """A new, unfitted, single-threaded estimator. Every classifier gives probabilities.

        A `random_state` that was set stays.
        """
        estimator = self._configured(task, params)
        if _lacks_probabilities(estimator, task):
            estimator = _with_probabilities(estimator, self.takes_frame)
        return with_seed(estimator, seed)

    def is_platt_scaled(self, task: str, params: Mapping[str, Any]) -> bool:
        """Whether `build` has to supply the probabilities. False if its library is not here."""
        may_be = task in CLASS_TASKS and not self.needs.missing_library()
        return may_be and _lacks_probabilities(self._configured(task, params), task)

    def _configured(self, task: str, params: Mapping[str, Any]) -> Any:
        declared = self.declared(task)
        estimator = declared.create() if isinstance(declared, Lazy) else cloned(declared)
        with_categories(estimator, self.inputs, [])  # Refuses one that could not be told.
        set_nested(estimator, params)
        return estimator


def _lacks_probabilities(estimator: Any, task: str) -> bool:
    return task in CLASS_TASKS and not hasattr(estimator, "predict_proba")


def with_seed(estimator: Any, seed: int) -> Any:
    """And with one thread. A `random_state` that was set stays."""
    imposed = {"random_state": seed, "n_jobs": 1}
    return estimator.set_params(
        **{
            key: imposed[leaf]
            for key, value in estimator.get_params().items()
            if (leaf := key.rpartition("__")[2]) in imposed
            and (value is None) == (leaf == "random_state")
        }
    )


def _with_probabilities(estimator: Any, takes_frame: bool) -> Any:
    if takes_frame:
        return resolve(".calibrated:CalibratedTableClassifier")(estimator, cv=3, ensemble=False)
    return resolve(".probabilities:ScoreClassifier")(estimator)


def with_categories(estimator: Any, inputs: str, columns: Sequence[int]) -> Any:
    """The estimator, told which columns are categories if its kind of input promises that."""
    if inputs.startswith("nominal"):
        set_nested(estimator, {"categorical_features": list(columns) or None})
    return estimator
