"""The words of a message that could be a free text: a quotation, a name, or all that a short answer says."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import dropwhile, groupby, pairwise, takewhile

from heelwork.assistant.mentions import Mention
from heelwork.assistant.message import Clause, Message, Word
from heelwork.assistant.slots import Slot
from heelwork.assistant.value_words import value_words

_LONGEST_ANSWER = 8
_QUOTED = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')
_OPENING = frozenset({"subject", "leads", "article", "yes", "no", "change", "and", "but", "because", "from", "until"})
_CLOSING = frozenset({"subject", "thanks", "change"})
_ACTS = frozenset({"yes", "no", "negation", "skip", "stop", "person", "thanks", "unsure"})


def names(message: Message, slots: list[Slot]) -> list[Mention]:
    slots = [slot for slot in slots if slot.kind == "text"]
    if not slots:
        return []
    found = [_mention(message, words, slots) for words in _quoted(message)]
    if is_one_name(message) or _is_persons_name(message, slots):
        return [_mention(message, message.words, slots)]
    found += [_mention(message, words, slots) for words in _capitalised(message)]
    if any(word.is_free for word in message.words):
        found += _in_small_letters(message, slots, has_no_rival=not found)
    return found


def _mention(message: Message, words: list[Word], slots: list[Slot]) -> Mention:
    return Mention(words, {slot: [message.quote(words)] for slot in slots}, is_plain=False, may_be_name=True).use()


def _in_small_letters(message: Message, slots: list[Slot], has_no_rival: bool) -> Iterator[Mention]:
    """Such words must be announced as a name, or else be all that is left of the answer to a question."""
    cues = frozenset().union(*(slot.cues for slot in slots))
    left = sum(word.is_free and word.stem not in cues for word in message.words)
    asked = [slot for slot in slots if slot.is_asked]
    yield from (_mention(message, words, slots) for words in _route(message))
    for words in filter(None, [_rest(message, clause, cues) for clause in message.clauses]):
        if _is_announced(message, words[0]):
            yield _mention(message, words, slots)
        elif asked and (_is_praised(words[0]) or (has_no_rival and left <= len(words))):
            yield _mention(message, words, asked)


def _is_praised(word: Word) -> bool:
    """The capital of "Lund would be fine" says little, but enough to make it a rival."""
    return word.is_first and word.text.istitle() and "yes" in word.clause.roles


def _route(message: Message) -> list[list[Word]]:
    """The two places in "from lund to new york"."""
    runs = [list(run) for is_free, run in groupby(message.words, lambda word: word.is_free) if is_free]
    for origin, destination in pairwise(runs):
        before, link = message.previous(origin[0]), message.next(origin[-1])
        is_route = "from" in before.roles and "destination" in message.lexicon.groups(link.stem)
        if is_route and link is message.previous(destination[0]) and max(len(origin), len(destination)) <= 2:
            return [origin, destination] if "change" not in link.clause.roles else []
    return []


def _quoted(message: Message) -> Iterator[list[Word]]:
    starts = [word.start for word in message.words]
    for found in _QUOTED.finditer(message.text):
        if inside := message.words[bisect(starts, found.start()) : bisect(starts, found.end() - 1)]:
            yield inside


def is_one_name(message: Message) -> bool:
    """As "Kim Berg" is, and "Will Smith", and "Storgatan 5, Lund"."""
    words = message.words
    if not 0 < len(words) <= _LONGEST_ANSWER or any(word.is_used for word in words) or "?" in message.text:
        return False
    is_titled = len(words) == 2 and all(word.text.istitle() or word.key.isdecimal() for word in words)
    has_lead = bool(message.lexicon.groups(words[0].stem) and words[0].roles) or words[0].roles & _OPENING
    return all(word.is_free for word in words) or (is_titled and not has_lead and not message.has(*_ACTS))


def _is_persons_name(message: Message, slots: list[Slot]) -> bool:
    """Where one is asked for, it may hold small words: "Jean de la Tour", and "Hans" in Swedish."""
    words = message.words
    if not words or "?" in message.text or not any(slot.is_asked and "name" in slot.groups for slot in slots):
        return False
    if len(words) == 1:
        return words[0].text.istitle() and words[0].roles == {"article"}
    first, *middle, last = words
    is_linked = all(word.key in message.lexicon.name_links for word in middle)
    return is_linked and all(word.is_free and word.text.istitle() for word in (first, last))


def _capitalised(message: Message) -> Iterator[list[Word]]:
    """Runs of capitalised words and figures. A name does not reach over a comma, unless to a code: "Lyon, FR"."""
    run: list[Word] = []
    for word in message.words:
        if run and _goes_on(message, run[-1], word):
            run.append(word)
            continue
        yield from _trimmed(message, run)
        run = [word] if _may_begin(message, word) else []
    yield from _trimmed(message, run)


def _may_begin(message: Message, word: Word) -> bool:
    if word.is_used or message.text.isupper():
        return False
    if not message.lexicon.capitals_are_names:
        before = message.previous(word)
        return word.is_free and word.is_capital and _leads_to_name(message, before)
    following = message.words[word.index + 1 : word.index + 2]
    opens_name = (
        word.is_first
        and word.is_free
        and any(message.is_name(each) and _goes_on(message, word, each) for each in following)
    )
    return word.is_capital or opens_name or any(map(str.isdecimal, word.key))


def _leads_to_name(message: Message, word: Word) -> bool:
    """Where every noun has a capital, only the word before tells a name."""
    is_verb = not word.roles.isdisjoint(("introduces", "leads")) and "article" not in word.roles
    return is_verb or bool(message.lexicon.groups(word.stem))


def _goes_on(message: Message, last: Word, word: Word) -> bool:
    if word.is_used or word.is_first:
        return False
    if word.clause is not last.clause:
        return word.gap == ", " and word.is_capital and len(word.key.replace(".", "")) == 2 and not word.roles
    linked = dropwhile(lambda each: each.key in message.lexicon.name_links, [word, *message.after(word, 2)])
    is_link = next(linked, word).is_capital
    return word.is_capital or is_link or any(map(str.isdecimal, word.key))


def _trimmed(message: Message, run: list[Word]) -> Iterator[list[Word]]:
    """A sentence's first word is as likely a verb: "Try Luigi's"."""
    if run and run[0].is_first and run[0].key.isalpha() and message.lexicon.groups(run[0].stem):
        run = run[1:]
    known = value_words(message.lexicon)
    named = (word for word in run if word.is_free and word.is_capital)
    is_month = (
        len(run) == 1 and run[0].key in known.months and "place" in message.lexicon.groups(message.lead(run[0]).stem)
    )
    if any(named) and not is_month and not _is_cut_short(message, run):
        yield run


def _is_cut_short(message: Message, run: list[Word]) -> bool:
    """Whether words in small letters may belong to it: "12 mill Lane", "Mill lane"."""
    before, following = message.before(run[0], 2), message.next(run[-1])
    is_inner = len(before) == 2 and all(word.is_free for word in before)
    has_begun = is_inner and (before[1].key.isdecimal() or before[1].is_capital)
    goes_on = following.is_free and message.lexicon.capitals_are_names and not message.lexicon.groups(following.stem)
    return has_begun or goes_on or following.key == "&"


def is_whole(words: list[Word], unread: set[int]) -> bool:
    """Not if a name that nothing took begins just after it: "Pride and Prejudice". `unread` are where those begin."""
    return unread.isdisjoint((words[-1].index + 1, words[-1].index + 2))


def _rest(message: Message, clause: Clause, cues: frozenset[str]) -> list[Word]:
    """What a clause says after its opening words, if that is one run of words that name things."""

    def opens(word: Word) -> bool:
        is_cue = word.stem in cues or message.lexicon.groups(word.stem)
        return bool(word.is_used or word.roles & _OPENING or is_cue)

    rest = list(dropwhile(opens, clause.words))
    name = list(takewhile(lambda word: word.is_free, rest))
    tail = rest[len(name) :]
    is_praised = all(word.roles for word in tail) and any("yes" in word.roles for word in tail)
    is_closed = is_praised or all(word.roles & _CLOSING for word in tail)
    is_short = 0 < len(name) <= _LONGEST_ANSWER // 2
    return name if is_closed and is_short and "introduces" not in message.previous(name[0]).roles else []


def _is_announced(message: Message, word: Word) -> bool:
    """As by "called" or "the name is"."""
    return "leads" in message.previous(word).roles and any(
        "name" in message.lexicon.groups(each.stem) for each in message.before(word, 2)
    )
