"""BISCWIT's protocol on 100 simulated people: the items it recovers, and its CPU time against R."""

import json
from statistics import mean
from typing import Any

import numpy as np

from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger, Measurement
from benchmarks.harness.meter import Meter
from benchmarks.harness.options import PEERS, Options
from benchmarks.harness.tables import Table, diaries

PEOPLE, ROWS, ITEMS = 100, 60, 40
PEOPLE_IN_R = 10
WAYS_IN_R = {
    "each_count": "R, `bestScales` for each window and number of items",
    "each_window": "R, `bestScales` once for each window",
}
PROTOCOL = {"models": "biscwit", "by": "person", "time": "time", "drop": "time", "preset": "full"}
WINDOWS = {"assess": 5, "skip": 1, "metric": "correlation", "holdout": 0.25}


def _r(table: Table, ledger: Ledger) -> dict[str, Measurement]:
    found = {way: saved for way in WAYS_IN_R if (saved := ledger.reusable(f"R {way}"))}
    if len(found) < len(WAYS_IN_R):
        script = PEERS / "biscwit.R", PEERS / "timing.R", table.csv(), PEOPLE_IN_R
        found = {m["way"]: ledger.save(f"R {m['way']}", m) for m in sides.peer("Rscript", *script)}
    return found


def _recovery(study: Any, true_items: dict[str, set[str]]) -> list[tuple[str, float, float]]:
    """Shares of the true items, beside what as many items drawn at random would hold."""
    among_top, among_chosen, counts = [], [], []
    for person, true in true_items.items():
        weights = study.comparison(unit=person).coefficients.set_index("variable")["standardised"]
        among_top.append(len(true & set(weights.abs().nlargest(3).index)) / 3)
        among_chosen.append(len(true & set(weights.index)) / 3)
        counts.append(len(weights))
    return [
        ("among the three largest weights", mean(among_top), 3 / ITEMS),
        ("among the chosen items", mean(among_chosen), mean(counts) / ITEMS),
    ]


def _agrees(comparison: Any, theirs: dict[str, Any]) -> bool:
    params = json.loads(comparison.leaderboard.set_index("model").loc["biscwit", "params"])
    return params["n_items"] == theirs["n_items"] and np.allclose(
        comparison.holdout["biscwit"], theirs["probability"], rtol=0, atol=1e-4
    )


def main(options: Options) -> None:
    ledger, (table, true_items) = Ledger("biscwit", options), diaries(PEOPLE, ROWS, ITEMS)
    in_r = _r(table, ledger)
    with sides.warm_workers(["biscwit"], table.task) as workers, Meter() as meter:
        study = sides.compare(table, workers, **PROTOCOL, **WINDOWS)
    ours = ledger.save("benchzoo", meter.usage)

    rows, savings = [("benchzoo", PEOPLE, markdown.usage(ours), ours["cpu"], "", "")], {}
    for way, theirs in in_r.items():
        people = theirs["people"]
        cpu = theirs["cpu"] * PEOPLE / len(people)
        savings[way] = cpu / ours["cpu"]
        same = sum(_agrees(study.comparison(unit=person), people[person]) for person in people)
        figures = markdown.usage(theirs), cpu, f"{savings[way]:.1f}", f"{same} of {len(people)}"
        rows.append((WAYS_IN_R[way], len(people), *figures))
    recovery = _recovery(study, true_items)
    _, share, chance = recovery[0]
    verdicts = [
        markdown.at_least("R's CPU (first way, extrapolated) ÷ ours", savings["each_count"], 10),
        markdown.at_least("true items among the three largest weights ÷ chance", share / chance, 3),
    ]
    print(ledger.heading(f"BISCWIT on {PEOPLE} people × {ROWS} rows × {ITEMS} items"))
    print(markdown.table(markdown.VERDICT, verdicts))
    header = "side", "people", "CPU / wall / MB", f"CPU for {PEOPLE}", "CPU saving"
    print(markdown.table((*header, "same number of items and holdout predictions"), rows))
    print(markdown.table(("share of the true items", "found", "by chance"), recovery))
