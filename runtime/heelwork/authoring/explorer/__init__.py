"""Explores a flow with the real engine, over the values that its conditions distinguish. It runs no step's action.

`atoms` splits the conditions into comparisons. `samples`, `seeds`, `sketches` and `pools` find values on each side of
these, and `domains` keeps one of each kind. `moves` plays them, `cones` says which states are alike, and `search`
visits one state of each kind, the nearest first. Where samples fall short, `nearby` finds values for `steering`.
"""
