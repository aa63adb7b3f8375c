"""What a turn leaves: the pause and the typed result."""
