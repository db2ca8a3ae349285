"""How far a run has got: live on a terminal, plain lines elsewhere."""

import sys
import time
from dataclasses import replace

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from benchzoo.cli.terminal import remark
from benchzoo.common.notes import Note, folded
from benchzoo.common.text import counted, duration, number, printable
from benchzoo.run.progress import Progress, progress_of
from benchzoo.run.run import Run
from benchzoo.tuning.settling import FEWEST_REPEATS, may_settle

LIVE_SECONDS, FIRST_LINE_SECONDS, LONGEST_SILENCE = 0.5, 5.0, 60.0
MOST_NOTES = 25


class Display:
    def __init__(self) -> None:
        self.shown_notes: set[Note] = set()
        self._live: Live | None = None
        self._began = self._due = 0.0

    def __call__(self, run: Run) -> None:
        now = time.monotonic()
        if not self._began:
            (self._list_tables if run.agenda.kind == "benchmark" else self._introduce)(run)
            if sys.stderr and sys.stderr.isatty():
                self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
                self._live.start()
            self._began, self._due = now, now + (0 if self._live else FIRST_LINE_SECONDS)
        if now < self._due or not (progress := progress_of(run)):
            return
        status, leaders = _describe(progress)
        if self._live:
            bar = ProgressBar(progress.total, progress.done, width=40)
            lines = Text(), Text(status), Text(printable(leaders))
            self._live.update(Group(bar, *lines), refresh=True)
            self._due = now + LIVE_SECONDS
        else:
            remark("; ".join(filter(None, [status, leaders])))
            self._due = now + min(LONGEST_SILENCE, max(FIRST_LINE_SECONDS, (now - self._began) / 2))

    def _introduce(self, run: Run) -> None:
        problems = list(run.problems.values())
        task, notes = problems[0].task, (note for each in problems for note in each.task.notes)
        remark(f"Read {task.source or 'the table'}: {task.reading}")
        self.show_notes(sorted(notes, key=lambda note: not note.urgent))
        if run.settings.is_study:
            then = ", and then of models for all units together" * run.settings.pooled
            remark(f"A study of {len(problems):,} comparisons{then}")
        else:
            what = f"{task.outcome.name!r} ({task.outcome.description})"
            plan = problems[0].plan
            is_open = may_settle(plan, run.settings) and len(plan.repeats) > FEWEST_REPEATS
            how = plan.description.replace("repeated", "repeated up to" if is_open else "repeated")
            remark(f"Predicting {what} by {how}")

    def _list_tables(self, run: Run) -> None:
        notes = []
        for (target, table, _), problem in run.problems.items():
            task = problem.task
            remark(
                f"Read {table}: {task.reading}; predicting {target!r} ({task.outcome.description})"
            )
            notes += [replace(note, message=f"{table}: {note.message}") for note in task.notes]
        self.show_notes(sorted(notes, key=lambda note: not note.urgent))
        remark(f"A benchmark on {counted(len(run.problems), 'table')}")

    def show_notes(self, notes: list[Note]) -> None:
        fresh = [note for note in dict.fromkeys(notes) if note not in self.shown_notes]
        self.shown_notes.update(fresh)
        fresh = list(folded(fresh))
        for note in fresh[:MOST_NOTES]:
            remark(f"{'WARNING' if note.urgent else 'Note'} [{note.code}]: {note.message}")
        if len(fresh) > MOST_NOTES:
            remark(f"The report has {len(fresh) - MOST_NOTES:,} more notes.")

    def close(self) -> None:
        if self._live:
            self._live.stop()


def _describe(progress: Progress) -> tuple[str, str]:
    status = f"{progress.stage}: {progress.done} of {progress.total} {progress.noun} done"
    if progress.seconds_left is not None:
        status += f", about {duration(max(1, progress.seconds_left))} left"
    leaders = ", ".join(f"{name} {number(score)}" for name, score in progress.leaders)
    return status, leaders and f"leading by {progress.metric}: {leaders}"
