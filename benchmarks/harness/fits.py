"""Single fits of the catalogue's models in this process, without a race."""

import time
import warnings
from typing import Any

import numpy as np
from sklearn import set_config

from benchmarks.harness.tables import Table
from benchzoo.fitting.fitter import Fitter
from benchzoo.fitting.shapes import shapes
from benchzoo.fitting.workflow import Workflow
from benchzoo.run.problems import problems_of
from benchzoo.settings import Settings
from benchzoo.task.roles import load_dataset
from benchzoo_models import Model, Shape
from benchzoo_models.estimators import memo


class Fits:
    """Fits to all of `train` that are scored on `test`, under a worker's settings."""

    def __init__(self, train: Table, test: Table) -> None:
        warnings.simplefilter("ignore")
        set_config(assume_finite=True, skip_parameter_validation=True)
        memo.keep(400_000_000)
        settings = Settings(
            target=(train.target,), task=train.mode, test=test.frame, estimate=False
        )
        (problem,) = problems_of(load_dataset(train.frame, settings), settings).values()
        assert not isinstance(problem, str)
        self._fitter, self._shapes = Fitter(train.name, problem, {}), shapes(problem)
        self._least = problem.task.target.values.min()

    def _workflow(self, model: Model) -> Workflow:
        return Workflow(model, self._fitter.outcome.task, model.needs.best_columns)

    def shape(self, model: Model) -> Shape:
        return self._workflow(model).shape(self._shapes)

    def suits(self, model: Model) -> bool:
        shape, needs = self.shape(model), model.needs
        obstacle = needs.too_large(shape) or needs.unmet(shape, self._least, 4e9)
        return shape.task in model.tasks and not (obstacle or needs.missing(shape.task))

    def trial(self, model: Model, params: dict[str, Any], split: Any) -> tuple[float, float]:
        """The least error along the path, and the milliseconds of CPU."""
        fitter, shape = self._fitter, self.shape(model)
        fitter.workflows[model.name] = self._workflow(model)
        setting = model.defaults_for(shape) | params, model.path_for(shape) or [None], split
        fitter.fold(model.name, split)
        target = fitter.problem.task.target.take(fitter.problem.plan.split(split).test)
        start = time.process_time()
        scores = fitter.metric.score(target, fitter.predictions(model.name, *setting)[0])
        return float(np.nanmin(scores)), 1000 * (time.process_time() - start)
