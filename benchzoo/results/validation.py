"""What `Comparison.validate` returns."""

from functools import cached_property

import pandas as pd

from benchzoo.analysis import leaderboard
from benchzoo.analysis.validation import ValidationAnalysis
from benchzoo.results.reportable import Reportable
from benchzoo.storage.files import as_csv


class Validation(ValidationAnalysis, Reportable):
    """What `Comparison.validate` returns: a fitted model's performance on a new table.

    >>> result = benchzoo.compare("examples/penguins.csv", "sex", models="lasso")
    >>> validation = result.validate("examples/penguins.csv", subgroups="island")
    >>> validation.performance, validation.populations, validation.beats_baseline
    """

    TABLES = "performance", "populations", "predictions"
    FILES = "report.html", *(f"{name}.csv" for name in TABLES)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The predictions of the rows that were scored, with their positions in the new table."""
        task, outcome = self.new.task, self.assessed.outcome
        columns = leaderboard.observed(task, slice(None))
        table = pd.DataFrame(columns | outcome.table(self.new.predictions))
        return table.sort_values("row", ignore_index=True)

    def _data_files(self) -> dict[str, str]:
        return {f"{name}.csv": as_csv(getattr(self, name)) for name in self.TABLES}

    def __repr__(self) -> str:
        return f"<Validation of {self.model} on {len(self.new.predictions):,} rows>"
