"""Open Referral's Human Services Data Specification 3.0, as a folder of tables or as nested JSON."""

import re
from collections import defaultdict
from pathlib import Path

from heelwork.flow.document import Map
from heelwork.flow.faults import Faults, Place, fault
from heelwork.flow.paths import dig
from heelwork.payloads import Json
from heelwork.standards.directory.hours import DAYS
from heelwork.standards.directory.listings import Listing, listings
from heelwork.standards.directory.tables import MAX_BYTES, Row, read_table
from heelwork.standards.json_file import read_json

Service = dict[str, Json]

_DAYS = {day[:2].upper(): day.capitalize() for day in DAYS}


def read_hsds(path: Path) -> list[Listing]:
    is_package = path.is_dir() or path.name == "datapackage.json"
    services = _Package(path if path.is_dir() else path.parent).services() if is_package else _nested(path)
    return listings([(place, _flat(service)) for place, service in services], Faults())


def _nested(file: Path) -> list[tuple[Place, Service]]:
    """One service, a list of them, or a page of the HSDS API."""
    top = read_json(file, MAX_BYTES)
    services = top.get("contents", [top]) if isinstance(top, dict) else top
    if not isinstance(services, list) or not all(isinstance(each, Map) and "name" in each for each in services):
        raise fault(Place(file, 1), "not HSDS: give a service with a name, or a list of services")
    return [(service.place, service) for service in services]


class _Package:
    """Joins a package's tables into the nested form."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.files = folder, {}
        if (descriptor := folder / "datapackage.json").is_file():
            resources = _many(read_json(descriptor, MAX_BYTES), "resources")
            self.files = {str(each.get("name")): str(each.get("path")) for each in resources}

    def services(self) -> list[tuple[Place, Service]]:
        terms = self.by("taxonomy_term", "taxonomy_terms", "id")
        attributes = self.by("attribute", "attributes", "link_id")
        access = self.by("accessibility", "accessibility", "location_id")
        sites = self.by("service_at_location", "service_at_location", "service_id")
        costs = self.by("cost_option", "cost_options", "service_id")
        languages, schedules = self.by_owner("language", "languages"), self.by_owner("schedule", "schedules")

        def site(row: Service) -> Service:
            at = ("location_id", row.get("location_id", ""))
            location = {"accessibility": access[at[1]], "languages": languages[at], "schedules": schedules[at]}
            return {"schedules": schedules["service_at_location_id", row.get("id", "")], "location": location}

        def service(row: Service) -> Service:
            id = row["id"]
            types = [term for each in attributes[id] for term in terms[each.get("taxonomy_term_id", "")]]
            return row | {
                "attributes": [{"taxonomy_term": term} for term in types],
                "languages": languages["service_id", id],
                "schedules": schedules["service_id", id],
                "cost_options": costs[id],
                "service_at_locations": list(map(site, sites[id])),
            }

        rows = read_table(self.file("service", "services"), ("id", "name"))
        return [(place, service(row)) for place, row in rows]

    def file(self, resource: str, usual: str) -> Path:
        file = self.folder / self.files.get(resource, f"{usual}.csv")
        if "\0" in str(file) or not file.resolve().is_relative_to(self.folder.resolve()):
            raise fault(Place(self.folder / "datapackage.json"), f"'{resource}' must be a file within this folder")
        return file

    def rows(self, resource: str, usual: str, column: str) -> list[Row]:
        file = self.file(resource, usual)
        return read_table(file, [column]) if file.is_file() and file.stat().st_size else []

    def by(self, resource: str, usual: str, column: str) -> dict[str, list[Service]]:
        groups = defaultdict(list)
        for _, row in self.rows(resource, usual, column):
            if row[column]:
                groups[row[column]].append(row)
        return groups

    def by_owner(self, resource: str, usual: str) -> dict[tuple[str, str], list[Service]]:
        """A row that names a service and a location is that service's, not every service's at the location."""
        groups = defaultdict(list)
        for _, row in self.rows(resource, usual, "id"):
            owners = [
                (key, row[key]) for key in ("service_id", "service_at_location_id", "location_id") if row.get(key)
            ]
            if owners:
                groups[owners[0]].append(row)
        return groups


def _flat(service: Service) -> dict[str, Json]:
    sites = _many(service, "service_at_locations")
    locations = [site.get("location") for site in sites]
    schedules = _within([service, *sites], "schedules") or _within(locations, "schedules")
    return {
        "service_name": service.get("name"),
        "status": service.get("status"),
        "service_types": [dig(each, ["taxonomy_term", "name"]) for each in _many(service, "attributes")],
        "languages": [each.get("name") or each.get("code") for each in _within([service, *locations], "languages")],
        "hours": list(dict.fromkeys(map(_hours, schedules))),
        "cost": service.get("fees_description") or "; ".join(map(_cost, _many(service, "cost_options"))),
        "access_features": [each.get("description") for each in _within(locations, "accessibility")],
        "intake_as_listed": service.get("application_process"),
        "last_verified": service.get("assured_date"),
    }


def _many(node: Json, key: str) -> list[Service]:
    found = dig(node, [key])
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _within(nodes: list[Json], key: str) -> list[Service]:
    return [each for node in nodes for each in _many(node, key)]


def _hours(schedule: Service) -> str:
    days = ", ".join(_DAYS[code] for code in re.findall("|".join(_DAYS), str(schedule.get("byday")).upper()))
    times = [re.match(r"([0-9]{1,2}):([0-9]{2})", str(schedule.get(key))) for key in ("opens_at", "closes_at")]
    span = " to ".join(f"{time[1]:0>2}:{time[2]}" for time in times if time) if all(times) else ""
    listed = f"{days} {span}".strip() or str(schedule.get("description") or "")
    return listed + _until(schedule)


def _cost(option: Service) -> str:
    parts = [option.get("amount"), str(option.get("currency") or "").upper(), option.get("amount_description")]
    price = " ".join(str(part) for part in parts if part not in (None, ""))
    return ": ".join(filter(None, [str(option.get("option") or ""), price])) + _until(option)


def _until(row: Service) -> str:
    end = row.get("valid_to") or row.get("until")
    return f" (until {end})" if end else ""
