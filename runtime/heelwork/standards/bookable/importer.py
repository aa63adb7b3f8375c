"""Compiles a record to flow folders: one that books, and one that changes or cancels a booking.

Of a record's text, only its name and its intents reach flow.yaml, as quoted scalars under keys that are no templates.
None reaches actions.py. The rest stays in record.json, and is read as data when the flow runs.
"""

import json
import re
import unicodedata
from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path
from zoneinfo import available_timezones

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from heelwork.flow.faults import Faults, Place, unknown
from heelwork.flow.language import without_placeholders
from heelwork.flow.load import unknown_zone
from heelwork.payloads import Json
from heelwork.standards.bookable.honesty import label
from heelwork.standards.bookable.record import RecordFile, plain
from heelwork.standards.bookable.venue import NO_PLANS

BOOKING = ("assess-fit", "check-availability", "get-rates", "book")
CHANGES = ("modify", "cancel")
MAX_INTENTS = 100
_DIALOGUE_DAY = date(2026, 6, 1)
_LIMITS = ("maxNights", "maxLeadTimeDays", "minLeadTimeHours")


def default_id(record: RecordFile) -> str:
    letters = unicodedata.normalize("NFKD", record.name).encode("ascii", "ignore").decode().lower()
    return re.sub("^[^a-z]+", "", "_".join(re.findall("[a-z0-9]+", letters)))[:50].rstrip("_") or "venue"


def environment_prefix(id: str) -> str:
    """Under a prefix of its own, so that a venue's name cannot choose a variable such as DATABASE_URL."""
    return f"BOOKABLE_{id.upper()}"


def compile_record(
    record: RecordFile, id: str, *, methods: Mapping[str, str] = {}, timezone: str = "UTC", example: bool = False
) -> dict[Path, str]:
    """The text of each file, by its path under the folder of flows. Raises FlowError."""
    can = [each for each in (*BOOKING, *CHANGES) if each in record.capabilities]
    patterns = [f"{holder}fit.{side}[].intent" for side in ("strong", "weak") for holder in ("", "units[].")]
    intents = {
        plain(each): without_placeholders(label(each)) for pattern in patterns for each in record.values(pattern)
    }
    _refuse_faults(record, id, can, methods, timezone, len(intents))
    values = {
        "id": id,
        "name": record.name,
        "can": can,
        "plans": intents and dict(sorted(intents.items())) | {NO_PLANS: "None of these"},
        "units": list(record.units),
        "overnight": record.overnight,
        "limits": {name: record.at(f"actions.constraints.{name}") for name in _LIMITS},
        "sample": _sample_visit(record),
        "methods": {each: methods.get(each, each) for each in can},
        "day": _DIALOGUE_DAY,
        "prefix": environment_prefix(id),
        "timezone": timezone,
        "example": example,
    }
    files = {}
    for kind, needs in (("booking", BOOKING[1:]), ("changes", CHANGES)):
        if set(needs) & set(can):
            folder, flow = Path(f"{id}_{kind}"), _render(f"{kind}.yaml", values)
            calls = re.findall(r"^ *(?:- )?call: (\w+)$", flow, re.MULTILINE)
            files[folder / "flow.yaml"] = flow
            files[folder / "actions.py"] = _render("actions.py", values | {"calls": calls})
            files[folder / "dialogues" / "imported.yaml"] = _render(f"{kind}.dialogue.yaml", values)
            files[folder / "record.json"] = record.file.read_text("utf-8-sig")
    return files


def write(files: Mapping[Path, str], out: Path, force: bool = False) -> None:
    """Without `force`, writes nothing if that would replace someone's edits. Raises FlowError."""
    faults, contents = Faults(), {out / path: text.encode() for path, text in files.items()}
    try:
        for file, content in contents.items():
            if not force and file.exists() and file.read_bytes() != content:
                faults.add(Place(file), "is already there, and differs: pass --force to replace it")
        faults.check()
        for file, content in contents.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
    except OSError as error:
        faults.add(Place(out), f"cannot be written: {error.strerror}")
    faults.check()


def _refuse_faults(
    record: RecordFile, id: str, can: list[str], methods: Mapping[str, str], timezone: str, intents: int
) -> None:
    faults, place = Faults(), Place(record.file)
    if set(can) <= {"assess-fit"}:
        needed = ", ".join((*BOOKING[1:], *CHANGES))
        faults.add(place, f"{record.block}.actions.capabilities offers nothing to import: it needs one of {needed}")
    if intents > MAX_INTENTS:
        faults.add(place, f"{record.block}.fit has {intents} intents, its units' included: at most {MAX_INTENTS} fit")
    if not re.fullmatch("[a-z][a-z0-9_]{0,55}", id):
        faults.add(Place(Path("--id")), "write a small letter, then at most 55 small letters, digits or _")
    if timezone != "UTC" and timezone not in available_timezones():
        faults.add(Place(Path("--timezone")), unknown_zone(timezone))
    for capability, method in methods.items():
        if capability not in can:
            faults.add(Place(Path("--method")), unknown("capability", capability, can))
        elif not method or not method.isprintable():
            faults.add(Place(Path("--method")), f"write the method's name too, as in {capability}=NAME")
    faults.check()


def _sample_visit(record: RecordFile) -> str:
    """The first that the venue would take on the day that dialogues are played, as YAML."""
    day = _DIALOGUE_DAY + timedelta(hours=record.at("actions.constraints.minLeadTimeHours") or 0)
    when = f"checkIn: {day}, checkOut: {day + timedelta(1)}" if record.overnight else f'date: {day}, time: "19:00"'
    return f"{{{when}, guests: 1}}"


def _render(template: str, values: dict[str, Json]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        # YAML has a use for braces.
        variable_start_string="<<",
        variable_end_string=">>",
        keep_trailing_newline=True,
        trim_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    environment.filters["listed"] = lambda names: f"[{', '.join(filter(None, names))}]"
    return environment.get_template(f"{template}.jinja").render(values)
