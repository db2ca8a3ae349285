"""In words, which way the prediction goes with each variable."""

import numpy as np
import pandas as pd

ONE_WAY = 0.6
"""The share of a curve's ups and downs that must be left over in one direction."""
RISES, FALLS = "rises", "falls"


def directions(dependence: pd.DataFrame, has_classes: bool) -> dict[str, str]:
    """By variable, from the partial dependence of the first model that uses it.

    Of several classes, it is that of the one whose probability moves most.
    """
    found = {}
    for variable, curves in dependence.groupby("variable", sort=False):
        swings = curves.groupby(["class", "model"])["prediction"].agg(np.ptp)
        label = swings.groupby("class").mean().idxmax()
        by_model = curves[curves["class"] == label].groupby("model", sort=False)
        if shapes := [shape for _, own in by_model if (shape := _shape(own))]:
            shape = "differs by model" if {RISES, FALLS} <= {*shapes} else shapes[0]
            found[variable] = f"P({label}) " * has_classes + shape
    return found


def _shape(curve: pd.DataFrame) -> str:
    y, levels = curve["prediction"].to_numpy(float), curve["level"].tolist()
    if (travel := np.abs(np.diff(y)).sum()) <= 1e-10 * np.abs(y).max():
        return ""
    if any(levels):
        levels = [level.removesuffix("T00:00:00") for level in levels]
        return f"highest for {levels[y.argmax()]}, lowest for {levels[y.argmin()]}"
    if abs(y[-1] - y[0]) >= ONE_WAY * travel:
        return RISES if y[-1] > y[0] else FALLS
    hump, dip = 2 * y.max() - y[0] - y[-1], y[0] + y[-1] - 2 * y.min()
    if max(hump, dip) < ONE_WAY * travel:
        return "goes up and down"
    return f"{RISES}, then {FALLS}" if hump > dip else f"{FALLS}, then {RISES}"
