"""Readers of the public collections that datasets are made from."""
