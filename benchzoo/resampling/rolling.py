"""Rolling origin: train on the past, assess on what follows."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.resampling.plan import Resampling, Split
from benchzoo.settings import Settings
from benchzoo.task.task import Task

SET_SIZE = HORIZON_WINDOWS = 10
MAX_WINDOWS = 5000
MAX_TRAINING_CELLS = 50_000_000


def windows(
    times: Array, initial: int, assess: int, skip: int, gap: int = 0, width: int | None = None
) -> list[tuple[int, int, int, int]]:
    """(train start, train stop, test start, test stop) over sorted times.

    A boundary that would part equal times moves on to the end of them.
    """

    def boundary(position: int) -> int:
        if not 0 < position <= len(times):
            return position
        return int(np.searchsorted(times, times[position - 1], "right"))

    found, stop = [], boundary(initial)
    while (end := boundary((start := boundary(stop + gap)) + assess)) <= len(times):
        first = 0 if width is None else int(np.searchsorted(times, times[max(0, stop - width)]))
        found.append((first, stop, start, end))
        stop = boundary(stop + skip + 1)
    return found


def rolling_plan(task: Task, settings: Settings) -> Resampling:
    assert task.timeline is not None
    times, label_times = task.timeline.moments, task.timeline.label_moments

    def known_by(rows: Array, moment: float) -> Array:
        return rows[label_times[rows] <= moment]

    n = task.n_rows
    if settings.holdout:
        n = int(np.searchsorted(times, times[min(n - 1, int(n * (1 - settings.holdout) + 1e-9))]))
    rows, holdout = np.arange(n), np.arange(n, len(times)) if n < len(times) else None
    if holdout is not None:
        rows = known_by(rows[: max(0, n - settings.gap)], times[n])
    if task.history and task.history.horizon:
        layout = _by_origin(times[rows], task.rows[rows], task.history.stride, settings)
    else:
        layout = _layout(times[rows], settings)
    splits = [
        Split(known_by(rows[first:stop], times[rows[start]]), rows[start:end])
        for first, stop, start, end in layout
    ]
    if min(len(split.train) for split in splits) < 2:
        raise InputError(
            "too few rows: the first training set has no outcomes yet; raise --initial"
        )
    # Each set of about ten origins spreads over the whole period, and so do its first few.
    n_sets = ceil(len(splits) / SET_SIZE)
    sets = [_spread(np.arange(first, len(splits), n_sets)) for first in range(n_sets)]
    order = np.concatenate(sets)
    return Resampling(
        [splits[number] for number in order],
        np.cumsum([len(numbers) for numbers in sets]).tolist(),
        order,
        rows,
        holdout,
        rows[:0],
        "rolling",
        _described(splits, rows, task, settings),
    )


def _spread(numbers: Array) -> Array:
    golden = (np.arange(len(numbers))[::-1] * 0.618034) % 1
    return numbers[np.argsort(golden, kind="stable")]


def _default_assess(rows: int, most_windows: int) -> int:
    """Rounded down where it can be, since the rows left over are the most recent ones."""
    size = max(5, rows // most_windows)
    return size if rows // size <= most_windows else size + 1


def _by_origin(
    times: Array, origins: Array, stride: int, settings: Settings
) -> list[tuple[int, int, int, int]]:
    """The options count the table's rows, each of which is an origin of several forecasts.

    By default the first half trains, since its last outcomes are known only a horizon later.
    """
    starts = np.flatnonzero(np.r_[True, np.diff(origins) != 0])
    count, gap, window = len(starts), ceil(settings.gap / stride), settings.window
    window = window if isinstance(window, bool) else max(2, window // stride)
    initial = ceil(settings.initial / stride) if settings.initial else None
    assess = settings.assess or max(1, (count - gap - (initial or count // 2)) // HORIZON_WINDOWS)
    if not initial and isinstance(window, bool):
        initial = count // 2 + (count - count // 2 - gap) % assess  # The last origins are assessed.
    own = replace(settings, initial=initial, assess=assess, gap=gap, window=window)
    places = np.r_[starts, len(times)]
    return [tuple(places[list(ends)].tolist()) for ends in _layout(times[starts], own)]


def _layout(times: Array, settings: Settings) -> list[tuple[int, int, int, int]]:
    n, sized = len(times), None if isinstance(settings.window, bool) else settings.window
    initial = settings.initial or sized or ceil(n / 3)
    assess = settings.assess or _default_assess(n - initial - settings.gap, settings.effort.windows)
    skip = assess - 1 if settings.skip is None else settings.skip
    width = (sized or initial) if settings.window else None
    count = (n - initial - assess - settings.gap) // (skip + 1) + 1
    if count > MAX_WINDOWS or count * (width or n) > MAX_TRAINING_CELLS:
        raise InputError(f"these options give {count:,} windows, which is too many; raise --skip")
    layout = windows(times, initial, assess, skip, settings.gap, width)
    if not layout:
        raise InputError(
            f"too few rows: {n:,} at {counted(len(np.unique(times)), 'time')} do not hold "
            f"{initial:,} to train on and a later window of {assess:,}"
        )
    return layout


def _described(splits: list[Split], rows: Array, task: Task, settings: Settings) -> str:
    """By the splits themselves: equal times and leads make them differ from the options."""

    def span(sizes: Any) -> str:
        return f"{min(sizes):,} to " * int(min(sizes) < max(sizes)) + f"{max(sizes):,}"

    assert task.history and task.timeline
    noun, stride = "origin" if settings.horizon else "row", task.history.stride
    numbers = (
        np.cumsum(np.r_[0, np.diff(task.rows) != 0])
        if settings.horizon
        else np.arange(len(task.rows))
    )
    sizes, trained = (
        [len(np.unique(numbers[getattr(split, side)])) for split in splits]
        for side in ("test", "train")
    )
    parts = [f"{counted(len(splits), 'window')} of {span(sizes)} {noun}{'s' * (max(sizes) > 1)}"]
    parts += [f"{span(np.diff([numbers[s.test[0]] for s in splits]))} apart"] if splits[1:] else []
    if settings.horizon:
        parts[1:] = [f"with an origin every {stride} steps"] * (stride > 1)
        parts += [
            f"forecast {'1 to ' * (settings.horizon > 1)}{counted(settings.horizon, 'step')} ahead"
        ]
    parts += ["on each series’ own clock"] * (task.timeline.progress is not None)
    parts += [f"after a gap of {counted(settings.gap, 'row')}"] * bool(settings.gap)
    training = f"grows from {trained[0]:,} {noun}s"
    if settings.window:
        training = f"slides, {span(trained)} {noun}s long"
    left = int(numbers[rows[-1]] - numbers[splits[-1].test[-1]])
    rest = f"; the last {counted(left, noun)} did not fill a window" * bool(left)
    return f"rolling-origin validation ({', '.join(parts)}; the training set {training}{rest})"
