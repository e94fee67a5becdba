"""What datasets share whose environments are set by β."""
