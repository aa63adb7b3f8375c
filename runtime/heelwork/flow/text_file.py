"""The text of a file that a person saved."""

import io
from pathlib import Path

from heelwork.flow.faults import Place, fault


def read_text(file: Path, max_bytes: int) -> str:
    """UTF-8, with each line end as a line feed. Raises FlowError."""
    try:
        with file.open("rb") as stream:
            data = stream.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise fault(Place(file), f"the file is larger than {max_bytes // 2**20} MiB")
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except OSError as error:
        raise fault(Place(file), f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise fault(Place(file, line), "not UTF-8: save the file as UTF-8") from None
