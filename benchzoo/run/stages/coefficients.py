"""Linear models' coefficients and the LASSO's path, as tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.fitting.jobs import Job
from benchzoo.record import COEFFICIENT_COLUMNS, PATH_COLUMNS, RATIO_COLUMNS, Explanations, Record


def coefficient_tables(
    record: Record, results: Sequence[tuple[Job, dict[str, Any]]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From `Coefficients` jobs: the terms that are not zero, as chosen and along a whole path."""
    names, outputs = list(record.task.features), record.task.outcome.output_labels
    chosen_rows, path_rows = [], []
    for job, found in results:
        terms = [(names[v], t) for v, t in zip(found["variables"], found["terms"], strict=True)]
        for value, fit in zip(job.values, found["fits"], strict=True):
            if fit is None or fit["slopes"].shape[1] != len(labels := fit.get("labels", outputs)):
                continue
            rows = list(_rows(fit, terms, labels))
            is_chosen = value == record.model(job.model).path_value
            if is_chosen:
                chosen_rows += [(job.model, *row) for row in rows]
            if len(job.values) > 1 and fit.get("penalty") is not None:
                path_rows += [(fit["penalty"], is_chosen, *row) for *row, _ in rows]
    chosen = pd.DataFrame(chosen_rows, columns=COEFFICIENT_COLUMNS)
    return chosen, pd.DataFrame(path_rows, columns=PATH_COLUMNS)


def ratio_table(record: Record, results: Sequence[tuple[Job, dict[str, Any]]]) -> pd.DataFrame:
    names, tables = np.array(record.task.features.columns, object), []
    for job, found in results:
        if (own := found["ratios"]) and own["kind"]:
            with np.errstate(over="ignore"):
                slopes, margins = own["slopes"], own["margins"]
                ends = np.exp([slopes, slopes - margins, slopes + margins])
            about = job.model, names[own["variables"]], own["terms"], own["references"], own["kind"]
            columns = *about, *ends, own["spreads"], own["method"]
            tables.append(pd.DataFrame(dict(zip(RATIO_COLUMNS, columns, strict=True))))
    return pd.concat(tables, ignore_index=True) if tables else Explanations().ratios


def _rows(fit: dict[str, Any], terms: list[tuple[str, str]], labels: list[str]) -> Iterator[tuple]:
    """Rows end with the pairs, which only the items of a scale have."""
    pairs = fit.get("pairs")
    for column, k in zip(*np.nonzero(fit["slopes"]), strict=True):
        sizes = fit["slopes"][column, k], fit["standardised"][column, k]
        yield *terms[column], labels[k], *sizes, np.nan if pairs is None else pairs[column]
    if "intercepts" in fit:
        for label, intercept in zip(labels, fit["intercepts"], strict=True):
            yield "", "(intercept)", label, intercept, np.nan, np.nan


def by_variable(coefficients: pd.DataFrame, model: str) -> dict[str, float] | None:
    """The strongest first. Of a variable's several terms, the strongest stands for it."""
    own = coefficients[coefficients["model"] == model]
    if not len(own):
        return None
    terms = own[own["variable"] != ""]
    terms = terms.sort_values("standardised", key=abs, ascending=False, kind="stable")
    return terms.drop_duplicates("variable").set_index("variable")["coefficient"].to_dict()
