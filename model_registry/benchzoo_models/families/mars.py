"""Splines: adaptive, additive, boosted and along projections."""

from optuna.distributions import IntDistribution

from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Path, Shape

FRIEDMAN_1991 = (
    "Friedman (1991). Multivariate adaptive regression splines. Annals of Statistics 19, 1–67."
)


def term_counts(shape: Shape) -> list[int]:
    counts = (2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 21, 25, 30, 36, 43, 51, 61)
    return [count for count in counts if count <= max(3, shape.rows // 3)]


MODELS = [
    Model(
        "mars",
        family="mars",
        label="Multivariate adaptive regression splines",
        aliases=("earth", "gcvEarth"),
        regressor=Lazy(".splines.mars:MARSRegressor"),
        space={"degree": IntDistribution(1, 3), "max_terms": IntDistribution(11, 61, log=True)},
        defaults={"degree": 2, "max_terms": 31},
        path=Path("n_terms", term_counts),
        simplest=("degree", "n_terms", "max_terms"),
        candidates=8,
        cost=3,
        reference=FRIEDMAN_1991,
    ),
]
