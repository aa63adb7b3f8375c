"""What a turn leaves: the pause, the typed result, and the reply that is made from it."""
