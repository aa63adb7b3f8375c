import pytest


@pytest.fixture(autouse=True)
def an_empty_example_venue(tmp_path, monkeypatch):
    monkeypatch.setenv("HEELWORK_EXAMPLE_VENUE", str(tmp_path / "venue.db"))
