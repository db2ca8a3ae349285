"""A weighted blend of the complete models, by bagged greedy selection (Caruana et al. 2004)."""

from dataclasses import replace

import numpy as np

from benchzoo.analysis.cut_offs import CutOffs
from benchzoo.analysis.wild import tame
from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.metrics.metric import Metric
from benchzoo.record import ModelRecord, Record

REFERENCE = (
    "Caruana, Niculescu-Mizil, Crew and Ksikes (2004). Ensemble selection from libraries of "
    "models. Proceedings of the 21st International Conference on Machine Learning."
)
BAGS, STEPS = 20, 20
SMALLEST_BAG = 8
"""A bag holds half of the models, or this many. Models that tie then share the weight."""
LEAST_WEIGHT = 0.01


def greedy_weights(products: Array, bags: Array) -> Array:
    """In each bag, add with replacement the model that most lowers the blend's squared error.

    `products` holds the inner products of the models' errors, and `bags` is a bags × models mask.
    """
    counts, overlaps = np.zeros(len(products)), np.zeros(bags.shape)
    own = np.where(bags, products.diagonal(), np.inf)
    for _ in range(STEPS):
        picks = (2 * overlaps + own).argmin(axis=1)
        counts += np.bincount(picks, minlength=len(counts))
        overlaps += products[picks]
    # A member with a sliver of weight costs a fit and changes nothing.
    counts[counts < min(LEAST_WEIGHT * counts.sum(), counts.max())] = 0
    return counts / counts.sum()


def _bags(count: int, seed: int) -> Array:
    is_in = np.arange(count) < max(SMALLEST_BAG, count // 2)
    return random_stream(seed, "ensemble").permuted(np.tile(is_in, (BAGS, 1)), axis=1)


def _cross_fitted(record: Record, members: list[ModelRecord]) -> tuple[Array, Array]:
    """Predictions by weights that the rows took no part in, and the weights from all rows.

    In time, a block's weights come from the earlier blocks alone, if there are any.
    """
    plan, task = record.plan, record.task
    rows, bags = plan.tested_rows(len(plan.splits)), _bags(len(members), record.settings.seed)
    part_of = plan.block_numbers(plan.blocks(10), len(task.target))[rows]
    blended, products = np.empty_like(members[0].predictions), []
    parts = [np.flatnonzero(part_of == number) for number in np.unique(part_of)]
    for part in parts:
        target = task.target.take(rows[part])
        errors = task.outcome.errors(target, np.array([m.predictions[part] for m in members]))
        errors *= np.sqrt(target.row_weights / task.target.row_weights.mean())[:, None]
        products.append((flat := errors.reshape(len(members), -1)) @ flat.T)
    for index, part in enumerate(parts):
        later = [] if plan.is_rolling and index else products[index + 1 :]
        others = products[:index] + later or [np.eye(len(members))]
        weights = greedy_weights(np.sum(others, axis=0), bags)
        blended[part] = sum(w * m.predictions[part] for w, m in zip(weights, members, strict=True))
    return blended, greedy_weights(np.sum(products, axis=0), bags)


def blend(record: Record, metric: Metric) -> ModelRecord | None:
    if not record.contestants:
        return None
    plan, task = record.plan, record.task
    members = tame(record, metric, [model for model in record.scored if model.status == "complete"])
    blended, weights = _cross_fitted(record, members)
    cut_offs = CutOffs(task, plan)
    order = np.argsort(-weights, kind="stable")
    used = [(members[i], float(weights[i])) for i in order if weights[i]]
    held = [weight * member.holdout for member, weight in used if member.holdout is not None]
    mix = ModelRecord(
        "ensemble",
        "ensemble",
        "Bagged greedy blend of the complete models",
        REFERENCE,
        definition="",
        status="complete",
        params={member.name: weight for member, weight in used},
        scores=cut_offs.scores(blended, metric),
        predictions=blended,
        fit_seconds=sum(member.fit_seconds for member, _ in used),
        holdout=np.sum(held, axis=0) if len(held) == len(used) else None,
    )
    if (mix := cut_offs.given_to(mix)).holdout is None:
        return mix
    return replace(mix, holdout_score=record.holdout_score(mix, metric))
