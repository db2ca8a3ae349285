"""The models that every comparison includes."""

from benchzoo_models import Lazy, Model

BASELINE = Model(
    "baseline",
    family="baseline",
    label="Training mean, or class shares",
    regressor=Lazy("benchzoo.engine.naive:Mean"),
    classifier=Lazy("benchzoo.engine.naive:Shares"),
    inputs="nothing",
    cost=0.1,
)
LAST_VALUE = Model(
    "last_value",
    family="baseline",
    label="The last known value",
    regressor=Lazy("benchzoo.engine.naive:LastValue"),
    classifier=Lazy("benchzoo.engine.naive:LastClass"),
    inputs="last_value",
    cost=0.1,
)
BASELINES = {model.name: model for model in (BASELINE, LAST_VALUE)}
