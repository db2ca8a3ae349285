"""The benchmarks reach into the package, so a change there can break one that is seldom run."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_benchmark_imports():
    names = [path.stem for path in (ROOT / "benchmarks").glob("[a-z]*.py")]
    code = "\n".join(f"import benchmarks.{name}" for name in names)
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert names
    assert done.returncode == 0, done.stderr
