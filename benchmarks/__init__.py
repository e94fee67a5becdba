"""Speed, memory and accuracy, measured. Run `python -m benchmarks` on a quiet machine."""
