"""Many comparisons from one command: targets × units × feature sets."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from benchzoo.analysis.study import KEY, StudyAnalysis
from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.record import Name
from benchzoo.results.comparison import Comparison, as_list
from benchzoo.results.reportable import Reportable, csv_files

ALL = object()


class Study(StudyAnalysis[Comparison], Reportable):
    """What `compare` returns for several targets, `by=` or `feature_set=`.

    >>> study = benchzoo.compare("examples/penguins.csv", "sex", by="species", models="lasso")
    >>> study.choices, study.comparison(unit="Gentoo").leaderboard
    """

    def __init__(self, results: Mapping[Name, Comparison | str], path: Path | None = None) -> None:
        super().__init__(results)
        self.path = path
        """The run folder, or None if nothing was written."""

    def under(self, retain: str) -> "Study":
        """The same study under another retention rule."""
        again = {name: comparison.under(retain) for name, comparison in self.comparisons.items()}
        return Study(self._results | again, self.path)

    def comparison(
        self, target: Any = None, unit: Any = None, feature_set: Any = None
    ) -> Comparison:
        """One comparison in full. Without a feature set, the one chosen for that unit."""
        names = self._named(target, unit, feature_set)
        name = self._chosen(names) or names[0]
        if isinstance(result := self._results[name], str):
            raise InputError(f"that comparison was not made: {result}")
        return result

    def _named(self, target: Any, unit: Any, feature_set: Any) -> list[Name]:
        names = list(self._results)
        for position, wanted in enumerate((target, unit, feature_set)):
            if wanted is ALL:
                continue
            option = "--" + KEY[position].replace("_", "-")
            values = list(dict.fromkeys(name[position] for name in names))
            known = listed(values)
            if wanted is not None:
                alike = [value for value in values if value.casefold() == str(wanted).casefold()]
                matches = [str(wanted)] if str(wanted) in values else alike
                if len(matches) != 1:
                    raise InputError(f"{option} {wanted!r} is not in this study, which has {known}")
                names = [name for name in names if name[position] == matches[0]]
            elif position < 2 and len(values) > 1:
                raise InputError(f"this run is a study; choose with {option} from {known}")
        return names

    def predict(
        self,
        data: Any = None,
        model: str | None = None,
        interval: float | None = None,
        registry: Any = None,
        keep: str | Sequence[str] | None = None,
        explain: bool = False,
        target: Any = None,
        feature_set: Any = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """As `Comparison.predict`, with each row predicted by the chosen model of its unit."""
        from benchzoo.prediction.reading import Request
        from benchzoo.prediction.routing import routed_table

        units = list(dict.fromkeys(name[1] for name in self._named(target, ALL, feature_set)))
        if units == [""]:
            one = self.comparison(target, None, feature_set)
            return one.predict(data, model, interval, registry, keep, explain, **reading)
        finals: dict[str, Any] = {}
        for unit in units:
            try:
                finals[unit] = self.comparison(target, unit, feature_set).final_model(
                    model, registry
                )
            except InputError as error:
                finals[unit] = str(error)
        if all(isinstance(final, str) for final in finals.values()):
            raise InputError(finals[units[0]])
        request = Request(data, as_list(keep), reading, "")
        return routed_table(finals, request, interval, explain)

    def _data_files(self) -> dict[str, str]:
        tables = {
            "study": self.leaderboard,
            "choices": self.choices,
            "importances": self.importances,
            "performance": self.performance,
            "ratios": self.ratios if len(self.ratios) else None,
            "reduction": self.reduction,
            "recipes": self.recipes,
            "recipe_gains": self.recipe_gains,
            "pooled": self.pooled,
            "holdout_summary": self.holdout_summary,
        }
        return csv_files(tables)

    def __repr__(self) -> str:
        return f"<Study of {len(self)} comparisons, {len(self.skipped)} skipped>"
