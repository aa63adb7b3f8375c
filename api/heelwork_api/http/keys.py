"""The key file. It holds each key's name, kind, roles and digest, never the key."""

import hashlib
import logging
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from filelock import FileLock, Timeout
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML

from heelwork.flow.document import Map, Seq, place_of, read_map
from heelwork.flow.faults import Faults, FlowError, Place, fault
from heelwork_api.http.validation import field_errors

FORMAT = 1
RUN = "run"
"""The owner of all keys that a server makes for one run: they change at every start, and sessions outlive that."""
_PATIENCE = 10.0

Kind = Literal["agent", "person", "service"]

log = logging.getLogger("heelwork")


def _one_line(text: str) -> str:
    if not (text.isprintable() and 0 < len(text.strip()) <= 100):
        raise ValueError("must be 1 to 100 printable characters")
    return text.strip()


Name = Annotated[str, AfterValidator(_one_line)]


class Key(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: Name
    kind: Kind
    roles: tuple[Name, ...] = ()
    created: str = ""
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    id: str = Field(default="", pattern="^([0-9a-f]{16})?$")
    """The `owner` that it had before it was first rotated."""

    @property
    def owner(self) -> str:
        """What its sessions are bound to."""
        return self.id or self.sha256[:16]

    def rotated(self) -> tuple[str, "Key"]:
        """A new secret, and this key under it."""
        secret, successor = new_key(self.name, self.kind, self.roles)
        return secret, successor.model_copy(update={"id": self.owner})

    @model_validator(mode="after")
    def _roles_are_for_people(self) -> Self:
        if self.roles and self.kind != "person":
            raise ValueError("only a person's key has roles")
        return self


def fingerprint(secret: str) -> str:
    """A key is 256 random bits, so a fast hash protects it as well as a slow one."""
    return hashlib.sha256(secret.encode()).hexdigest()


def new_key(name: str, kind: Kind, roles: tuple[str, ...] = ()) -> tuple[str, Key]:
    """A secret, and what is kept of it."""
    secret = f"hw_{secrets.token_urlsafe(32)}"
    today = datetime.now(UTC).date().isoformat()
    return secret, Key(name=name, kind=kind, roles=roles, created=today, sha256=fingerprint(secret))


def read_keys(file: Path) -> list[Key]:
    """Raises FlowError."""
    document = read_map(file)
    if document.get("format") != FORMAT:
        found = "written by a later Heelwork" if isinstance(document.get("format"), int) else "not a key file"
        raise fault(place_of(document, "format"), f"{found}: this one reads key files with 'format: {FORMAT}'")
    entries = document.get("keys") or Seq()
    if not isinstance(entries, Seq):
        raise fault(place_of(document, "keys"), "keys must be a list")
    keys, faults = [], Faults()
    for index, entry in enumerate(entries):
        try:
            keys.append(Key.model_validate(entry))
        except ValidationError as error:
            for path, message in field_errors(error):
                place = place_of(entry, path) if isinstance(entry, Map) else place_of(entries, index)
                faults.add(place, f"{path or 'this key'}: {message}")
    faults.check()
    return keys


@contextmanager
def editing(file: Path) -> Iterator[list[Key]]:
    """The keys, to change in place. A server sees the old file or the new one, and two editors take turns."""
    target = file.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock", timeout=_PATIENCE):
            keys = read_keys(file) if target.exists() and target.stat().st_size else []
            yield keys
            _replace(target, keys)
    except Timeout:
        raise fault(Place(file), "another command is changing the keys: try again when it has ended") from None
    except OSError as error:
        raise fault(Place(file), f"cannot be written: {error.strerror}") from None


def _replace(file: Path, keys: list[Key]) -> None:
    entries = [key.model_dump(mode="json", exclude_defaults=True) for key in keys]
    yaml = YAML()
    yaml.width = 200
    draft = file.with_name(f"{file.name}.new")
    with draft.open("w", encoding="utf-8") as out:
        yaml.dump({"format": FORMAT, "keys": entries}, out)
        out.flush()
        os.fsync(out.fileno())
    if file.exists():
        shutil.copymode(file, draft)
    draft.replace(file)


class KeyFile:
    """The keys as the file has them now."""

    def __init__(self, file: Path) -> None:
        """Raises FlowError."""
        self._file = file.absolute()
        self._stamp = self._look()
        self._keys = {key.sha256: key for key in read_keys(file)}

    def get(self, digest: str) -> Key | None:
        if (stamp := self._look()) != self._stamp:
            self._stamp = stamp
            try:
                self._keys = {key.sha256: key for key in read_keys(self._file)}
            except FlowError as error:
                # The edit that broke the file may have been meant to revoke a key.
                self._keys = {}
                log.error("no key is accepted until the key file is mended: %s", error)
        return self._keys.get(digest)

    def _look(self) -> tuple[int, ...]:
        try:
            status = self._file.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size
