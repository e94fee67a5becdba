"""The controls with which a visitor describes a run, a sweep or an audit."""
