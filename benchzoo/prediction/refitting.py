"""From a stored comparison back to a model that predicts."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from benchzoo.common.arrays import Array
from benchzoo.errors import InputError
from benchzoo.execution.declarations import declaration, variant_of
from benchzoo.fitting.fitter import trial_seed
from benchzoo.fitting.workflow import Workflow
from benchzoo.io.table import TEXT
from benchzoo.prediction.pipeline import Member, make_pipeline
from benchzoo.record import ModelRecord, Record
from benchzoo.resampling.plan import SplitName
from benchzoo.task.task import Task
from benchzoo_models.estimators.case_weights import weights_of


def training_features(task: Task) -> pd.DataFrame:
    """The predictors, with the exposure, the time and the series where the task has those."""
    frame = task.features
    if exposure := task.outcome.companions.get("exposure"):
        frame = frame.assign(**{exposure: task.outcome.beside(task.target)["exposure"]})
    if task.history and (timeline := task.timeline):
        times = timeline.label_times if task.history.horizon else timeline.times
        frame = frame.assign(**{task.history.time: timeline.shown(times)}, **timeline.carried)
        if task.history.panel and task.history.panel not in frame:
            names = pd.array(task.history.series_names, TEXT)
            frame[task.history.panel] = names.take(timeline.series)
    return frame


@dataclass(frozen=True)
class FinalModel:
    """One of a record's tuned models, or its ensemble, ready to be fitted again."""

    record: Record
    entry: ModelRecord
    registry: Any

    def unfitted(self, split: SplitName = ("all",)) -> Pipeline:
        record, members = self.record, []
        weights = self.entry.params if self.entry is record.ensemble else {self.entry.name: 1.0}
        for name, weight in weights.items():
            model = declaration(tuned := record.model(name), self.registry)
            if reason := model.needs.missing(model.serving(record.task.outcome.task)):
                raise InputError(f"{name} cannot be fitted: {reason}")
            seed = trial_seed(record.settings.seed, tuned.plain_name, tuned.params, split)
            variant = variant_of(tuned, self.registry, record.settings.seed)
            task = record.task.outcome.task
            workflow = Workflow(model, task, tuned.best_columns, variant=variant).bare()
            members.append(Member(workflow, tuned.params, tuned.path_value, seed, weight))
        cut_off = self.entry.cut_off
        if split[0] == "resample" and (own := self.entry.cut_offs) is not None:
            cut_off = float(own[split[1]]) if split[1] < len(own) else cut_off
        return make_pipeline(record.task, members, record.task.outcome.at(cut_off))

    def fitted(self, rows: Array | None = None) -> Pipeline:
        """By default on every row, the holdout included. Rows of a --test table stay out."""
        pipeline, task = self.unfitted(), self.record.task
        rows = np.flatnonzero(~task.is_test) if rows is None else rows
        features, groups = training_features(task).iloc[rows], weights_of(rows, task.groups)
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            pipeline[-1].fit_features(features, task.target.take(rows), task.history, groups)
        return pipeline
