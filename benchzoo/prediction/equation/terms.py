"""A closed form's terms, in the variables' own units."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.prediction.equation.sheet import Sheet, Source, held, literal, written
from benchzoo.preprocess.preparation import Preparation
from benchzoo.task.task import Task
from benchzoo_models.forms import Factor, ItemScale, Term, Terms


class TermWriter:
    """It adds a closed form's terms to a Sheet, and works out their coefficients."""

    def __init__(self, task: Task, preparation: Preparation, labels: Sequence[str]) -> None:
        """`labels` are those of the scores."""
        self.task, self.preparation, self.labels = task, preparation, labels
        self.sheet, self.sources = Sheet(), dict[int, Source]()
        self.constant = self.sheet.add("term", "(intercept)", "1")
        self.coefficients: dict[str, Array] = defaultdict(lambda: np.zeros(len(labels)))
        self.is_additive = True

    @property
    def others(self) -> list[str]:
        """The rows for levels that training did not have, of which nothing is known."""
        return [names[-1] for names in self.sheet.levels]

    def _read(self, columns: Any) -> None:
        variables = np.unique(self.preparation.variables[np.array(columns, int)])
        self.sources = self.sheet.sources(self.task, self.preparation, variables)

    def _in_own_units(self, column: int, knot: float) -> float:
        return self.preparation.centre[column] + knot * self.preparation.scale[column]

    def _line(self, factor: Factor) -> dict[str, float]:
        """column − knot as a sum of rows, in which a category's reference level has no part."""
        weights = {self.constant: -self._in_own_units(factor.column, factor.knot)}
        weights |= self.sources[factor.column].value
        for reference, *others in self.sheet.levels:
            if weight := weights.pop(reference, 0):
                weights[self.constant] += weight
                weights |= {name: weights.get(name, 0) - weight for name in others}
        return {name: w / self.preparation.scale[factor.column] for name, w in weights.items()}

    def _product(self, term: Term) -> tuple[str, float]:
        """Its row, in the variables' own units, and what that must be divided by."""
        formulas, labels, scale = [], [], 1.0
        for column, knot, sign in term.factors:
            source, at = self.sources[column], self._in_own_units(column, knot)
            if abs(at) < 1e-12 * self.preparation.scale[column]:
                at = 0.0
            scale *= self.preparation.scale[column]
            value = written(source.value)
            label = f"[{source.label}]" if len(source.value) > 1 else source.label
            if sign < 0:
                formula, text = f"{literal(at)}-{value}", f"{at:.6g} - {label}"
            else:
                formula = f"{value}-{literal(at)}"
                text = f"{label} {'+' if at < 0 else '-'} {abs(at):.6g}"
            formulas.append(f"MAX(0,{formula})" if sign else f"({formula})")
            labels.append(f"max(0, {text})" if sign else f"({text})" if at else label)
        formula = held("*".join(formulas), term.limits[0] * scale, term.limits[1] * scale)
        return self.sheet.add("term", " × ".join(labels), formula), scale

    def add_terms(self, form: Terms) -> None:
        is_used = form.coefficients.any(axis=1) | (form.orthonormal is not None)
        terms = [term for term, used in zip(form.terms, is_used, strict=True) if used]
        self._read([factor.column for term in terms for factor in term.factors])
        sums = [{self.constant: 1.0}]
        for term in terms:
            if len(term.factors) == 1 and not term.factors[0].sign:
                sums.append(self._line(term.factors[0]))
            else:
                (name, scale), self.is_additive = self._product(term), False
                sums.append({name: 1 / scale})
        coefficients = np.vstack([form.intercepts, form.coefficients[is_used]])
        for weights, coefficient in zip(sums, coefficients, strict=True):
            for name, weight in weights.items():
                self.coefficients[name] += weight * coefficient
        for reference, *_ in self.sheet.levels if self.is_additive else ():
            self.coefficients[reference] += 0
        if form.orthonormal is not None:
            self._add_guards(
                sums, form.orthonormal, np.linalg.solve(form.orthonormal, coefficients)
            )

    def _add_guards(
        self, sums: list[dict[str, float]], orthonormal: Array, coefficients: Array
    ) -> None:
        leverage, note = (
            literal(orthonormal[0, 0] ** 2),
            "It is 0 unless a row is unlike all training rows.",
        )
        for column, coefficient in zip(orthonormal.T[1:], coefficients[1:], strict=True):
            total: dict[str, float] = defaultdict(float)
            for weights, weight in zip(sums, column, strict=True):
                for name, own in weights.items():
                    total[name] += own * weight
            axis = self.sheet.add("axis", "(for the guard below)", written(total))
            excess = f"IF({leverage}+{axis}*{axis}>1,SIGN({axis})*SQRT(1-{leverage})-{axis},0)"
            self.coefficients[self.sheet.add("guard", "(guard)", excess, note=note)] += coefficient
            leverage = self.sheet.add(
                "leverage", "(leverage so far)", f"MIN(1,{leverage}+{axis}*{axis})"
            )

    def add_scale(self, form: ItemScale) -> None:
        items, self.is_additive = np.flatnonzero(form.is_item), False
        self._read(items)
        blanks = "+".join(self.sources[j].is_blank for j in items.tolist()) or "0"
        count = self.sheet.add(
            "count", "(the number of items that the row has)", f"{len(items)}-({blanks})"
        )
        self.coefficients[self.constant] += form.intercepts
        self.coefficients[self.sheet.add("term", "(it has any item)", f"IF({count}>0,1,0)")] += (
            form.offsets
        )
        for column in np.flatnonzero(form.weights.any(axis=1)).tolist():
            source, mean = self.sources[column], self._in_own_units(column, form.means[column])
            formula = f"IF({source.is_blank}=1,0,({written(source.value)}-{literal(mean)})/{count})"
            name = self.sheet.add(
                "term", f"({source.label} - {mean:.6g}) ÷ number of items", formula
            )
            self.coefficients[name] += form.weights[column] / self.preparation.scale[column]

    def contrasts(self) -> Array:
        """For a plain line: each row's coefficient as weights of the intercept and the columns."""
        lines = [{self.constant: 1.0}]
        lines += [
            self._line(Factor(j)) if j in self.sources else {}
            for j in range(len(self.preparation.variables))
        ]
        return pd.DataFrame(lines, columns=list(self.sheet.rows)).fillna(0).to_numpy(float).T
