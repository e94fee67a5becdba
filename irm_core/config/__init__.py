"""The description of a run: its fields, their defaults, and the plug-ins that it may name."""

from irm_core.config.run_config import BETA_FIELDS, DATA_FIELDS, FIELDS, BatchSize, RunConfig

__all__ = ["BETA_FIELDS", "DATA_FIELDS", "FIELDS", "BatchSize", "RunConfig"]
