"""The models that every comparison includes."""

from benchzoo_models import Lazy, Model

BASELINE = Model(
    "baseline",
    family="baseline",
    label="Training mean, or class shares",
    regressor=Lazy("sklearn.dummy:DummyRegressor"),
    classifier=Lazy("sklearn.dummy:DummyClassifier"),
    cost=0.1,
)
LAST_VALUE = Model(
    "last_value",
    family="baseline",
    label="The last known value",
    regressor=Lazy(".last_value:LastValueRegressor"),
    classifier=Lazy(".last_value:LastValueClassifier"),
    inputs="last_value",
    cost=0.1,
)
BASELINES = {model.name: model for model in (BASELINE, LAST_VALUE)}
