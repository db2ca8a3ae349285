"""Linear models that outlying targets cannot drag away."""
