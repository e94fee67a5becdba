"""The one training loop, and `train` around it."""
