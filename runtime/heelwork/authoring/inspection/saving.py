"""Writes a conversation into its flow's dialogues, if `heelwork test` would pass it."""

import asyncio
import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from heelwork.authoring.dialogues import FOLDER, load_dialogues
from heelwork.authoring.inspection.notebook import Note
from heelwork.authoring.runner import play
from heelwork.authoring.stubs import is_computation, stub_of
from heelwork.authoring.transcript import Exchange, Sending, as_dialogue
from heelwork.backends import Backends
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import FlowError
from heelwork.payloads import Json, Limits
from heelwork.presentation.standing import Standing

_LONGEST_NAME = 200
_LONGEST_STEM = 60


def save(flow: Flow, session: Standing, notes: Sequence[Note], name: Json) -> Path:
    """Raises CallError, and then leaves no file. It plays the dialogue, so it needs a thread without an event loop."""
    name = " ".join(name.split()) if isinstance(name, str) else ""
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise CallError("invalid_call", f"Name the rule that it shows, in at most {_LONGEST_NAME} characters.")
    if not (notes and "start" in notes[0].exchange.sent):
        raise CallError("conflict", "This conversation began before the server did. Start over, then save.")
    now = datetime.fromtimestamp(notes[0].at, flow.zone).strftime(
        "%Y-%m-%dT%H:%M:%S" if flow.reads_now else "%Y-%m-%dT%H:%M"
    )
    answers = session.result.session.facts.answers
    host = {field.path: answers[field.path] for field in flow.hosted if field.path in answers}
    text = as_dialogue(name, _exchanges(flow, notes), host, now, real=_repeatable(flow, notes), values_from=0)
    try:
        file = _create(flow.folder / FOLDER, name, text)
    except OSError as error:
        raise CallError("conflict", f"{flow.folder / FOLDER} cannot be written: {error.strerror}.") from None
    if failure := _failure(flow, file):
        file.unlink()
        raise CallError("conflict", f"It was not saved. {failure}")
    return file


def _repeatable(flow: Flow, notes: Sequence[Note]) -> set[str]:
    """The pure functions that need no stub. One that reads a clock, draws a number or has since been mended does."""
    runs = [run for note in notes for run in note.runs if is_computation(run.effect.step)]
    steps = {step.name: step for step in flow.actions if is_computation(step)}

    async def differing() -> set[str]:
        backends, found = Backends([], Limits()), set()
        for run in runs:
            step = steps.get(run.effect.step.name)
            if step and stub_of(await backends(run.effect._replace(step=step))) != stub_of(run.outcome):
                found.add(step.name)
        await backends.close()
        return found

    return steps.keys() - asyncio.run(differing())


def _exchanges(flow: Flow, notes: Sequence[Note]) -> list[Exchange]:
    """A dialogue's clock stands still, so where time has mattered, each turn says how much later it came.

    A retry that failed without a caller counts towards the next turn.
    """
    limits = [limit for step in flow.steps for limit in (step.patience, step.expires) if limit]
    is_timed = flow.reads_now or notes[-1].at - notes[0].at >= min(limits, default=math.inf)
    if not (is_timed or any(note.is_tick for note in notes)):
        return [note.exchange for note in notes]
    exchanges, ran, before = list[Exchange](), tuple[Sending, ...](), int(notes[0].at)
    for note in notes:
        ran += note.exchange.ran
        if note.is_tick and note.exchange.reply["status"] == "error" and note is not notes[-1]:
            continue
        exchanges.append(_later(note, int(note.at) - before)._replace(ran=ran))
        ran, before = (), before + exchanges[-1].sent.get("later", 0)
    return exchanges


def _later(note: Note, seconds: int) -> Exchange:
    if not note.is_tick:
        return note.exchange._replace(sent=note.exchange.sent | ({"later": seconds} if seconds > 0 else {}))
    # Sessions spread their retries out, so the dialogue's may come up to a third later.
    return note.exchange._replace(sent={"later": max(seconds * 4 // 3 if note.runs else seconds, 0) + 1})


def _create(folder: Path, name: str, text: str) -> Path:
    """A new file, named by the name's ASCII letters and digits alone. It never replaces one."""
    words = re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower())
    stem = "_".join(words)[:_LONGEST_STEM].rstrip("_") or "dialogue"
    folder.mkdir(exist_ok=True)
    files = (folder / f"{stem}{f'_{number}' if number > 1 else ''}.yaml" for number in count(1))
    file = next(each for each in files if not each.exists())
    with file.open("x", encoding="utf-8") as stream:
        stream.write(text)
    return file


def _failure(flow: Flow, file: Path) -> str:
    try:
        dialogue = next(each for each in load_dialogues(flow) if each.place.file == file)
    except FlowError as error:
        return f"The flow's dialogues would not load:\n{error}"
    # The transcript that follows the mismatches is left out, and so are they if they could hold a private value.
    mismatches = play(dialogue).failure.partition('\n  in "')[0].replace(f"{file}:", "line ")
    details = "" if flow.private else f"\n{mismatches}"
    return mismatches and f"Played again, it goes another way. If the flow has changed, start over.{details}"
