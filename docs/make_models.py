"""Write docs/models.md from the catalogue's own declarations."""

from itertools import groupby
from pathlib import Path

from benchzoo_models import Model
from benchzoo_models.caret import NEAREST
from benchzoo_models.families import catalogue
from benchzoo_models.model import ESTIMATOR_FIELDS, example_shape

PAGE = Path(__file__).with_name("models.md")
SHAPES = {task: example_shape(task, 1000, 10) for task in ESTIMATOR_FIELDS}
LETTERS = dict(zip(ESTIMATOR_FIELDS, "RCONS", strict=True))
EXTRAS = ("cubist", "tabpfn", "tabicl")
HEAD = """\
# Models

The base install has {regression} regression models, {classification} classifiers, {ordinal} ordinal models, {count} models of counts
and {survival} survival models, listed in the [catalogue](#catalogue). Every classifier also runs on ordered
levels, and every regressor on counts. `docs/make_models.py` generates this page.

## Choosing models

```
benchzoo models --family svm
benchzoo compare data.csv --target y --models earth,lasso,family:forest --exclude bagged_trees
```

A name is a model's, a caret method's or `family:NAME`, in any letter case. By default every model
that suits the task runs. One that cannot apply is `skipped`, with the reason and the remedy. Size
limits only save time, so naming a model in `--models` lifts them. A named model is also
[tuned more thoroughly](methods.md#tuning). On classes, `ols` is shown as `logistic`, and either name
selects it.

### Pretrained models

`tabpfn` and `tabicl` are transformers that were trained on synthetic tables. They take part when
their library is installed and their weights are on the machine, and they need several seconds for a
fit. Nothing is downloaded unless you name the model:

```sh
pip install 'benchzoo[tabicl]'                                # brings PyTorch
benchzoo compare data.csv --target y --models tabicl,lasso    # fetches the weights once
benchzoo compare data.csv --target y                          # now includes tabicl
```

Their accuracy was not measured here: the tests run the wrappers on small untrained networks.
`tabpfn` uses the weights of version 2, because later versions ask for a login. To use other weights,
add a model whose estimator is `TabPFNClassifier(model_path=...)`. The weights have licences of their
own.

## Adding a model

Any scikit-learn estimator or [pipeline](pipelines.md) will do:

```python
from optuna.distributions import FloatDistribution, IntDistribution
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import benchzoo

space = {{"n_components": IntDistribution(1, 5), "alpha": FloatDistribution(0.01, 100, log=True)}}
steps = make_pipeline(StandardScaler(), PCA(), Ridge())
mine = benchzoo.Model("pca_ridge", regressor=steps, space=space)
registry = benchzoo.default_registry().select("ols", "family:mars").add(mine)
```

Pass it as `benchzoo.compare(data, "y", registry=registry)`, or save those lines in a file and give
`--registry FILE`. The file is run as Python, and must define `registry`. `add`, `select` and
`remove` each return a new registry.

A step's parameter needs no `step__` prefix when its name is unique. benchzoo sets every
`random_state` that you left open, and `n_jobs` to 1. A classifier without `predict_proba` gets probabilities by Platt
scaling on three inner folds. `add` refuses a bad entry, such as a class for an instance, a misspelt
parameter or a range that a scikit-learn estimator does not take. It fits nothing.

| field of `Model` | meaning |
|---|---|
| `name` | letters, digits and `_ . + -` |
| `regressor`, `classifier` | one or both: an estimator, or `benchzoo_models.Lazy("module:Class", **arguments)`, which is imported when first used |
| `ordinal`, `count`, `survival` | an estimator for [levels or counts](levels-and-counts.md#your-own-model), or for [survival](survival.md#your-own-model) |
| `space` | parameter → Optuna distribution. Values must be numbers, text, booleans or `None` |
| `defaults` | the first candidate. Parameters left out keep the estimator's own value |
| `path` | `Path(parameter, values, predict)`, when one fit gives many values. List them simplest first. `predict(estimator, X, y, X_new, values)` returns one array per value, for any subsequence; by default it is the estimator's `predict_path` |
| `simplest` | sort keys for `--select one-se`: `"depth"` if smaller is simpler, `"-penalty"` if larger is |
| `inputs` | `"raw"`, `"named"` or `"named_gaps"` for a [data frame](pipelines.md#what-a-pipeline-is-given), which a Pipeline gets by default. For an array, `"scaled"` (the default of other estimators) or `"ordinal"`, as in [methods](methods.md). `"scaled_gaps"` and `"ordinal_gaps"` keep missing numbers as NaN, the latter only in columns that had enough in training. `"nominal"` and `"nominal_gaps"` are the ordinal ones, and set the estimator's `categorical_features` |
| `linear_probability` | for two classes, the probability is the regressor's prediction, clipped. Ranking metrics then use it unclipped |
| `needs` | `Needs(...)`. Size limits: `max_rows`, `max_columns`, `max_cells`, with a model to suggest `instead`, and `best_columns`, which [narrows a wide table](methods.md#wide-tables). Hard limits: `max_classes`, `target` (`"non-negative"` or `"positive"`), `square_matrices` (rows × rows arrays held at once), a `library` with its `remedy`, and a function that finds pretrained `weights` |
| `candidates` | where tuning hardly matters, the most candidates to try. `--preset full` and `--candidates` override it |
| `portfolio` | a list of candidates to try after the default, each a dict of the parameters that differ from it |
| `headroom` | the share of the default's error that tuning seldom exceeds. A model that is further behind than this is not tuned |
| `cost` | rough milliseconds per fit, which order the work. A number is for 1,000 rows and 10 columns, and is scaled to the table |
| `promising` | a run with a `--budget` tries it first, and a slow start on subsamples does not stop it |
| `classifier_name`, `classifier_label` | what a leaderboard of classes calls it, if not by its name and label |
| `family`, `aliases` | for choosing it; the family is `custom` by default |
| `label`, `reference` | its description and sources. Give one source per line, each starting `Authors (year).` |

`space`, `defaults`, `portfolio`, `headroom`, `cost` and a path's values may be functions of a
`Shape`, which has the `rows` of the smallest training set, the encoded `columns`, the `classes`
(0 where there are none) and the `task` of the estimator that is fitted.

A package adds models to the default registry through an entry point. It names a `Model`, a list of
them, or a function that returns either:

```toml
[project.entry-points."benchzoo.models"]
mine = "my_package.zoo:MODELS"
```

## Using the estimators alone

`benchzoo_models.estimators` holds scikit-learn estimators, named `…Regressor` and `…Classifier`.
Their docstrings give the parameters and each departure from the paper.

```python
from sklearn.datasets import make_friedman1

from benchzoo_models.estimators import MARSRegressor

mars = MARSRegressor(degree=2).fit(*make_friedman1(500, random_state=0))
print(mars.terms_, mars.term_coef_)
```

They take numbers. Kernel machines and neighbours weigh columns by their units, so standardise
first. For a classifier from a regressor, use `ScoreClassifier(regressor)`; for a support vector
classifier, `ScoreClassifier(SupportVectorRegressor(loss="hinge"))`. Numba compiles an estimator's
loops at its first fit, which takes a few seconds, and caches them on disk.

scikit-learn also has Huber, RANSAC, Theil–Sen, ARD and Bayesian ridge regression, naive Bayes and
AdaBoost. benchzoo has its own because they take less time over a race, as
[performance](performance.md) shows. Its `lda` and `qda` are no faster than scikit-learn's. They fit
a class of one row and a table of constant columns without an error or a warning. Also, `lda` gives
the posteriors of R's MASS, and `qda` is not misled by rare categories.

## Departures from the papers and from R

A caret name selects the method that caret 7.0 fits under that name, or one of its variants, with
benchzoo's parameters and search space. The exceptions are `lars` and `mlp`, where benchzoo's own
model has the name. A caret method [without a counterpart](#caret-methods-without-a-counterpart) is
refused, and the message names the nearest model.

| models | departure |
|---|---|
| penalised and kernel models | most penalties and all widths are ratios to a scale that each fit finds in its training rows. `penalty_` of the lasso and the elastic net is glmnet's lambda |
| `lars` | least angle regression itself. caret's `lars` and `lars2` fit the lasso, which is `lasso` here |
| `mcp`, `scad` | the local minimum reached from the lasso at the same penalty |
| `stepwise_aic` | starts from the intercept and uses the corrected AIC. R's `stepAIC` in caret starts from all columns |
| `forward`, `backward`, `omp`, `foba` | for classes, least squares on the indicators picks the columns, and a logistic model with a weak prior fits them |
| `ard`, `stepwise_aic`, `spike_slab` | for classes, inner folds rescale the logits when there are under five rows per column (`spike_slab`: under one) |
| `bayes_ridge`, `bayes_lasso` | every column stays in the model. By default caret's `bridge`, `blasso` and `blassoAveraged` also sample which columns are in |
| `spike_slab` | predicts the posterior mean. caret's `spikeslab` predicts from a generalised elastic net, and so has no counterpart |
| `quadratic_lasso` | a product levels off half of its range beyond the training rows |
| `huber` | Huber's loss only. caret's `rlm` also tries Hampel's and the bisquare |
| `boosted_linear`, `boosted_splines`, `gbm` | for classes, the loss is the deviance. caret's `BstLm`, `bstSm` and `bstTree` use the hinge loss |
| `bayes_lasso`, `spike_slab` | 200 Gibbs draws: enough to predict, too few for inclusion probabilities among collinear columns |
| `biscwit`, `biscuit` | see [caret and R](caret.md#biscwit). For two classes `decision_function` has its threshold at 0.5, not 0 |
| SVMs, `kernel_ridge`, `model_tree`, `projection_pursuit` | classes are fitted in pairs, whose probabilities are coupled. Those come from Platt scaling on up to three inner folds, which stop at 1,000 scored rows with 300 of each class |
| `svm_linear_squared` | caret's `svmLinear3` also tries the loss without the square, which is `svm_linear` here |
| RVMs | the target is standardised and there is an intercept, unlike in kernlab. At most 1,000 random rows may become relevance vectors |
| Gaussian processes | each fit finds its widths and noise from the evidence, on blocks of rows; the posterior is exact. `gp_linear` uses the leave-one-out probability. kernlab fixes the noise |
| Gaussian processes, RVMs, `ard` | over two classes are fitted in pairs, whose probabilities are coupled; `ard` fits each class against the rest |
| trees and forests | a column with many distinct values is cut at quantiles (at most 1,024; 256 in boosting). Categories are ordered by their mean target, not split into subsets |
| `quantile_forest` | predicts the median |
| `random_forest` | caret's `ranger` also tries random cuts, as `extra_trees` does here |
| `regularized_forest` | all new columns share one factor, as in caret's `RRFglobal`. Its `RRF` also tries factors guided by a first forest's importances |
| `model_tree` | always a tree. caret's `M5` also tries rules |
| `adaboost` | AdaBoost.R2 for numbers and SAMME for classes. caret's `adaboost` also tries Real AdaBoost, and its `AdaBoost.M1` two other weightings of the votes |
| `xgboost` | also answers to `xgbLinear`, which despite its name boosts trees in caret. caret also tunes the leaves' L1 penalty, which is 0 here. For a linear model, use `boosted_linear` or `elastic_net` |
| `gbm` | all classes share each round's tree |
| `catboost` | benchzoo's own code for CatBoost's plain boosting, not the library, which takes [much longer](performance.md#our-own-estimators). It forms no statistics of combined categories, and draws rows uniformly |
| `ebm` | each step is the best of a few random cuts, five bags stop early (two from 5,000 rows), and pairs come from the 16 leading columns |
| `bart` | 470 sweeps, of which 40 are kept: enough to predict, too few for posterior intervals. The noise's prior is set from the target's own spread. More than two classes share their trees |
| `firth` | two classes only. The intercept is not corrected, so a rare class's probabilities run a little high |
| `dart` | LightGBM's implementation; caret's `xgbDART` uses XGBoost's |
| `mars`, `bagged_mars`, `fda` | knots lie at about 100 quantiles (40 when bagged), and the forward pass stops at a gain in R² of 0.0001, where earth stops at 0.001. A new row follows the terms only until its leverage is 1, and a prediction leaves the target's range by at most a tenth of it. A member of `bagged_mars` draws at most 10,000 rows |
| `gam`, `boosted_splines`, `projection_pursuit` | curves level off beyond the training rows: for the first two, half of the column's range beyond |
| `nnet` and its ensembles | tanh units, a standardised target and no decay on the biases. The number of iterations is tuned |
| Cox models | a row of weight 3 counts as three tied rows in Efron's method, which differs a little from R's weighted `coxph` |
| `weibull`, `lognormal`, `loglogistic`, `royston_parmar` | an event at time 0 is put at half of the first positive time |
| `hurdle`, `zero_inflated` | both parts have a light ridge. Its size is tuned, and so is the choice between Poisson and negative binomial counts |
| `mlp` | two or three hidden layers. caret's `mlp` and `mlpWeightDecay` have one, which is `nnet` here |

## Catalogue

Tasks are regression (R), classification (C), ordered levels (O), counts (N) and survival (S). The path, in bold, is a parameter whose values all
come from one fit. Rows are training rows, and columns are counted after encoding. A caret name that
is also the model's own is not repeated. `cubist` is under the GPL, and needs
`pip install 'benchzoo[cubist]'`.

A model has two references where its regressor and its classifier come from different works, or
where a second work gives the form that is fitted. A language model checked the references against
citations in package manuals, bibliographies and other papers, and left out details that it could
not confirm; it did not read the works themselves, and no person has reviewed the list. Those of
`catboost`, `ebm`, `bart`, `firth`, `tabpfn` and `tabicl` have not had that check. The BISCUIT
paper is given by its main title and DOI only.
"""  # noqa: E501


def _names(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _tuned(model: Model) -> str:
    spaces = {task: model.space_for(SHAPES[task]) for task in model.tasks}
    parts = [f"**`{model.path.parameter}`**"] if model.path else []
    for name in dict.fromkeys(name for space in spaces.values() for name in space):
        tasks = [LETTERS[task] for task, space in spaces.items() if name in space]
        parts.append(f"`{name}`" + (f" ({tasks[0]})" if len(tasks) < len(spaces) else ""))
    return ", ".join(parts)


def _limits(model: Model) -> str:
    needs = model.needs
    sizes = {
        "rows": needs.max_rows,
        "columns": needs.max_columns,
        "cells": needs.max_cells,
        "classes": needs.max_classes,
    }
    parts = [f"{limit:,} {unit}" for unit, limit in sizes.items() if limit]
    if needs.best_columns:
        parts.append(f"its {needs.best_columns:,} best columns")
    if needs.target != "any":
        parts.append(f"{needs.target} target")
    if needs.library:
        parts.append(f"needs the `{needs.library}` library")
    return "; ".join(parts)


def _family(name: str, models: list[Model]) -> list[str]:
    lines = [f"### {name}\n", "| name | description | tasks | tuned | limits | caret names |"]
    lines.append("|---" * 6 + "|")
    sources: dict[str, list[str]] = {}
    for model in models:
        tasks = " ".join(LETTERS[task] for task in model.tasks)
        aliases = _names(list(model.aliases))
        cells = model.description, tasks, _tuned(model), _limits(model), aliases
        lines.append(f"| {_names(model.names)} | {' | '.join(cells)} |")
        for source in model.reference.splitlines():
            sources.setdefault(source, []).append(model.name)
    return [*lines, "", *(f"- {_names(names)}: {source}" for source, names in sources.items()), ""]


def page() -> str:
    models = catalogue()
    tasks = [task for model in models if model.name not in EXTRAS for task in model.tasks]
    lines = [HEAD.format(**{task: tasks.count(task) for task in ESTIMATOR_FIELDS})]
    for name, members in groupby(models, lambda model: model.family):
        lines += _family(name, list(members))
    lines += ["## caret methods without a counterpart\n", "| caret | nearest model |", "|---|---|"]
    for nearest, methods in groupby(NEAREST, NEAREST.__getitem__):
        lines.append(f"| {_names(list(methods))} | `{nearest}` |")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
