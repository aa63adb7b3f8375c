"""Explores a flow with the real engine, over the values that its conditions distinguish. It runs no action.

`atoms` splits the conditions into comparisons, `samples` and `domains` find values on both sides of each, `moves`
plays them, `cones` says which states are alike, and `search` visits one state of each kind, the nearest first.
"""
