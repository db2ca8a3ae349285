"""Whether predictions of held-out rows are off by enough for the verdict to say so."""

from benchzoo.analysis.assessed import Assessed
from benchzoo.analysis.performance import measured
from benchzoo.common.notes import Note
from benchzoo.common.text import figure
from benchzoo.metrics.measures import CALIBRATION_NAMES

TOLERATED_SLOPES = 0.7, 1.4


def miscalibration(own: Assessed, seed: int, rows: str) -> list[Note]:
    """A fault must be both clear of chance and large. `rows` names them, as in "On the holdout"."""
    measures = [
        measure
        for measure in own.outcome.measures()
        if measure.metric.name.partition(":")[0] in CALIBRATION_NAMES
    ]
    by_class: dict[str, dict[str, tuple[float, ...]]] = {}
    for name, *numbers in measured(own, measures, seed):
        name, _, label = name.partition(":")
        by_class.setdefault(label, {})[name] = tuple(numbers)
    faults = [
        f"{f'{own.outcome.measured_for} {label}, ' * bool(label)}{fault}"
        for label, found in by_class.items()
        for fault in _faults(own, found, strictness=1 + 0.3 * (len(by_class) > 1))
    ]
    message = f"{rows}, {own.model} is poorly calibrated: {'; '.join(faults[:3])}."
    return [Note("miscalibrated", None, message)] * bool(faults)


def _faults(own: Assessed, found: dict[str, tuple[float, ...]], strictness: float) -> list[str]:
    """Many classes give many chances of a false alarm, so `strictness` widens their intervals."""

    def is_clear_of(ideal: float, value: float, low: float, high: float, *_: float) -> bool:
        return abs(value - ideal) > strictness * (high - low) / 2

    faults, values = [], {name: numbers[0] for name, numbers in found.items()}
    is_off = is_clear_of(0, *found["calibration_intercept"])
    if is_off and own.outcome.misjudged(own.once.target, values):
        observed, expected = (own.outcome.mean_words(values[n]) for n in ("observed", "expected"))
        faults.append(f"it predicts {expected} on average, where {observed} was observed")
    slope, low, high, _ = found["calibration_slope"]
    if is_clear_of(1, slope, low, high) and not TOLERATED_SLOPES[0] <= slope <= TOLERATED_SLOPES[1]:
        faults.append(
            f"its predictions are too {'extreme' if slope < 1 else 'timid'}, with a calibration "
            f"slope of {figure(slope, 2)} (95% interval {figure(low, 2)} to {figure(high, 2)})"
        )
    return faults
