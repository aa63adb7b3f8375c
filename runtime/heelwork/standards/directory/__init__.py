"""A public directory of services: read from a flat CSV or Open Referral HSDS, and filtered by needs."""

from pathlib import Path

from heelwork.flow.faults import Place, fault
from heelwork.standards.directory.hsds import read_hsds
from heelwork.standards.directory.listings import Listing, read_flat
from heelwork.standards.directory.search import COLUMNS, filter_service_directory, folded, vocabulary
from heelwork.standards.directory.tables import read_table

__all__ = ["COLUMNS", "filter_service_directory", "folded", "read_directory", "read_table", "vocabulary"]


def read_directory(path: str | Path) -> list[Listing]:
    """The active services of a CSV file, an HSDS folder or an HSDS JSON file. Raises FlowError."""
    path = Path(path)
    found = read_hsds(path) if path.is_dir() or path.suffix.lower() == ".json" else read_flat(path)
    if not found:
        raise fault(Place(path), "the directory lists no service that is running")
    return found
