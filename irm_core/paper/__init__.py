"""The paper's experiments: their designs, our records of them, and what those say of its claims."""
