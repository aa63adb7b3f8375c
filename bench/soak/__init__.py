"""Dialogues on real servers while their workers and their Redis are killed. Run `python -m bench.soak`."""
