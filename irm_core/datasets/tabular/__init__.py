"""From a table or from arrays to inputs that a network can take."""
