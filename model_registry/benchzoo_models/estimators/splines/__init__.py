"""MARS, additive models, componentwise boosting and projection pursuit."""
