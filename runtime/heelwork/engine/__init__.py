"""The engine: pure and synchronous. A flow, a session, a call and the time go in; a new session comes out, with
either a reply or an effect to run. Start at `turn`, then `walk`, then `state`.
"""
