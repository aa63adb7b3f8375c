"""A flow's translatable texts, and how its .po files stand against them."""

import ast
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz import fuzz, process

from heelwork.flow.catalogues import code_of, files_for, locale_folders, locale_of
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Fault, Place
from heelwork.flow.language import PLACEHOLDER, Language
from heelwork.flow.model import LOCALE, Field, Step
from heelwork.flow.po_file import Message, quoted, read_messages
from heelwork.flow.step_kinds import End, Person, Showing
from heelwork.payloads import Json
from heelwork.values.wording import Wording

_HEADER = """msgid ""
msgstr ""
"Language: {code}\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"""
_ALIKE = 75


def texts(flow: Flow) -> dict[str, Place]:
    """Each text that a user can be shown, at the first place where it stands."""
    found: dict[str, Place] = {}
    titles = [(flow.spec.title, flow.spec.at("title")), (flow.spec.description, flow.spec.at("description"))]
    of_fields = [text for field in flow.fields.values() for text in _of_field(field)]
    for text, place in (*titles, *of_fields, *_of_steps(flow), *_refusals(flow)):
        if text and any(map(str.isalpha, PLACEHOLDER.sub("", text))):
            found.setdefault(text, place)
    return found


def languages(flow: Flow) -> list[str]:
    """Those that the flow offers or has a catalogue for, other than its own."""
    offered = (flow.fields[LOCALE].values or []) if LOCALE in flow.fields else []
    by_locale = {locale_of(flow.spec.language): flow.spec.language}
    for code in flow.languages:
        if code in offered or code in map(code_of, _files(flow, code)):
            by_locale.setdefault(locale_of(code), code)
    return [code for code in by_locale.values() if code != flow.spec.language]


def translation_faults(flow: Flow) -> Iterator[Fault]:
    wanted, lacking = texts(flow), dict[str, list[str]]()
    for code in languages(flow):
        missing = [text for text in wanted if text not in flow.languages[code].messages]
        if missing and not _files(flow, code):
            place = flow.fields[LOCALE].spec.at("enum")
            yield Fault(place, f"'{code}' is offered, and has no catalogue: `heelwork translations` starts one")
            continue
        for text in missing:
            lacking.setdefault(text, []).append(code)
        yield from (
            fault for message in _messages(flow, code) if message.text in wanted for fault in _mismatch(message)
        )
    for text, codes in lacking.items():
        fix = "run `heelwork translations`, fill it in, and remove any `fuzzy` mark"
        yield Fault(wanted[text], f'"{text}" has no translation in {", ".join(codes)}: {fix}')


def update(flow: Flow, code: str) -> str:
    """Appends the texts that a catalogue lacks, and leaves all that is there as it is. Says what it did."""
    file, there = _file_to_update(flow, code), {message.text: message for message in _messages(flow, code)}
    wanted, known = texts(flow), flow.languages[code].messages if code in flow.languages else {}
    unused = {text: message.translation for text, message in there.items() if text not in wanted}
    new = [text for text in wanted if text not in there and text not in known]
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as catalogue:
        catalogue.write("" if catalogue.tell() else _HEADER.format(code=code_of(file)))
        catalogue.writelines(_entry(text, unused) for text in new)
    to_do = sum(text not in known for text in wanted)
    lines = [f'{there[text].place}: note: "{text}" is not in the flow' for text in unused]
    return "\n".join([*lines, f"{file}: {len(new)} added, {to_do} to translate"])


def _entry(text: str, unused: dict[str, str]) -> str:
    """A reworded text starts from its old translation, marked as not yet usable."""
    earlier = process.extractOne(text, list(unused), scorer=fuzz.ratio, score_cutoff=_ALIKE)
    suggestion = unused[earlier[0]] if earlier else ""
    return ("\n#, fuzzy" if suggestion else "") + f"\nmsgid {quoted(text)}\nmsgstr {quoted(suggestion)}\n"


def _mismatch(message: Message) -> Iterator[Fault]:
    ours, theirs = (set(PLACEHOLDER.findall(text)) for text in (message.text, message.translation))
    if message.is_finished and ours != theirs:
        wanted = ", ".join(f"{{{name}}}" for name in sorted(ours)) or "none"
        yield Fault(message.place, f"this translation's placeholders differ: it needs {wanted}")


def _file_to_update(flow: Flow, code: str) -> Path:
    """A regional language gets a catalogue of its own: what is added for `de-AT` does not belong in `de`."""
    own = [file for file in _files(flow, code) if _is_regional(code_of(file)) or not _is_regional(code)]
    if own:
        return own[-1]
    project, beside = locale_folders(flow.folder)
    root = project if flow.folder.resolve().parent.name == "flows" else beside
    return root / code.replace("-", "_") / "LC_MESSAGES" / f"{flow.id}.po"


def _is_regional(code: str) -> bool:
    locale = locale_of(code)
    return bool(locale and locale.territory)


def _files(flow: Flow, code: str) -> list[Path]:
    return [file for root in locale_folders(flow.folder) for file in files_for(code, root, flow.id)]


def _messages(flow: Flow, code: str) -> list[Message]:
    return [message for file in _files(flow, code) for message in read_messages(file)]


def _of_field(field: Field) -> Iterator[tuple[str | None, Place]]:
    spec = field.spec
    yield spec.title if spec.label is None else spec.label, spec.at("label")
    yield from ((label, spec.at("labels", value)) for value, label in spec.labels.items())
    yield from ((title, spec.at("properties")) for title in _titles(field.rules.schema))
    for rules in (field.rules, *field.cases):
        for text in filter(None, (rules.question, *(check.message for check in rules.checks))):
            yield text.source, text.place


def _titles(schema: Json) -> Iterator[str]:
    for part in schema.get("properties", {}).values() if isinstance(schema, dict) else ():
        if isinstance(part, dict):
            yield from [part.get("title", ""), *_titles(part)]


def _of_steps(flow: Flow) -> Iterator[tuple[str, Place]]:
    plain = Wording(flow, {}, Language("en", {}))
    yield from ((exit.label, exit.place) for exit in flow.exits.values())
    for step in flow.steps:
        for text in filter(None, (step.text, *(edge.text for edge in step.edges.values()))):
            yield text.source, text.place
        yield from _buttons(step)
        # A row without a label of its own is named after its path.
        for part in step.show if isinstance(step, Showing) and not step.ends else ():
            field = flow.fields[part.path] if part.path else None
            if not field or (field.origin != "list" and field.spec.label is None and field.spec.title is None):
                yield plain.label(part.name.replace(".0.", "."), None), step.spec.at("show")


def _buttons(step: Step) -> Iterator[tuple[str, Place]]:
    if isinstance(step, Person):
        yield from ((label, step.spec.at("outcomes", name)) for name, label in step.offers.items())
    if isinstance(step, End) and step.next:
        yield step.next.label, step.spec.at("next", "label")


def _refusals(flow: Flow) -> Iterator[tuple[str, Place]]:
    """The messages that the flow's Python gives to `Refuse` as plain literals."""
    for file in dict.fromkeys(step.place.file.parent / "actions.py" for step in flow.steps):
        try:
            tree = ast.parse(file.read_bytes())
        except (OSError, SyntaxError):
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "Refuse":
                for message in node.args[1:2] + [each.value for each in node.keywords if each.arg == "message"]:
                    if isinstance(message, ast.Constant) and isinstance(message.value, str):
                        yield message.value, Place(file, message.lineno)
