"""Where the flows and catalogues that ship with Heelwork are."""

from pathlib import Path

_PACKAGES = Path(__file__).parents[2]
# A wheel has them beside the package; a checkout has them at its top.
_DATA = _PACKAGES / "heelwork_data" if (_PACKAGES / "heelwork_data").is_dir() else _PACKAGES.parent

FLOWS = _DATA / "flows"
LOCALES = _DATA / "locales"
