"""Reads and writes each kind of value in each language, for the engine, the pages and the importers."""
