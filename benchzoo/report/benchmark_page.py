"""What the page of a benchmark holds."""

from collections import Counter
from dataclasses import replace
from typing import Any

from benchzoo.analysis import benchmark_statements as said
from benchzoo.analysis.benchmark import BenchmarkAnalysis
from benchzoo.analysis.scope import ALL, Scope
from benchzoo.common.notes import Note
from benchzoo.common.text import counted, listed
from benchzoo.errors import InputError
from benchzoo.report import benchmark_tables as tables
from benchzoo.report import recipe_methods
from benchzoo.report.command import benchmark_command
from benchzoo.report.figures.benchmark import charts
from benchzoo.report.figures.chart import Chart
from benchzoo.report.methods import Text
from benchzoo.report.verdict import ABOUT_IMPORTANCE, Verdict

MOST_OWN = 4
"""Of the user's models, that the verdict takes one by one."""


class BenchmarkPage:
    template = "benchmark.html"

    def __init__(self, benchmark: BenchmarkAnalysis) -> None:
        if not benchmark.comparisons:
            raise InputError("this benchmark has no finished table to report")
        self.benchmark, self.all = benchmark, benchmark.scopes[ALL]
        self.records = {name: each.record for name, each in benchmark.comparisons.items()}
        self.record, self.own = next(iter(self.records.values())), benchmark.own_models
        self.scopes = [s for s in benchmark.scopes.values() if s is self.all or len(s.tables) > 1]
        models = (model for record in self.records.values() for model in record.models)
        self._plain_names = {model.name: model.plain_name for model in models}

    def _focus(self, scope: Scope) -> str | None:
        """The user's best model or, without one, the leader."""
        models = scope.summary[scope.summary["family"] != "baseline"]["model"].tolist()
        return next((name for name in models if name in self.own), models[0] if models else None)

    def sections(self) -> dict[str, list[Chart]]:
        own = [name for name, plain in self._plain_names.items() if plain in self.own]
        return {scope.name: [*charts(scope, own, self._focus(scope))] for scope in self.scopes}

    def _compared(self) -> str:
        """Only the models that ran count."""
        variants = sum(self._plain_names[name] != name for name in self.all.tried)
        models = counted(len(self.all.tried) - variants, "model")
        return f"{models} and {counted(variants, 'variant')} with recipes" if variants else models

    def summary(self) -> dict[str, Any]:
        title = f"A benchmark on {counted(len(self.benchmark), 'table')}"
        table = tables.ranks(self.all)
        return {"title": title, "verdict": self._verdict(), "table": table, "attribute": "wins"}

    def content(self) -> dict[str, Any]:
        benchmark, kinds = self.benchmark, Counter(each.task for each in self.benchmark)
        scopes = [
            {"name": scope.name, "ranks": tables.ranks(scope), "focus": focus}
            | {"text": " ".join([said.lead(scope), said.test(scope), said.gaps(scope)])}
            | {"wins": tables.wins(scope, focus, self.own == [focus])}
            for scope in self.scopes
            for focus in [self._focus(scope)]
        ]
        return self.summary() | {
            "task": {"source": "", "reading": "Each table was read and split on its own"},
            "subtitle": [
                self._compared(),
                *(counted(n, f"{kind} table") for kind, n in kinds.items()),
            ],
            "scopes": scopes,
            "tables": tables.tables(benchmark),
            "skipped": tables.skipped(benchmark),
            "scores": tables.scores(benchmark),
            "unscored": tables.unscored(benchmark),
            "columns": tables.reading(benchmark),
            "command": benchmark_command(self.records),
            "methods": Text([self._design(), self._analysis()], []),
        }

    def _verdict(self) -> Verdict:
        own = [name for name in self.all.summary["model"] if name in self.own][:MOST_OWN]
        points = {
            "Ranks": said.test(self.all),
            "Your model" + "s" * (len(own) > 1): " ".join(
                said.standing(self.all, name, len(self.own) == 1) for name in own
            ),
            "By kind": " ".join(said.lead(scope) for scope in self.scopes[1:]),
            "Missing scores": said.gaps(self.all),
            "Baseline": self._baseline(),
            "Fairness": " ".join(self._fairness()),
            "Skipped": f"No result for {listed(list(self.benchmark.skipped))}; the reasons are "
            "listed below." * bool(self.benchmark.skipped),
        }
        notes, ranking = self._notes(), self.all.ranking
        is_clear = ranking and ranking.is_significant and not ranking.level_with_leader
        tone = "doubt" if any(n.urgent for n in notes) else "good" if is_clear else "plain"
        headline = said.lead(self.all)
        if ranking and not is_clear:
            headline += " It is not shown to be ahead of all the others."
        return Verdict.of(headline, tone, points, notes)

    def _notes(self) -> list[Note]:
        notes = [
            replace(note, message=f"{name}: {note.message}")
            for name, comparison in self.benchmark.comparisons.items()
            for note in comparison.notes
            if note.code not in ABOUT_IMPORTANCE
        ]
        sources = Counter(record.task.source for record in self.records.values())
        if twice := [source for source, count in sources.items() if source and count > 1]:
            message = (
                f"Several tables come from files called {listed(twice)}. If they share rows, they "
                "are not independent, and the tests are only a guide."
            )
            notes.insert(0, Note("shared_rows", None, message))
        return sorted(notes, key=lambda note: not note.urgent)

    def _baseline(self) -> str:
        verdicts = {name: each.beats_baseline for name, each in self.benchmark.comparisons.items()}
        if not (tested := [beats for beats in verdicts.values() if beats is not None]):
            return ""
        text = f"The best model is shown to beat the baseline on {sum(tested):,} of "
        text += f"{counted(len(tested), 'tested table')}."
        weak = [name for name, beats in verdicts.items() if beats is not None and not beats]
        return text + f" On {listed(weak, 4)}, the ranks may be noise." * bool(weak)

    def _fairness(self) -> list[str]:
        records = self.records.values()
        held_out = sum(record.plan.holdout is not None for record in records)
        resampled = (
            "from the resamples that every model ran, corrected for tuning by choosing each "
            "resample’s setting on the others"
        )
        scores = {0: resampled, len(records): "from each table’s holdout"}.get(
            held_out, f"from the holdout on {counted(held_out, 'table')}, and elsewhere {resampled}"
        )
        most = int(self.benchmark.scores["candidates"].max())
        tuning = (
            f"On each table, all models had the same resamples and the same allowance for tuning, "
            f"of up to {counted(most, 'candidate setting')}."
        )
        if raced := sum(record.settings.tuning == "raced" for record in records):
            tuning = (
                f"On {counted(raced, 'table')}, models that led the race, were named or were "
                "user-defined could try more settings than the others, which favours them."
            )
        cut = sum(any(n.code in ("budget", "interrupted") for n in r.notes) for r in records)
        short = f"Time ran out on {counted(cut, 'table')}, so the tuning there was unequal."
        return [f"Scores are {scores}.", tuning, *[short] * bool(cut)]

    def _design(self) -> list[str]:
        records = [self.records[name] for name in self.all.tables]
        sizes = [record.task.n_rows for record in records]
        low, high = min(sizes), max(sizes)
        schemes = Counter(record.plan.description for record in records)
        metrics = Counter(record.metric.label for record in records)

        def tally(counts: Counter[str]) -> str:
            return listed([f"{name} ({counted(n, 'table')})" for name, n in counts.items()], 12)

        return [
            f"Using benchzoo {self.record.versions['benchzoo']}, which builds on scikit-learn "
            f"(Pedregosa et al. 2011), we compared {self._compared()} on "
            f"{counted(len(records), 'table')} of {f'{low:,} to ' * (low < high)}{high:,} rows.",
            f"Models were tuned by {tally(schemes)}, and scored by the {tally(metrics)}.",
            "Imputation, encoding and scaling were learned from training rows only.",
            *recipe_methods.sentences(records),
            "Where a recipe found nothing to change in a table, its variants took the scores of "
            "their plain models." * any(self.benchmark.scores["same_as"]),
            *self._fairness(),
        ]

    def _analysis(self) -> list[str]:
        return [
            "Models were ranked within each table, and their mean ranks were compared by "
            "Friedman’s and Nemenyi’s tests at the 5% level (Demšar 2006). A model that failed on "
            "a table ranked last there. Baselines, and models that did not run on every table, "
            "were not ranked." * any(scope.ranking for scope in self.scopes),
            "A model’s error is the distance of its score from a perfect one. It was divided by "
            "the least error on that table, and averaged geometrically over the tables."
            * bool(len(self.all.relative_errors)),
            said.ties(self.all),
            f"The wins and losses of {listed(self.own)} were compared by two-sided sign tests "
            "without the ties, with Holm’s adjustment for the number of rivals (Holm 1979)."
            * (len(self.own) == 1),
        ]
