"""Doing work: in this process, in local workers, on SLURM, or through the dashboard's queue."""
