"""Phrases that the verdict, the captions and the methods share."""

from typing import Any

from benchzoo.common.text import duration, figure, listed, number
from benchzoo.metrics.metric import Metric

RULES = {
    "iqr": "its mean is no worse than the {edge} quartile of the best model’s scores{skew}",
    "overlap": "its interquartile range overlaps that of the model with the best {edge} quartile",
    "ttest": "the corrected paired test cannot tell it from the best",
}


BOXES = (
    "Sorted by mean importance (diamond). Each box and its whiskers end at the quartiles, with a "
    "line at the median; the thin line spans 95% of the samples. Filled boxes are relevant "
    "variables."
)


def ordinal(rank: int) -> str:
    endings = {} if rank % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{rank}{endings.get(rank % 10, 'th')}"


def rule(name: str, metric: Metric, may_be_skewed: bool = True) -> str:
    """Completes "A model is retained when"."""
    skew = (
        " (or, where a few bad resamples pull the best mean to that quartile, within a third of "
        "their standard deviation of that mean)"
    )
    edge = "first" if metric.greater_is_better else "third"
    return RULES[name].format(edge=edge, skew=skew * may_be_skewed)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def score_axis(metric: Metric, prefix: str = "") -> str:
    better = "higher" if metric.greater_is_better else "lower"
    return capital(f"{prefix}{metric.label} ({better} is better)")


def mean_of(metric: Metric) -> str:
    return f"{'Fisher-averaged' if metric.fisher else 'mean'} {metric.label}"


def signed(value: float, digits: int = 3) -> str:
    return ("+" if value > 0 else "") + figure(value, digits)


def fit_time(seconds: float) -> str:
    return f"{number(1000 * seconds, 2)} ms" if seconds < 1 else duration(seconds)


def settings(params: dict[str, Any]) -> str:
    shown = {name: f"{v:.4g}" if isinstance(v, float) else str(v) for name, v in params.items()}
    return ", ".join(f"{name} = {value}" for name, value in shown.items())


def term(variable: str, level: str = "", label: str = "") -> str:
    """With the level or the part of a date, and the class, where it has them."""
    return variable + f": {level}" * bool(level) + f" → {label}" * bool(label)


def blend(weights: dict[str, float]) -> str:
    return listed([f"{name} ({weight:.0%})" for name, weight in weights.items()])


def first_of(shown: int, total: int, what: str) -> str:
    """A caption's sentence, where a figure shows only part."""
    return f" Shown are {shown:,} of {total:,} {what}." if shown < total else ""
