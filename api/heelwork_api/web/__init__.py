"""The renderer and the pages around it: plain JavaScript and CSS, served as they are written.

Each screen has a folder, and `shared/` has what several of them use.
"""
