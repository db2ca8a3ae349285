"""Least squares and logistic regression on a greedily chosen subset of the columns."""
