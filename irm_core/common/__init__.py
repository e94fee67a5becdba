"""What every package may use. It knows nothing of IRM."""

__version__ = "0.1.0"
