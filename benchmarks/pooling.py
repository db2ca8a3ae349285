"""Which approach --pooled prefers, on simulated people who are alike or who differ.

Also, on noise: how much the choice among many feature sets flatters a unit's estimate.
"""

import argparse
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

import benchzoo
from benchmarks.harness import markdown
from benchzoo.record import APPROACHES, CENTRED, PERSONAL, POOLED

SLOPES = np.array([0.6, -0.4, 0.3, 0, 0, 0])
SPREADS = {"alike": (0.0, 0.0), "means differ": (1.5, 0.0), "slopes differ": (1.5, 0.6)}
"""Standard deviations, across people, of their means and of their slopes. The noise's is 1."""
EXPECTED = dict(zip(SPREADS, (POOLED, CENTRED, PERSONAL), strict=True))
DESIGNS: dict[str, dict[str, Any]] = {
    "k-fold": {"drop": "t"},
    "k-fold, holdout": {"drop": "t", "holdout": 0.25},
    "in time": {"time": "t", "drop": "t"},
    "in time, holdout": {"time": "t", "drop": "t", "holdout": 0.25},
}
LIGHT: dict[str, Any] = {"by": "person", "preset": "quick", "importance_samples": 0}
SETS = 10


def people(world: str, count: int, seed: int) -> pd.DataFrame:
    """Each has 40 to 70 rows."""
    rng, (of_means, of_slopes), parts = np.random.default_rng(seed), SPREADS[world], []
    for person in range(count):
        X = rng.normal(size=(rows := rng.integers(40, 71), len(SLOPES)))
        slopes = SLOPES + of_slopes * rng.normal(size=len(SLOPES))
        y = of_means * rng.normal() + X @ slopes + rng.normal(size=rows)
        own = pd.DataFrame(X + of_means * rng.normal(size=len(SLOPES))).add_prefix("x")
        parts.append(own.assign(y=y, person=f"p{person}", t=np.arange(rows)))
    return pd.concat(parts, ignore_index=True)


def _preferences(workers: Any, seeds: range, count: int) -> None:
    rows = []
    for world, expected in EXPECTED.items():
        for design, options in DESIGNS.items():
            options = (
                LIGHT | options | {"models": "ols,ridge", "pooled": True, "scheduler": workers}
            )
            found = [
                benchzoo.compare(people(world, count, seed), "y", **options).standings[0]
                for seed in seeds
            ]
            bests = Counter(standing.best for standing in found)
            shares = np.mean([[s.better, s.clearly_better] for s in found], axis=0) / count
            counts = (bests[approach] for approach in APPROACHES)
            rows.append((world, design, expected, *counts, *(f"{s:.0%}" for s in shares)))
    print(f"## The best approach, in {len(seeds)} studies of {count} people\n")
    header = "people", "design", "right answer", *APPROACHES, "personal better", "clearly"
    print(markdown.table(header, rows))


def _flattery(workers: Any, seed: int, count: int) -> None:
    rng, rows = np.random.default_rng(seed), []
    frame = pd.DataFrame(rng.normal(size=(50 * count, 2 * SETS))).add_prefix("x")
    frame = frame.assign(y=rng.normal(size=len(frame)), t=np.arange(len(frame)))
    frame["person"] = frame["t"] // 50
    sets = {f"set{n}": [f"x{2 * n}", f"x{2 * n + 1}"] for n in range(SETS)}
    for design in ("k-fold", "in time"):
        options = LIGHT | DESIGNS[design] | {"models": "ols,ridge", "scheduler": workers}
        study = benchzoo.compare(frame, "y", feature_set=sets, **options)
        alone = {
            name: benchzoo.compare(frame, "y", feature_set={name: own}, **options)
            for name, own in sets.items()
        }
        found = {
            "the model only": [alone[s].comparison(unit=unit) for _, unit, s in study.chosen],
            "the feature set too": list(study.chosen.values()),
        }
        for what, comparisons in found.items():
            estimates = [comparison.estimate for comparison in comparisons]
            gains = [1 - e.value / e.baselines["baseline"] for e in estimates]
            error, wins = (
                np.std(gains) / np.sqrt(count),
                sum(bool(e.beats_baseline) for e in estimates),
            )
            rows.append((design, what, f"{np.mean(gains):+.1%} ± {error:.1%}", wins))
    print(f"## Noise: {count} people, each with the best of {SETS} feature sets\n")
    header = "design", "the estimate allows for", "RMSE below the mean's", "beat the baseline"
    print(markdown.table(header, rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--first-seed", type=int, default=100, help="those below 100 are for trials"
    )
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--people", type=int, default=20)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    with benchzoo.LocalWorkers(1) as workers:
        _preferences(workers, seeds, given.people)
        _flattery(workers, given.first_seed, 3 * given.people)


if __name__ == "__main__":
    main()
