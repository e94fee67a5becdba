"""The description of a run: its fields, their defaults, and the plug-ins that it may name."""

from irm_core import moved
from irm_core.config.run_config import DATA_FIELDS, ESTIMATORS, FIELDS, BatchSize, RunConfig

__all__ = ["DATA_FIELDS", "ESTIMATORS", "FIELDS", "BatchSize", "RunConfig"]

moved.serve(__name__)
