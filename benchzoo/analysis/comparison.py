"""One comparison's tables, each computed when it is first asked for."""

from functools import cached_property

import numpy as np
import pandas as pd

from benchzoo.analysis import leaderboard, performance, populations, recipes, retention
from benchzoo.analysis.assessed import RESAMPLED, Assessed, held_out, resampled
from benchzoo.analysis.directions import directions
from benchzoo.analysis.horizons import by_step
from benchzoo.analysis.importance import with_terms
from benchzoo.analysis.recipe_statements import statement
from benchzoo.analysis.sufficiency import Sufficiency, sufficiency
from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.record import REDUCED, EnsembleEstimate, Estimate, Explanations, ModelRecord, Record
from benchzoo.settings import RULES


class Analysis:
    def __init__(self, record: Record, retain: str | None = None) -> None:
        """Under another rule than the run's, all that needs no fits is done again."""
        self.record, self._own_rule = record, record.settings.retain
        self.retain: str = (retain or self._own_rule).lower()
        """The retention rule in force: "iqr", "overlap" or "ttest"."""
        if self.retain not in RULES:
            raise InputError(f"--retain takes one of {', '.join(RULES)}, not {retain!r}")
        explanations = record.explanations or Explanations()
        self._importances = explanations.importances
        self.coefficients = explanations.coefficients
        """The content of coefficients.csv: each linear model's coefficients."""
        self.penalty_path = explanations.penalty_path
        """The LASSO's coefficients at each penalty."""
        self.dependence = explanations.dependence
        """Partial dependence: the mean prediction as a variable is set to each of its values."""
        self.ratios = explanations.ratios
        """The content of ratios.csv: hazard, time, odds or rate ratios with their intervals."""

    @cached_property
    def importances(self) -> pd.DataFrame:
        """The content of importances.csv: how much each model relies on each variable."""
        return with_terms(self._importances, self.coefficients)

    @cached_property
    def directions(self) -> dict[str, str]:
        """By variable, how the prediction goes as it rises."""
        return directions(self.dependence, len(self.record.task.outcome.summary_labels) > 1)

    @property
    def task(self) -> str:
        """The kind of prediction, as `task=` names it, such as "regression"."""
        return self.record.task.outcome.task

    @property
    def metric(self) -> str:
        """The name of the metric that ranks the models."""
        return self.record.metric_name

    @cached_property
    def retained(self) -> list[str]:
        """The names of the models that meet the retention rule, best first."""
        return leaderboard.retained_models(self.record, self.retain)

    @property
    def best(self) -> str:
        """The name of the model with the best mean score."""
        return self.retained[0]

    def rank(self, name: str) -> int:
        """A model's place on the leaderboard, from 1."""
        return self.leaderboard["model"].tolist().index(name) + 1

    @property
    def estimate(self) -> Estimate | None:
        """What the best model will score on new rows. It is None with `estimate=False`."""
        return self.record.estimate

    @property
    def ensemble_estimate(self) -> EnsembleEstimate | None:
        """What the ensemble will score. It is None without an estimate, or with one member."""
        return self.record.ensemble_estimate

    @property
    def beats_baseline(self) -> bool | None:
        """The verdict. It is None without an estimate, or where no test is possible."""
        return self.estimate.beats_baseline if self.estimate else None

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """The content of leaderboard.csv: a row for each model, best first."""
        return leaderboard.leaderboard(self.record, leaderboard.ranked(self.record), self.retained)

    @cached_property
    def resamples(self) -> pd.DataFrame:
        """The content of resamples.csv: each model's score on each resample."""
        return leaderboard.resamples(self.record)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each model's score minus the best one's, by the paired test.

        The columns are `difference`, `low`, `high`, `p_adjusted` and `tie`. Correlations are on
        Fisher's z scale.
        """
        return leaderboard.differences(self.record)

    @cached_property
    def recipe_gains(self) -> pd.DataFrame | None:
        """With `recipes=`, the content of recipe_gains.csv: what each gained for each model."""
        has_any = any(model.recipe for model in self.record.models)
        return recipes.gains(self.record) if has_any else None

    @cached_property
    def recipes(self) -> pd.DataFrame | None:
        """With `recipes=`, the content of recipes.csv: what each gained for the typical model."""
        if self.recipe_gains is None:
            return None
        return recipes.summary(self.record, self.recipe_gains)

    @property
    def about_recipes(self) -> str:
        """With `recipes=`, what they gained, in the verdict's words."""
        return "" if self.recipes is None else statement(self.record, self.recipes)

    @cached_property
    def ensemble(self) -> pd.Series | None:
        """The ensemble's row, as the leaderboard would show it. `params` holds its weights."""
        mix = self.record.ensemble
        return mix and leaderboard.leaderboard(self.record, [mix], []).iloc[0]

    @cached_property
    def holdout(self) -> pd.DataFrame | None:
        """The content of holdout.csv: each model's predictions of the held-out rows."""
        rows = self.record.plan.holdout
        return None if rows is None else leaderboard.holdout_predictions(self.record, rows)

    @cached_property
    def holdout_scores(self) -> pd.DataFrame | None:
        """Every metric on the held-out rows. It is None without a holdout."""
        return None if self.record.plan.holdout is None else leaderboard.holdout_scores(self.record)

    def measures_of(self, model: ModelRecord) -> pd.DataFrame:
        """Its performance, with the column `uncorrected`. Only a chosen model's is corrected."""
        record, reduction = self.record, self.record.reduction
        if reduction and model is reduction.model:
            optimism = reduction.optimism if record.metric.formula else None
            return performance.of_model(record, model, optimism).assign(model=REDUCED)
        return (
            self.measures if model.name == self.best else performance.of_model(record, model, None)
        )

    @cached_property
    def measures(self) -> pd.DataFrame:
        record, best = self.record, self.record.model(self.best)
        table = performance.of_model(record, best, performance.optimism_of(record))
        return performance.with_estimate(table, record)

    @cached_property
    def assessed(self) -> list[Assessed]:
        """The best model on the resampled rows, and on any held-out ones."""
        best = self.record.model(self.best)
        return [resampled(self.record, best), *filter(None, [held_out(self.record, best)])]

    @cached_property
    def reduced_measures(self) -> pd.DataFrame | None:
        return self.record.reduction and self.measures_of(self.record.reduction.model)

    @cached_property
    def sufficiency(self) -> Sufficiency:
        scores = performance.overall(self.measures, RESAMPLED)["value"]
        is_trusted = self.estimate and self.beats_baseline is not False
        return sufficiency(self.record, scores.to_dict() if is_trusted else {})

    @cached_property
    def performance(self) -> pd.DataFrame:
        """The content of performance.csv: the best model's measures, with their intervals."""
        facts = pd.Series(self.sufficiency.facts, name="value").rename_axis("measure").reset_index()
        facts = facts.assign(model=self.best, rows=RESAMPLED, subgroup=performance.ALL)
        tables = [self.measures, facts, self.reduced_measures]
        return pd.concat(tables, ignore_index=True)[performance.COLUMNS]

    @cached_property
    def populations(self) -> pd.DataFrame:
        """The content of populations.csv: the development rows beside any held-out ones."""
        plan = self.record.plan
        return populations.of_holdout(self.record.task, plan.development, plan.holdout)

    @property
    def reduction(self) -> pd.DataFrame | None:
        """With `reduce=True`, the content of reduction.csv: the score by number of variables."""
        return self.record.reduction and self.record.reduction.sizes

    @property
    def splits(self) -> list[tuple[Array, Array]]:
        """Each resample's training and assessment rows, as positions in the table.

        scikit-learn takes the list as `cv=`.
        """
        plan, rows = self.record.plan, self.record.task.rows
        in_order = (plan.splits[index] for index in np.argsort(plan.numbers))
        return [(pd.unique(rows[own.train]), pd.unique(rows[own.test])) for own in in_order]

    @cached_property
    def horizons(self) -> pd.DataFrame | None:
        """With `horizon=`, the content of horizons.csv: each model's score at each step."""
        return by_step(self.record)

    @cached_property
    def notes(self) -> list[Note]:
        """The notes, with warnings first. Each has a `code`, a `column` and a `message`."""
        return sorted([*self.record.notes, *self._other_rule_notes()], key=lambda n: not n.urgent)

    def _other_rule_notes(self) -> list[Note]:
        record, own_rule = self.record, self._own_rule
        notes: list[Note] = []
        if self.retain == own_rule:
            return notes
        scores = leaderboard.scores_of(record)
        possible = retention.contenders(scores, self.retain, record.metric, record.plan)
        plain = [m for m in record.scored if not m.recipe]
        stopped = [m.name for m in plain if m.status == "stopped" and m.name in possible]
        if stopped:
            message = (
                f"{listed(stopped, 20)} stopped early under the {own_rule} rule and might have met "
                f"the {self.retain} rule; compare again with --retain {self.retain} to find out."
            )
            notes.append(Note("stopped_might_be_retained", None, message))
        if set(self.retained) != set(leaderboard.retained_models(record, own_rule)):
            message = f"Importances cover the models retained by the {own_rule} rule."
            notes.append(Note("other_rule", None, message))
        return notes
