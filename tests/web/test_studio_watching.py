"""What the studio takes for a save."""

import asyncio

from heelwork_api.studio.watching import saves


async def test_a_folder_that_is_made_later_counts_as_a_save(tmp_path):
    flows, locales = tmp_path / "flows", tmp_path / "locales"
    flows.mkdir()
    watcher = saves(lambda: [each for each in (flows, locales) if each.is_dir()], asyncio.Event())
    saved = asyncio.ensure_future(anext(watcher))
    await asyncio.sleep(0.1)
    assert not saved.done()
    locales.mkdir()
    await asyncio.wait_for(saved, 120)
    await watcher.aclose()
