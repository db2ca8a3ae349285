"""Run fits on workers, race their scores, and keep the results."""
