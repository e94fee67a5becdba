"""The record of a run, its format on disk, and the store."""

from irm_core.runs.run import Run, run_id
from irm_core.runs.store import Store

__all__ = ["Run", "Store", "run_id"]
