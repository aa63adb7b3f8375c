"""Finds the catalogues of a flow, and makes its languages from them."""

import re
from functools import cache, lru_cache
from pathlib import Path

from babel.core import Locale, UnknownLocaleError, get_global, parse_locale

from heelwork.flow import bundled
from heelwork.flow.faults import Faults, FlowError, fault
from heelwork.flow.language import Language
from heelwork.flow.po_file import Message, read_messages


def locale_folders(flow_folder: Path) -> list[Path]:
    """A project's `locales` beside its `flows`, then the flow's own, which wins."""
    return [flow_folder.resolve().parent.parent / "locales", flow_folder / "locales"]


def load_languages(flow_id: str, folder: Path, codes: list[str], faults: Faults) -> dict[str, Language]:
    """Each language that the flow names or has a catalogue for, over Heelwork's own messages."""
    roots = locale_folders(folder)
    found = [code_of(file) for root in roots for file in _catalogues(root, flow_id)]
    found += [file.name for file in sorted(bundled.LOCALES.iterdir())] + ["en"]
    languages = {}
    for code in dict.fromkeys(codes + found):
        if not (locale := locale_of(code)):
            continue
        messages = dict(_own_messages(locale.language))
        for file in [file for root in roots for name in ("heelwork", flow_id) for file in files_for(code, root, name)]:
            try:
                messages |= read_catalogue(file)
            except FlowError as error:
                faults += error.faults
        languages[code] = Language(str(locale), messages)
    return languages


def files_for(code: str, root: Path, name: str) -> list[Path]:
    """The catalogues of this name that serve a language, the closest last: `de`, then `de_AT`."""
    if not (wanted := locale_of(code)):
        return []
    closeness = {}
    for file in _catalogues(root, name):
        if (locale := locale_of(code_of(file))) and _serves(locale, wanted):
            closeness[file] = locale == wanted, bool(locale.territory)
    return sorted(closeness, key=closeness.__getitem__)


def code_of(catalogue: Path) -> str:
    return catalogue.parts[-3]


@lru_cache(1024)
def locale_of(code: str) -> Locale | None:
    """`pt-BR`, `pt_BR` and `pt_br` are one locale, as are `zh-TW` and `zh_Hant_TW`, and `sr-Latn` and `sr@latin`."""
    code = re.sub(r"(?i)\.utf-?8", "", code)
    for modifier, script in (("latin", "Latn"), ("cyrillic", "Cyrl")):
        code = re.sub(f"^([a-z]+)(.*)@{modifier}$", rf"\1_{script}\2", code)
    if not re.fullmatch(r"[\w@-]+", code):
        return None
    try:
        return Locale.parse(code.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return None


def _serves(catalogue: Locale, wanted: Locale) -> bool:
    """`de` serves `de-AT`, and `sv_SE` serves `sv`. Neither `pt_BR` serves `pt-PT`, nor `zh` the script of `zh-TW`."""
    (script, _), (wanted_script, territory) = _script_and_territory(catalogue), _script_and_territory(wanted)
    is_alike = (catalogue.language, script, catalogue.modifier) == (wanted.language, wanted_script, wanted.modifier)
    return is_alike and catalogue.territory in (None, territory)


def _script_and_territory(locale: Locale) -> tuple[str | None, str | None]:
    """What a locale leaves unsaid is the likeliest, by CLDR."""
    likely = get_global("likely_subtags")
    _, territory, script, *_ = parse_locale(likely.get(str(locale)) or likely.get(locale.language, locale.language))
    return locale.script or script, locale.territory or territory


def _catalogues(root: Path, name: str) -> list[Path]:
    return sorted(root.glob(f"*/LC_MESSAGES/{name}.po"))


@cache
def _own_messages(code: str) -> dict[str, str]:
    return read_catalogue(bundled.LOCALES / code / "LC_MESSAGES" / "heelwork.po")


def read_catalogue(file: Path) -> dict[str, str]:
    """The finished translations in a file; none if there is no file. Raises FlowError."""
    by_text: dict[str, list[Message]] = {}
    for message in read_messages(file) if file.is_file() else ():
        if message.is_finished:
            by_text.setdefault(message.text, []).append(message)
    return {text: _translation(messages) for text, messages in by_text.items()}


def _translation(messages: list[Message]) -> str:
    """A flow's texts have no context, so an entry with a `msgctxt` counts only if there is none without."""
    first, *others = [message for message in messages if not message.context] or messages
    for other in others:
        if other.translation != first.translation:
            fix = "keep one, without a msgctxt"
            raise fault(other.place, f'"{first.text}" has another translation at line {first.place.line}: {fix}')
    return first.translation
