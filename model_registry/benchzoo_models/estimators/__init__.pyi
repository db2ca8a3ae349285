from .probabilities import ScoreClassifier as ScoreClassifier
