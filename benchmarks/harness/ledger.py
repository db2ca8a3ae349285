"""A benchmark's measurements, saved as each one finishes, and the heading that describes them."""

import json
import os
import sys
from datetime import datetime
from typing import Any

from benchmarks.harness.options import WORK, Options

Measurement = dict[str, Any]


class Ledger:
    """One line of .work/NAME.jsonl for each measurement; a key's latest line holds."""

    def __init__(self, name: str, options: Options) -> None:
        self._file, self._options = WORK / f"{name}.jsonl", options
        lines = self._file.read_text().splitlines() if self._file.exists() else []
        self._earlier = {saved["key"]: saved for saved in map(json.loads, lines)}
        self._reused: list[str] = []
        self._load = os.getloadavg()[0]

    def save(self, key: str, measurement: Measurement) -> Measurement:
        line = json.dumps({"key": key, "when": f"{datetime.now():%Y-%m-%d %H:%M}"} | measurement)
        with self._file.open("a") as file:
            print(line, file=file)
        print(f"{key}: {measurement['cpu']:.2f} s of CPU", file=sys.stderr, flush=True)
        return measurement

    def reusable(self, key: str) -> Measurement | None:
        """A peer's earlier measurement, if --reuse-peers allows it."""
        if not self._options.reuse_peers or key not in self._earlier:
            return None
        self._reused.append(self._earlier[key]["when"])
        return self._earlier[key]

    def heading(self, title: str) -> str:
        lines = [
            f"## {title}\n",
            f"{datetime.now():%Y-%m-%d %H:%M}; {os.cpu_count()} cores; load average "
            f"{self._load:.1f} at the start and {os.getloadavg()[0]:.1f} at the end. "
            "Times are in seconds.",
        ]
        if self._reused:
            lines.append(
                f"**Not all measured in this run:** {len(self._reused)} of the other side's "
                f"figures are reused, the oldest from {min(self._reused)}."
            )
        if self._options.models:
            lines.append(f"**A trial, with only these models:** {', '.join(self._options.models)}.")
        return "\n".join(lines) + "\n"
