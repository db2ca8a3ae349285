"""`compare`, `add` and `load`: the entry points, which the command line calls too."""

import inspect
import math
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from threadpoolctl import threadpool_limits

from benchzoo.common.limits import require_room, require_spare
from benchzoo.errors import InputError
from benchzoo.execution.local import LocalWorkers
from benchzoo.execution.scheduler import Scheduler
from benchzoo.execution.workers import Workers
from benchzoo.fitting.problem import Problem
from benchzoo.record import Name, Record
from benchzoo.results.comparison import Comparison
from benchzoo.results.study import Study
from benchzoo.run.adding import UNSTORED, with_models
from benchzoo.run.extending import would_lose
from benchzoo.run.problems import problems_of
from benchzoo.run.run import Run
from benchzoo.run.selection import Selection
from benchzoo.run.workflows import WorkflowSet
from benchzoo.settings import Settings, help_of, with_own_names
from benchzoo.storage.fingerprints import fingerprints
from benchzoo.storage.folder import Claim, OtherRunError, RunFolder, output_names
from benchzoo.storage.ownership import input_files
from benchzoo.storage.store import Store
from benchzoo.task.roles import load_dataset
from benchzoo_models import Model

P = ParamSpec("P")
R = TypeVar("R")
REPORT_SECONDS = 3.5
REPORT_SHARE = 0.4
"""The most of a budget that is set aside for drawing the report."""
ESTIMATE_BYTES_PER_ROW, MOST_ESTIMATE_BYTES = 2400, 450 << 20
"""What the estimate's bootstrap takes at the least, and the most that is asked for ahead."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `partial` holds the results so far, if there are any.

    >>> try:
    ...     result = benchzoo.compare("examples/penguins.csv", "sex", models="lasso")
    ... except benchzoo.Interrupted as interrupted:
    ...     result = interrupted.partial
    """

    def __init__(self, partial: Comparison | Study | None, folder: Path | None) -> None:
        self.partial, self.folder = partial, folder


def _with_options(
    settings: Callable[P, Settings],
) -> Callable[[Callable[..., R]], Callable[Concatenate[Any, P], R]]:
    """Give a function the options of `Settings`, for editors, type checkers and `help`."""

    def decorate(function: Any) -> Any:
        own, options = inspect.signature(function), fields(Settings)[1:]
        keywords = list(inspect.signature(settings).parameters.values())[1:]
        function.__signature__ = own.replace(parameters=[*own.parameters.values()][:2] + keywords)
        lines = [f"{o.name}: {'False to ' * (o.default is True)}{help_of(o)}" for o in options]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *lines])
        return function

    return decorate


@_with_options(Settings)
def compare(data: Any, target: Any = None, **options: Any) -> Comparison | Study:
    """Tune and compare models on a table, a file or an array.

    `target` is a column's name, a list of names, or the outcomes themselves. The options are the
    command line's, with underscores. Returns a `Comparison`, or a `Study` for several targets,
    `by=` or `feature_set=`. Nothing is written unless `out=` is given.

    >>> benchzoo.compare("examples/penguins.csv", "sex", models="lasso,cart").leaderboard
    """
    values = options.pop("y", None)
    if target is not None and not _holds_names(target):
        values = target
    if values is not None:
        own_name = getattr(values, "name", None)
        target = own_name if own_name and isinstance(own_name, str) else "y"
    if isinstance(options.get("registry"), tuple):
        options["registry"] = list(options["registry"])  # A tuple would be stored as plain data.
    with_own_names(options)
    # Jupyter and Spyder complete the options by following this very call.
    return run(data, Settings(target, **options).validated(), target_values=values)


def add(
    finished: Comparison | Study | str | Path, *models: str | Model, **given: Any
) -> Comparison | Study:
    """A finished run with more models. It is a result or a run folder, which is updated.

    A model is a name or a `Model`. A stored run needs its `data=` again, with any `y=`, `test=`,
    `folds_file=`, `cv=`, `metric=` or `registry=` that was a file or an object.

    >>> result = benchzoo.compare("examples/penguins.csv", "sex", models="lasso")
    >>> benchzoo.add(result, "cart").leaderboard
    """
    return run_again(finished, models, given)


def run_again(
    finished: Comparison | Study | str | Path,
    models: Sequence[str | Model],
    given: dict[str, Any],
    on_progress: Callable[[Run], None] = lambda _: None,
) -> Comparison | Study:
    earlier = finished if isinstance(finished, Comparison | Study) else load(finished)
    comparisons = list(earlier) if isinstance(earlier, Study) else [earlier]
    given = {"registry": comparisons[0].registry, **earlier.origin} | {
        name: value for name, value in given.items() if value is not None
    }
    if (data := given.pop("data", None)) is None:
        raise InputError("adding a model to a stored run needs its table again, as data=")
    values = given.pop("y", None)
    settings = with_models([each.record for each in comparisons], models, given)
    try:
        return run(data, replace(settings, out=earlier.path), values, on_progress=on_progress)
    except OtherRunError:
        raise InputError(f"the run in {earlier.path} was made on other data or splits") from None


def _holds_names(target: Any) -> bool:
    if isinstance(target, list | tuple):
        # Class labels repeat; column names do not.
        are_texts = all(isinstance(name, str) for name in target)
        return are_texts and 2 * len(set(target)) > len(target) - 1
    return isinstance(target, str | int)


def run(
    data: Any,
    settings: Settings,
    target_values: Any = None,
    default_folder: bool = False,
    on_progress: Callable[[Run], None] = lambda _: None,
    began: float | None = None,
) -> Comparison | Study:
    began = began or time.monotonic()
    require_room()
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())  # Libraries add filters as they load.
        # First, so that they start while the data are read.
        workers = _workers(settings, began, stack)
        stack.enter_context(threadpool_limits(1))
        selection = Selection(settings)
        asked = problems_of(
            load_dataset(data, settings, target_values, selection.reads_text), settings
        )
        problems = {name: each for name, each in asked.items() if isinstance(each, Problem)}
        if settings.estimate:
            _require_room_for_estimate(problems)
        workflows = WorkflowSet(settings, problems.values(), selection)
        is_written = default_folder or settings.out is not None
        folder = _folder(data, asked, workflows, settings) if is_written else None
        path = folder.path if folder else None
        store = stack.enter_context(closing(folder.store if folder else Store()))
        packages = [packed.definition.library_versions for packed in workflows.packed.values()]
        workers.prepare(set().union(*packages))
        work = Run(problems, workflows, settings, workers, _deadline(settings, began, folder))
        try:
            Scheduler(workers, store, lambda: on_progress(work)).run(work.flow())
        except KeyboardInterrupt:
            so_far = _in_order(asked, work.so_far())
            if all(isinstance(result, str) for result in so_far.values()):
                raise Interrupted(None, path) from None
            result = _result(so_far, settings.is_study, workflows.registry, None)
            raise Interrupted(result, path) from None
        if workers is not settings.scheduler:
            workers.close()
        results = _in_order(asked, work.results)
        result = _result(results, settings.is_study, workflows.registry, path)
        given = {name: value for name, value in settings.changed().items() if name in UNSTORED}
        result.origin = given | {"data": data, "y": target_values, "registry": settings.registry}
        if folder:
            try:
                folder.save(results, settings.is_study)
                folder.write(result.files(settings.report))
            except KeyboardInterrupt:
                raise Interrupted(result, path) from None
        return result


def _in_order(asked: dict[Name, Problem | str], made: dict[Name, Any]) -> dict[Name, Any]:
    """With the reasons for the comparisons that could not be made."""
    return {n: made.get(n, each) for n, each in asked.items() if n in made or isinstance(each, str)}


def _workers(settings: Settings, began: float, stack: ExitStack) -> Workers:
    if isinstance(settings.scheduler, Workers):
        return settings.scheduler
    if settings.scheduler is None:
        return stack.enter_context(LocalWorkers(settings.jobs))
    from benchzoo.execution.cluster import ClusterWorkers

    deadline = began + (settings.budget or math.inf)
    return stack.enter_context(ClusterWorkers(settings.scheduler, deadline))


def _require_room_for_estimate(problems: dict[Name, Problem]) -> None:
    plans = [problem.plan for problem in problems.values()]
    rows = max(len(p.development if p.holdout is None else p.holdout) for p in plans)
    needed = min(MOST_ESTIMATE_BYTES, rows * ESTIMATE_BYTES_PER_ROW)
    require_spare(needed, "the estimate; raise it, or pass --no-estimate")


def _folder(
    data: Any, asked: dict[Name, Problem | str], workflows: WorkflowSet, settings: Settings
) -> RunFolder:
    plans = [each.plan for each in asked.values() if isinstance(each, Problem)]
    prints = [[] if isinstance(p, str) else fingerprints(p.task, p.plan) for p in asked.values()]
    definitions = {name: model.definition.digest for name, model in workflows.packed.items()}
    repeats = max(len(plan.repeats) for plan in plans)
    claim = Claim(
        dict(zip(map(repr, asked), prints, strict=True)),
        settings.overwrite,
        input_files(data, settings.test, settings.folds_file, settings.registry),
        output_names(settings, plans[0].holdout is not None),
        partial(would_lose, settings=settings, definitions=definitions, repeats=repeats),
    )
    if settings.out is not None:
        return RunFolder.claim(Path(settings.out), claim)
    stem = "stdin" if data == "-" else Path(data).stem
    targets = dict.fromkeys(target for target, _, _ in asked)
    return RunFolder.claim_default("-".join([stem, *targets]), claim)


def _deadline(settings: Settings, began: float, folder: RunFolder | None) -> float:
    if settings.budget is None:
        return math.inf
    drawing = min(REPORT_SECONDS, REPORT_SHARE * settings.budget)
    return began + settings.budget - (drawing if folder and settings.report else 0)


def _result(
    results: dict[Name, Record | str], is_study: bool, registry: Any, path: Path | None
) -> Comparison | Study:
    made = {
        name: each if isinstance(each, str) else Comparison(each, None, registry, path, name[1])
        for name, each in results.items()
    }
    first = next(iter(made.values()))
    return first if isinstance(first, Comparison) and not is_study else Study(made, path)


def load(path: str | Path, registry: Any = None) -> Comparison | Study:
    """The Comparison or Study in a run folder. `registry` is needed to refit a custom model.

    >>> benchzoo.compare("examples/penguins.csv", "sex", models="lasso", out="reports/sex")
    >>> benchzoo.load("reports/sex").leaderboard
    """
    with RunFolder.open(path) as folder:
        return _result(*folder.read(), registry, folder.path)
