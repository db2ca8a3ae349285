"""Second derivatives of a loss in the coefficients of several outputs."""

from itertools import combinations_with_replacement

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.penalised.likelihoods import Likelihood


def information(likelihood: Likelihood, means: Array, left: Array, right: Array) -> Array:
    """Outputs × left × outputs × right, for two sets of columns and each output in `means`."""
    blocks = np.empty((len(means), len(left), len(means), len(right)))
    for first, second in combinations_with_replacement(range(len(means)), 2):
        block = (left * likelihood.curvature(means, first, second)) @ right.T
        blocks[first, :, second] = blocks[second, :, first] = block
    return blocks
