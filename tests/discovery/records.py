"""Records written for these tests, in the shapes that venues publish."""

import json

from heelwork.flow import bundled
from heelwork.standards.bookable import importer
from heelwork.standards.bookable.check import load_record

INN = bundled.FLOWS / "lapwing_inn_booking" / "record.json"
GUEST = {"name": "Robin Ash", "email": "robin@example.com"}
STAY = {"checkIn": "2026-06-08", "checkOut": "2026-06-10", "guests": 2}
MEAL = {"date": "2026-06-08", "time": "19:30", "guests": 2}
GONE = object()


def inn(changes=()):
    """The inn's record, with a new value (or GONE) at each dot-path."""
    document = json.loads(INN.read_text("utf-8"))
    for path, value in dict(changes).items():
        *parents, last = (int(key) if key.isdecimal() else key for key in f"bookable.{path}".split("."))
        node = document
        for key in parents:
            node = node[key]
        if value is GONE:
            del node[last]
        else:
            node[last] = value
    return document


def bistro():
    """A `venue` inside an agent card, booked for a time of day, with no rates."""
    terrace = {"strong": [{"intent": "dog-friendly-trip", "confidence": 0.9}]}
    cellar = {"weak": [{"intent": "dog-owners", "reason": "No animals downstairs"}]}
    return {
        "name": "Bistro Quince",
        "capabilities": {"extensions": []},
        "venue": {
            "schemaVersion": "0.1.0",
            "type": "venue:restaurant",
            "identity": {"name": "Bistro Quince", "location": {"address": "9 Orchard Row", "coordinates": [50, 1]}},
            "evidence": {},
            "fit": {"strong": [], "weak": []},
            "units": [
                {"id": "t2", "type": "table", "name": "Terrace", "attributes": {"covers": 2}, "fit": terrace},
                {"id": "c6", "type": "table", "name": "Cellar", "attributes": {"covers": 6}, "fit": cellar},
            ],
            "actions": {
                "capabilities": ["check-availability", "hold", "book", "cancel"],
                "endpoint": "https://quince.example/rpc",
                "protocol": "a2a-jsonrpc",
            },
        },
    }


def saved(folder, document):
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "source.json"
    file.write_text(json.dumps(document, indent=2), "utf-8")
    return file


def imported(folder, document, **options):
    """The folders of its booking flow and its changes flow."""
    files = importer.compile_record(load_record(saved(folder, document)), "v", **options)
    importer.write(files, folder / "out")
    return folder / "out" / "v_booking", folder / "out" / "v_changes"
