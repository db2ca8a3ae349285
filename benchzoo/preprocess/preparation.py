"""Imputation, encoding and scaling, learned from training rows alone."""

import re

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.io.schema import Schema
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.preprocess.encoders import MAX_DUMMIES, Calendar, Dummies, Omitted, Ranks
from benchzoo.preprocess.past import KnownPast
from benchzoo.preprocess.recipes import Recipe, Rows
from benchzoo_models.estimators.case_weights import quantile, total_weight, weighted

FEW_GAPS, FEW_GAPS_SHARE = 10, 0.05


def most_columns(features: pd.DataFrame) -> int:
    """A bound on the columns of any input."""
    is_number = features.dtypes.map(lambda dtype: dtype.kind in "fiub").to_numpy(bool)
    return int(np.where(is_number, 1, MAX_DUMMIES).sum())


def moments(X: Array, weights: Array | None, has_gaps: bool = False) -> tuple[Array, Array]:
    """Each column's mean and standard deviation, over its known values."""
    if weights is None:
        mean, sd = (np.nanmean, np.nanstd) if has_gaps else (np.mean, np.std)
        return mean(X, axis=0), sd(X, axis=0)
    total = weights @ ~np.isnan(X)
    centre = weights @ np.nan_to_num(X) / total
    return centre, np.sqrt(weights @ np.nan_to_num(X - centre) ** 2 / total)


def associations(X: Array, proxy: Array, weights: Array | None) -> Array:
    """How strongly each column goes with the target, in a line or in a V. Gaps are means."""
    centred = np.nan_to_num(X - moments(X, weights, has_gaps=True)[0])
    proxy = weighted((proxy - moments(proxy, weights)[0]).T, weights).T
    forms = centred, np.abs(centred)
    spreads = [moments(form, weights)[1] for form in forms]
    # A column of two equally common values has a flat V, in which only rounding varies.
    least = 1e-9 * spreads[0] + 1e-300
    pairs = zip(forms, spreads, strict=True)
    return np.maximum(*(np.abs(f.T @ proxy).max(axis=1) / np.maximum(sd, least) for f, sd in pairs))


class Preparation(Recipe):
    """The recipe of every model but the baselines.

    `inputs` is a Model's: "scaled" or "ordinal", with "_gaps" to keep missing values. Columns that
    are constant in training are left out. Dummy columns are centred but not rescaled, which would
    let a rare level dominate every distance.
    """

    _leaves_gaps = False

    def __init__(
        self, inputs: str, schema: Schema, outcome: Outcome, rows: Rows, target: Target
    ) -> None:
        fills = not self._leaves_gaps and inputs != "scaled_gaps"
        self.past = KnownPast(schema, rows.values, rows.timeline, target, fills)
        self.trained = self.past.trained
        rows, target = rows.take(self.trained), target.take(self.trained)
        values, proxy, weights = rows.values, outcome.proxy(target), target.weights
        scaled, self.keeps_gaps = inputs.startswith("scaled"), inputs.endswith("gaps")
        self.is_scaled = scaled
        self.encoders: dict[int, Calendar | Dummies | Omitted | Ranks] = {}
        for index, (name, kind) in enumerate(schema.kinds.items()):
            if name in schema.texts:
                self.encoders[index] = Omitted()
            elif kind == "date":
                self.encoders[index] = Calendar(values[:, index], dummies=scaled)
            elif kind == "categorical" and scaled:
                self.encoders[index] = Dummies(values[:, index], schema.levels[name], weights)
            elif kind == "categorical":
                self.encoders[index] = Ranks(values[:, index], schema.levels[name], proxy, weights)
        parts = [self.encoders.get(index) for index in range(values.shape[1])]
        self._sources = np.repeat(np.arange(len(parts)), [len(p.terms) if p else 1 for p in parts])
        is_dummy = np.array([d for p in parts for d in (p.is_dummy if p else [False])], dtype=bool)

        expanded = self._expanded(values)
        self._learn_gaps(expanded, is_dummy, scaled, weights)
        self.variables = self._sources[self._kept]
        """For each output column, the index of its variable."""
        self.categories = [j for j, v in enumerate(self.variables) if isinstance(parts[v], Ranks)]
        terms = [term for part in parts for term in (part.terms if part else [""])]
        self.terms = [terms[column] for column in self._kept]
        self.centre, self.scale = np.zeros(len(self._kept)), np.ones(len(self._kept))
        if scaled:
            self.centre, sd = moments(self._filled(expanded), weights, self.keeps_gaps)
            self.scale = np.where(is_dummy[self._kept], 1.0, sd)

    def __call__(self, rows: Rows) -> Array:
        values = rows.values
        if not len(self._kept):
            return np.zeros((len(values), 1))
        return np.ascontiguousarray(
            (self._filled(self._expanded(values)) - self.centre) / self.scale
        )

    def keep_best(self, count: int, rows: Rows, proxy: Array, weights: Array | None) -> None:
        if len(self._kept) > count:
            strengths = associations(self(rows), proxy, weights)
            best = np.sort(np.argsort(-strengths, kind="stable")[:count])
            self.categories = np.flatnonzero(np.isin(best, self.categories)).tolist()
            self.terms = [self.terms[column] for column in best]
            for name in ("_kept", "fill", "variables", "centre", "scale"):
                setattr(self, name, getattr(self, name)[best])

    def column_names(self, predictors: list[str]) -> list[str]:
        """A number keeps its name. A dummy is named as by scikit-learn: `island_Biscoe`."""
        names, taken = [], set(predictors)
        for variable, term in zip(self.variables, self.terms, strict=True):
            name = predictors[variable]
            if term:
                # Boosting libraries refuse punctuation in a name.
                name += "_" + re.sub(r"\W+", "_", term).strip("_")
                while name in taken:
                    name += "_"
                taken.add(name)
            names.append(name)
        return names

    def _expanded(self, values: Array) -> Array:
        values = self.past(values)
        if not self.encoders:
            return values
        expanded = values[:, self._sources]
        for index, encoder in self.encoders.items():
            start, stop = np.searchsorted(self._sources, [index, index + 1])
            expanded[:, start:stop] = encoder(values[:, index])
        return expanded

    def _learn_gaps(
        self, expanded: Array, is_dummy: Array, scaled: bool, weights: Array | None
    ) -> None:
        is_known = ~np.isnan(expanded.T)
        known, known_weight = is_known.sum(axis=1), weighted(is_known, weights).sum(axis=1)
        ordered, columns = np.sort(expanded, axis=0), np.arange(expanded.shape[1])
        lowest, highest = ordered[0], ordered[known - 1, columns]
        fill = (ordered[(known - 1) // 2, columns] + ordered[known // 2, columns]) / 2
        if weights is not None:
            for column in np.flatnonzero(~is_dummy & (known > 0)):
                own = is_known[column]
                fill[column] = quantile(expanded[own, column], 0.5, weights[own])
        ones = np.nansum(weighted(expanded[:, is_dummy].T, weights), axis=1)
        fill[is_dummy] = ones / np.maximum(known_weight[is_dummy], 1e-300)
        # One value or a blank is a tick box: the blank is the information.
        is_tick_box = (lowest == highest) & (known < len(expanded))
        if self.keeps_gaps:
            # A scale skips a gap and needs no examples. A tree must learn where gaps go, and from
            # few or none it would send them down an arbitrary branch.
            total = total_weight(expanded, weights)
            fill[scaled | (total - known_weight >= min(FEW_GAPS, FEW_GAPS_SHARE * total))] = np.nan
        fill[is_tick_box] = np.where(lowest == 0, -1.0, 0.0)[is_tick_box]
        varies = highest - lowest > 1e-14 * np.abs(highest)
        self._kept, self.fill = self._chosen(varies | is_tick_box, fill)

    def _chosen(self, is_useful: Array, fill: Array) -> tuple[Array, Array]:
        """The columns to give, and what fills their gaps."""
        return np.flatnonzero(is_useful), fill[is_useful]

    def _filled(self, expanded: Array) -> Array:
        kept = expanded.take(self._kept, axis=1)
        return np.where(np.isnan(kept), self.fill, kept)
