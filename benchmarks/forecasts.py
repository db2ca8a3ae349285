"""Forecasts of public series' last seasons, against the seasonal naive and AutoETS.

`--tables development` runs the series that were in view while the methods were written.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import benchzoo
from benchmarks.harness import markdown, series, sides
from benchmarks.harness.environments import python_of
from benchmarks.harness.ledger import Ledger, Measurement
from benchmarks.harness.meter import Meter
from benchmarks.harness.options import PEERS, WORK, Options
from benchmarks.harness.series import Series

COLUMNS = "prediction", "low", "high"
RATIOS = [
    ("best", "seasonal_naive"),
    ("best", "AutoETS"),
    ("ensemble", "seasonal_naive"),
    ("ensemble", "AutoETS"),
    ("smoothing", "seasonal_naive"),
    ("smoothing", "AutoETS"),
]


def _train(each: Series) -> pd.DataFrame:
    return each.frame.iloc[: -each.horizon]


def _auto_ets(ledger: Ledger, chosen: Sequence[Series]) -> dict[str, Measurement]:
    found = {s.name: saved for s in chosen if (saved := ledger.reusable(f"AutoETS {s.name}"))}
    if missing := [s for s in chosen if s.name not in found]:
        jobs = [
            {"y": _train(s)["y"].tolist(), "season": s.season, "horizon": s.horizon}
            for s in missing
        ]
        (file := WORK / "series.json").write_text(json.dumps(jobs))
        runs = sides.peer(python_of("statsforecast"), PEERS / "with_statsforecast.py", file)
        for each, run in zip(missing, runs, strict=True):
            found[each.name] = ledger.save(f"AutoETS {each.name}", run)
    return found


def _ours(each: Series, preset: str, workers: Any) -> Measurement:
    with Meter() as meter:
        result: Any = benchzoo.compare(
            _train(each),
            "y",
            time="date",
            horizon=each.horizon,
            importance_samples=0,
            preset=preset,
            scheduler=workers,
        )
        best = result.predict(interval=0.9)
    if list(pd.to_datetime(best["time"])) != list(each.frame["date"].tail(each.horizon)):
        raise RuntimeError(f"the forecasts of {each.name} are not for the dates that were cut off")
    found = {column: best[column].tolist() for column in COLUMNS}
    for model in "seasonal_naive", "ensemble", "smoothing":
        found[model] = result.predict(model=model)["prediction"].tolist()
    return meter.usage | found | {"model": result.best}


def _scores(each: Series, ours: Measurement, theirs: Measurement) -> dict[str, Any]:
    truth = each.frame["y"].tail(each.horizon).to_numpy()
    forecasts = ours | {"best": ours["prediction"], "AutoETS": theirs["prediction"]}
    row: dict[str, Any] = {"series": each.name, "steps": each.horizon, "best model": ours["model"]}
    for pair in RATIOS:
        first, second = (np.linalg.norm(truth - forecasts[name]) for name in pair)
        row[" ÷ ".join(pair)] = float(first / second)
    for side, run in ("ours", ours), ("AutoETS", theirs):
        row[f"covered: {side}"] = float(np.mean((run["low"] <= truth) & (truth <= run["high"])))
    return row | {"CPU: ours": ours["cpu"], "CPU: AutoETS": theirs["cpu"]}


def _overall(rows: pd.DataFrame) -> dict[str, Any]:
    ratios = np.exp(np.log(rows.filter(like="÷")).mean())
    covered = rows.filter(like="covered").mul(rows["steps"], axis=0).sum() / rows["steps"].sum()
    first = {"series": "all", "steps": int(rows["steps"].sum()), "best model": ""}
    return first | dict(ratios) | dict(covered) | dict(rows.filter(like="CPU").sum())


def main(options: Options) -> None:
    names = series.DEVELOPMENT if options.tables == ("development",) else options.tables
    chosen = [series.public(name) for name in names or series.REPORTED]
    ledger, preset = Ledger("forecasts", options), options.preset or "standard"
    theirs, rows = _auto_ets(ledger, chosen), []
    with benchzoo.LocalWorkers(2) as workers:
        for each in chosen:
            ours = ledger.save(f"{preset} {each.name}", _ours(each, preset, workers))
            rows.append(_scores(each, ours, theirs[each.name]))
    overall = _overall(pd.DataFrame(rows))
    verdicts = [
        markdown.at_most("RMSE ÷ the seasonal naive's", overall["best ÷ seasonal_naive"], 1),
        markdown.at_most("RMSE ÷ AutoETS's", overall["best ÷ AutoETS"], 1),
        markdown.at_least("share within the 90% intervals", overall["covered: ours"], 0.85),
        markdown.at_most("share within the 90% intervals", overall["covered: ours"], 0.95),
    ]
    print(ledger.heading(f"Forecasts with the {preset} preset"))
    print(markdown.table(markdown.VERDICT, verdicts))
    print("Ratios are of RMSEs. The last row has their geometric means, and the rest pooled.\n")
    print(markdown.table(list(overall), [list(row.values()) for row in (*rows, overall)]))
