import os

import pytest

from authoring.author import SHOP, Author


@pytest.fixture
def author(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("HEELWORK_") or name == "SHOP_URL"]:
        monkeypatch.delenv(name)
    return Author(tmp_path)


@pytest.fixture
def shop(author):
    return author.flow(SHOP)
