"""The last rows of an equation, from the scores to the prediction."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.outcomes.links import Link
from benchzoo.outcomes.outcome import Outcome
from benchzoo.prediction.equation.sheet import cell, held, literal, quoted

LOGISTIC = "1/(1+EXP(0-{}))"
INVERSES = {"identity": "{}", "log": "EXP({})", "logit": LOGISTIC}
RISKS = {"cloglog": "1-EXP(0-EXP({}))", "log_odds": LOGISTIC, "probit": "NORMSDIST({})"}
SUMMED = "the sum of coefficient × value over the rows above"
Row = dict[str, str]


class Response(NamedTuple):
    link: Link
    limits: tuple[float, float]
    offsets: Array
    """Under a parallel link, what each output adds to the one score."""
    remark: str
    """It goes with each score."""


def _row(name: str, term: str, formula: str, label: str = "", note: str = "") -> Row:
    return {"name": name, "term": term, "class": label, "formula": formula, "note": note}


def result_rows(outcome: Outcome, response: Response) -> list[Row]:
    writers = dict.fromkeys(INVERSES, _of_one) | dict.fromkeys(RISKS, _of_times)
    writers |= {"softmax": _of_many, "cumulative": _of_levels}
    rows, value = writers[response.link.name](outcome, response)
    term = f"the prediction of {outcome.name}"
    return [*rows, _row("prediction", term, value, note=outcome.decision_rule)]


def _of_one(outcome: Outcome, response: Response) -> tuple[list[Row], str]:
    (label,), value = outcome.output_labels, INVERSES[response.link.name].format("score")
    value, rows = held(value, *response.limits), [_row("score", SUMMED, "", label, response.remark)]
    if exposure := outcome.companions.get("exposure"):
        rows.append(_row("rate", f"the expected count{outcome.per_unit}", value))
        return rows, f"rate*{cell(exposure)}/{literal(outcome.exposure_unit)}"
    if outcome.cut_off is None:
        return rows, value
    rows.append(_row("probability", f"the probability of {label}", value, label))
    no, yes = map(quoted, outcome.classes)
    return rows, f"IF(probability>={literal(outcome.cut_off)},{yes},{no})"


def _shifted(inverse: str, offset: float) -> str:
    """Before the first event the risk is 0 for all, and an infinite offset says so."""
    if np.isinf(offset):
        return str(int(offset > 0))
    return inverse.format(f"(score+{literal(offset)})")


def _of_times(outcome: Outcome, response: Response) -> tuple[list[Row], str]:
    names = list(outcome.table(response.offsets[None]))[1:]
    rows = [_row("score", SUMMED, "", note=response.remark)]
    for number, (name, offset) in enumerate(zip(names, response.offsets, strict=False), 1):
        term, formula = name.replace("risk_", "the risk by "), RISKS[response.link.name]
        rows.append(_row(f"risk_{number}", term, _shifted(formula, offset)))
    return rows, "risk_1"


def _of_levels(outcome: Outcome, response: Response) -> tuple[list[Row], str]:
    labels, rows = outcome.output_labels, [_row("score", SUMMED, "", note=response.remark)]
    for k, (label, offset) in enumerate(zip(labels[1:], response.offsets, strict=True), 2):
        term = f"the probability of {label} or higher"
        rows.append(_row(f"reaches_{k}", term, _shifted(LOGISTIC, offset)))
    tails = ["1", *(row["name"] for row in rows[1:]), "0"]
    return _with_decision(outcome, rows, [f"{a}-{b}" for a, b in pairwise(tails)])


def _of_many(outcome: Outcome, response: Response) -> tuple[list[Row], str]:
    """The largest score is taken off each, so that no exponential overflows."""
    labels = outcome.output_labels
    note, term = f"The log odds against {labels[0]}. {response.remark}", f"{SUMMED} of this class"
    rows = [_row(f"score_{k}", term, "", label, note) for k, label in enumerate(labels[1:], 2)]
    scores = ["0", *(row["name"] for row in rows)]
    rows.append(_row("top", "(the largest score)", f"MAX({','.join(scores)})"))
    rows.append(_row("total", "(for the probabilities)", "+".join(f"EXP({s}-top)" for s in scores)))
    return _with_decision(outcome, rows, [f"EXP({score}-top)/total" for score in scores])


def _with_decision(outcome: Outcome, rows: list[Row], shares: list[str]) -> tuple[list[Row], str]:
    """Adds each class's probability. The prediction is the first class that passes its test."""
    labels, names = outcome.output_labels, [f"probability_{k + 1}" for k in range(len(shares))]
    for name, label, share in zip(names, labels, shares, strict=True):
        rows.append(_row(name, f"the probability of {label}", share, label))
    if outcome.gives_median:
        tests = [f"{'+'.join(names[: k + 1])}>=0.5" for k in range(len(names))]
    else:
        priors = [f"/{literal(prior)}" for prior in outcome.priors] or [""] * len(names)
        merits = [name + prior for name, prior in zip(names, priors, strict=True)]
        rows.append(_row("best", "(for the prediction)", f"MAX({','.join(merits)})"))
        tests = [f"{merit}=best" for merit in merits]
    value = quoted(labels[-1])
    for test, label in zip(tests[-2::-1], labels[-2::-1], strict=True):
        value = f"IF({test},{quoted(label)},{value})"
    return rows, value
