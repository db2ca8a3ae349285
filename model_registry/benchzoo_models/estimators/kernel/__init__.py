"""Kernel machines, Gaussian processes and nearest neighbours."""
