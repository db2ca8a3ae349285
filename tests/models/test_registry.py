"""The catalogue's size and names, and how users choose from it and add to it."""

import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchzoo_models import Lazy, Model, Needs, Path, Registry, Shape, default_registry
from benchzoo_models.caret import NEAREST
from benchzoo_models.registry import UnknownModelError
from support import reference

ZOO = default_registry()
BASE = ZOO.remove("cubist")
MINE = Model("mine", regressor=Ridge(), space={"alpha": FloatDistribution(0.1, 10)})
CARET = reference("caret_methods")["same_model_as"]


def test_every_family_is_at_its_count():
    regressors = Counter(model.family for model in BASE if "regression" in model.tasks)
    wanted = Counter(linear=30, svm=7, rvm=3, gp=5, forest=7, tree=10, mars=5, neural=11, local=3)
    assert regressors >= wanted
    assert regressors.total() >= 80
    assert sum("classification" in model.tasks for model in BASE) >= 55
    assert len(BASE.select("family:discriminant")) >= 7


def test_listing_the_catalogue_imports_no_fitting_library():
    script = (
        "import sys, benchzoo_models; benchzoo_models.default_registry(); "
        "assert not {'sklearn', 'numba', 'xgboost', 'lightgbm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_no_spelling_is_claimed_twice():
    spellings = [name for model in ZOO for name in (model.name, *model.aliases)] + list(NEAREST)
    assert [name for name, n in Counter(map(str.casefold, spellings)).items() if n > 1] == []


def test_every_caret_method_is_a_model_or_points_to_one():
    assert {method for method in CARET if method not in ZOO} == set(NEAREST)
    assert set(NEAREST.values()) <= {*ZOO.names, "baseline"}


def test_carets_repeats_are_one_model():
    apart = {method for method, twin in CARET.items() if twin and ZOO[method] is not ZOO[twin]}
    # Our own names win: caret's "lars" fits the lasso, and its "mlp" has one hidden layer.
    assert apart == {"lars", "mlp"}


def cited(model):
    """Each of a model's references, by its authors and year."""
    return {line.partition(").")[0] + ")": line for line in model.reference.splitlines()}


def test_a_reference_is_one_line_that_starts_with_authors_and_year():
    lines = [line for model in ZOO for line in model.reference.splitlines()]
    assert [line for line in lines if not re.fullmatch(r"[^()]+ \(\d{4}\w?\)\. .+\.", line)] == []


def test_authors_and_year_name_one_work():
    works = {work for model in ZOO for work in cited(model).items()}
    assert [key for key, n in Counter(key for key, _ in works).items() if n > 1] == []


@pytest.mark.parametrize(
    ("name", "sources"),
    [
        ("adaboost", ["Drucker (1997)", "Zhu, Zou, Rosset and Hastie (2009)"]),
        ("huber", ["Huber (1964)", "Zhang (2004)"]),
        ("grnn", ["Specht (1991)", "Specht (1990)"]),
    ],
)
def test_a_regressor_and_a_classifier_from_different_papers_cite_both(name, sources):
    assert list(cited(ZOO[name])) == sources


def test_select_takes_names_aliases_and_families_and_keeps_the_order():
    chosen = ZOO.select("EARTH", "svmRadial", "family:RVM", "glmnet", "mars")
    assert chosen.names == ["elastic_net", "svm_rbf", "rvm_linear", "rvm_poly", "rvm_rbf", "mars"]
    assert chosen.remove("family:rvm", "earth").names == ["elastic_net", "svm_rbf"]
    assert "rf" in ZOO and "rf" not in chosen and 3 not in ZOO


def test_changes_give_a_new_registry():
    before = ZOO.names
    assert ZOO.add(MINE).names == [*before, "mine"]
    assert ZOO.add(MINE).select("family:custom").names == ["mine"]
    assert ZOO.remove("ridge").add(Model("ridge", regressor=Ridge())).names[-1] == "ridge"
    assert ZOO.names == before


def test_a_users_name_wins_over_an_alias():
    assert ZOO.add(mine := Model("earth", regressor=Ridge()))["earth"] is mine


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("random_forrest", "nearest: random_forest"),
        ("svmRadail", "nearest: svm_rbf"),
        ("c5.0", "no counterpart here; the nearest model is adaboost"),
        ("spikeslab", "no counterpart here; the nearest model is spike_slab"),
        ("family:trees", "the families are linear, svm, "),
        ("@@@", "`benchzoo models` lists them"),
    ],
)
def test_an_unknown_name_gets_a_pointer(name, message):
    for change in (ZOO.select, ZOO.remove):
        with pytest.raises(UnknownModelError, match=message):
            change(name)


def test_a_pipelines_parameters_need_no_prefix():
    pipeline = make_pipeline(PCA(), RandomForestRegressor(n_jobs=4))
    model = Model("piped", regressor=pipeline, defaults={"n_components": 2, "max_depth": 3})
    built = Registry([model])["piped"].build("regression", model.defaults, seed=7)
    assert (built[0].n_components, built[1].max_depth, built[1].n_jobs) == (2, 3, 1)
    assert built[0].random_state == built[1].random_state == 7
    assert pipeline[0].n_components is None


def test_a_classifier_without_probabilities_is_given_them():
    model = Registry([Model("margin", classifier=LinearSVC(), defaults={"C": 0.5})])["margin"]
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    truth = 1 / (1 + np.exp(-2 * X[:, 0]))
    fitted = model.build("classification", model.defaults).fit(X, rng.random(3000) < truth)
    assert fitted.estimator.C == 0.5
    assert np.abs(fitted.predict_proba(X)[:, 1] - truth).mean() < 0.03


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "a,b"}, "may hold only letters"),
        ({"name": "Baseline"}, "reserved"),
        ({"family": "baseline"}, "reserved"),
        ({"name": "LASSO"}, "already there"),
        ({"regressor": None}, "needs a regressor or a classifier"),
        ({"inputs": "cooked"}, "inputs must be one of"),
        ({"aliases": "rr"}, "tuples of names"),
        ({"regressor": Ridge}, r"pass an instance, Ridge\(\)"),
        ({"regressor": PCA()}, r"no predict\(\)"),
        ({"regressor": LogisticRegression()}, "its regressor is a classifier"),
        ({"regressor": Lazy("sklearn.linear_model:Rigde")}, "Rigde"),
        ({"space": {"alpha": [1, 2]}}, "must be an Optuna distribution"),
        ({"space": {"alfa": FloatDistribution(1, 2)}}, "'alfa' is not a parameter of Ridge"),
        ({"space": {"alpha": FloatDistribution(-1, 2)}}, "'alpha' parameter of Ridge must be"),
        ({"space": {"solver": CategoricalDistribution(["svd", "qr"])}}, "Got 'qr'"),
        ({"defaults": {"alpha": np.ones(1)}}, "stored as JSON"),
        ({"regressor": make_pipeline(PCA(), Ridge()), "defaults": {"tol": 1}}, "could be pca__tol"),
        ({"path": Path("alpha", [1])}, "needs a predict function"),
        ({"path": Path("alpha", [], print)}, "has no values"),
        ({"path": Path("alpha", [1], print), "space": MINE.space}, "both its path and in its"),
        ({"path": Path("alpha", [1], "nowhere:predict")}, "nowhere"),
        ({"path": Path("alpha", [1, -1], print)}, "'alpha' parameter of Ridge must be"),
        ({"space": MINE.space, "simplest": ("-alfa",)}, "simplest names 'alfa'"),
        ({"candidates": 0}, "candidates must be"),
        ({"cost": 0}, "cost must be"),
        ({"aliases": ("glmnet",)}, "'glmnet' already stands for elastic_net"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_entry_is_refused_when_it_is_added(fields, message):
    with pytest.raises(ValueError, match=message):
        ZOO.add(Model(**{"name": "mine", "regressor": Ridge()} | fields))


def test_a_bare_estimator_is_refused():
    with pytest.raises(TypeError, match="not Ridge"):
        ZOO.add(Ridge())


def test_a_missing_library_is_a_reason_to_skip_and_no_error():
    needs = Needs(library="absent_library", remedy="install it")
    model = ZOO.add(Model("mine", regressor=Lazy("absent_library:Fit"), needs=needs))["mine"]
    assert model.needs.missing_library() == (
        "absent_library does not load (No module named 'absent_library'); install it"
    )


def test_limits_come_with_a_remedy():
    needs = ZOO["svm_rbf"].needs
    assert needs.too_large(Shape(5000, 10)) is None
    assert "use svm_nystroem" in needs.too_large(Shape(5001, 10))
    assert "lower --jobs" in needs.unmet(Shape(20_000, 10), smallest_target=1, memory=1e9)
    assert "shift the target" in ZOO["tweedie"].needs.unmet(Shape(100, 10), -1, 1e9)


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    def install(offered):
        (tmp_path / "zoo_plugin.py").write_text(
            "from sklearn.linear_model import Ridge\nfrom benchzoo_models import Model\n"
            f"MODEL = Model('plugged', regressor=Ridge())\nOFFERED = {offered}\n"
        )
        (info := tmp_path / "zoo_plugin-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: zoo-plugin\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[benchzoo.models]\nmine = zoo_plugin:OFFERED\n")
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    sys.modules.pop("zoo_plugin", None)


@pytest.mark.parametrize("offered", ["MODEL", "[MODEL]", "lambda: [MODEL]"])
def test_an_entry_point_adds_models(install_plugin, offered):
    install_plugin(offered)
    assert default_registry().names == [*ZOO.names, "plugged"]


def test_a_faulty_plugin_is_named(install_plugin):
    install_plugin("Model('plugged', regressor=Ridge)")
    with pytest.raises(ValueError, match=r"plug-in zoo_plugin:OFFERED is faulty: .* is a class"):
        default_registry()
