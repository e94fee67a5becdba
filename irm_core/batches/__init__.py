"""How examples reach a network, and the tricks that make that faster."""
