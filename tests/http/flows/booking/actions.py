import asyncio
from pathlib import Path


async def book(name, guests, context, pin=None):
    """A test reads NAME.sent for the keys, and holds the step up for as long as NAME.hold exists."""
    if name == "Faulty":
        raise RuntimeError(f"no table for member {pin}")
    note(Path(f"{name}.sent"), context.key)
    while Path(f"{name}.hold").exists():  # noqa: ASYNC110, ASYNC240
        await asyncio.sleep(0.01)
    return {"reference": f"T-{guests}"}


def note(file, line):
    with file.open("a") as out:
        print(line, file=out)
