"""Reads one value for one of a view's controls. Whether the value fits is the engine's to say."""

import re
from collections.abc import Sequence
from itertools import count, islice, product
from string import ascii_lowercase

from heelwork.payloads import Json
from heelwork.presentation.controls import Control
from heelwork.values.money import in_major_units
from heelwork.values.text import fold, spelled
from heelwork_api.cli.terminal.console import Console

_COMMANDS = ("/change", "/quit", "/help")
_UNITS = {"date": "YYYY-MM-DD", "time": "HH:MM", "percent": "%", "json": "JSON"}
_HOW = {"choices": "Separate several with commas.", "list": "An empty line ends the list."}


class WantsChange(Exception):
    """The person typed /change."""


class WantsExit(Exception):
    """The person typed a slash and the name of an exit, which is its argument."""


class Sentence(Exception):
    """The person typed a sentence, which is its argument, where an option was expected."""


def is_sentence(typed: str) -> bool:
    return len(typed.split()) > 2


class Menu:
    """Options, each with a key to type. The keys are letters where a number could be taken for an option itself."""

    def __init__(self, options: Sequence[Control]) -> None:
        self.options = options
        self.keys = [str(number) for number in range(1, len(options) + 1)]
        taken = {name for option in options for name in _names(option)}
        if not taken.isdisjoint(self.keys):
            words = ("".join(word) for length in count(1) for word in product(ascii_lowercase, repeat=length))
            self.keys = list(islice((word for word in words if word not in taken), len(options)))

    def find(self, typed: str) -> Control | None:
        return self.keyed(typed) or self.named(typed)

    def keyed(self, typed: str) -> Control | None:
        return self.options[self.keys.index(typed.lower())] if typed.lower() in self.keys else None

    def named(self, typed: str) -> Control | None:
        """The one option with this label or value, or else with a label that begins so."""
        found = [option for option in self.options if typed == option["label"]]
        typed = fold(typed)
        found = found or [option for option in self.options if typed in _names(option)]
        if not found and typed[:1].isalpha():
            found = [option for option in self.options if fold(option["label"]).startswith(typed)]
        return found[0] if len(found) == 1 else None

    def lines(self) -> list[str]:
        return [f"{key:>4}  {option['label']}" for key, option in zip(self.keys, self.options, strict=True)]


def _names(option: Control) -> set[str]:
    return {fold(option["label"]), *([fold(spelled(option["value"]))] if "value" in option else [])}


class Entry:
    def __init__(self, console: Console) -> None:
        self.console = console
        self.exits: Sequence[Control] = ()
        """As the view has them."""

    def line(self, secret: bool = False) -> str:
        """Raises WantsChange, WantsExit, or EOFError on /quit. Any other line with a slash is an answer."""
        while (typed := self.console.read(secret)).lower() in _COMMANDS:
            if typed.lower() != "/help":
                raise WantsChange if typed.lower() == "/change" else EOFError
            self.help()
        for each in self.exits:
            if typed.lower() == f"/{each['exit']}".lower():
                raise WantsExit(each["exit"])
        return typed

    def help(self) -> None:
        self.console.note("Type an answer, or an option's key. /change corrects an earlier answer; /quit leaves.")
        if self.exits:
            self.console.write("  ".join(f"/{each['exit']}: {each['label']}." for each in self.exits), dim=True)

    def choose(self, menu: Menu) -> Control | None:
        """None for an empty line."""
        while (typed := self.line()) and (option := menu.find(typed)) is None:
            self.console.warn(self.console.say("Type one of the choices above."))
        return option if typed else None

    def value(self, control: Control, question: str, *, insist: bool = True) -> Json:
        """None if nothing was entered."""
        console, kind = self.console, control["kind"]
        unit = control.get("currency") or control.get("zone") or _UNITS.get(kind)
        console.write(f"{question} ({console.say(unit)})" if unit else question, bold=True)
        if "options" in control:
            console.write("\n".join(Menu(control["options"]).lines()))
        notes = [_HOW.get(kind), control.get("optional") and "An empty line skips this."]
        if any(notes):
            console.write(" ".join(console.say(note) for note in notes if note), dim=True)
        while (value := self._read(control)) is None and insist and not control.get("optional"):
            if kind in ("choices", "list"):
                return []
            console.warn(console.say("This needs an answer."))
        return value

    def _read(self, control: Control) -> Json:
        secret = {"private": control.get("private", False)}
        if control["kind"] == "list":
            return list(iter(lambda: self._read(control["item"] | secret), None)) or None
        if control["kind"] == "group":
            return self._parts([part | secret for part in control["parts"]])
        typed = self.line(secret["private"])
        return self._meaning(control, typed) if typed else None

    def _parts(self, parts: list[Control]) -> dict[str, Json] | None:
        """Leaving out the first part that is needed leaves out the whole."""
        given: dict[str, Json] = {}
        for part in parts:
            if (value := self.value(part, f"  {part['label']}", insist=bool(given))) is not None:
                given[part["name"]] = value
            elif not part["optional"]:
                break
        return given or None

    def _meaning(self, control: Control, typed: str) -> Json:
        match control["kind"]:
            case "choice" if is_sentence(typed) and not Menu(control["options"]).find(typed):
                raise Sentence(typed)
            case "choice":
                return _chosen(Menu(control["options"]), typed)
            case "choices":
                return _all_chosen(Menu(control["options"]), typed)
            case "percent":
                return typed if typed.endswith("%") else f"{typed}%"
            case "money":
                return in_major_units(typed, control["currency"])
        return typed


def _chosen(menu: Menu, typed: str) -> Json:
    option = menu.find(typed)
    return typed if option is None else option["value"]


def _all_chosen(menu: Menu, typed: str) -> list[Json]:
    if menu.find(typed):
        return [_chosen(menu, typed)]
    words = re.split(r"[\s,;]+", typed.strip(",; "))
    parts = words if all(word.casefold() in menu.keys for word in words) else re.split(r"\s*[,;]\s*", typed)
    values = [_chosen(menu, part) for part in parts if part]
    return [value for index, value in enumerate(values) if value not in values[:index]]
