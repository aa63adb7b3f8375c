"""Bookable records: checked, and compiled to ordinary flows. An imported flow's actions.py imports from here."""
