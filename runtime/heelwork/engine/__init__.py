"""The engine: pure and synchronous. Its one door is `step.step`. Read that, then `walk`, then `rules`."""
