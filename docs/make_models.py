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

This page lists the built-in models, and says how to choose among them. The base install has
{regression} regression models, {classification} classifiers, {ordinal} models of ordered levels, {count} of counts and {survival} of survival.
Every classifier also runs on ordered levels, and every regressor on counts.

## Choosing models

By default, a run compares every model that suits the target. `benchzoo models` lists them, and
`--models` and `--exclude` choose some:

```sh
benchzoo models --family tree
benchzoo compare examples/penguins.csv --target species --preset quick \\
    --models rpart,lasso,family:discriminant --exclude mda
```

You can give a model's own name, its name in R's caret (`rpart` is `cart`), or a whole family as
`family:NAME`, in any letter case. For classes, `ols` is shown as `logistic`, and either name selects it.

A model that cannot run on your table is `skipped`, and the leaderboard gives the reason and the
remedy. Limits on a table's size only save time, so naming a model in `--models` lifts them. A model
that you name is also [tuned more thoroughly](methods.md#tuning).

### Pretrained models

`tabpfn` and `tabicl` are neural networks that were trained beforehand on synthetic tables. They are
slow, and they take part only if their library is installed and their weights are on the machine.
Nothing is downloaded unless you name the model:

<!-- not run: it needs PyTorch and downloads weights -->
```sh
pip install 'benchzoo[tabicl]'    # brings PyTorch
benchzoo compare examples/penguins.csv --target species --models tabicl    # fetches the weights once
benchzoo compare examples/penguins.csv --target species                    # now includes tabicl
```

We have not measured their accuracy, since the tests use small untrained networks. `tabpfn` uses the
weights of version 2, because later versions ask for a login. To use other weights, add a model whose
estimator is `TabPFNClassifier(model_path=...)`. The weights have licences of their own.

## Adding a model

Any scikit-learn estimator or pipeline can join a comparison. [Your own models](own-models.md) shows how.

## Using the estimators alone

You can use benchzoo's models without a comparison, as ordinary scikit-learn estimators. They are in
`benchzoo_models.estimators`, under names that end in `Regressor` or `Classifier`. Their docstrings give
the parameters and each departure from the paper.

```python
from sklearn.datasets import make_friedman1

from benchzoo_models.estimators import MARSRegressor

mars = MARSRegressor(degree=2).fit(*make_friedman1(500, random_state=0))
print(mars.terms_, mars.term_coef_)
```

They take only numbers. Kernel machines and nearest neighbours weigh columns by their units, so
standardise the columns first. `ScoreClassifier(regressor)` makes a classifier from a regressor, and
`ScoreClassifier(SupportVectorRegressor(loss="hinge"))` is a support vector classifier. An estimator's
first fit is slow, because Numba compiles its loops and saves them on disk.

scikit-learn also has Huber, RANSAC, Theil–Sen, ARD and Bayesian ridge regression, naive Bayes and
AdaBoost. benchzoo has its own because they are [faster to tune](performance.md#our-own-estimators).
Its `lda` and `qda` are no faster than scikit-learn's, but they fit a class of one row and a table of
constant columns without an error or a warning. Also, `lda` gives the posteriors of R's MASS, and `qda`
is not misled by rare categories.

## Departures from the papers and from R

Look up a model here before you describe it in a paper, or compare its results with R's.

A caret name selects the method that caret 7.0 fits under that name, or one of its variants, but with
benchzoo's parameters and search space. The exceptions are `lars` and `mlp`, which name benchzoo's own
models. A caret method [without a counterpart](#caret-methods-without-a-counterpart) is refused, and the
message names the nearest model.

| models | departure |
|---|---|
| penalised and kernel models | Most penalties and all kernel widths are ratios to a scale that each fit finds in its training rows. `penalty_` of the lasso and the elastic net is glmnet's lambda. |
| `lars` | It is least angle regression itself. caret's `lars` and `lars2` fit the lasso, which is `lasso` here. |
| `mcp`, `scad` | They find the local minimum that is reached from the lasso at the same penalty. |
| `stepwise_aic` | It starts from the intercept and uses the corrected AIC. R's `stepAIC` in caret starts from all columns. |
| `forward`, `backward`, `omp`, `foba` | For classes, least squares on the class indicators picks the columns, and a logistic model with a weak prior fits them. |
| `ard`, `stepwise_aic`, `spike_slab` | For classes, inner folds rescale the logits when there are under five rows per column, or under one for `spike_slab`. |
| `bayes_ridge`, `bayes_lasso` | Every column stays in the model. By default, caret's `bridge`, `blasso` and `blassoAveraged` also sample which columns are in. |
| `spike_slab` | It predicts the posterior mean. caret's `spikeslab` predicts from a generalised elastic net, and so has no counterpart. |
| `quadratic_lasso` | A product of columns levels off once it is half of its range beyond the training rows. |
| `huber` | It uses only Huber's loss. caret's `rlm` also tries Hampel's and the bisquare. |
| `boosted_linear`, `boosted_splines`, `gbm` | For classes, the loss is the deviance. caret's `BstLm`, `bstSm` and `bstTree` use the hinge loss. |
| `bayes_lasso`, `spike_slab` | They make 200 Gibbs draws. That is enough to predict, but too few for inclusion probabilities among collinear columns. |
| `biscwit`, `biscuit` | [Coming from caret and R](caret.md#biscwit) lists the differences. For two classes, `decision_function` has its threshold at 0.5, not 0. |
| SVMs, `kernel_ridge`, `model_tree`, `projection_pursuit` | Classes are fitted in pairs, whose probabilities are then coupled. Those come from Platt scaling on up to three inner folds, which stop at 1,000 scored rows with 300 of each class. |
| `svm_linear_squared` | caret's `svmLinear3` also tries the loss without the square, which is `svm_linear` here. |
| RVMs | Unlike in kernlab, the target is standardised and there is an intercept. At most 1,000 random rows may become relevance vectors. |
| Gaussian processes | Each fit finds its widths and noise from the evidence, on blocks of rows, whereas kernlab fixes the noise. The posterior is exact. `gp_linear` uses the leave-one-out probability. |
| Gaussian processes, RVMs, `ard` | More than two classes are fitted in pairs, whose probabilities are then coupled. `ard` fits each class against the rest. |
| trees and forests | A column with many distinct values is cut at up to 1,024 quantiles, or 256 in boosting. Categories are ordered by their mean target, and not split into subsets. |
| `quantile_forest` | It predicts the median. |
| `random_forest` | caret's `ranger` also tries random cuts, as `extra_trees` does here. |
| `regularized_forest` | All new columns share one factor, as in caret's `RRFglobal`. Its `RRF` also tries factors that a first forest's importances guide. |
| `model_tree` | It is always a tree. caret's `M5` also tries rules. |
| `adaboost` | It is AdaBoost.R2 for numbers and SAMME for classes. caret's `adaboost` also tries Real AdaBoost, and its `AdaBoost.M1` two other weightings of the votes. |
| `xgboost` | It also answers to `xgbLinear`, which despite its name boosts trees in caret. caret also tunes the leaves' L1 penalty, which is 0 here. For a linear model, use `boosted_linear` or `elastic_net`. |
| `gbm` | All classes share each round's tree. |
| `catboost` | It is benchzoo's own code for CatBoost's plain boosting, since the library takes [much longer](performance.md#our-own-estimators). It forms no statistics of combined categories, and it draws rows uniformly. |
| `ebm` | Each step is the best of a few random cuts. Five bags stop early, or two from 5,000 rows. Pairs come from the 16 leading columns. |
| `bart` | It makes 470 sweeps and keeps 40. That is enough to predict, but too few for posterior intervals. The noise's prior is set from the target's own spread. More than two classes share their trees. |
| `firth` | It takes only two classes. The intercept is not corrected, so a rare class's probabilities run a little high. |
| `dart` | It is LightGBM's implementation. caret's `xgbDART` uses XGBoost's. |
| `mars`, `bagged_mars`, `fda` | Knots lie at about 100 quantiles, or 40 when bagged. The forward pass stops at a gain in R² of 0.0001, where earth stops at 0.001. A new row follows the terms only until its leverage is 1, and a prediction leaves the target's range by at most a tenth of it. A member of `bagged_mars` draws at most 10,000 rows. |
| `gam`, `boosted_splines`, `projection_pursuit` | Curves level off beyond the training rows. The first two do so half of the column's range beyond them. |
| `nnet` and its ensembles | They have tanh units, a standardised target and no decay on the biases. The number of iterations is tuned. |
| Cox models | A row of weight 3 counts as three tied rows in Efron's method, which differs a little from R's weighted `coxph`. |
| `weibull`, `lognormal`, `loglogistic`, `royston_parmar` | An event at time 0 is put at half of the first positive time. |
| `hurdle`, `zero_inflated` | Both parts have a light ridge penalty. Its size is tuned, and so is the choice between Poisson and negative binomial counts. |
| `mlp` | It has two or three hidden layers. caret's `mlp` and `mlpWeightDecay` have one, which is `nnet` here. |

## Catalogue

Each family has a table, followed by its sources. `docs/make_models.py` generates them from the code.

- **tasks** are regression (R), classification (C), ordered levels (O), counts (N) and survival (S).
- **tuned** lists the settings that are searched. One in bold is a [path](methods.md#tuning), whose values
  all come from one fit.
- **limits** count training rows, and columns after encoding. `cubist` is under the GPL, so you install it
  separately, with `pip install 'benchzoo[cubist]'`.
- **caret names** leaves out a name that is also the model's own.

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
