"""The record of a run, its format on disk, and the store."""
