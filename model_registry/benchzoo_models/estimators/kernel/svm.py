"""Support vector machines, with a path of costs in which each fit starts from the last."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchzoo_models.estimators.base import Array, Regressor, Weighted, centre_and_scale, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.copies import random_rows
from benchzoo_models.estimators.kernel.svm_dual import Dual
from benchzoo_models.estimators.kernel.svm_newton import FeatureSolver, KernelSolver, Solver
from benchzoo_models.estimators.kernels import Kernel, Scaling
from benchzoo_models.estimators.solvers.algebra import independent_rows, invert_factor
from benchzoo_models.estimators.solvers.spectrum import principal_axes

LOSSES = ("tube", "squared_tube", "hinge", "squared_hinge")
# Heavy weights act as a large C. Much beyond this, rounding swamps a kernel's dual variables.
_MOST_COST = 5e4


class _Machine(Weighted, Regressor):
    C: float
    epsilon: float
    loss: str
    kernel: str = ""

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        coefs, intercepts = self._path(X, y, [self.C], weights)
        self.weights_, self.offset_ = coefs[:, 0], intercepts[0]

    def _predict(self, X: Array) -> Array:
        return self._expand(self.scaling_(X), self.weights_) + self.offset_

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[float],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions for each value of `C`."""
        coefs, intercepts = self._path(X, y, values, sample_weight)
        return (self._expand(self.scaling_(X_new), coefs) + intercepts).T

    def _path(
        self, X: Array, y: Array, values: Sequence[float], weights: Array | None
    ) -> tuple[Array, Array]:
        if self.loss not in LOSSES or min(values) <= 0:
            raise ValueError(f"loss must be one of {LOSSES}, and C positive")
        self.scaling_ = Scaling.of(X, self.kernel, weights)
        centre, scale = (0.0, 1.0) if self.loss.endswith("hinge") else centre_and_scale(y, weights)
        dual = self._dual((y - centre) / scale, or_ones(weights, len(y)))
        solver = self._solver(self.scaling_(X), dual, weights)
        if isinstance(solver, KernelSolver):
            values = [min(C, max(C, _MOST_COST) / dual.counts.mean()) for C in values]
        coefs, intercepts = zip(*(self._solve(solver, value) for value in values), strict=True)
        return scale * np.transpose(coefs), centre + scale * np.array(intercepts)

    def _dual(self, y: Array, counts: Array) -> Dual:
        if self.loss.endswith("hinge"):
            return Dual.margin(y > 0, counts)
        return Dual.tube(y, self.epsilon, counts)

    def _solve(self, solver: Solver, C: float) -> tuple[Array, float]:
        (solver.minimise_squared if self.loss.startswith("squared") else solver.minimise)(C)
        return solver.weights.copy(), solver.offsets.mean()

    def _solver(self, Z: Array, dual: Dual, weights: Array | None) -> Solver:
        raise NotImplementedError

    def _expand(self, Z: Array, weights: Array) -> Array:
        raise NotImplementedError


class SupportVectorRegressor(_Machine):
    """Support vector regression with an exact kernel (Drucker et al. 1997).

    `kernel`, `width` and `degree` are those of `Kernel`. The target is standardised, so `C` and
    the tube's half-width `epsilon` are in units of its sd. `loss` is "tube" or "squared_tube";
    with "hinge" or "squared_hinge" the prediction is the margin between rows whose target is
    positive and the rest (Cortes and Vapnik 1995), which `ScoreClassifier` makes a classifier of.
    Case weights multiply `C`, until `C` times their mean reaches 50,000.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        width: float = 0.7,
        degree: int = 2,
        C: float = 1.0,
        epsilon: float = 0.1,
        loss: str = "tube",
    ) -> None:
        self.kernel = kernel
        self.width = width
        self.degree = degree
        self.C = C
        self.epsilon = epsilon
        self.loss = loss

    def _solver(self, Z: Array, dual: Dual, weights: Array | None) -> Solver:
        self.kernel_, self.rows_ = Kernel(self.kernel, self.width, self.degree), Z
        return KernelSolver(dual, self.kernel_.gram(Z))

    def _expand(self, Z: Array, weights: Array) -> Array:
        support = weights.reshape(len(weights), -1).any(axis=1)
        return self.kernel_.expansion(Z, self.rows_[support], weights[support])


class NuSupportVectorRegressor(SupportVectorRegressor):
    """The nu machine of Schölkopf et al. (2000), which finds the width of its own tube.

    At most the share `nu` of the rows lies outside the tube. With `loss="hinge"`, `nu` is relative
    to the largest feasible value, twice the share of the rarer class, and `C` only caps the
    equivalent cost: the margin vanishes when `nu` is less than the classes overlap. The other
    parameters are `SupportVectorRegressor`'s.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        width: float = 0.7,
        degree: int = 2,
        C: float = 1.0,
        nu: float = 0.5,
        loss: str = "tube",
    ) -> None:
        self.kernel = kernel
        self.width = width
        self.degree = degree
        self.C = C
        self.nu = nu
        self.loss = loss

    def _dual(self, y: Array, counts: Array) -> Dual:
        if self.loss not in ("tube", "hinge") or not 0 < self.nu <= 1:
            raise ValueError('loss must be "tube" or "hinge", and nu above 0 and at most 1')
        if self.loss == "tube":
            return Dual.tube(y, 0.0, counts).with_total(self.nu * counts.sum() / 2)
        rarer = min(counts @ (y > 0), counts @ (y <= 0))
        return Dual.margin(y > 0, counts).with_total(self.nu * rarer)

    def _solve(self, solver: Solver, C: float) -> tuple[Array, float]:
        if self.loss == "tube":
            return super()._solve(solver, C)
        # The solution scales with the cost. The solver's tolerance suits a margin of about 1.
        cost = min(solver.C, C)
        while True:
            solver.minimise(cost)
            margin = max(1 - (solver.offsets[0] - solver.offsets[1]) / 2, cost / C)
            if margin > 0.5:
                return solver.weights / margin, solver.offsets.mean() / margin
            cost /= max(margin, 0.1)


class LinearSupportVectorRegressor(_Machine):
    """A linear support vector machine, in time linear in the rows.

    The intercept has no penalty. `C` refers to rows scaled to a mean squared length of 1;
    `epsilon` and `loss` are `SupportVectorRegressor`'s.
    """

    def __init__(self, C: float = 10.0, epsilon: float = 0.1, loss: str = "tube") -> None:
        self.C = C
        self.epsilon = epsilon
        self.loss = loss

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        super()._fit(X, y, weights)
        self.coef_ = self.axes_ @ self.weights_ / self.scaling_.scale
        self.intercept_ = self.offset_ - self.scaling_.centre @ self.coef_

    def _solver(self, Z: Array, dual: Dual, weights: Array | None) -> Solver:
        self.axes_ = principal_axes(Z.T, weights)[1].T
        return FeatureSolver(dual, Z @ self.axes_)

    def _expand(self, Z: Array, weights: Array) -> Array:
        return Z @ (self.axes_ @ weights)


class NystroemSupportVectorRegressor(_Machine):
    """A radial support vector machine on `n_centres` random rows, in time linear in the rows.

    The kernel is replaced by its Nyström approximation (Williams and Seeger 2001). The other
    parameters are `SupportVectorRegressor`'s.
    """

    def __init__(
        self,
        width: float = 0.7,
        n_centres: int = 300,
        C: float = 1.0,
        epsilon: float = 0.1,
        loss: str = "squared_tube",
        random_state: Any = None,
    ) -> None:
        self.width = width
        self.n_centres = n_centres
        self.C = C
        self.epsilon = epsilon
        self.loss = loss
        self.random_state = random_state

    def _solver(self, Z: Array, dual: Dual, weights: Array | None) -> Solver:
        self.kernel_ = Kernel("rbf", self.width)
        centres = Z[random_rows(len(Z), self.n_centres, generator(self.random_state), weights)]
        kept, factor = independent_rows(self.kernel_.gram(centres))
        self.centres_, self.whitening_ = centres[kept], invert_factor(factor).T
        return FeatureSolver(dual, self._expand(Z, np.eye(len(kept))))

    def _expand(self, Z: Array, weights: Array) -> Array:
        return self.kernel_.expansion(Z, self.centres_, self.whitening_ @ weights)
