"""From a fitted model's closed form to the table of its equation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.fitting.anchors import PARAMETER
from benchzoo.fitting.lines import Line, line_of
from benchzoo.outcomes.links import IDENTITY
from benchzoo.prediction.equation.inference import NOT_PLAIN, widths_of
from benchzoo.prediction.equation.results import Response, result_rows
from benchzoo.prediction.equation.terms import TermWriter
from benchzoo.prediction.refitting import FinalModel, training_features
from benchzoo.preprocess.preparation import Preparation
from benchzoo_models.forms import Factor, ItemScale, Term, Terms

TEXTS, NUMBERS = ["variable", "level", "unit", "class"], ["coefficient", "low", "high"]


def equation_of(final: FinalModel) -> pd.DataFrame | None:
    """None if the model has no closed form."""
    model, task = final.fitted()[-1], final.record.task
    fit, *others = model.fits_
    if others or not isinstance(fit.recipe, Preparation) or not fit.recipe.is_scaled:
        return None
    link, line, widths, remark = fit.links[0], None, None, NOT_PLAIN
    is_closed = hasattr(fit.estimator, "closed_form") and PARAMETER not in final.entry.params
    form = fit.estimator.closed_form() if is_closed and not fit.restore else None
    if not form:
        rows = model.rows_of(training_features(task)[~task.is_test])
        if (line := line_of(fit, fit.recipe(rows))) is None:
            return None
        form, link = _as_terms(line, len(fit.recipe.variables)), line.link
    writer = TermWriter(task, fit.recipe, [""] if link.is_parallel else task.outcome.output_labels)
    if isinstance(form, ItemScale):
        writer.add_scale(form)
        is_clipped = np.isfinite(form.limits).all() and link.name != "identity"
        link = IDENTITY if is_clipped else link
    else:
        writer.add_terms(form)
    if final.entry.recipe:
        remark = f"There are no intervals, as the model was fitted with {final.entry.recipe}."
    elif line and link.is_usual and len(fit.recipe.variables) and not _is_selected(final):
        widths, remark = widths_of(final, model.members[0], fit, link, rows, writer)
    limits = link.held(*form.limits).limits
    response = Response(link, limits, line.intercepts if line else np.zeros(1), remark)
    found = [*_term_rows(writer, widths), *result_rows(model.outcome, response)]
    return _table(found, writer, link.ratio)


def _as_terms(line: Line, count: int) -> Terms:
    terms = [Term((Factor(column),)) for column in range(count)]
    return Terms(terms, line.slopes[:count], [0.0] if line.link.is_parallel else line.intercepts)


def _is_selected(final: FinalModel) -> bool:
    found = final.record.reduction
    return bool(found and final.entry is found.model and len(found.variables) < len(found.kept))


def _term_rows(writer: TermWriter, widths: Array | None) -> Iterator[dict[str, Any]]:
    """The first of many classes is the reference, whose score is 0."""
    labels, others = writer.labels, set(writer.others)
    first = int(len(labels) > 1)
    for index, (name, row) in enumerate(writer.sheet.rows.items()):
        if name not in writer.coefficients:
            yield {"name": name} | row
            continue
        own = writer.coefficients[name][first:] - first * writer.coefficients[name][0]
        for k, (label, value) in enumerate(zip(labels[first:], own, strict=True)):
            width = np.nan if widths is None or not value or name in others else widths[index, k]
            numbers = {"coefficient": value, "low": value - width, "high": value + width}
            yield {"name": name, "class": label} | row | numbers


def _table(rows: list[dict[str, Any]], writer: TermWriter, ratio: str) -> pd.DataFrame:
    table = pd.DataFrame(
        rows, columns=["name", "term", *TEXTS, "fill", *NUMBERS, "formula", "note"]
    )
    if ratio:
        has_one = writer.is_additive & ~table["name"].isin([writer.constant, *writer.others])
        with np.errstate(over="ignore"):
            ratios = np.exp(table[NUMBERS])
        for column, ending in zip(NUMBERS, ("", "_low", "_high"), strict=True):
            table.insert(table.shape[1] - 2, ratio + ending, ratios[column].where(has_one))
    texts = {name: table[name].astype(object).fillna("") for name in (*TEXTS, "note")}
    return table.assign(**texts)
