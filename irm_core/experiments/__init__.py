"""What to train: grids of runs, tuning, and fair comparisons of methods."""
