"""Each model's rank on the yardstick's tables, and the run's error there against AutoGluon's.

It is one `benchzoo.benchmark`, so it uses every core, resumes, and leaves a report in .work/.
`yardstick` has the same errors, but runs a process for each table in order to time it.
"""

import math
from statistics import geometric_mean

import benchzoo
from benchmarks.harness import markdown
from benchmarks.harness.options import WORK, Options
from benchmarks.harness.yardstick import Case, cases
from benchmarks.yardstick import BEST, ENSEMBLE, autogluon

LEADERS = 15


def errors(case: Case, comparison: benchzoo.Comparison) -> list[float]:
    """Of the chosen model and the ensemble, on unseen rows: RMSE, or the Brier score's root."""
    scores = [comparison.record.model(name).holdout_score for name in (comparison.best, "ensemble")]
    return scores if case.train.task == "continuous" else [*map(math.sqrt, scores)]


def main(options: Options) -> None:
    chosen, preset = cases(options.tables or ("reported",)), options.preset or "standard"
    tasks = {
        case.name: {"data": case.train.csv(), "test": case.test.csv()}
        | {"target": case.train.target, "task": case.train.mode}
        for case in chosen
    }
    out = WORK / f"accuracy-{preset}"
    # Raced, since it is the default run that is set against AutoGluon.
    result = benchzoo.benchmark(
        tasks, tuning="raced", preset=preset, models=options.models or None, out=out, overwrite=True
    )
    rows = []
    for case in chosen:
        peer = autogluon(case)["error"]
        rows.append((case.name, *(e / peer for e in errors(case, result.comparison(case.name)))))
    means = "geometric mean", *(geometric_mean(row[n] for row in rows) for n in (1, 2))
    print(markdown.table(("table", BEST, ENSEMBLE), [*rows, means]))
    columns = ["model", "mean_rank", "relative_error", "cpu_seconds", "failed", "not_run"]
    leaders = result.scopes["all"].summary[columns][:LEADERS]
    print(markdown.table(columns, leaders.itertuples(index=False)))
    print(f"The report is {out / 'report.html'}.")
