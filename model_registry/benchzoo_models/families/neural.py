"""Neural networks."""

from typing import Any

from optuna.distributions import FloatDistribution, IntDistribution

from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Path


def _both(stem: str, **arguments: Any) -> dict[str, Any]:
    return {
        "family": "neural",
        "regressor": Lazy(f".neural.{stem}Regressor", **arguments),
        "classifier": Lazy(f".neural.{stem}Classifier", **arguments),
    }


MODELS = [
    Model(
        "nnet",
        label="Neural network, one hidden layer",
        **_both("shallow:NeuralNet"),
        space={
            "hidden_units": IntDistribution(2, 24, log=True),
            "decay": FloatDistribution(0.01, 10, log=True),
        },
        defaults={"hidden_units": 12, "decay": 0.3},
        path=Path("max_iter", (5, 8, 12, 18, 27, 40, 60, 90, 135, 200)),
        simplest=("hidden_units", "-decay", "max_iter"),
        cost=5,
        reference="Ripley (1996). Pattern Recognition and Neural Networks. "
        "Cambridge University Press, chapter 5.",
    ),
]
