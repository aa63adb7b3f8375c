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

assess_fit = venue.assess_fit
check_availability = venue.check_availability
find_weak_fit = venue.find_weak_fit
get_rates = venue.get_rates
prepare_review = venue.prepare_review
book = venue.book
