"""What the page of a validation holds."""

import math
import shlex
from functools import cached_property
from typing import Any

from benchzoo.analysis import performance_statements as said
from benchzoo.analysis.assessed import HOLDOUT, RESAMPLED
from benchzoo.analysis.validation import ValidationAnalysis
from benchzoo.common.text import counted, listed
from benchzoo.report import (
    outcomes,
    performance_methods,
    performance_section,
    performance_tables,
    words,
)
from benchzoo.report.command import Command, arguments, command
from benchzoo.report.figures import populations
from benchzoo.report.figures.chart import Chart
from benchzoo.report.methods import Text, cited
from benchzoo.report.verdict import Verdict, meaning

NOTABLE_DIFFERENCE, NOTABLE_GAPS = 0.2, 0.1


class ValidationPage:
    template = "validation.html"

    def __init__(self, validation: ValidationAnalysis) -> None:
        self.validation, self.record, self.task = validation, validation.record, validation.new.task

    def sections(self) -> dict[str, list[Chart]]:
        own = self.validation
        found = performance_section.charts(
            self.record, self.task, [own.assessed], own.measures, "The frozen model’s predictions."
        )
        return {
            "performance": performance_section.titled(found, "the new rows"),
            "populations": [*populations.charts(own.populations)],
        }

    @cached_property
    def _tables(self) -> dict[str, Any]:
        own, before = self.validation, self.validation.development.query("subgroup == 'all'")
        sides = {"New rows": own.measures}
        for kind, heading in {
            RESAMPLED: "Development, resampled",
            HOLDOUT: "Development, holdout",
        }.items():
            sides[heading] = before[before["rows"] == kind].assign(uncorrected=math.nan)
        return performance_section.tables(self.record, own.assessed.outcome, sides)

    def summary(self) -> dict[str, Any]:
        own, outcome = self.validation, self.validation.assessed.outcome
        points = {
            "Score": said.validation_score(own),
            "In plain words": meaning(self.record, own.metric, self.task),
            "Performance": said.discrimination_and_calibration(
                outcome, own.measures, "the new rows"
            ),
            "Cut-off": f"{outcome.decision_rule} {rates}"
            if (rates := said.rates(own.measures, "the new rows"))
            else "",
            "Intervals": said.few_units([own.assessed]),
            "Sample size": self._size(),
            "Populations": self._populations(),
        }
        is_good = own.beats_baseline and not any(note.urgent for note in own.notes)
        verdict = Verdict.of(
            said.validation_headline(own), "good" if is_good else "doubt", points, own.notes
        )
        title = f"Validating a model of {outcome.name}{self._unit}"
        return {"title": title, "verdict": verdict, "table": self._tables["performance"]}

    @property
    def _size(self) -> str:
        return counted(len(self.task.rows), f"new {self.task.row_noun}")

    def content(self) -> dict[str, Any]:
        own = self.validation
        sizes = [self._size, outcomes.wording(self.record).summary]
        return (
            self.summary()
            | self._tables
            | {
                "task": self.task,
                "subtitle": [*sizes, f"developed on {self.record.task.source or 'another table'}"],
                "model": own.model,
                "populations": performance_tables.populations(own.populations, "New"),
                "columns": None,
                "methods": self._methods(),
                "command": self._command(),
            }
        )

    def _size(self) -> str:
        if not (events := self.task.outcome.rarest(self.task.target)):
            return ""
        enough = "reaches" if events >= 100 else "is short of"
        return (
            f"The new rows have {self.task.outcome.rarest_words(events)}, which {enough} the 100 "
            "that are usually advised for a validation."
        )

    def _populations(self) -> str:
        table, area = self.validation.populations, self.validation.membership_auc
        sizes = table["difference"].abs().groupby(table["variable"]).max()
        names = sizes[sizes >= NOTABLE_DIFFERENCE].sort_values(ascending=False).index.tolist()
        text = (
            f"The two sets of rows differ by {NOTABLE_DIFFERENCE} standard deviations or more in "
            f"{listed(names, 6) or 'no variable'}."
        )
        gaps = (table["new_missing"] - table["development_missing"]).abs() >= NOTABLE_GAPS
        if gaps.any():
            text += (
                f" They also differ in how often {listed([*table['variable'][gaps].unique()], 6)} "
                "is missing."
            )
        if math.isnan(area):
            return text
        kind = (
            "the model in a population like its own"
            if area < 0.6
            else "how well the model carries over to another population"
        )
        return (
            f"{text} A model tells them apart with an AUC of {area:.2f}, where 0.5 means that they "
            f"are alike. So this tests {kind}."
        )

    def _methods(self) -> Text:
        own, entry, old = self.validation, self.validation.entry, self.record.task
        settings = f" and {words.settings(entry.all_params)}" * bool(entry.all_params)
        membership = (
            ", and by the cross-validated AUC of boosted trees that tell them apart (Debray et "
            "al. 2015)"
        ) * (not math.isnan(own.membership_auc))
        sentences = [
            f"Using benchzoo {self.record.versions['benchzoo']}, we fitted {cited(entry)} to all "
            f"{counted(old.table_rows, 'development row')}{self._unit}, with "
            f"{counted(old.features.shape[1], 'variable')}{settings}.",
            f"We applied it unchanged to {self._size}, whose gaps were filled as in development.",
            *performance_methods.measures(self.task, [own.assessed], own.measures),
            f"The two populations were compared by standardised differences{membership}.",
        ]
        return Text([sentences], [entry])

    @property
    def _unit(self) -> str:
        unit = self.validation.new.options.get("unit")
        return f" for {self.record.settings.by} {unit}" * bool(unit)

    def _command(self) -> Command:
        first = command(self.record, self.record.settings.retain)
        given = {"model": self.validation.model} | self.validation.new.options
        options = [word for option in given.items() for word in arguments(*option)]
        line = shlex.join(
            ["benchzoo", "validate", "RUN", self.task.source or "DATA", "--out", "DIR", *options]
        )
        return Command(
            [*first.lines, line], f"RUN is the first command’s run folder. {first.remark}"
        )
