"""The command line's switches, and where the benchmarks keep their files."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / "benchmarks" / "peers"
WORK = ROOT / "benchmarks" / ".work"


@dataclass(frozen=True)
class Options:
    reuse_peers: bool = False
    tables: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    preset: str | None = None
