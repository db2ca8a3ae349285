"""What the page of a study holds."""

import shlex
from collections import Counter
from dataclasses import replace
from typing import Any

from benchzoo.analysis import statements
from benchzoo.analysis.overview import TOP_PLACES, Overview
from benchzoo.analysis.ranks import top_variables
from benchzoo.analysis.study import StudyAnalysis
from benchzoo.common.notes import Note
from benchzoo.common.text import counted, listed, p_equals
from benchzoo.errors import InputError
from benchzoo.report import study_tables, words
from benchzoo.report.command import arguments, command
from benchzoo.report.figures import gaps
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.study import model_charts, variable_charts
from benchzoo.report.figures.units import feature_set_charts, holdout_charts, pooling_charts
from benchzoo.report.methods import Methods
from benchzoo.report.verdict import ABOUT_IMPORTANCE, Verdict, meaning

MOST_TARGETS = 4
"""That the verdict takes one by one."""


class StudyPage:
    template = "study.html"

    def __init__(self, study: StudyAnalysis) -> None:
        if not study.comparisons:
            reason = study.skipped["reason"].iloc[0]
            raise InputError(f"this study has no comparison to report; for the first: {reason}")
        self.study, self.view = study, Overview(study)
        self.record, self.retain = self.view.records[0], self.view.retain
        self.by = self.record.settings.by
        self.feature_sets = list(self.record.settings.feature_set)

    def sections(self) -> dict[str, list[Chart]]:
        tasks = {
            unit: each.record.task for (_, unit, _), each in reversed(self.study.chosen.items())
        }
        return {
            "pooling": [*pooling_charts(self.view)],
            "models": [*model_charts(self.view)],
            "holdout": [*holdout_charts(self.view)],
            "sets": [*feature_set_charts(self.view)],
            "variables": [*variable_charts(self.view)],
            "gaps": [*gaps.charts([*tasks.values()])],
        }

    def summary(self) -> dict[str, Any]:
        title = f"Predicting {listed(self.view.targets, 3)}" + f", by {self.by}" * bool(self.by)
        table = study_tables.choices(self.view)
        return {"title": title, "verdict": self._verdict(), "table": table}

    def content(self) -> dict[str, Any]:
        study, view = self.study, self.view
        units = view.choices["unit"].nunique()
        parts = [f"a study of {counted(len(study), 'comparison')}"]
        parts += [counted(len(view.targets), "target"), counted(units, "unit") * bool(self.by)]
        parts += [counted(len(self.feature_sets), "feature set") * bool(self.feature_sets)]
        target, unit, _ = next(iter(study.chosen))
        which = arguments("target", target) + arguments("unit", unit) * bool(unit)
        records = [comparison.record for comparison in study]
        return self.summary() | {
            "subtitle": parts,
            "command": command(self.record, self.retain),
            "opening": shlex.join(["benchzoo", "report", "RUN", *which]),
            "models": study_tables.models(view),
            "feature_sets": study_tables.feature_sets(study),
            "wins": study_tables.feature_set_wins(study),
            "recipes": study_tables.recipes(study),
            "holdout": study_tables.holdout_summary(view),
            "approaches": study_tables.approaches(view),
            "pooled": study_tables.pooled(study),
            "skipped": study_tables.skipped(study),
            "unscored": study_tables.unscored(records),
            "columns": study_tables.table_columns(records),
            "methods": Methods(records, view.retain, self._design(units), self._closing()),
        }

    def _verdict(self) -> Verdict:
        beats = self.view.choices["beats_baseline"].dropna()
        wins, tone = int(beats.sum()), "plain"
        headline = f"{counted(len(self.view.choices), 'comparison')}, without honest estimates."
        if len(beats):
            baselines = statements.baselines(len(self.view.baselines))
            headline = f"The best model is shown to beat {baselines} in {wins:,} of "
            headline += f"{counted(len(beats), 'comparison')}."
            tone = "good" if 2 * wins > len(beats) else "doubt"
        estimates = [record.estimate for record in self.view.records if record.estimate]
        untested = Counter(e.untested.partition(" (")[0] for e in estimates if e.untested)
        if len(untested) == 1 and not len(beats):
            headline = f"There are {next(iter(untested))}."
        elif untested:
            more = " more" * bool(len(beats))
            reasons = [f"In {n:,}{more}, there are {why}." for why, n in untested.most_common()]
            headline = " ".join([headline] * bool(more) + reasons)
        if stricter := [record.stricter[0] for record in self.view.records if record.stricter]:
            wins = sum(bool(each.estimate.beats_baseline) for each in stricter)
            rows = listed(list(dict.fromkeys(map(statements.new_rows, stricter))), 2)
            headline += (
                f" In {len(stricter):,}, it does clearly worse for {rows}, and is then shown to "
                f"beat every baseline in {wins:,} of them."
            )
            tone = "doubt"
        points = {
            "Earlier release": statements.outdated(self.view.records),
            "In plain words": " ".join(
                {r.metric_name: meaning(r, r.metric) for r in self.view.records}.values()
            ),
            "Pooling": " ".join(each.statement for each in self.view.standings[:MOST_TARGETS]),
            "Baseline": self._baseline(len(beats)),
            "Models": self._models(),
            "Ranks": self._ranks(),
            "Feature sets": self._feature_sets(),
            "Variables": self._variables(),
            "Skipped": f"{counted(len(self.study.skipped), 'comparison')} could not be made; the "
            "reasons are listed below." * bool(len(self.study.skipped)),
        }
        notes = self._notes()
        return Verdict.of(
            headline, "doubt" if any(n.urgent for n in notes) else tone, points, notes
        )

    def _notes(self) -> list[Note]:
        """One for each kind and column, with where it applies."""
        found: dict[tuple[str, str | None], list[tuple[Any, Note]]] = {}
        for name, comparison in self.study.comparisons.items():
            for note in comparison.notes:
                if note.code not in ABOUT_IMPORTANCE:
                    found.setdefault((note.code, note.column), []).append((name, note))
        notes = []
        for cases in found.values():
            (name, note), others = cases[0], len({name for name, _ in cases}) - 1
            if others + 1 < len(self.study) or len({note for _, note in cases}) > 1:
                more = f" Likewise in {counted(others, 'other comparison')}." * bool(others)
                label = self.view.label(name[0], name[1] and f"{self.by} {name[1]}", name[2])
                note = replace(note, message=f"{label}: {note.message}{more}")
            notes.append(note)
        return sorted(notes, key=lambda note: not note.urgent)

    def _baseline(self, tested: int) -> str:
        retained = self.view.counts["retained"]
        counts = [f"{name} in {retained[name]:,}" for name in self.view.baselines if retained[name]]
        text = "No comparison retains a baseline."
        if counts:
            total = counted(len(self.view.choices), "comparison")
            text = f"A retained baseline is a finding: {listed(counts)} of {total}."
        chance = " Even on noise, up to one comparison in twenty can seem to beat the baseline."
        return text + chance * bool(tested)

    def _models(self) -> str:
        counts = self.view.counts[self.view.counts["family"] != "baseline"]
        top = counts[counts["retained"] > 0][:4]
        if not len(top):
            return "No model but the baselines is ever retained."
        names = [f"{n.Index} ({n.retained:,}, best in {n.best:,})" for n in top.itertuples()]
        rule = words.rule(self.view.retain, self.record.metric)
        return f"Most often retained: {listed(names)}. A model is retained when {rule}."

    def _ranks(self) -> str:
        if not (ranking := self.view.ranking):
            return ""
        ranks, test = ranking.mean_ranks, f"({p_equals(ranking.p)})"
        ahead, baselines = ranking.ahead_of(self.view.baselines), "the ranked baselines"
        if set(self.view.baselines) <= set(ranks.index):
            baselines = statements.baselines(len(self.view.baselines))
        text = (
            f"{listed(ahead, 6) or 'No model'} rank{'s' * (len(ahead) < 2)} clearly ahead of "
            f"{baselines}. The best mean rank of "
            f"{len(ranks)} models is {ranks.iloc[0]:.2f}, for "
            f"{listed([*ranks.index[ranks == ranks.iloc[0]]], 4)}. {self.view.fairness}"
        )
        if ranking.is_significant:
            close = ranking.level_with_leader
            text += f" Friedman’s test finds that the ranks differ {test}; within the critical "
            text += f"difference of the leader: {listed(close, 6) or 'no other model'}."
        else:
            text += f" Friedman’s test does not show that the ranks differ {test}."
        if absent := [name for name in self.view.counts.index if name not in ranks]:
            text += f" Not ranked, for lack of a score in some comparison: {listed(absent, 4)}."
        if len(self.view.targets) > 1:
            text += " Targets from the same rows are not independent, so these tests are a guide."
        return text

    def _feature_sets(self) -> str:
        if self.study.feature_set_wins is None:
            return ""
        choices = self.view.choices
        is_baseline = choices["model"].isin(self.view.baselines)
        counts = Counter(choices["feature_set"][~is_baseline]).most_common()
        names = listed([f"{name} ({n:,})" for name, n in counts])
        rest = counted(int(is_baseline.sum()), "comparison")
        sentences = [f"Chosen by resampled score: {names}."] * bool(counts)
        sentences += [f"In {rest}, no set does better than a baseline."] * bool(is_baseline.any())
        sentences.append("The verdict counts the chosen comparisons only.")
        if self._allows_for_sets:
            sentences.append("Each estimate allows for that choice.")
        elif any(r.estimate and r.estimate.method != "holdout" for r in self.view.records):
            sentences.append("These estimates are older, and do not allow for it; compare again.")
        return " ".join(sentences)

    @property
    def _allows_for_sets(self) -> bool:
        """An earlier release's estimates do so only by a holdout."""
        estimates = [record.estimate for record in self.view.records if record.estimate]
        are_held_out = {estimate.method for estimate in estimates} == {"holdout"}
        return are_held_out or any(estimate.feature_sets > 1 for estimate in estimates)

    def _variables(self) -> str:
        variables, parts = self.view.variables, []
        is_apart = self.view.has_units and 1 < len(self.view.targets) <= MOST_TARGETS
        for target, own in (
            variables.groupby("target", sort=False) if is_apart else [("", variables)]
        ):
            names = [f"{name} ({n:,})" for name, n in top_variables(own, TOP_PLACES)[:5].items()]
            parts += [f"for {target}, " * is_apart + listed(names)] * bool(names)
        return f"Most often among a comparison’s top {TOP_PLACES}: {'; '.join(parts)}." * bool(
            parts
        )

    def _design(self, units: int) -> str:
        rows = self.view.choices["n_rows"]
        sizes = f"{rows.min():,} to " * int(rows.min() < rows.max()) + counted(rows.max(), "row")
        separately = f"separately for {counted(units, 'value')} of {self.by}, each with"
        each = separately if self.by else "in"
        sets = f", from the feature sets {listed(self.feature_sets)}" * bool(self.feature_sets)
        return f"We predicted {listed(self.view.targets, 12)} {each} {sizes}{sets}."

    def _closing(self) -> str:
        choice = (
            "For each target and unit, we chose the feature set whose best model had the best "
            "resampled score. "
        )
        choice += "The estimate allowed for that choice too. " * self._allows_for_sets
        pooling = (
            " The same models were also fitted to all units’ training rows together, as they were "
            "and centred on each unit’s training means, and scored on each unit’s own assessment "
            "rows. Personal, pooled and centred models were compared across units by Wilcoxon’s "
            "signed-rank test, with Bonferroni’s adjustment."
        )
        ranks = (
            "Across comparisons, models’ mean ranks were compared by Friedman’s and Nemenyi’s "
            f"tests (Demšar 2006). {self.view.fairness}"
        )
        text = choice * (len(self.feature_sets) > 1) + ranks * bool(self.view.ranking)
        return (text.strip() + pooling * bool(self.view.standings)).strip()
