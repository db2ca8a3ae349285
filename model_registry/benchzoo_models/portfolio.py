"""What was learned of the built-in models on public tables: candidates, headroom and cost.

`python -m benchmarks.learn_portfolio` writes portfolio.json. The idea is that of Salinas and
Erickson's (2024) TabRepo. A candidate is stored as positions from 0 to 1 along each parameter's
range, since the ranges follow the table's shape.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchzoo_models.model import Model, Params, Shape

FILE = Path(__file__).with_suffix(".json")
SMALL_TABLE = 500
LINEAR_FROM = 20_000
"""Rows from which no fit is taken to grow more slowly than the table."""
SQUARE_FROM = 200
"""Beyond this many rows and columns both, solving a linear system outweighs reading the table."""


def group_of(shape: Shape) -> str:
    return f"{'small' if shape.rows < SMALL_TABLE else 'large'} {shape.task}"


def params_at(space: Mapping[str, Any], positions: Mapping[str, float]) -> Params:
    return {name: _value_at(space[name], at) for name, at in positions.items() if name in space}


def _value_at(distribution: Any, position: float) -> Any:
    if hasattr(distribution, "choices"):
        return distribution.choices[int(position * (len(distribution.choices) - 1e-9))]
    low, high, step = distribution.low, distribution.high, distribution.step
    value = low * (high / low) ** position if distribution.log else low + (high - low) * position
    # Four digits, so that the settings in a report can be typed in again.
    value = low + step * round((value - low) / step) if step else float(f"{value:.4g}")
    return min(max(value, low), high)


def cost_terms(shape: Shape) -> list[float]:
    """The logarithm of a fit's milliseconds is linear in these."""
    rows, columns = math.log(shape.rows / 1000), math.log(shape.columns / 10)
    classes = math.log(max(shape.classes, 2) - 1)
    square = max(math.log(min(shape.rows, shape.columns) / SQUARE_FROM), 0)
    sizes = rows, max(rows, 0), columns, max(columns - 2, 0)
    return [1, *sizes, bool(shape.classes), classes, square]


def _cost(weights: list[float], shape: Shape) -> float:
    terms = cost_terms(replace(shape, rows=min(shape.rows, LINEAR_FROM)))
    beyond = max(1, shape.rows / LINEAR_FROM) ** max(1, weights[1] + weights[2])
    return beyond * math.exp(sum(w * term for w, term in zip(weights, terms, strict=True)))


def _candidates(model: Model, learned: dict[str, Any], shape: Shape) -> list[Params]:
    """The first of the positions is empty, and so stands for the declared defaults."""
    space, declared = model.space_for(shape), model.defaults_for(shape)
    order = learned["order"].get(group_of(shape), [0])
    return [declared | params_at(space, learned["positions"][index]) for index in order]


def _headroom(by_task: dict[str, float], shape: Shape) -> float:
    return by_task.get(shape.task, math.inf)


@cache
def _learned() -> dict[str, Any]:
    return json.loads(FILE.read_text())


def with_portfolio(model: Model) -> Model:
    if (learned := _learned().get(model.name)) is None:
        return model
    return replace(
        model,
        defaults=lambda shape: _candidates(model, learned, shape)[0],
        portfolio=lambda shape: _candidates(model, learned, shape)[1:],
        headroom=partial(_headroom, learned["headroom"]),
        cost=partial(_cost, learned["cost"]),
    )
