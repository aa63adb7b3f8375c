"""The site file: what agent.json says that no flow can know."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, HttpUrl, ValidationError

from heelwork.flow.document import read_map
from heelwork.flow.faults import Faults, unknown
from heelwork.flow.parse import validate
from heelwork.flow.spec import Names, Spec
from heelwork.payloads import Json

Text = Annotated[str, Field(pattern=r"\S")]
Kind = Annotated[str, Field(pattern="^[a-z0-9_]{2,40}$")]
Role = Annotated[str, Field(pattern="^[a-z0-9]+(-[a-z0-9]+)*$")]


def _address(url: str) -> str:
    try:
        return str(HttpUrl(url))
    except ValidationError:
        raise ValueError("write a web address, such as https://example.com/") from None


Address = Annotated[str, AfterValidator(_address)]


class Publisher(Spec):
    name: Text
    url: Address


class Brand(Publisher):
    role: Text | None = None
    agent_manifest: Address | None = None


class Pollen(Spec):
    sends: list[Kind] | None = None
    accepts: list[Kind] | None = None
    receive_at: dict[Kind, Address] | None = None


class Site(Spec):
    format: Literal[1] = 1
    name: Text = "Heelwork"
    summary: Text | None = None
    job: Text | None = None
    publisher: Publisher | None = None
    audience: list[Role] = Field(default=[])
    jobs_to_be_done: list[Text] | None = None
    care: bool | None = None
    facts: dict[str, Json] | None = None
    brands: list[Brand] | None = None
    pollen: Pollen | None = None
    phi_allowed: Names = Field(default=[])
    """The flows that may be sent a real person's health information."""
    bookable: Path | None = None
    """A record to publish, relative to the site file."""


def load_site(file: Path, flows: Collection[str]) -> Site:
    """Raises FlowError."""
    faults, node = Faults(), read_map(file)
    site = validate(Site, node, node.place, faults)
    assert site, "no key is required"
    for index, id in enumerate(site.phi_allowed):
        if id not in flows:
            faults.add(site.at("phi_allowed", index), unknown("flow", id, flows))
    faults.check()
    site.bookable = site.bookable and file.parent / site.bookable
    return site
