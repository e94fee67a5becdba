"""The panels that show runs and audits."""
