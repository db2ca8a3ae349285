"""A finished comparison, as tables, figures and fitted models."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from benchzoo.analysis import leaderboard
from benchzoo.analysis.comparison import Analysis
from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.fitting.registries import load_registry
from benchzoo.record import REDUCED, ModelRecord, Record
from benchzoo.results.reportable import Reportable, csv_files
from benchzoo.results.validation import Validation
from benchzoo.storage.definition import Definition
from benchzoo.storage.files import as_csv, as_json
from benchzoo.storage.ownership import (
    FileKind,
    check_folder,
    input_files,
    write_folder,
    write_output,
)
from benchzoo.storage.store import FORMAT

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from benchzoo.prediction.reading import Request
    from benchzoo.prediction.refitting import FinalModel

FORMATS: dict[str, FileKind] = {"pickle": "model", "equation": "equation"}


class Comparison(Analysis, Reportable):
    """What `compare` returns for one target.

    In its methods, `model` is a name, "ensemble" or "reduced", and defaults to the best.
    `registry` is needed only to refit a model of your own after `load`. Rows and resamples count
    from 0, and docs/run-folder.md lists the columns of the tables.

    >>> result = benchzoo.compare("examples/penguins.csv", "species", models="lasso,cart")
    >>> result.best, result.estimate, result.leaderboard, result.importances
    >>> result.predict("examples/penguins.csv", model="lasso")
    """

    def __init__(
        self, record: Record, retain: str | None, registry: Any, path: Path | None, unit: str
    ) -> None:
        super().__init__(record, retain)
        self._stored, self.registry, self.path, self._unit = record, registry, path, unit

    def under(self, retain: str) -> "Comparison":
        """The same run under another retention rule."""
        return Comparison(self._stored, retain, self.registry, self.path, self._unit)

    def predictions(self, model: str | None = None) -> pd.DataFrame:
        """A model's out-of-fold predictions on every resample that it ran."""
        return leaderboard.out_of_fold(self.record, self._entry(model))

    def performance_of(self, model: str) -> pd.DataFrame:
        """The table of `performance`, for any model.

        Only the best model's and the reduced one's measures are corrected for having been picked.
        """
        return self.measures_of(self._entry(model))[list(self.performance)]

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        record, outcome = self.record, self.record.task.outcome
        estimate = asdict(self.estimate) if self.estimate else {}
        estimate.pop("beats_baseline", None)
        mix = record.ensemble
        return {
            "format": FORMAT,
            "task": self.task,
            "target": outcome.name,
            "classes": outcome.classes,
            "positive": outcome.positive,
            **outcome.companions,
            **outcome.facts,
            "metric": self.metric,
            "n_rows": record.task.table_rows,
            "columns": record.task.columns,
            "resampling": record.plan.description,
            "retain": self.retain,
            "best": self.best,
            "retained": self.retained,
            "estimate": estimate or None,
            "beats_baseline": self.beats_baseline,
            "stricter": [
                {"column": each.column, "design": each.design}
                | {k: getattr(each.estimate, k) for k in ("value", "low", "high", "beats_baseline")}
                for each in record.stricter
            ],
            "cut_off": record.outcome_of(record.model(self.best)).cut_off,
            "ensemble": mix and {"mean": record.metric.mean(mix.scores), "weights": mix.params},
            "ensemble_estimate": record.ensemble_estimate and asdict(record.ensemble_estimate),
            "notes": [asdict(note) for note in self.notes],
            "options": record.options,
            "seconds": record.seconds,
            "versions": record.versions,
        }

    def _data_files(self) -> dict[str, str]:
        tables = {
            "leaderboard": self.leaderboard,
            "performance": self.performance,
            "populations": self.populations,
            "reduction": self.reduction,
            "horizons": self.horizons,
            "recipes": self.recipes,
            "recipe_gains": self.recipe_gains,
            "resamples": self.resamples,
            "importances": self.importances,
            "coefficients": self.coefficients if len(self.coefficients) else None,
            "ratios": self.ratios if len(self.ratios) else None,
            "holdout": self.holdout,
        }
        return csv_files(tables) | {"summary.json": as_json(self.summary)}

    def __repr__(self) -> str:
        target, count = self.record.task.outcome.name, len(self.record.models)
        found = f"best {self.best}, {len(self.retained)} retained"
        return f"<Comparison of {count} models for {target!r}: {found}>"

    def _entry(self, model: str | None) -> ModelRecord:
        entries = {m.name.casefold(): m for m in (*self.record.models, self.record.ensemble) if m}
        name = (model or self.best).casefold()
        if name == REDUCED and name not in entries:
            if self.record.reduction is None:
                raise InputError("this run has no reduced model; compare with --reduce")
            return self.record.reduction.model
        if name not in entries and name in (built_in := load_registry(None)):
            name = next((each for each in built_in[name].names if each in entries), name)
        if name not in entries:
            known = listed([entry.name for entry in entries.values() if len(entry.scores)], 12)
            raise InputError(f"this run has no model {model!r}; it has {known}")
        if not len((entry := entries[name]).scores):
            raise InputError(f"{entry.name} has no result in this run: {entry.reason}")
        return entry

    def final_model(self, model: str | None, registry: Any) -> "FinalModel":
        """What `fit`, `predict` and the like start from."""
        from benchzoo.prediction.refitting import FinalModel

        record, entry = self.record, self._entry(model)
        is_reduced = record.reduction and entry is record.reduction.model
        record = record.reduced() if is_reduced else record
        return FinalModel(record.seen_by(entry), entry, registry or self.registry)

    def _request(self, data: Any, keep: str | Sequence[str] | None, reading: dict) -> "Request":
        from benchzoo.prediction.reading import Request

        return Request(data, as_list(keep), reading, self._unit)

    def pipeline(
        self, model: str | None = None, resample: int | None = None, registry: Any = None
    ) -> "Pipeline":
        """The unfitted pipeline with a model's chosen settings.

        With `resample`, it has that resample's seed, and so reproduces its score.
        """
        order = np.argsort(self.record.plan.numbers)
        split = ("all",) if resample is None else ("resample", int(order[resample]))
        return self.final_model(model, registry).unfitted(split)

    def fit(self, model: str | None = None, registry: Any = None) -> "Pipeline":
        """A scikit-learn pipeline that takes the raw table, with the model refitted on all rows.

        Those include the rows of `holdout=`, but not a `test=` table.
        """
        return self.final_model(model, registry).fitted()

    def predict(
        self,
        data: Any = None,
        model: str | None = None,
        interval: float | None = None,
        registry: Any = None,
        keep: str | Sequence[str] | None = None,
        explain: bool = False,
        **reading: Any,
    ) -> pd.DataFrame:
        """A table with one row for each row of `data`, which is a table or a file.

        Its columns are `prediction`, then `low` and `high`, `probability_<class>` or `risk_<T>`,
        then `warning`, `time` and `step` where needed. Its `attrs["notes"]` holds the notes that
        the command line prints. A run with a horizon needs no `data`, and gives one row for each
        forecast. See docs/predicting.md.

        `interval` is the level of prediction intervals, such as 0.9. `keep` names columns to use
        even if most of their values are unlike the training table's. `explain` adds what each
        variable contributes. `reading` takes the reading options, such as `sheet=`.
        """
        from benchzoo.prediction.table import prediction_table

        request = self._request(data, keep, reading)
        return prediction_table(self.final_model(model, registry), request, interval, explain)

    def validate(
        self,
        data: Any,
        model: str | None = None,
        subgroups: str | Sequence[str] | None = None,
        out: str | Path | None = None,
        registry: Any = None,
        keep: str | Sequence[str] | None = None,
        **reading: Any,
    ) -> Validation:
        """Score the model, as it was fitted, on a new table that has the target.

        `subgroups` names columns by whose levels to score it too, and `out` is a folder for the
        results. `keep` and `reading` are as in `predict`. See docs/chosen-model.md.
        """
        from benchzoo.prediction.validation import new_rows

        final = self.final_model(model, registry)
        if out is not None:
            check_folder(out, "validation", Validation.FILES, input_files(data))
        new = new_rows(final, self._request(data, keep, reading), as_list(subgroups))
        validation = Validation(final.record, final.entry, new, self.measures_of(final.entry))
        if out is not None:
            write_folder(out, "validation", validation.files())
        return validation

    def equation(self, model: str | None = None, registry: Any = None) -> pd.DataFrame:
        """The content of equation.csv, for a model with a closed form. See docs/predicting.md."""
        from benchzoo.prediction.equation import equation_of

        if (table := equation_of(final := self.final_model(model, registry))) is None:
            linear = {*self.coefficients["model"]} - {final.entry.name}
            unless = ", and only after some recipes (see docs/recipes.md)" * bool(
                final.entry.recipe
            )
            likely = [name for name in self.leaderboard["model"] if name in linear]
            hint = f"; of this run's, try --model {listed(likely[:3]).replace(' and ', ' or ')}"
            raise InputError(
                f"{final.entry.name} has no equation, as only linear models, item scales and MARS "
                f"have one{unless}{hint * bool(likely)}"
            )
        return table

    def export(
        self,
        path: str | Path,
        model: str | None = None,
        registry: Any = None,
        format: str = "pickle",
    ) -> Path:
        """Write the fitted pipeline for `pickle.load` or `joblib.load`, and return the path.

        With `format="equation"`, it writes the equation as CSV instead.
        """
        if format not in FORMATS:
            raise InputError(f"--format takes {' or '.join(FORMATS)}, not {format!r}")
        if format == "equation":
            return write_output(path, FORMATS[format], as_csv(self.equation(model, registry)))
        pipeline = self.fit(model, registry)
        pickled = Definition(pipeline[-1].members).pickled(pipeline, "the pipeline")
        return write_output(path, FORMATS[format], pickled)


def as_list(names: str | Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or []
