"""Linear models with a penalty on their coefficients, and the solver that they share."""
