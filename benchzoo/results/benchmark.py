"""The same models on many tables."""

from collections.abc import Mapping
from pathlib import Path

from benchzoo.analysis.benchmark import BenchmarkAnalysis
from benchzoo.common.text import counted, listed
from benchzoo.errors import InputError
from benchzoo.fitting.baselines import OWN_MODELS
from benchzoo.results.comparison import Comparison
from benchzoo.results.reportable import Reportable
from benchzoo.storage.files import as_csv


class Benchmark(BenchmarkAnalysis[Comparison], Reportable):
    """What `benchmark` returns: `ranks`, `wins`, `scores` and `tables`, and each table in full.

    >>> tasks = [("examples/penguins.csv", "sex"), ("examples/penguins.csv", "body_mass_g")]
    >>> result = benchzoo.benchmark(tasks, models="lasso,cart", preset="quick", estimate=False)
    >>> result.ranks, result.wins, result.comparison("penguins sex").leaderboard
    """

    def __init__(self, results: Mapping[str, Comparison | str], path: Path | None = None) -> None:
        super().__init__(results, OWN_MODELS)
        self.path = path
        """The run folder, or None if nothing was written."""

    def under(self, retain: str) -> "Benchmark":
        """The same benchmark under another retention rule, which changes none of the ranks."""
        again = {name: comparison.under(retain) for name, comparison in self.comparisons.items()}
        return Benchmark(self._results | again, self.path)

    def comparison(self, table: str | None = None) -> Comparison:
        """One table's comparison, which can also predict."""
        known = listed(list(self._results))
        if table is None:
            raise InputError(f"this run is a benchmark; choose with --table from {known}")
        if table not in self._results:
            raise InputError(f"--table {table!r} is not in this benchmark, which has {known}")
        if isinstance(result := self._results[table], str):
            raise InputError(f"that comparison was not made: {result}")
        return result

    def _data_files(self) -> dict[str, str]:
        tables = {"ranks": self.ranks, "wins": self.wins}
        tables |= {"scores": self.scores, "tables": self.tables}
        return {f"benchmark_{name}.csv": as_csv(table) for name, table in tables.items()}

    def __repr__(self) -> str:
        return f"<Benchmark of {counted(len(self), 'table')}, {len(self.skipped)} skipped>"
