"""`compare`, `add`, `benchmark` and `load`: the entry points, which the command line calls too."""

import inspect
import math
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from threadpoolctl import threadpool_limits

from benchzoo.common.limits import require_room, require_spare
from benchzoo.errors import InputError
from benchzoo.execution.local import LocalWorkers
from benchzoo.execution.scheduler import Scheduler
from benchzoo.execution.workers import Workers
from benchzoo.fitting.problem import Problem
from benchzoo.fitting.registries import load_registry, with_recipes
from benchzoo.record import Name, Record, RunKind
from benchzoo.results.benchmark import Benchmark
from benchzoo.results.comparison import Comparison
from benchzoo.results.study import Study
from benchzoo.run.adding import with_models
from benchzoo.run.agenda import Agenda, agenda_of, target_and_values
from benchzoo.run.extending import would_lose
from benchzoo.run.run import Run
from benchzoo.run.tasks import Tasks
from benchzoo.settings import Settings, help_of, with_own_names
from benchzoo.storage.fingerprints import fingerprints
from benchzoo.storage.folder import Claim, OtherRunError, RunFolder, output_names
from benchzoo.storage.store import Store
from benchzoo_models import Model

P = ParamSpec("P")
R = TypeVar("R")
Result = Comparison | Study | Benchmark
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

    def __init__(self, partial: Result | None, folder: Path | None) -> None:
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
    command line's, with underscores; see docs/options.md. Returns a `Comparison`, or a `Study` for
    several targets, `by=` or `feature_set=`. Nothing is written unless `out=` is given.

    >>> benchzoo.compare("examples/penguins.csv", "sex", models="lasso,cart").leaderboard
    """
    target, values = target_and_values(target, options.pop("y", None))
    with_own_names(options)
    # Jupyter and Spyder complete the options by following this very call.
    settings = Settings(target, **options).validated()
    return cast(Comparison | Study, run(partial(agenda_of, data, settings, values), settings))


def add(
    finished: Comparison | Study | str | Path, *models: str | Model, **given: Any
) -> Comparison | Study:
    """A finished run with more models. `finished` is a result or a run folder, which is updated.

    A model is a name or a `Model`. A stored run needs its `data=` again, with any `y=`, `test=`,
    `folds_file=`, `cv=`, `metric=` or `registry=` that was a file or an object.

    >>> result = benchzoo.compare("examples/penguins.csv", "sex", models="lasso")
    >>> benchzoo.add(result, "cart").leaderboard
    """
    return run_again(finished, models, given)


def run_again(
    finished: Result | str | Path,
    models: Sequence[str | Model],
    given: dict[str, Any],
    on_progress: Callable[[Run], None] = lambda _: None,
) -> Comparison | Study:
    earlier = finished if isinstance(finished, Result) else load(finished)
    if isinstance(earlier, Benchmark):
        raise InputError("to add a model to a benchmark, run it again with that model named too")
    comparisons = list(earlier) if isinstance(earlier, Study) else [earlier]
    given = {"registry": comparisons[0].registry, **earlier.origin} | {
        name: value for name, value in given.items() if value is not None
    }
    if (data := given.pop("data", None)) is None:
        raise InputError("adding a model to a stored run needs its table again, as data=")
    values = given.pop("y", None)
    settings = with_models([each.record for each in comparisons], models, given)
    settings = replace(settings, out=earlier.path)
    try:
        read = partial(agenda_of, data, settings, values)
        return cast(Comparison | Study, run(read, settings, on_progress=on_progress))
    except OtherRunError:
        raise InputError(f"the run in {earlier.path} was made on other data or splits") from None


def benchmark(tasks: Any, **options: Any) -> Benchmark:
    """Run the same models on many tables, and rank them across the tables.

    `tasks` is a CSV file or a DataFrame with the columns `data` and `target`, a list of dicts with
    those keys, or a dict of `(data, target)` by name. The options are those of `compare`. A further
    column or key sets one for its own table, and `name` names the table. See docs/benchmarks.md.

    >>> tasks = {"mass": ("examples/penguins.csv", "body_mass_g")}
    >>> tasks["sex"] = {"data": "examples/penguins.csv", "target": "sex", "metric": "roc_auc"}
    >>> benchzoo.benchmark(tasks, models="lasso,cart", preset="quick", estimate=False).ranks
    """
    listed = Tasks(tasks, options)
    return cast(Benchmark, run(listed.agenda, listed.settings))


def run(
    read: Callable[[], Agenda],
    settings: Settings,
    default_folder: bool = False,
    on_progress: Callable[[Run], None] = lambda _: None,
    began: float | None = None,
) -> Result:
    began = began or time.monotonic()
    require_room()
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())  # Libraries add filters as they load.
        # First, so that they start while the data are read.
        workers = _workers(settings, began, stack)
        stack.enter_context(threadpool_limits(1))
        agenda = read()
        asked, setups = agenda.asked, agenda.setups
        for name, problem in agenda.problems.items():
            if setups[name].settings.estimate:
                _require_room_for_estimate(problem)
        registries = {name: setup.workflows.registry for name, setup in setups.items()}
        is_written = default_folder or settings.out is not None
        folder = _folder(agenda, settings) if is_written else None
        path = folder.path if folder else None
        store = stack.enter_context(closing(folder.store if folder else Store()))
        sets = {setup.workflows for setup in setups.values()}
        packages = [p.definition.library_versions for own in sets for p in own.packed.values()]
        workers.prepare(set().union(*packages))
        work = Run(agenda, settings, workers, _deadline(settings, began, folder))
        try:
            Scheduler(workers, store, lambda: on_progress(work)).run(work.flow())
        except KeyboardInterrupt:
            so_far = _in_order(asked, work.so_far())
            if all(isinstance(result, str) for result in so_far.values()):
                raise Interrupted(None, path) from None
            result = _result(so_far, agenda.kind, registries, None)
            raise Interrupted(result, path) from None
        if workers is not settings.scheduler:
            workers.close()
        results = _in_order(asked, work.results)
        result = _result(results, agenda.kind, registries, path)
        result.origin = agenda.origin
        if folder:
            try:
                folder.save(results, agenda.kind)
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


def _require_room_for_estimate(problem: Problem) -> None:
    plan = problem.plan
    rows = len(plan.development if plan.holdout is None else plan.holdout)
    needed = min(MOST_ESTIMATE_BYTES, rows * ESTIMATE_BYTES_PER_ROW)
    require_spare(needed, "the estimate; raise it, or pass --no-estimate")


def _folder(agenda: Agenda, settings: Settings) -> RunFolder:
    asked, plans = agenda.asked, {name: each.plan for name, each in agenda.problems.items()}
    prints = [[] if isinstance(p, str) else fingerprints(p.task, p.plan) for p in asked.values()]

    def loss(name: Name, record: Record) -> str:
        own, workflows = agenda.setups[name]
        return would_lose(record, own, workflows.definitions, len(plans[name].repeats))

    claim = Claim(
        dict(zip(map(repr, asked), prints, strict=True)),
        settings.overwrite,
        agenda.inputs,
        output_names(settings, agenda.kind, next(iter(plans.values())).holdout is not None),
        loss,
    )
    if settings.out is not None:
        return RunFolder.claim(Path(settings.out), claim)
    return RunFolder.claim_default(agenda.stem, claim)


def _deadline(settings: Settings, began: float, folder: RunFolder | None) -> float:
    if settings.budget is None:
        return math.inf
    drawing = min(REPORT_SECONDS, REPORT_SHARE * settings.budget)
    return began + settings.budget - (drawing if folder and settings.report else 0)


def _result(
    results: dict[Name, Record | str], kind: RunKind, registries: dict[Name, Any], path: Path | None
) -> Result:
    def made(name: Name, unit: str) -> Comparison | str:
        each = results[name]
        return (
            each if isinstance(each, str) else Comparison(each, None, registries[name], path, unit)
        )

    if kind == "benchmark":
        return Benchmark({name[1]: made(name, "") for name in results}, path)
    found = {name: made(name, name[1]) for name in results}
    first = next(iter(found.values()))
    return first if isinstance(first, Comparison) and kind != "study" else Study(found, path)


def load(path: str | Path, registry: Any = None, recipes: Any = None) -> Result:
    """The Comparison, Study or Benchmark in a run folder. A custom model's refit needs `registry`.

    Likewise, the refit of a model with a transformer of your own needs the run's `recipes`.

    >>> benchzoo.compare("examples/penguins.csv", "sex", models="lasso", out="reports/sex")
    >>> benchzoo.load("reports/sex").leaderboard
    """
    if recipes is not None:
        given = Settings.values_of({"recipes": recipes})["recipes"]
        registry, _ = with_recipes(load_registry(registry), given)
    with RunFolder.open(path) as folder:
        results, kind = folder.read()
        return _result(results, kind, dict.fromkeys(results, registry), folder.path)
