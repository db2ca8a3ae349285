"""What depends on the kind of outcome: one module a kind, named after `Outcome.kind`."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from benchzoo.outcomes.outcome import Outcome
from benchzoo.record import Record


@dataclass(frozen=True)
class Wording:
    summary: str
    """The kind of problem, below the page's title."""
    in_methods: str = ""
    """Follows the target's name."""
    read_as: str = "numeric"
    levels: int | None = None
    prediction: str = "prediction"
    """What rises or falls with a variable."""
    forecasts: str = "predictions"
    axis: str = "{name}"
    """Of predictions. It is given the outcome's `name` and the output's `label`."""
    coefficient_scale: str = ""
    dependence_note: str = ""
    by_subgroup: tuple[str, ...] = (
        "rmse",
        "calibration_slope",
        "calibration_intercept",
        "mae",
        "r2",
    )
    """The measures in the table of subgroups. The first three are drawn."""
    on_metric: str = ""
    """A sentence of the methods, on how models were fitted or scored."""
    aspects: tuple[str, ...] = "discrimination", "calibration (a spline curve, slope and intercept)"
    """Completes "We assessed"."""
    ratio_caveat: str = ""


def module_of(record: Record) -> Any:
    """The module of the record's outcome. Each offers:

    - `wording(outcome)`, a `Wording`;
    - `charts(found, source, seed)`, the figures of the leading models, each `Assessed`;
    - `draw_forecast(axes, record, x, predicted)`, which returns its style for the legend, if the
      kind takes --time;
    - `holdout_remark(record, scores, leader)`, a sentence below the holdout's heading;
    - `study_cells(record, best)`, a study's extra `Column`s with this comparison's values.
    """
    return import_module(f"{__name__}.{record.task.outcome.kind}")


def wording_of(outcome: Outcome) -> Wording:
    return import_module(f"{__name__}.{outcome.kind}").wording(outcome)


def wording(record: Record) -> Wording:
    return wording_of(record.task.outcome)
