"""Yes and no."""

from heelwork.values.context import Context, Unreadable
from heelwork.values.text import fold
from heelwork.values.vocabulary import understood


def read_boolean(text: str, context: Context) -> bool | Unreadable:
    word = fold(text)
    for truth in (True, False):
        if word == fold(write_boolean(truth, context)):
            return truth
    for words in understood(context.language.locale):
        if word in words.yes or word in words.no:
            return word in words.yes
    return context.refuse("Answer yes or no (true or false).")


def write_boolean(truth: bool, context: Context) -> str:
    return context.language.say("Yes" if truth else "No")
