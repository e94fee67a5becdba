"""Runs side by side, and the words for them."""
