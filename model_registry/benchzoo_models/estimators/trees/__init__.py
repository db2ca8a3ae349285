"""Trees, forests, boosting and rules."""
