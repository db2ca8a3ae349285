"""Class probabilities from additive scores: one for two classes, otherwise one per class."""

import numpy as np
from scipy.special import expit, softmax

from benchzoo_models.estimators.base import Array


def prior_logits(codes: Array, weights: Array | None = None) -> Array:
    logs = np.log(np.bincount(codes, weights))
    return logs[1:] - logs[0] if len(logs) == 2 else logs - logs.mean()


def scored_shares(logits: Array) -> Array:
    """The probabilities of the classes that have a score, from scores × rows."""
    return expit(logits) if logits.shape[-2] == 1 else softmax(logits, axis=-2)


def class_probabilities(logits: Array) -> Array:
    """Rows × classes, from scores × rows. Leading axes are kept."""
    if logits.shape[-2] == 1:
        return expit(np.concatenate([-logits, logits], axis=-2)).swapaxes(-1, -2)
    return softmax(logits, axis=-2).swapaxes(-1, -2)
