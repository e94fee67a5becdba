"""The one training loop and its parts. Everything here imports torch."""
