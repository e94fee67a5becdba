"""Grids of runs, trained in this process, in local workers or on SLURM."""

from irm_core.sweep.grid import HOLDS, Sweep, plan_sweep

__all__ = ["HOLDS", "Sweep", "plan_sweep"]
