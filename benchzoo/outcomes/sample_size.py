"""The fewest rows for developing a regression of so many parameters (Riley et al. 2020)."""

from math import ceil, exp, log, pi

from scipy.optimize import brentq

SHRINKAGE, OPTIMISM, MARGIN = 0.9, 0.05, 0.05
USUAL_SHARE = 0.15
"""Of the most that can be explained: what to assume where nothing better is known."""


def for_risks(parameters: int, prevalence: float, cox_snell: float) -> int:
    """For little overfitting, and the overall risk within 5 points."""
    precise = (1.96 / MARGIN) ** 2 * prevalence * (1 - prevalence)
    return ceil(max(_little_overfitted(parameters, cox_snell, most_explained(prevalence)), precise))


def for_times(parameters: int, events: float, concordance: float) -> tuple[int, float]:
    """For little overfitting where this share of the rows has an event, and Nagelkerke's R².

    That follows from Harrell's C through Royston's D (Riley et al. 2019), if C is above chance.
    """
    most, lead = 1 - exp(2 * (events * log(events) - events)), concordance - 0.5
    cox_snell = USUAL_SHARE * most
    if lead > 0:
        variance = pi / 8 * (5.5 * lead + 10.26 * lead**3) ** 2
        cox_snell = min(1 - (1 + variance) ** -events, 0.89 * most)
    return ceil(_little_overfitted(parameters, cox_snell, most)), cox_snell / most


def _little_overfitted(parameters: int, cox_snell: float, most: float) -> float:
    """Little shrinkage, and little optimism in R², which is at `most` that of a perfect model."""
    factors = SHRINKAGE, cox_snell / (cox_snell + OPTIMISM * most)
    return max(parameters / ((factor - 1) * log(1 - cox_snell / factor)) for factor in factors)


def entropy(prevalence: float) -> float:
    return -prevalence * log(prevalence) - (1 - prevalence) * log(1 - prevalence)


def most_explained(prevalence: float) -> float:
    """Cox and Snell's R² of a perfect model."""
    return 1 - exp(-2 * entropy(prevalence))


def for_amounts(parameters: int, r2: float) -> int:
    """For little shrinkage, little optimism in R², and the residual SD within a tenth."""

    def excess(n: float) -> float:
        apparent = (r2 * (n - parameters - 1) + parameters) / (n - 1)
        return 1 + (parameters - 2) / (n * log(1 - apparent)) - SHRINKAGE

    least = max(234 + parameters, 1 + parameters * (1 - r2) / OPTIMISM)
    return ceil(least if excess(least) >= 0 else brentq(excess, least, 1e13))
