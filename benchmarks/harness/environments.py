"""Virtual environments for the peers, whose requirements clash with benchzoo's."""

import subprocess
import sys
import venv
from pathlib import Path

from benchmarks.harness.options import WORK

REQUIREMENTS = {
    "pycaret": ("pycaret==3.3.2", "six"),  # It refuses any Python after 3.11.
    "flaml": ("flaml[automl]==2.8.0",),
    "tree_sums": (
        "catboost==1.2.10",
        "interpret-core==0.7.8",
        "stochtree==0.4.5",
        "pandas",
        "scikit-learn",
    ),
    "sksurv": ("scikit-survival==0.28.0",),
    "statsforecast": ("statsforecast==2.0.3",),
    "autogluon": ("autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3", "torch==2.13.0"),
}


def python_of(peer: str) -> Path:
    """The interpreter of the peer's environment, which is made if it is missing."""
    folder, wanted = WORK / f"venv-{peer}", " ".join(REQUIREMENTS[peer])
    python, receipt = folder / "bin" / "python", folder / "installed.txt"
    if not receipt.exists() or receipt.read_text() != wanted:
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        install = [str(python), "-m", "pip", "install", "--quiet"]
        subprocess.run([*install, *REQUIREMENTS[peer]], check=True, stdout=sys.stderr)
        receipt.write_text(wanted)
    return python
