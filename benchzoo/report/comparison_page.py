"""What the page of one comparison holds."""

from typing import Any

import pandas as pd

from benchzoo.analysis import assessed, statements
from benchzoo.analysis.assessed import HOLDOUT, RESAMPLED
from benchzoo.analysis.comparison import Analysis
from benchzoo.analysis.findings import leading_models
from benchzoo.analysis.performance import optimism_of
from benchzoo.common.text import counted
from benchzoo.record import ModelRecord
from benchzoo.report import (
    outcomes,
    performance_methods,
    performance_section,
    performance_tables,
    tables,
    words,
)
from benchzoo.report.command import command
from benchzoo.report.figures import (
    coefficients,
    forecasts,
    ranking,
    ratios,
    recipes,
    reduction,
    tuning,
    variables,
)
from benchzoo.report.figures.chart import Chart
from benchzoo.report.methods import Methods, cited
from benchzoo.report.verdict import ABOUT_IMPORTANCE, agreement_on_variables, verdict


class ComparisonPage:
    template = "comparison.html"

    def __init__(self, result: Analysis) -> None:
        self.result, self.record, self.retain = result, result.record, result.retain

    def sections(self) -> dict[str, list[Chart]]:
        result, record = self.result, self.record
        rule = "from the latest origin before each row" * record.plan.is_rolling or "first repeat"
        leaders, titled = leading_models(record), performance_section.titled
        held = [own for model in leaders if (own := assessed.held_out(record, model))]
        folds = [assessed.resampled(record, model) for model in leaders]
        holdout, diagnostics = (
            performance_section.charts(record, record.task, found, result.measures, source)
            for found, source in (
                (held, "Predictions of the held-out rows."),
                (folds, f"Out-of-fold predictions ({rule})."),
            )
        )
        return {
            "ranking": [*ranking.charts(result)],
            "recipes": [*recipes.charts(result)],
            "holdout": titled(holdout, "the holdout", "holdout_"),
            "diagnostics": titled(diagnostics, "the resampled rows"),
            "time": [*forecasts.charts(result)],
            "variables": [*variables.charts(result)],
            "linear": [*ratios.charts(result), *coefficients.charts(result)],
            "reduction": [*reduction.charts(record)],
            "tuning": [*tuning.charts(result)],
        }

    def summary(self) -> dict[str, Any]:
        result, title = self.result, f"Predicting {self.record.task.outcome.name}"
        return {"title": title, "verdict": verdict(result), "table": tables.leaderboard(result)}

    def content(self) -> dict[str, Any]:
        result, record, task = self.result, self.record, self.record.task
        leaders = [model.name for model in leading_models(record)]
        baselines = [model.name for model in record.baselines]
        sizes = [counted(task.table_rows, "row"), counted(task.features.shape[1], "predictor")]
        notes = [note for note in result.notes if note.code in ABOUT_IMPORTANCE]
        return (
            self.summary()
            | self._performance()
            | self._coefficients()
            | {
                "command": command(record, self.retain),
                "subtitle": [*sizes, outcomes.wording(record).summary, record.plan.description],
                "best": record.model(result.best),
                "unscored": tables.unscored(result),
                "holdout": tables.holdout(result, [result.best, *leaders, *baselines]),
                "holdout_remark": self._holdout_remark(leaders),
                "variables": tables.variables(result),
                "agreement": agreement_on_variables(result),
                "importance_notes": notes,
                "has_variables": notes or len(result.importances) or len(result.coefficients),
                "recipes": tables.recipes(result),
                "reduction": tables.reduction(result),
                "populations": performance_tables.populations(result.populations, "Holdout"),
                "columns": tables.table_columns(result),
                "methods": self._methods(),
            }
        )

    def _performance(self) -> dict[str, Any]:
        result, best = self.result, self.record.model(self.result.best)
        found = {"reduced": None} | self._measures(best, result.measures)
        if (reduction := self.record.reduction) and result.reduced_measures is not None:
            found["reduced"] = self._measures(reduction.model, result.reduced_measures)[
                "performance"
            ]
        correction = "They are not corrected for the choice of this model, which flatters them."
        if optimism_of(self.record) is not None:
            correction = (
                "They are corrected for the choice of this model, as the verdict’s estimate is."
            )
        if self.record.task.group:
            correction += (
                " Pooled over groups, they also reflect how well the model tells one "
                f"{self.record.task.group} from another, which the leaderboard’s means over folds "
                "may not."
            )
        return found | {"best_name": statements.full_name(best), "correction": correction}

    def _measures(self, model: ModelRecord, table: pd.DataFrame) -> dict[str, Any]:
        headings = {RESAMPLED: "Resampled rows", HOLDOUT: "Held-out rows"}
        sides = {heading: table[table["rows"] == kind] for kind, heading in headings.items()}
        return performance_section.tables(self.record, self.record.outcome_of(model), sides)

    def _coefficients(self) -> dict[str, Any]:
        """Ratios with their intervals, or else the coefficients of the best model that has any."""
        result, linear = self.result, set(self.result.coefficients["model"])
        name = next((name for name in result.leaderboard["model"] if name in linear), None)
        table, what = tables.coefficients(result, name), "coefficients"
        scale = outcomes.wording(self.record).coefficient_scale + "."
        if any(row["variable"] and row["term"] for row in table.rows):
            scale += " Levels have no reference here, so read only the differences between them."
        if len(own := ratios.leading_ratios(result)):
            name, table, scale = own["model"].iloc[0], tables.ratios(own), "."
            what = own["measure"].iloc[0].replace("_", " ") + "s"
        about = name and (
            f"These are the {what} of {statements.full_name(self.record.model(name))}, which "
            f"ranks {words.ordinal(result.rank(name))}, on the development "
            f"rows{scale}"
        )
        if name and about and not self.record.model(name).recipe:
            about += (
                " For an equation with reference levels and fill values, run: benchzoo export RUN "
                f"--model {name} --format equation --out equation.csv"
            )
        return {"coefficients": table, "about_coefficients": about}

    def _methods(self) -> Methods:
        task, best = self.record.task, self.record.model(self.result.best)
        design = (
            f"We predicted {task.outcome.name}{outcomes.wording(self.record).in_methods} from "
            f"{counted(task.features.shape[1], 'variable')} in {counted(task.table_rows, 'row')}."
        )
        result = self.result
        chosen = f", with {words.settings(best.all_params)}" * bool(best.all_params)
        winner = f"The model with the best mean score was {cited(best)}{chosen}."
        if best.is_baseline:
            return Methods([self.record], self.retain, design, "No model outscored the baselines.")
        if result.estimate and not result.beats_baseline:
            is_tested = result.beats_baseline is False
            winner += (
                " It was not shown to beat every baseline."
                if is_tested
                else " The rows allowed no test against the baseline."
            )
        more = performance_methods.measures(task, result.assessed, result.measures)
        more += performance_methods.of_comparison(self.record, bool(optimism_of(self.record)))
        return Methods([self.record], self.retain, design, winner, more)

    def _holdout_remark(self, leaders: list[str]) -> str:
        scores = self.result.holdout_scores
        if scores is None or not leaders or {leaders[0], "baseline"} - set(scores.get("model", ())):
            return ""
        return outcomes.module_of(self.record).holdout_remark(
            self.record, scores.set_index("model"), leaders[0]
        )
