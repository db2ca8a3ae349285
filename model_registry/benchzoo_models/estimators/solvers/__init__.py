"""Likelihoods, factorisations and optimisers that several families use."""
