"""What a call asks of a list as a whole: items added, replaced and removed."""

from collections.abc import Callable

from heelwork.engine.input.edit import NO_ITEM, TOO_MANY, Edit
from heelwork.engine.input.updates import Updates
from heelwork.flow.model import DETACHED, Item
from heelwork.flow.paths import is_within

SHORTER = (
    "An array must hold every item. To add or change one, give it by its path; to remove one, forget it by its path."
)

Given = dict[int, list[str]]
"""The paths that a call has values for, by the place of their item."""


class ListEdit:
    """One list, during one call. Places are those from before the call."""

    def __init__(
        self,
        edit: Edit,
        path: str,
        updates: Updates,
        is_echo: Callable[[str], bool],
        has_old_indexes: bool,
        is_new: bool,
    ) -> None:
        """`is_new`: it lies in an item that the call adds or replaces."""
        field = updates.flow.fields[updates.shape(path)]
        self._edit, self._field, self._path, self._state = edit, field, path, edit.before.state
        self._updates, self._is_echo, self._has_old_indexes = updates, is_echo, has_old_indexes and not is_new
        self._is_new = is_new
        self._length: int = max(0 if is_new else self._state.answers.get(path) or 0, field.rules.default)
        self._most: int = field.rules.schema["maximum"]
        self._removed: set[int] = set()
        self._replaced: set[int] = set()
        self._is_forgotten = False

    def replaces(self, path: str) -> bool:
        """Whether the path's item is forgotten and given anew."""
        return path.startswith(f"{self._path}.") and self._place(path) in self._replaced

    def inner_lists(self) -> list[tuple[str, bool]]:
        """The path of each list within the items that stay, and whether its item is new."""
        fields = self._updates.flow.lists
        names = [each.path.removeprefix(f"{each.owner}.0") for each in fields if each.owner == self._field.path]
        places = range(self._edit.answers.get(self._path, self._length)) if names else ()
        return [
            (f"{self._path}.{place}{name}", self._is_new or place >= self._length or place in self._replaced)
            for place in places
            if place not in self._removed
            for name in names
        ]

    def forget(self, path: str) -> None:
        """Forgets the whole list, or one of its items."""
        places = range(self._length) if path == self._path else [self._place(path)]
        # The items after it move up, so a lock on any of them holds this one in place.
        later = tuple(f"{self._path}.{place}." for place in range(min(places, default=0), self._length))
        if self._edit.is_locked(self._path, self._field) or any(each.startswith(later) for each in self._state.locked):
            self._edit.refuse(path, "locked")
        elif path != self._path and self._has_old_indexes:
            self._edit.refuse(path, "stale")
        else:
            self._removed.update(places)
            self._is_forgotten |= path == self._path
            self._note_removals()

    def place(self) -> None:
        """Lengthens the list by the items that the call begins, and drops the updates that fit no item."""
        given: Given = {}
        for path in self._updates.pieces:
            if path.startswith(f"{self._path}."):
                given.setdefault(self._place(path), []).append(path)
        for path in self._updates.strays:
            if is_within(path, self._path) and is_within(self._updates.shape(path), f"{self._field.path}.0"):
                given.setdefault(self._place(path), [])
        is_given = bool(given) or self._path in self._updates.sizes
        if self._is_forgotten and self._field.has_rows and not is_given:
            # As any field falls back to its default, so the list falls back to its rows.
            self._edit.forgotten.add(self._path)
            self._removed = set()
            self._note_removals()
        length = self._admit(given) if is_given else 0
        for path in (path for place in given if place >= length for path in given[place]):
            del self._updates.pieces[path]

    def _admit(self, given: Given) -> int:
        """The number of items that the call may give values for."""
        edit, reach = self._edit, self._reach(given)
        if self._has_old_indexes and not self._is_forgotten:
            for path in self._news(given):
                edit.refuse(path, "stale")
            return 0
        if self._is_ambiguous(given):
            edit.refuse(self._path, "invalid", SHORTER)
            return 0
        if reach - len(self._removed - self._replacing(given)) > max(self._most, self._length):
            edit.refuse(self._path, "invalid", TOO_MANY, rule=self._most)
            self._removed, self._is_forgotten = set(), False
            self._note_removals()
            return 0
        if reach > self._length:
            if not edit.may_change(self._path, self._field):
                return self._length
            edit.answers[self._path] = reach
        self._replace(self._replacing(given))
        for path in (path for place in given if place >= reach for path in given[place]):
            edit.refuse(path, "invalid", NO_ITEM)
        return reach

    def another(self) -> None:
        for path in self._anothers():
            self._take_another(path)

    def _anothers(self) -> list[str]:
        """The paths of the questions that add to this list. They lie in the same item as it does."""
        item = self._field.item
        own = ".".join(self._path.split(".")[: item.path.count(".") + 1]) if item else ""
        found = (path for path, grown in self._updates.flow.another.items() if grown == self._field.path)
        return [own + path.removeprefix(item.path) if item else path for path in found]

    def _take_another(self, path: str) -> None:
        """A yes is used up by opening an item, unless one is open. A no closes one that was opened and left empty."""
        edit, last = self._edit, f"{self._path}.{self._length - 1}"
        wanted, has_grown = edit.answers.get(path), self._path in edit.answers
        is_open = self._filled() < self._length and not any(each.startswith(f"{last}.") for each in edit.answers)
        if wanted is True:
            del edit.answers[path]
            if not (is_open or has_grown or self._open_item(path)):
                return
        elif wanted is False and is_open and self._length > self._field.rules.default and not has_grown:
            self.forget(last)
        if wanted is True or (self._is_forgotten and not self._replaced):
            edit.forgotten.add(path)

    def _open_item(self, another: str) -> bool:
        if not self._edit.may_change(self._path, self._field):
            return False
        if self._length - len(self._removed) >= self._most:
            self._edit.refuse(another, "invalid", TOO_MANY, rule=self._most)
            return False
        self._edit.answers[self._path] = self._length + 1
        return True

    def _place(self, path: str) -> int:
        return int(path[len(self._path) + 1 :].partition(".")[0])

    def _reach(self, given: Given) -> int:
        """An item whose values were all refused is begun too, so that it is asked for and not left out."""
        reach = self._length
        while reach in given and (not given[reach] or any(map(self._is_writable, given[reach]))):
            reach += 1
        return reach

    def _is_writable(self, path: str) -> bool:
        field = self._updates.field(path)
        return bool(field and field.writable)

    def _news(self, given: Given) -> list[str]:
        return [path for paths in given.values() for path in paths if not self._is_echo(path)]

    def _is_ambiguous(self, given: Given) -> bool:
        """Too short an array could mean a removal, a correction or the next item, unless it fills what is open."""
        size = self._updates.sizes.get(self._path)
        is_growing = any(value is True for path in self._anothers() for _, value in self._updates.pieces.get(path, ()))
        if size is None or size >= self._length + is_growing or self._is_forgotten or self._is_new:
            return False
        news = self._news(given)
        return any(map(self._has_value, news)) if news else size < self._filled()

    def _has_value(self, path: str) -> bool:
        field = self._state.flow.fields.get(path)
        return path in self._state.answers or bool(field and self._state.cell(field) is not None)

    def _filled(self) -> int:
        """The number of items up to the last one that has an answer or a row."""
        if self._is_new:
            return 0
        places = [self._place(path) for path in self._state.answers if path.startswith(f"{self._path}.")]
        places += [place for place in range(self._length) if self._state.row(Item(self._path, place)) is not None]
        return 1 + max(places, default=-1)

    def _replacing(self, given: Given) -> set[int]:
        """The items that are both forgotten and given. A mere echo does not save one."""
        if not self._removed:
            return set()
        differing = set(map(self._place, self._news(given)))
        if self._is_forgotten and (differing or len(given) < self._filled()):
            return self._removed & given.keys()
        return self._removed & differing

    def _replace(self, places: set[int]) -> None:
        self._removed, self._replaced = self._removed - places, places
        for place in places:
            item = f"{self._path}.{place}"
            self._edit.forgotten |= self._state.answers.keys() & self._state.flow.groups[item]
            if self._field.has_rows:
                self._edit.answers[f"{item}.{DETACHED}"] = True
        self._note_removals()

    def _note_removals(self) -> None:
        if self._removed or self._replaced:
            self._edit.removed[self._path] = self._removed
        else:
            self._edit.removed.pop(self._path, None)
