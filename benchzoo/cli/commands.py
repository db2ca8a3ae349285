"""What each command does. All return the exit status."""

import re
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from benchzoo import api
from benchzoo.cli.progress import Display
from benchzoo.cli.results import print_result, print_validation
from benchzoo.cli.terminal import remark
from benchzoo.common.hashing import digest
from benchzoo.common.text import counted, duration
from benchzoo.errors import InputError
from benchzoo.results.benchmark import Benchmark
from benchzoo.results.comparison import FORMATS, Comparison
from benchzoo.results.study import Study
from benchzoo.run.agenda import Agenda, agenda_of
from benchzoo.run.tasks import Tasks
from benchzoo.settings import Settings
from benchzoo.storage.files import as_csv
from benchzoo.storage.folder import RunFolder
from benchzoo.storage.ownership import check_output, input_files, write_output

NO_MODEL, INTERRUPTED = 1, 130


def compare(data: str, options: dict[str, Any], began: float) -> int:
    settings = Settings.checked(options)
    return _run(partial(agenda_of, data, settings), settings, began)


def benchmark(tasks: str, options: dict[str, Any], began: float) -> int:
    listed = Tasks(tasks, options)
    return _run(listed.agenda, listed.settings, began)


def add(run: str, models: list[str] | None, **given: Any) -> int:
    return _shown(partial(api.run_again, run, models or [], given), time.monotonic())


def _run(read: Callable[[], Agenda], settings: Settings, began: float) -> int:
    return _shown(partial(api.run, read, settings, default_folder=True, began=began), began)


def _shown(comparing: Callable[..., api.Result], began: float) -> int:
    try:
        with closing(Display()) as display:
            result = comparing(on_progress=display)
    except api.Interrupted as interrupted:
        if interrupted.partial is not None:
            print_result(interrupted.partial)
        remark(f"Interrupted. The same command goes on from the trials in {interrupted.folder}.")
        return INTERRUPTED
    print_result(result)
    if isinstance(result, Comparison):
        display.show_notes([note for note in result.notes if note.code != "most_failed"])
    comparisons = [result] if isinstance(result, Comparison) else list(result)
    has_page = comparisons[0].record.settings.report
    written = result.path / "report.html" if result.path and has_page else result.path
    remark(f"Wrote {written} after {duration(time.monotonic() - began)}.")
    _warn_of_failures(comparisons)
    return 0 if any(comparison.record.contestants for comparison in comparisons) else NO_MODEL


def _warn_of_failures(comparisons: list[Comparison]) -> None:
    """Last, where it is seen."""
    if notes := [note for c in comparisons for note in c.notes if note.code == "most_failed"]:
        where = f"Most models failed in {len(notes):,} of {len(comparisons):,} comparisons. "
        remark(f"WARNING [most_failed]: {where * (len(comparisons) > 1)}{notes[0].message}")


def _one(result: api.Result, which: dict[str, str | None]) -> Comparison:
    which = dict(which)
    table = which.pop("table")
    if isinstance(result, Benchmark):
        result = result.comparison(table)
    elif table is not None:
        raise InputError("--table chooses within a benchmark; this run is none")
    if isinstance(result, Study):
        return result.comparison(**which)
    if any(which.values()):
        options = "--target, --unit and --feature-set"
        raise InputError(f"{options} choose within a study; this run is none")
    return result


def report(run: str, retain: str | None, registry: str | None, **which: str | None) -> int:
    result, under = api.load(run, registry), ""
    path = result.path or Path(run)
    if any(which.values()):
        result = _one(study := result, which)
        assert not isinstance(study, Comparison)
        name = next(name for name, comparison in study.comparisons.items() if comparison is result)
        label = name if isinstance(name, str) else "-".join(filter(None, name))
        readable = re.sub(r"[^\w-]+", "_", label)[:80]
        under = f"comparisons/{readable}-{digest(name)[:6]}/"
    result = result.under(retain) if retain else result
    with RunFolder.open(path, writable=True) as folder:
        folder.write({under + name: content for name, content in result.files().items()}, under)
    print_result(result)
    if isinstance(result, Comparison):
        Display().show_notes(result.notes)
    remark(f"Wrote {path / under / 'report.html'}.")
    return 0


def _which(options: dict[str, Any]) -> dict[str, str | None]:
    """It takes the options that choose within a study or a benchmark."""
    return {name: options.pop(name) for name in ("target", "unit", "feature_set", "table")}


def _chosen(run: str, registry: str | None, options: dict[str, Any]) -> Comparison:
    return _one(api.load(run, registry), _which(options))


def _require_csv(out: str, subject: str) -> None:
    if Path(out).suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".sav", ".dta"):
        raise InputError(f"--out {out}: {subject} written as CSV, so end the name in .csv")


def predict(
    run: str, data: str | None, out: str, model: str | None, registry: str | None, **options: Any
) -> int:
    result = api.load(run, registry)
    if not isinstance(result, Study) or options["unit"] is not None or options["table"]:
        result = _one(result, _which(options))
    options.pop("unit", None)
    options.pop("table", None)
    _require_csv(out, "predictions are")
    check_output(out, "predictions", input_files(data, registry))
    predictions = result.predict(data, model, **options)
    for message in predictions.attrs["notes"]:
        remark(f"Note: {message}")
    written = write_output(out, "predictions", as_csv(predictions))
    made = counted(predictions["prediction"].count(), "prediction")
    name = model or (result.best if isinstance(result, Comparison) else "the chosen models")
    remark(f"Wrote {made} of {name} to {written}.")
    return 0


def validate(run: str, data: str, out: str, registry: str | None, **options: Any) -> int:
    validation = _chosen(run, registry, options).validate(data, out=out, **options)
    print_validation(validation)
    Display().show_notes([note for note in validation.notes if not note.urgent])
    remark(f"Wrote {Path(out, 'report.html')}.")
    return 0


def export(run: str, out: str, model: str | None, registry: str | None, **options: Any) -> int:
    comparison, form = _chosen(run, registry, options), options["format"]
    name, what = model or comparison.best, "the fitted {} to {}; open it with pickle.load"
    if form == "equation":
        _require_csv(out, "an equation is")
        what = "the equation of {} to {}"
    elif Path(out).suffix.lower() == ".csv":
        raise InputError(f"--out {out}: a pipeline is no table; for one, add --format equation")
    check_output(out, FORMATS[form], input_files(registry))
    written = comparison.export(out, model, format=form)
    remark(f"Wrote {what.format(name, written)}.")
    return 0
