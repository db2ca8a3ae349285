"""Scales of the items that correlate best with the outcome."""
