"""A flow folder, read, checked and compiled. `model` is what the engine runs."""
