"""Which kind of outcome a column holds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from benchzoo.errors import InputError
from benchzoo.io.table import Format, Kind, kind_of
from benchzoo.outcomes.binary import Binary
from benchzoo.outcomes.continuous import Continuous
from benchzoo.outcomes.count import Count, usual_exposure
from benchzoo.outcomes.events import statuses_of
from benchzoo.outcomes.levels import ordered_levels
from benchzoo.outcomes.multiclass import Multiclass
from benchzoo.outcomes.ordinal import Ordinal
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.positive import label_of, labels_in, named_label, usual_positive
from benchzoo.outcomes.survival import Survival
from benchzoo.settings import Settings

KINDS: dict[str, type[Outcome]] = {
    kind.kind: kind for kind in (Continuous, Binary, Multiclass, Ordinal, Count, Survival)
}
MAX_CLASSES = 100
_OF_NUMBERS = Continuous.task, Count.task, Survival.task
METRIC_NAMES = {
    m.name for kind in KINDS.values() for m in (*kind.standard_metrics, *kind.other_metrics)
}


def read_as(targets: list[str], task: str | None) -> dict[str, Kind]:
    """Where the task needs numbers, a labelled target is read as its stored codes."""
    return dict.fromkeys(targets if task in _OF_NUMBERS else (), "numeric")


def infer_outcome(
    frame: pd.DataFrame,
    name: str,
    settings: Settings,
    companions: Mapping[str, str],
    form: Format | None = None,
) -> Outcome:
    """`companions` are the columns of its event, exposure and weight, by those words."""
    column, task = frame[name], settings.implied_task
    kind, values = kind_of(column), sorted(column.dropna().unique())
    if len(values) < 2:
        state = f"constant (always {label_of(values[0])!r})" if values else "empty"
        raise InputError(f"the target {name!r} is {state}, so there is nothing to predict")
    if kind == "date":
        raise InputError(f"the target {name!r} holds dates; turn them into a number, such as days")
    form = form or Format(kind)
    task = task or _infer_task(name, form, values)
    if task in _OF_NUMBERS and kind != "numeric":
        raise InputError(
            f"{task} needs numbers, but the target {name!r} holds text such as {values[-1]!r}"
        )
    outcome: Outcome = Continuous(name)
    if task == Survival.task:
        event = companions["event"]
        statuses = statuses_of(frame.loc[column.notna(), event], settings.positive)
        outcome = Survival(name, event=event, statuses=statuses, horizons=tuple(settings.at))
    elif task == Count.task:
        exposure = companions.get("exposure", "")
        unit = usual_exposure(frame[exposure]) if exposure else 1.0
        outcome = Count(name, exposure=exposure, unit=unit)
    elif task != Continuous.task:
        outcome = _of_classes(column, task, settings, form)
    return replace(outcome, weights=companions.get("weight", ""))


def _of_classes(column: pd.Series, task: str, settings: Settings, form: Format) -> Outcome:
    name, labels = str(column.name), labels_in(column)
    if len(labels) > min(MAX_CLASSES, max(2, column.count() / 2)):
        raise InputError(
            f"the target {name!r} has {len(labels):,} different values in {column.count():,} rows "
            f"(such as {labels[-1]!r}): too many to be classes"
        )
    if task == Ordinal.task:
        levels = ordered_levels(column, settings.levels, form.order)
        if len(labels) > 2:
            return Ordinal(name, levels)
        chosen = max(labels, key=levels.index)
    elif len(labels) > 2:
        return Multiclass(name, labels)
    else:
        chosen = usual_positive(*labels)
    if settings.positive is not None:
        chosen = named_label(settings.positive, labels, name)
    return Binary(name, sorted(labels, key=lambda label: label == chosen))


def _infer_task(name: str, form: Format, values: list[Any]) -> str:
    if form.is_ordered and len(values) > 2:
        return Ordinal.task
    if form.kind == "categorical" or len(values) == 2:
        return "classification"
    if len(values) <= 10 and all(value.is_integer() for value in values):
        raise InputError(
            f"the target {name!r} has {len(values)} different whole numbers; say --task ordinal "
            "for ratings or stages, --task count for how often something happened, --task "
            "classification for codes in no order, or --task regression for amounts"
        )
    return Continuous.task
