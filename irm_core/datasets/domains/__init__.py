"""What datasets share whose environments are natural domains."""
