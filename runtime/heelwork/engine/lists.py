"""What a call asks of a list as a whole: items added, replaced and removed."""

from typing import TYPE_CHECKING

from heelwork.flow.model import Field

if TYPE_CHECKING:
    from heelwork.engine.intake import Intake

NO_ITEM = "There is no such item. Items are numbered from 0, without gaps."
TOO_MANY = "Give at most {rule}."
SHORTER = "To remove an item, forget it by its path."


class Items:
    """One list, during one call. Indexes are those from before the call."""

    def __init__(self, intake: "Intake", field: Field) -> None:
        self.intake, self.field, self.path = intake, field, field.path
        self.length: int = max(intake.stated.get(field.path) or 0, field.rules.default)
        self.most: int = field.rules.schema["maximum"]
        self.removed: set[int] = set()
        self.replaced: set[int] = set()
        self._is_forgotten = False

    def index(self, path: str) -> int:
        return int(path[len(self.path) + 1 :].partition(".")[0])

    def forget(self, path: str) -> None:
        """Of the list, or of one item."""
        intake = self.intake
        indexes = range(self.length) if path == self.path else [self.index(path)]
        # The items after it move up, so a lock on any of them holds this one in place.
        later = tuple(f"{self.path}.{index}." for index in range(min(indexes, default=0), self.length))
        if intake.is_locked(self.path, self.field) or any(each.startswith(later) for each in intake.state.sealed):
            intake.refuse(path, "locked")
        elif path != self.path and intake.has_old_indexes:
            intake.refuse(path, "stale")
        else:
            self.removed.update(indexes)
            self._is_forgotten |= path == self.path

    def place(self) -> None:
        """Lengthens the list by the items that the call begins, and drops the updates that fit no item."""
        intake, pieces = self.intake, self.intake.updates.pieces
        given: dict[int, list[str]] = {}
        for path in pieces:
            if path.startswith(f"{self.path}."):
                given.setdefault(self.index(path), []).append(path)
        reach = self._reach(given)
        keep = reach
        if given and intake.has_old_indexes and not self._is_forgotten:
            for path in (path for paths in given.values() for path in paths if not intake.is_echo(path)):
                intake.refuse(path, "stale")
            keep = 0
        elif self._is_shortened(given):
            intake.reject(self.path, "invalid", SHORTER)
            keep = 0
        elif reach - len(self.removed - self._replacing(given)) > self.most:
            intake.reject(self.path, "invalid", TOO_MANY, rule=self.most)
            keep, self.removed, self._is_forgotten = 0, set(), False
        elif reach > self.length and not intake.may_change(self.path, self.field):
            keep = self.length
        else:
            self._replace(self._replacing(given))
            intake.answers |= {self.path: reach} if reach > self.length else {}
            for path in (path for index in given if index >= reach for path in given[index]):
                intake.reject(path, "invalid", NO_ITEM)
        for path in (path for index in given if index >= keep for path in given[index]):
            del pieces[path]

    def another(self, path: str) -> None:
        """A yes is used up by opening an item, unless one is open. A no closes one that was opened and left empty."""
        intake, last = self.intake, f"{self.path}.{self.length - 1}."
        wanted, has_grown = intake.answers.get(path), self.path in intake.answers
        is_open = self.length > 0 and not any(each.startswith(last) for each in (*intake.stated, *intake.answers))
        if wanted is True:
            del intake.answers[path]
            if not (is_open or has_grown):
                if not intake.may_change(self.path, self.field):
                    return
                if self.length - len(self.removed) >= self.most:
                    intake.reject(path, "invalid", TOO_MANY, rule=self.most)
                    return
                intake.answers[self.path] = self.length + 1
        elif wanted is False and is_open and self.length > self.field.rules.default and not has_grown:
            self.forget(last[:-1])
        if wanted is True or (self._is_forgotten and not self.replaced):
            intake.forgotten.append(path)

    def _reach(self, given: dict[int, list[str]]) -> int:
        reach = self.length
        while any((leaf := self.intake.updates.field(path)) and leaf.writable for path in given.get(reach, ())):
            reach += 1
        return reach

    def _is_shortened(self, given: dict[int, list[str]]) -> bool:
        """An array with too few items could mean a removal or a correction, unless it only fills what is open."""
        intake = self.intake
        size = intake.updates.sizes.get(self.path)
        if size is None or size >= self._filled() or self._is_forgotten:
            return False
        news = [path for paths in given.values() for path in paths if not intake.is_echo(path)]
        return not news or any(path in intake.stated for path in news)

    def _filled(self) -> int:
        return 1 + max(
            (self.index(path) for path in self.intake.stated if path.startswith(f"{self.path}.")), default=-1
        )

    def _replacing(self, given: dict[int, list[str]]) -> set[int]:
        """The items that are both forgotten and given. A mere echo does not save one."""
        differing = {index for index in given if not all(map(self.intake.is_echo, given[index]))}
        if self._is_forgotten and (differing or len(given) < self._filled()):
            return self.removed & given.keys()
        return self.removed & differing

    def _replace(self, indexes: set[int]) -> None:
        self.removed -= indexes
        self.replaced = indexes
        for index in indexes:
            leaves = self.intake.state.flow.groups[f"{self.path}.{index}"]
            self.intake.forgotten += [leaf for leaf in leaves if leaf in self.intake.stated]
