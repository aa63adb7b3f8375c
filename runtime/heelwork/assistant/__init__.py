"""Reads a user's own words, and makes the calls that they mean. It is a client of `Runtime`.

A message takes this way:

    languages.py    chooses the `lexicon.py` of its language
    message.py      cuts it into words and clauses
    routing.py      finds the flow that it asks for
    slots.py        lists the fields that it could fill
    mentions.py     finds the words that are values, with `names.py` and `quantities.py`
    matching.py     gives each of them to a field, or to none
    reading.py      adds a yes, a no or a wish (`acts.py`), or a change to a list (`lists.py`)
    model.py        may point at words that are left
    calls.py        makes one call of it all
    speech.py       words the answer, from the flow's own texts

`assistant.py` leads it along. Wherever a rule is in doubt it reads nothing: a missed value is only asked again.
"""
