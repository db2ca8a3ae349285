"""A problem inside a worker: each fold is prepared once and serves every workflow."""

import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cachetools import LRUCache

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import derive_seed
from benchzoo.fitting.centring import Centring
from benchzoo.fitting.fit import Fit, Training
from benchzoo.fitting.problem import Problem
from benchzoo.fitting.workflow import Workflow
from benchzoo.outcomes.target import Target, exposed
from benchzoo.preprocess.steps.step import Learned
from benchzoo.resampling.plan import SplitName
from benchzoo_models.lazy import resolve
from benchzoo_models.model import Params

FOLD_CACHE_BYTES = 300_000_000


def trial_seed(run_seed: int, model: str, params: Params, split: SplitName) -> int:
    return derive_seed(run_seed, model, sorted(params.items()), split)


@dataclass(frozen=True)
class Fold:
    training: Training
    X_new: Array
    assessed: Target
    levels: Array | None = None
    """For each assessed row, its unit's mean, where that was taken out of the target."""


class _Kept(NamedTuple):
    made: Any
    """A Fold, or what steps have Learned."""
    seconds: float
    """The CPU time of making it from the table."""


def _size(kept: _Kept) -> int:
    made = kept.made
    arrays = [made.training.X, made.X_new] if isinstance(made, Fold) else [made.rows.values]
    return sum(array.nbytes for array in arrays) + 50_000


_folds: LRUCache = LRUCache(FOLD_CACHE_BYTES, _size)


def _remember(key: tuple, kept: _Kept) -> None:
    if _size(kept) <= _folds.maxsize:
        _folds[key] = kept


class Fitter:
    def __init__(self, context_id: str, problem: Problem, pickled: dict[str, bytes]) -> None:
        """Workflows are pickled one by one, so that one that cannot be loaded fails alone."""
        self.id, self.problem, self._pickled = context_id, problem, pickled
        self.clock: Callable[[], float] = time.process_time
        self.outcome, self.metric = problem.task.outcome, problem.metric
        self.workflows: dict[str, Workflow] = {}
        self._defined: dict[SplitName, bool] = {}

    def load(self, name: str) -> str | None:
        """Do a model's imports before its first fit is timed. Returns why it cannot run."""
        workflow = pickle.loads(self._pickled[name])
        model = workflow.model
        if reason := workflow.obstacle(self.outcome):
            return reason
        model.build(self.outcome.task, {})
        if model.path and isinstance(model.path.predict, str):
            resolve(model.path.predict)
        self.workflows[name] = workflow
        return None

    def is_defined(self, split: SplitName) -> bool:
        if split not in self._defined:
            self._defined[split] = self.problem.defines(self.problem.plan.split(split))
        return self._defined[split]

    def fold(self, name: str, split: SplitName) -> Fold:
        return self.timed_fold(name, split).made

    def timed_fold(self, name: str, split: SplitName) -> _Kept:
        """With the time that it took, even if that was spent for another workflow."""
        workflow = self.workflows[name]
        if (key := (self.id, split, workflow.recipe)) in _folds:
            return _folds[key]
        learned = self._timed_learned(workflow, split)
        fold = self._timed(lambda: self._encode(workflow, learned.made, split))
        _remember(key, kept := _Kept(fold.made, learned.seconds + fold.seconds))
        return kept

    def _encode(self, workflow: Workflow, learned: Learned, split: SplitName) -> Fold:
        problem = self.problem
        rows, centring = problem.plan.split(split), self._centring(split)
        training = workflow.encode(learned, list(problem.schema.kinds))
        new = centring.rows(rows.test) if centring else problem.rows.take(rows.test)
        assessed = problem.task.assessed(rows.test, rows.train)
        levels = centring.levels(rows.test) if centring else None
        return Fold(training, training.recipe(new), assessed, levels)

    def learned(self, name: str, split: SplitName) -> Learned:
        """The training rows after the workflow's steps, which serve every kind of input."""
        return self._timed_learned(self.workflows[name], split).made

    def _timed_learned(self, workflow: Workflow, split: SplitName) -> _Kept:
        problem = self.problem
        if (key := (self.id, split, workflow.steps)) in _folds:
            return _folds[key]
        train, centring = problem.plan.split(split).train, self._centring(split)
        own = centring.rows(train) if centring else problem.rows.take(train)
        target = centring.target(train) if centring else problem.task.target.take(train)
        kept = self._timed(lambda: workflow.learn(problem.schema, self.outcome, own, target))
        if workflow.steps:
            _remember(key, kept)
        return kept

    def _timed(self, make: Callable[[], Any]) -> _Kept:
        start = self.clock()
        return _Kept(make(), self.clock() - start)

    def _centring(self, split: SplitName) -> Centring | None:
        if (units := self.problem.units) is None:
            return None
        return Centring(self.problem, units, self.problem.plan.split(split).train)

    def seed(self, name: str, params: Params, split: SplitName) -> int:
        return trial_seed(self.problem.seed, self.workflows[name].plain_name, params, split)

    def fit(self, name: str, params: Params, value: Any, split: SplitName) -> Fit:
        seed = self.seed(name, params, split)
        return self.workflows[name].fit(self.fold(name, split).training, params, value, seed)

    def predictions(
        self,
        name: str,
        params: Params,
        values: list[Any],
        split: SplitName,
        fold: Fold | None = None,
    ) -> tuple[Array, Array]:
        """Values × assessment rows × outputs: as predicted, and as the metric is to take them.

        A correlation or an AUC is taken of a linear probability before it is clipped.
        """
        workflow, fold = self.workflows[name], fold or self.fold(name, split)
        setting = fold.X_new, params, values, self.seed(name, params, split)
        predictions = exposed(
            workflow.predict_path(fold.training, *setting), fold.assessed.exposure
        )
        if fold.levels is not None:
            predictions = predictions + fold.levels[:, None]
        is_clipped = workflow.model.linear_probability and workflow.model.path
        if is_clipped and self.metric.ranks_only and (outcome := self.outcome.linear_probability()):
            unclipped = replace(fold.training, outcome=outcome)
            return predictions, workflow.predict_path(unclipped, *setting)
        return predictions, predictions
