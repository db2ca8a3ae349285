"""Linear models on a subset of the columns."""

import numpy as np
from optuna.distributions import FloatDistribution

from benchzoo_models.declaring import both_tasks
from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Needs, Path, Shape


def _sizes(shape: Shape) -> list[int]:
    # Each size costs a classifier a logistic fit, whose time grows with the coefficients.
    affordable = 200 // (shape.classes - 1) if shape.classes else 500
    largest = max(1, min(shape.columns, 2 * shape.rows // 3, affordable))
    if largest <= 16:
        return list(range(1, largest + 1))
    return (
        np.unique(np.geomspace(1, largest, 20 if shape.classes else 30).round())
        .astype(int)
        .tolist()
    )


_SIZE = Path("n_features", _sizes)

MODELS = [
    Model(
        "forward",
        family="linear",
        label="Forward selection",
        aliases=("leapForward",),
        **both_tasks(".subset.by_size:Forward"),
        path=_SIZE,
        simplest=("n_features",),
        reference="Hocking (1976). The analysis and selection of variables in linear regression. "
        "Biometrics 32, 1–49.",
    ),
    Model(
        "backward",
        family="linear",
        label="Backward elimination",
        aliases=("leapBackward",),
        **both_tasks(".subset.by_size:Backward"),
        path=_SIZE,
        simplest=("n_features",),
        needs=Needs(max_columns=3000, instead="forward"),
        reference="Marill and Green (1963). On the effectiveness of receptors in recognition "
        "systems. IEEE Transactions on Information Theory 9, 11–17.",
    ),
    Model(
        "stepwise_aic",
        family="linear",
        label="Stepwise selection by AIC",
        aliases=("lmStepAIC", "glmStepAIC"),
        **both_tasks(".subset.stepwise:StepwiseAIC"),
        needs=Needs(max_cells=10_000_000, instead="forward"),
        reference="Akaike (1974). A new look at the statistical model identification. IEEE "
        "Transactions on Automatic Control 19, 716–723.\n"
        "Hurvich and Tsai (1989). Regression and time series model selection in small samples. "
        "Biometrika 76, 297–307.",
    ),
    Model(
        "foba",
        family="linear",
        label="Forward-backward ridge selection",
        **both_tasks(".subset.by_size:FoBa"),
        space={"penalty": FloatDistribution(1e-8, 1, log=True)},
        defaults={"penalty": 1e-2},
        path=_SIZE,
        simplest=("n_features", "-penalty"),
        candidates=6,
        reference="Zhang (2011). Adaptive forward-backward greedy algorithm for learning sparse "
        "representations. IEEE Transactions on Information Theory 57, 4689–4708.",
    ),
    Model(
        "omp",
        family="linear",
        label="Orthogonal matching pursuit",
        **both_tasks(".subset.by_size:OMP"),
        path=_SIZE,
        simplest=("n_features",),
        reference="Pati, Rezaiifar and Krishnaprasad (1993). Orthogonal matching pursuit: "
        "recursive function approximation with applications to wavelet decomposition. Proceedings "
        "of the 27th Asilomar Conference on Signals, Systems and Computers, 40–44.",
    ),
    Model(
        "nnls",
        family="linear",
        label="Non-negative least squares",
        regressor=Lazy(".subset.non_negative:NonNegativeRegressor"),
        reference="Lawson and Hanson (1974). Solving Least Squares Problems. Prentice-Hall.",
    ),
]
