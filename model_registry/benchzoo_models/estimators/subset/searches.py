"""Greedy orders in which columns enter and leave a fit.

Each search returns the columns × targets coefficients of every size asked for. A size that the
data cannot reach gets the largest fit that they allow.
"""

from collections.abc import Callable, Sequence

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.subset.sweep import Sweep


def forward(fit: Sweep, sizes: Sequence[int], merit: Callable[[Sweep], Array]) -> list[Array]:
    found = {}
    for size in sorted(sizes):
        _grow(fit, size, merit)
        found[size] = fit.coefficients()
    return [found[size] for size in sizes]


def backward(fit: Sweep, sizes: Sequence[int]) -> list[Array]:
    n_columns = len(fit.chosen)
    # A fit with no residuals left says nothing about which column matters least.
    _grow(fit, n_columns if n_columns < fit.total - 1 else max(int(fit.total / 2), 1), Sweep.gains)
    found = {}
    for size in sorted(sizes, reverse=True):
        while fit.size > size:
            fit.toggle(int(fit.costs().argmin()))
        found[size] = fit.coefficients()
    return [found[size] for size in sizes]


def forward_backward(fit: Sweep, sizes: Sequence[int]) -> list[Array]:
    """Zhang's FoBa: a column leaves if that costs under half of what the newest one gained.

    A size's fit is the last one met before the search has gone as far again, plus two.
    """
    found, gains, peak = {0: fit.coefficients()}, [], 0
    wanted = set(sizes)

    def note() -> None:
        if fit.size in wanted and peak <= 2 * fit.size + 2:
            found[fit.size] = fit.coefficients()

    while peak <= 2 * max(sizes) + 2:
        before = fit.loss
        if not _grow(fit, fit.size + 1, Sweep.slopes) or fit.loss >= before:
            break
        gains.append(before - fit.loss)
        peak = max(peak, fit.size)
        note()
        while (costs := fit.costs()).min() < gains[-1] / 2:
            fit.toggle(int(costs.argmin()))
            gains.pop()
            note()
    return [found[size] if size in found else fit.coefficients() for size in sizes]


def _grow(fit: Sweep, size: int, merit: Callable[[Sweep], Array]) -> bool:
    """Add the column of most merit until the fit has `size`; say whether it got there."""
    while fit.size < size:
        merits = merit(fit)
        most = merits[merits.argmax()]
        if most <= 0:
            return False
        # Among equals, such as a category's last two levels, order decides and rounding does not.
        fit.toggle(int((merits >= most * (1 - 1e-9)).argmax()))
    return True
