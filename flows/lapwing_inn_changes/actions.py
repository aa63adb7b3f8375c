"""Made by `heelwork bookable import`."""

from pathlib import Path

from heelwork.standards.bookable.example import ExampleVenue
from heelwork.standards.bookable.venue import Venue

RECORD = Path(__file__).with_name("record.json")
# The venue's JSON-RPC method for each capability.
METHODS = {
    "assess-fit": "assess-fit",
    "check-availability": "check-availability",
    "get-rates": "get-rates",
    "book": "book",
    "modify": "modify",
    "cancel": "cancel",
}

venue = Venue(RECORD, ExampleVenue(RECORD), METHODS)

look_up = venue.look_up
cancel = venue.cancel
price_change = venue.price_change
modify = venue.modify
