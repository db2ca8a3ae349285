"""Linear models whose shrinkage is learned from a prior on the coefficients."""
