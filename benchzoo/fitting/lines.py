"""Whether a fitted model is a line in its prepared columns, whatever it is called."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.fitting.fit import Fit
from benchzoo.outcomes.links import Link

MOST_PROBED_COLUMNS, CHECKED_ROWS = 3000, 300


class Line(NamedTuple):
    slopes: Array
    """Columns × scores; under a parallel link, one for all the scores."""
    intercepts: Array
    link: Link

    def __call__(self, X: Array) -> Array:
        return self.link.inverse(X @ self.slopes + self.intercepts)


def _declared(fit: Fit, link: Link, X: Array) -> Iterator[Line]:
    scores = 1 if link.is_parallel else len(fit.outcome.output_labels)
    try:
        slopes = np.reshape(fit.estimator.coef_, (scores, X.shape[1])).T.astype(float)
        if not (link.is_parallel or fit.restore):  # Otherwise its intercepts are not the line's.
            yield Line(
                slopes, np.broadcast_to(fit.estimator.intercept_, scores).astype(float), link
            )
            return
    except (AttributeError, TypeError, ValueError):
        return
    middle = X[[np.argsort(X @ slopes[:, 0])[len(X) // 2]]]
    yield Line(slopes, (link.forward(fit.predict_prepared(middle)) - middle @ slopes)[0], link)


def _probed(fit: Fit, link: Link, start: Array) -> Line:
    count = len(start)
    scores = link.forward(fit.predict_prepared(start + 0.01 * np.eye(count + 1, count)))
    slopes = (scores[:-1] - scores[-1]) / 0.01
    if link.is_parallel:
        slopes = slopes[:, [np.nan_to_num(np.abs(scores[-1]), nan=np.inf).argmin()]]
    slopes[np.abs(slopes) < 1e-10 * np.abs(slopes).max()] = 0
    return Line(slopes, scores[-1] - start @ slopes, link)


def _agree(actual: Array, implied: Array) -> bool:
    tolerance = 1e-6 * actual.std() + 1e-12 * np.abs(actual).max()
    return bool(np.abs(implied - actual).max() <= tolerance)


@np.errstate(all="ignore")
def linear_form(fit: Fit, X: Array) -> Line | None:
    """Its own slopes, if with a usual link they reproduce its predictions of X."""
    for link in [] if X.dtype.hasobject or np.isnan(X).any() else fit.links:
        for line in _declared(fit, link, X) if link.is_usual else ():
            if _agree(fit.predict_prepared(X), line(X)):
                return line
    return None


@np.errstate(all="ignore")
def line_of(fit: Fit, X: Array) -> Line | None:
    """With any link, by probing if it states no slopes. It must hold far beyond X's rows too."""
    if fit.recipe.keeps_gaps or np.isnan(X).any():
        return None
    stream = random_stream("line")
    near = X[stream.integers(len(X), size=CHECKED_ROWS)]
    checks = [near, stream.permuted(near, axis=0), 5 * stream.permuted(near, axis=0)]
    actual = [fit.predict_prepared(rows) for rows in checks]
    for link in fit.links:
        found = [*_declared(fit, link, near)]
        if X.shape[1] <= MOST_PROBED_COLUMNS:
            # From the least certain row, as a probability of 0 or 1 has lost its log odds. Within
            # limits, from a high one that is clear of them.
            sizes = np.nan_to_num(np.abs(link.forward(actual[0])), nan=np.inf)
            sizes = sizes[:, np.isfinite(sizes).any(axis=0)].max(axis=1, initial=0)
            high = np.argsort(actual[0][:, 0])[-CHECKED_ROWS // 10]
            row = high if np.isfinite(link.limits[0]) else sizes.argmin()
            found.append(_probed(fit, link, near[row]))
        for line in found:
            if all(map(_agree, actual, (line(rows) for rows in checks))):
                return line
    return None
