"""Finds and reads the .po files of a flow."""

from functools import cache
from pathlib import Path

from babel import localedata
from babel.messages.pofile import PoFileError, read_po

from heelwork.flow import bundled
from heelwork.flow.faults import Faults, FlowError, Place, fault
from heelwork.flow.language import Language


def locale_folders(flow_folder: Path) -> list[Path]:
    """A project's `locales` beside its `flows`, then the flow's own, which wins."""
    return [flow_folder.resolve().parent.parent / "locales", flow_folder / "locales"]


def load_languages(flow_id: str, folder: Path, codes: list[str], faults: Faults) -> dict[str, Language]:
    """Each language that the flow names or has a catalogue for, over Heelwork's own messages."""
    roots = locale_folders(folder)
    found = [file.parts[-3] for root in roots for file in sorted(root.glob(f"*/LC_MESSAGES/{flow_id}.po"))]
    languages = {}
    for code in dict.fromkeys(codes + found + [file.name for file in sorted(bundled.LOCALES.iterdir())] + ["en"]):
        if not (name := localedata.normalize_locale(code.replace("-", "_"))):
            continue
        messages = dict(_own_messages(name.partition("_")[0]))
        for file in [root / name / "LC_MESSAGES" / f"{stem}.po" for root in roots for stem in ("heelwork", flow_id)]:
            try:
                messages |= read_catalogue(file)
            except FlowError as error:
                faults += error.faults
        languages[code] = Language(name, messages)
    return languages


@cache
def _own_messages(code: str) -> dict[str, str]:
    return read_catalogue(bundled.LOCALES / code / "LC_MESSAGES" / "heelwork.po")


def read_catalogue(file: Path) -> dict[str, str]:
    """The finished translations in a file; none if there is no file."""
    if not file.is_file():
        return {}
    try:
        with file.open(encoding="utf-8-sig") as text:
            catalogue = read_po(text, abort_invalid=True)
    except PoFileError as error:
        raise fault(Place(file, error.lineno + 1), f"not a valid .po file: {error}") from None
    except ValueError as error:
        raise fault(Place(file), f"not a valid .po file in UTF-8: {error}") from None
    return {
        message.id: message.string
        for message in catalogue
        if message.id and isinstance(message.id, str) and isinstance(message.string, str)
        if message.string and not message.fuzzy
    }
