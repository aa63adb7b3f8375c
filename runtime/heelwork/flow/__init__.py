"""A flow folder, read, checked and compiled. `compiled` is what the engine runs."""
