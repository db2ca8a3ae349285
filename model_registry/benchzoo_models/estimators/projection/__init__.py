"""Regression on a few linear combinations of the columns."""
