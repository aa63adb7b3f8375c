"""Seeded dialogues, judged by what the back end and the user are left with. Run `python -m bench.simulate`.

Nothing here reads a stored session. `flows` generates the flows, `world` plays a seed, `user`, `manager` and `shop` act
in it through `workers`, `record` holds what they saw, and `judge` holds the rules.
"""
