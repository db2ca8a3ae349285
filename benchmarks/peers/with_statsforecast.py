"""AutoETS's forecasts and 90% intervals. The argument is a JSON list of series, in a file."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from statsforecast.models import AutoETS


def forecast(y: Any, season: int, horizon: int) -> dict[str, list[float]]:
    found = AutoETS(season_length=season).forecast(np.array(y, float), horizon, level=[90])
    names = {"prediction": "mean", "low": "lo-90", "high": "hi-90"}
    return {ours: found[theirs].tolist() for ours, theirs in names.items()}


def main(file: str) -> None:
    forecast(2 + np.sin(np.arange(30)), 4, 2)  # Untimed, so that it does not pay for its imports.
    for series in json.loads(Path(file).read_text()):
        start = time.process_time()
        found = forecast(**series)
        print("\nMEASURED", json.dumps(found | {"cpu": time.process_time() - start}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
