"""Probabilities for a classifier that takes a data frame, which `ScoreClassifier` does not."""

from sklearn.calibration import CalibratedClassifierCV


class CalibratedTableClassifier(CalibratedClassifierCV):
    # scikit-learn would weigh the calibration, and fit a Pipeline without the weights.
    takes_weights = False
