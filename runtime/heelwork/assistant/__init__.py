"""Reads a user's own words, and makes the calls that they mean. It is a client of `Runtime`.

A message takes this way:

    message.py    cuts it into words and clauses, by a language's `lexicon.py`
    routing.py    finds the flow that it asks for
    slots.py      lists the fields that it could fill
    mentions.py   finds the words that are values, with `quantities.py` and `names.py`
    matching.py   gives each of them to a field, or to none
    model.py      may point at words that are left
    reading.py    adds a yes, a no or a wish, and makes one call of it all
    speech.py     words the answer, from the flow's own texts

`assistant.py` leads it along. Wherever a rule is in doubt it reads nothing: a missed value is only asked again.
"""
