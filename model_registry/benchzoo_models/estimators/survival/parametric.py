"""Models in which a link of the survival curve is a function of log time plus a row's score.

With z = s(log t) + x·b, the chance of an event by t is F(z). A straight line s gives an
accelerated failure time model, and a spline gives Royston and Parmar's. In these coefficients
the log-likelihood is concave, so Newton's method finds its maximum from anywhere.
"""

from numbers import Integral
from typing import ClassVar

import numpy as np
from scipy.interpolate import CubicSpline
from sklearn.utils import check_scalar

from benchzoo_models.estimators.base import Array, centre_and_scale
from benchzoo_models.estimators.case_weights import quantile
from benchzoo_models.estimators.solvers.maximum_likelihood import (
    NEGLIGIBLE,
    Derivatives,
    Whitened,
    minimise,
)
from benchzoo_models.estimators.survival.base import FollowUp, SurvivalModel
from benchzoo_models.estimators.survival.inference import Unpenalised, undetermined
from benchzoo_models.estimators.survival.links import LINKS, Link


class LogTime:
    """A basis for s: a constant, standardised log time, and a natural spline for each knot."""

    def __init__(self, observed: FollowUp, n_knots: int) -> None:
        time, event, weights = observed
        # An event at time 0 has no logarithm, so it is put halfway to the first later time.
        self.earliest = time[time > 0].min() / 2 if time.any() else 1.0
        logs = np.log(np.maximum(time, self.earliest))
        self.centre, self.scale = centre_and_scale(logs, weights)
        self.spline = None
        if n_knots:
            failed = self.standardised(time[event])
            levels = np.arange(1, n_knots + 1) / (n_knots + 1)
            inner = [quantile(failed, level, weights[event]) for level in levels]
            knots = np.array([failed.min(), *inner, failed.max()])
            # Tied times make knots coincide, or differ only by rounding.
            knots = knots[np.diff(knots, prepend=-np.inf) > 1e-6]
            if len(knots) > 2:
                self.spline = CubicSpline(knots, np.eye(len(knots))[:, 1:-1], bc_type="natural")

    def standardised(self, times: Array) -> Array:
        return (np.log(np.where(times > 0, times, self.earliest)) - self.centre) / self.scale

    def basis(self, logs: Array) -> tuple[Array, Array]:
        """Functions × points of values and of slopes. Beyond the knots they are straight."""
        ones = np.ones(len(logs))
        values, slopes = [ones, logs], [0 * ones, ones]
        if self.spline is not None:
            inside = np.clip(logs, self.spline.x[0], self.spline.x[-1])
            bends = self.spline(inside, 1).T
            values.extend(self.spline(inside).T + bends * (logs - inside))
            slopes.extend(bends)
        return np.array(values), np.array(slopes)

    def rising(self, coef: Array, times: Array) -> Array:
        """The highest that s has been by each time: the likelihood lets it dip between events."""
        logs = self.standardised(times)
        heights = coef @ self.basis(logs)[0]
        if self.spline is not None:
            slope = self.spline.derivative()
            slope.c = slope.c @ coef[2:]
            turns = slope.solve(-coef[1], extrapolate=False)
            for turn, height in zip(turns, coef @ self.basis(turns)[0], strict=True):
                heights = np.where(logs > turn, np.maximum(heights, height), heights)
        return np.where(times > 0, heights, -np.inf)


class Likelihood:
    """Per event, in the coefficients of the columns and then of the basis."""

    def __init__(self, columns: Array, observed: FollowUp, clock: LogTime, link: Link) -> None:
        time, self.event, weights = observed
        values, slopes = clock.basis(clock.standardised(time))
        self.design, self.slopes = np.vstack([columns, values]), slopes[:, self.event]
        self.link, self.first, self.events = link, len(columns), float(weights @ self.event)
        # A row that is censored at time 0 was never at risk.
        self.shares = weights * (self.event | (time > 0)) / self.events

    def start(self) -> Array:
        """A line that expects as many events as there are, were its link the hazard's."""
        coef = np.zeros(len(self.design))
        coef[self.first] = -np.log(self.shares @ np.exp(self.design[self.first + 1]))
        coef[self.first + 1] = 1
        return coef

    def __call__(self, coef: Array) -> Derivatives:
        rates, of_events = coef[self.first :] @ self.slopes, self.shares[self.event]
        if rates.min() <= 0:
            return Derivatives(np.inf, coef, coef)
        values, pulls, curvatures = self.link.terms(coef @ self.design, self.event)
        rooted, relative = self.design * np.sqrt(self.shares * curvatures), self.slopes / rates
        pull, information = self.design @ (self.shares * pulls), rooted @ rooted.T
        pull[self.first :] += relative @ of_events
        information[self.first :, self.first :] += (relative * of_events) @ relative.T
        return Derivatives(-self.shares @ values - of_events @ np.log(rates), pull, information)

    def row_pulls(self, coef: Array) -> Array:
        """Coefficients × rows."""
        pulls = self.design * self.link.terms(coef @ self.design, self.event)[1]
        pulls[self.first :, self.event] += self.slopes / (coef[self.first :] @ self.slopes)
        return pulls * self.shares


class _Parametric(SurvivalModel):
    link: str

    def _maximise(self, X: Array, observed: FollowUp, n_knots: int) -> None:
        table, self._clock = Whitened(X, observed.weights), LogTime(observed, n_knots)
        likelihood = Likelihood(table.components, observed, self._clock, LINKS[self.link])
        start = likelihood.start()
        coef = minimise(likelihood, start, np.full(len(start), NEGLIGIBLE))
        self._slopes, self._centre = table.line(coef)[0], table.centre
        self._shape = coef[likelihood.first :]

    def _risk(self, X: Array) -> Array:
        return (X - self._centre) @ self._slopes

    def _survival(self, X: Array, times: Array) -> Array:
        heights = self._clock.rising(self._shape, times)
        return LINKS[self.link].survival(self._risk(X)[:, None] + heights)


class _FailureTime(_Parametric, Unpenalised):
    effect: ClassVar[str] = "time ratio"
    """What `coef_` is the logarithm of."""

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        self._maximise(X, observed, 0)
        self.scale_ = float(self._clock.scale / self._shape[1])
        self.coef_ = -self.scale_ * self._slopes
        at_centre = self._clock.centre - self.scale_ * self._shape[0]
        self.intercept_ = float(at_centre - self._centre @ self.coef_)

    def _influence(self, X: Array, observed: FollowUp) -> tuple[Array, Array]:
        table = Whitened(X, observed.weights)
        likelihood = Likelihood(table.components, observed, self._clock, LINKS[self.link])
        slopes = table.components_line(self._slopes, 0.0)[:-1]
        coef = np.append(slopes, self._shape)
        # Where the times are fitted exactly, only the ridge keeps the scale above 0.
        if NEGLIGIBLE * coef @ coef > 1e-3:
            return undetermined(X)
        # To coordinates in which the time ratios stay as they are while the scale moves.
        shear = np.eye(len(coef))
        shear[-1, :-2] = slopes / coef[-1]
        information = shear @ likelihood(coef).information @ shear.T
        pulls = shear @ likelihood.row_pulls(coef)
        covariance, dfbeta = table.influence(information, pulls, likelihood.events)
        return self.scale_**2 * covariance, -self.scale_ * dfbeta


class WeibullAFT(_FailureTime):
    """The accelerated failure time model `log T = intercept_ + X @ coef_ + scale_ · ε`.

    ε has the distribution of the smallest extreme value, so T is Weibull and hazards are
    proportional too. `coef_` holds the log time ratios, by maximum likelihood; a ridge too small
    to move an estimate that exists keeps the others finite. An event at time 0 is taken to be at
    half of the first later time.
    """

    link = "hazard"


class LogNormalAFT(_FailureTime):
    """`WeibullAFT` with a standard normal ε."""

    link = "normal"


class LogLogisticAFT(_FailureTime):
    """`WeibullAFT` with a standard logistic ε, so that the odds of an event are proportional."""

    link = "odds"


class RoystonParmar(_Parametric):
    """Royston and Parmar's (2002) model: a natural cubic spline in log time, plus `X @ coef_`.

    That sum is the log cumulative hazard, the log odds of an event, or their probit, as `link` is
    "hazard", "odds" or "normal". The `n_knots` inner knots lie at quantiles of the events' log
    times. Where the spline dips, the curves stay level. Times of 0 are as in `WeibullAFT`.
    """

    def __init__(self, n_knots: int = 2, link: str = "hazard") -> None:
        self.n_knots = n_knots
        self.link = link

    @property
    def effect(self) -> str | None:
        """What `coef_` is the logarithm of. A shift in the probit is no ratio."""
        return {"hazard": "hazard ratio", "odds": "odds ratio"}.get(self.link)

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        check_scalar(self.n_knots, "n_knots", Integral, min_val=0)
        if self.link not in LINKS:
            raise ValueError(f"link must be one of {', '.join(LINKS)}, not {self.link!r}")
        self._maximise(X, observed, self.n_knots)
        self.coef_ = self._slopes
