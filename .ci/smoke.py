"""Run an installed benchzoo in the current folder, as a user would. It takes --at-floors."""

import json
import pickle
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
from packaging.requirements import Requirement
from packaging.version import Version
from sklearn.linear_model import LinearRegression

import benchzoo

CHECKOUT = Path(__file__).resolve().parent.parent
# The timeout is long because CI runs this on a busy machine.
LIGHT = "--folds 3 --repeats 1 --candidates 1 --importance-samples 10 --jobs 1 --fit-timeout 600"
OPTIONAL = {"cubist", "tabicl", "tabpfn"}


def check_floors() -> None:
    """A floor that another dependency overrules is never tested."""
    for needed in map(Requirement, metadata.requires("benchzoo")):
        if needed.marker is None:
            (floor,) = needed.specifier
            found = metadata.version({"xgboost": "xgboost-cpu"}.get(needed.name, needed.name))
            assert Version(found) == Version(floor.version), f"{needed}, but {found} is installed"


def command(line: str) -> None:
    program = Path(sys.executable).with_name("benchzoo")
    done = subprocess.run([program, *line.split()], capture_output=True, text=True)
    said = f"benchzoo {line}\n{done.stdout}{done.stderr}"
    assert done.returncode == 0 and "Warning:" not in done.stderr, said


def compare(name: str, table: pd.DataFrame, options: str) -> None:
    # Such a file needs all of the libraries that read text.
    table.to_csv(f"{name}.csv.gz", index=False, sep=";", encoding="cp1252")
    command(f"compare {name}.csv.gz --out {name} {options} {LIGHT}")
    board = pd.read_csv(f"{name}/leaderboard.csv").query("model not in @OPTIONAL")
    unfitted = board[~board["status"].isin(["complete", "stopped"])]
    assert unfitted.empty, unfitted[["model", "status", "reason"]].to_string()
    assert json.loads(Path(name, "summary.json").read_text())["beats_baseline"]
    print(f"{name}: {len(board)} models ran")


def main() -> None:
    assert not Path(benchzoo.__file__).is_relative_to(CHECKOUT / "benchzoo"), "not installed"
    if "--at-floors" in sys.argv:
        check_floors()
    concrete = pd.read_csv(CHECKOUT / "examples/concrete.csv").sample(150, random_state=0)
    penguins = pd.read_csv(CHECKOUT / "examples/penguins.csv")[::3].replace("Dream", "Rêve")
    compare("concrete", concrete, "--target compressive_strength --no-report")
    compare("penguins", penguins, "--target sex")
    page = Path("penguins/report.html").read_text("utf-8")
    assert "<svg" in page and "Rêve" in page

    recipes = "knn_impute+yeo_johnson+pca,iterative_impute+quantile,smote"
    compare("recipes", penguins, f"--target species --models lda --no-report --recipes {recipes}")

    X, y = concrete.iloc[:, :-1], concrete.iloc[:, -1]
    expected = LinearRegression().fit(X, y).predict(X)
    command("predict concrete concrete.csv.gz --model ols --out predictions.csv")
    np.testing.assert_allclose(pd.read_csv("predictions.csv")["prediction"], expected, rtol=1e-6)
    exported = benchzoo.load("concrete").export("ols.pkl", "ols")
    np.testing.assert_allclose(pickle.loads(exported.read_bytes()).predict(X), expected, rtol=1e-6)
    print("The smoke test passed.")


if __name__ == "__main__":
    main()
