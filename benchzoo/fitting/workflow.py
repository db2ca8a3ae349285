"""The one way that a model is fitted and asked for predictions."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.fitting.anchors import PARAMETER
from benchzoo.fitting.fit import Fit, Training
from benchzoo.io.schema import Schema
from benchzoo.outcomes.outcome import Fitting, Outcome, Taker
from benchzoo.outcomes.target import Target
from benchzoo.outcomes.weights import for_fitting
from benchzoo.preprocess.inputs import recipe_for
from benchzoo.preprocess.recipes import Rows
from benchzoo.preprocess.steps.step import QUANTILE, Learned, Restore
from benchzoo.preprocess.steps.variant import Stepped, Variant
from benchzoo_models import Model, Shape
from benchzoo_models.model import Params, with_categories
from benchzoo_models.weights import accepts, takes_weights, weight_parameters

NO_WEIGHTS = "cannot take case weights, and is never fitted without them"


@dataclass(frozen=True)
class Workflow:
    """A recipe and a model: what is raced, and named on the leaderboard.

    Estimators get copies of their input, since they may write to it.
    """

    model: Model
    task: str = "regression"
    best_columns: int | None = None
    may_download: bool = False
    variant: Variant | None = None

    @property
    def name(self) -> str:
        return f"{self.plain_name}+{self.variant.name}" if self.variant else self.plain_name

    @property
    def plain_name(self) -> str:
        """Seeds go by it, so that a variant differs from its plain model in the recipe alone."""
        return self.model.name_for(self.task)

    @property
    def steps(self) -> str:
        return self.variant.name if self.variant else ""

    @property
    def recipe(self) -> tuple[str, int | None, str]:
        return self.model.inputs, self.best_columns, self.steps

    @property
    def reads_text(self) -> bool:
        return self.model.reads_text or bool(self.variant and self.variant.reads_text)

    def shape(self, shapes: dict[bool, Shape]) -> Shape:
        """From the table's, by whether categories are spread over dummy columns."""
        shape = shapes[self.model.inputs.startswith(("scaled", "named"))]
        columns = min(shape.columns, self.best_columns or shape.columns)
        return replace(shape, columns=columns, task=self.model.serving(self.task))

    def obstacle(self, outcome: Outcome) -> str | None:
        """Why this machine cannot fit it to such an outcome."""
        if reason := self.model.needs.missing(self.model.serving(outcome.task), self.may_download):
            return reason
        is_able = not outcome.weights or takes_weights(self.model, outcome.task)
        return None if is_able else NO_WEIGHTS

    def bare(self) -> "Workflow":
        """Without the search space, which a fit does not need and which may not pickle."""
        path = self.model.path and replace(self.model.path, values=())
        untuned: dict[str, Any] = {"space": {}, "defaults": {}, "portfolio": (), "headroom": 0}
        return replace(self, model=replace(self.model, path=path, cost=1, **untuned))

    def prepare(self, schema: Schema, outcome: Outcome, rows: Rows, target: Target) -> Training:
        return self.encode(self.learn(schema, outcome, rows, target), list(schema.kinds))

    def learn(self, schema: Schema, outcome: Outcome, rows: Rows, target: Target) -> Learned:
        """The part of `prepare` that all workflows with its steps share."""
        target = replace(target, weights=for_fitting(target.weights))
        if not self.variant:
            return Learned.of(schema, outcome, rows, target, 0)
        with seeded(self.variant.seed):
            return self.variant.learn(Learned.of(schema, outcome, rows, target, self.variant.seed))

    def encode(self, table: Learned, names: list[str]) -> Training:
        """The rest, for its model's kind of input. `names` are those of the user's predictors."""
        outcome, rows, target = table.outcome, table.rows, table.target
        recipe: Any = recipe_for(self.model.inputs, table.schema, outcome, rows, target)
        if self.best_columns:
            recipe.keep_best(self.best_columns, rows, outcome.proxy(target), target.weights)
        whole = Stepped(table, recipe) if table.changes else recipe
        X, target = recipe.training_set(outcome, rows, target)
        scale = table.target_scale.take(recipe.trained)
        return Training(outcome, whole, X, target, names, table.past, scale)

    def fit(self, training: Training, params: Params, value: Any, seed: int) -> Fit:
        """`value` is that of the model's path, if it has one."""
        fit = self._fit(training, params, value, seed)
        return replace(fit, restore=self._restorer(training, params, [value], seed))

    def predict_path(
        self, training: Training, X_new: Array, params: Params, values: list[Any], seed: int
    ) -> Array:
        """Values × rows × outputs, from one fit."""
        found = self._predict_path(training, X_new, params, values, seed)
        restore = self._restorer(training, params, values, seed)
        return restore(found) if restore else found

    def _restorer(
        self, training: Training, params: Params, values: list[Any], seed: int
    ) -> Restore | None:
        def predict_held(held: Array) -> Array:
            rest = replace(training, X=training.X[~held], target=training.target.take(~held))
            return self._predict_path(rest, training.X[held], params, values, seed)

        return training.target_scale.restorer(training.outcome, params, predict_held)

    def _fit(self, training: Training, params: Params, value: Any, seed: int) -> Fit:
        outcome, path = training.outcome, self.model.path
        params = params | ({path.parameter: value} if path else {})
        with self._estimator(training, params, seed) as estimator:
            given = self._given(training, estimator)
            if outcome.certain(given.present) is not None:
                return Fit(outcome, training.recipe, None, given.present)
            names = weight_parameters(estimator) if given.weights is not None else []
            X, anchor = training.X, training.anchor(params, given.y)
            fit = Fit(outcome, training.recipe, estimator, given.present, anchor)
            estimator.fit(fit.inputs(X), anchor.target(X, given.y), **_named(given, names))
        return fit

    def _predict_path(
        self, training: Training, X_new: Array, params: Params, values: list[Any], seed: int
    ) -> Array:
        outcome, path = training.outcome, self.model.path
        if path is not None:
            with self._estimator(training, params, seed) as estimator:
                given = self._given(training, estimator)
                if outcome.certain(given.present) is None:
                    anchor, named = (
                        training.anchor(params, given.y),
                        _named(given) | outcome.asked(),
                    )
                    X, new = (training.recipe.handed(anchor.inputs(x)) for x in (training.X, X_new))
                    y = anchor.target(training.X, given.y)
                    answer = path.predictions(estimator, X, y, new, values, **named)
                    answer = anchor.restored(X_new, answer)
                    return outcome.from_estimator(answer, (len(values), len(X_new)), given.present)
        found = self._fit(training, params, values[0], seed).predict_prepared(X_new)
        return np.repeat(found[None], len(values), axis=0)

    def influence(self, fit: Fit, training: Training) -> tuple[Array, Array]:
        """Of an estimator that offers it: its slopes' covariance, and each row's dfbeta."""
        given = self._given(training, fit.estimator)
        return fit.estimator.influence(
            training.recipe.handed(training.X.copy()), given.y, **_named(given)
        )

    def _given(self, training: Training, estimator: Any) -> Fitting:
        """A parameter counts only if the path takes it too, so that both make one fit."""

        def takes(name: str) -> bool:
            path, is_weight = self.model.path, name == "sample_weight"
            own = weight_parameters(estimator) if is_weight else accepts(estimator.fit, name)
            return bool(own) and (path is None or accepts(path.function(estimator), name))

        outcome = training.outcome
        return outcome.for_estimator(
            training.target, Taker(self.model.serving(outcome.task), takes)
        )

    @contextmanager
    def _estimator(self, training: Training, params: Params, seed: int) -> Iterator[Any]:
        own = {name: value for name, value in params.items() if name not in (PARAMETER, QUANTILE)}
        estimator = self.model.build(training.outcome.task, own, seed)
        with seeded(seed):
            yield with_categories(estimator, self.model.inputs, training.recipe.categories)


def _named(given: Fitting, weight_names: Sequence[str] = ("sample_weight",)) -> dict[str, Array]:
    if given.weights is not None and not weight_names:
        raise TypeError(f"the model {NO_WEIGHTS}")
    named = dict.fromkeys(weight_names, given.weights) | {"exposure": given.exposure}
    return {name: values.copy() for name, values in named.items() if values is not None}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Others' code may draw from the global generators, so they are seeded meanwhile."""
    numpy_state, state = np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(state)
