"""Reads what reaches a session: a call, a decision, an event, or the values of the host."""
