"""How a Record is stored: nested dicts, with the keys listed here.

These keys are the format. Renaming a class changes nothing. A new key needs a default in its class;
any other change needs a new `store.FORMAT` and a migration.
"""

from collections.abc import Callable
from typing import Any

from benchzoo import record
from benchzoo.common.notes import Note
from benchzoo.io.table import Format
from benchzoo.outcomes.kinds import KINDS
from benchzoo.outcomes.target import Target
from benchzoo.resampling.plan import Resampling, Split
from benchzoo.task.gaps import Gaps
from benchzoo.task.history import History
from benchzoo.task.schedule import Schedule
from benchzoo.task.task import Task
from benchzoo.task.time_parts import TimeParts
from benchzoo.task.timeline import Timeline


class Part:
    """`plain` names the keys that hold plain data. The others hold a part, None, or several.

    Of the plain keys, a kind of outcome stores those that it has.
    """

    def __init__(self, build: Callable[..., Any], plain: str, **nested: "Part | ByName") -> None:
        self.build, self.plain, self.nested = build, plain.split(), nested

    def stored(self, value: Any) -> Any:
        if value is None or isinstance(value, list):
            return value and [self.stored(each) for each in value]
        nested = {key: part.stored(getattr(value, key)) for key, part in self.nested.items()}
        return {key: getattr(value, key) for key in self.plain if hasattr(value, key)} | nested

    def restored(self, value: Any) -> Any:
        if value is None or isinstance(value, list):
            return value and [self.restored(each) for each in value]
        nested = {key: self.nested[key].restored(value[key]) for key in value if key in self.nested}
        return self.build(**(value | nested))


class ByName:
    def __init__(self, part: Part) -> None:
        self.stored = lambda value: {name: part.stored(each) for name, each in value.items()}
        self.restored = lambda value: {name: part.restored(each) for name, each in value.items()}


NOTE = Part(Note, "code column message")
FORMAT = Part(
    Format,
    "kind missing unit heading_unit decimal groups_thousands separator words limit below_limit "
    "date_format date_order date_marks spellings order is_ordered",
)
TASK = Part(
    Task,
    "features rows is_test columns source reading groups subgroups group texts",
    outcome=Part(
        lambda kind, **rest: KINDS[kind](**rest),
        "kind name classes priors aim weights exposure unit event statuses horizons grid",
    ),
    target=Part(Target, "values weights exposure events censoring"),
    timeline=Part(
        Timeline,
        "times label_times series recent is_date seasonal phases steps spread progress past chains",
    ),
    history=Part(
        History,
        "time panel lead lags own_past tail series_names target horizon derived stride "
        "max_gap is_gap_given chains",
        schedule=Part(Schedule, "is_date step months slots period season"),
        parts=Part(TimeParts, "first second lowest width"),
        gaps=Part(Gaps, "waits is_break pairs left_out"),
    ),
    notes=NOTE,
    formats=ByName(FORMAT),
)
MODEL = Part(
    record.ModelRecord,
    "name family label reference definition status reason is_built_in params path_parameter "
    "path_value scores predictions fit_seconds holdout holdout_score best_columns is_briefly_tuned "
    "cut_offs cut_off reads_text tuning_seconds recipe recipe_definition holdout_failure",
    tried=Part(record.Tried, "params values scores failure is_from_portfolio"),
)
GAIN = Part(record.Gain, "baseline value low high")
ESTIMATE = Part(
    record.Estimate,
    "value low high method beats_baseline uncorrected baselines untested optimism feature_sets",
    gain=GAIN,
)
RECORD = Part(
    record.Record,
    "options metric_name greater_is_better versions seconds rivals most_repeats perfect_score",
    task=TASK,
    plan=Part(
        Resampling,
        "repeat_ends numbers development holdout clusters scheme description",
        splits=Part(Split, "train test"),
    ),
    models=MODEL,
    ensemble=MODEL,
    notes=NOTE,
    estimate=ESTIMATE,
    ensemble_estimate=Part(record.EnsembleEstimate, "value low high is_better", gain=GAIN),
    stricter=Part(record.Stricter, "column design", estimate=ESTIMATE),
    shared=Part(record.Shared, "approach feature_set model score", gain=GAIN),
    reduction=Part(record.Reduction, "sizes kept variables optimism", model=MODEL),
    explanations=Part(
        record.Explanations, "importances coefficients penalty_path dependence ratios"
    ),
)
