"""Neural networks: trained by backpropagation, on a fixed basis, or from prototypes."""
