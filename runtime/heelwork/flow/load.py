"""Loads flow folders."""

import hashlib
import json
import sys
import traceback
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from types import ModuleType
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from heelwork.flow import bundled
from heelwork.flow.build import build
from heelwork.flow.catalogues import load_languages
from heelwork.flow.compiled import Flow
from heelwork.flow.document import Map
from heelwork.flow.faults import Faults, FlowError, Place, unknown
from heelwork.flow.linking import Linker
from heelwork.flow.model import LOCALE
from heelwork.flow.offers import check_offers
from heelwork.flow.parse import Parser
from heelwork.flow.paths import nearest
from heelwork.flow.spec import FlowSpec
from heelwork.payloads import Json

FLOW_FILE = "flow.yaml"
_CODE_AND_DATA = (".py", ".json", ".toml", ".csv")


def load_flows(*paths: str | PathLike[str]) -> list[Flow]:
    """Loads each flow folder, or folder of them; with no path, the bundled flows. Raises FlowError."""
    faults = Faults()
    flows: dict[str, Flow] = {}
    folders = flow_folders([Path(path) for path in paths], faults)
    for folder in folders:
        try:
            flow = load_flow(folder, folders)
        except FlowError as error:
            faults += error.faults
            continue
        if (first := flows.setdefault(flow.id, flow)) is not flow:
            faults.add(flow.spec.at("flow"), f"'{flow.id}' is also the id of {first.folder}: rename one")
    faults.check()
    return list(flows.values())


def flow_folders(paths: list[Path], faults: Faults) -> list[Path]:
    folders: dict[Path, Path] = {}
    for path in paths or [bundled.FLOWS]:
        # A bundled flow may be named by its id.
        home = path.parent if path.name == FLOW_FILE else path if path.exists() else bundled.FLOWS / path
        patterns = (FLOW_FILE, f"*/{FLOW_FILE}", f"flows/*/{FLOW_FILE}")
        files = next(filter(None, (sorted(home.glob(pattern)) for pattern in patterns)), [])
        if not files:
            faults.add(Place(path), f"no flow here: {_instead_of(path)}")
        folders |= {file.parent.resolve(): file.parent for file in files}
    return list(folders.values())


def _instead_of(path: Path) -> str:
    ids = [file.parent.name for file in bundled.FLOWS.glob(f"*/{FLOW_FILE}")]
    if not path.exists() and (likely := nearest(str(path), ids, cutoff=80)):
        return f"did you mean the bundled flow {likely}?"
    return f"name a folder with a {FLOW_FILE}, or a folder of such folders"


def load_flow(folder: Path, others: Sequence[Path] = ()) -> Flow:
    """A `flow` step finds its flow beside this folder, or among the `others`."""
    faults = Faults()
    parser, actions = Parser(faults), Actions(faults)
    spec = parser.flow(folder / FLOW_FILE)
    if spec is None:
        raise FlowError(faults)
    linker = Linker(spec, others)
    if linker.faults:
        raise FlowError(faults + linker.faults)
    documents, locale = parser.documents + linker.documents, spec.fields.get(LOCALE)
    codes = {str(code): locale.at("enum") for code in locale.enum or ()} if locale else {}
    codes = {spec.language: spec.at("language")} | codes
    languages = load_languages(spec.flow, folder, list(codes), faults)
    for code in codes.keys() - languages.keys():
        faults.add(codes[code], f"unknown language '{code}': use a code such as en, sv or pt-BR")
    for id, home in {used.flow: used.at().file.parent for used in linker.used}.items():
        for code, theirs in load_languages(id, home, list(languages), faults).items():
            if code in languages:
                languages[code].take_in(id, theirs)
    code = _code_and_data(documents)
    digests = {"version": _digest(json.dumps(documents) + code), "code": _digest(code)}
    flow = build(spec, actions.find, faults, folder=folder, zone=_zone(spec, faults), languages=languages, **digests)
    faults.check()
    check_offers(spec, linker, others)
    return flow


def _code_and_data(documents: list[Map]) -> str:
    """The text of the files that stand beside the flow's own."""
    folders = dict.fromkeys(document.place.file.parent for document in documents)
    files = [file for folder in folders for file in sorted(folder.iterdir()) if file.suffix in _CODE_AND_DATA]
    return "".join(file.read_text("utf-8-sig", "replace") for file in files if file.is_file())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _zone(spec: FlowSpec, faults: Faults) -> ZoneInfo:
    try:
        return ZoneInfo(spec.timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        faults.add(spec.at("timezone"), unknown_zone(spec.timezone))
        return ZoneInfo("UTC")


def unknown_zone(name: str) -> str:
    return unknown("time zone", name, available_timezones(), otherwise="use a name such as Europe/Paris")


class Actions:
    """Finds a function in the actions.py beside the file that names it."""

    def __init__(self, faults: Faults) -> None:
        self.faults = faults
        self.modules: dict[Path, ModuleType | None] = {}

    def find(self, name: str, place: Place) -> Callable[..., Json] | None:
        file = place.file.parent / "actions.py"
        if not file.is_file():
            self.faults.add(place, f"there is no {file}: add it, with a function {name}")
            return None
        if file not in self.modules:
            self.modules[file] = self._run(file)
        if (module := self.modules[file]) is None:
            return None
        functions = {key: value for key, value in vars(module).items() if callable(value)}
        if name not in functions:
            own = [key for key, value in functions.items() if getattr(value, "__module__", "") == module.__name__]
            self.faults.add(place, unknown("function", name, own, otherwise=f"define it in {file.name}"))
        return functions.get(name)

    def _run(self, file: Path) -> ModuleType | None:
        # Compiled from the source each time: cached bytecode can miss an edit made within the same second.
        module = ModuleType(f"heelwork_actions_{hashlib.sha256(bytes(file.resolve())).hexdigest()[:12]}")
        module.__file__ = str(file.resolve())
        sys.modules[module.__name__] = module
        try:
            exec(compile(file.read_bytes(), module.__file__, "exec"), vars(module))
        except FlowError as error:
            self.faults += error.faults
            return None
        except (Exception, SystemExit) as error:
            lines = [
                frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == module.__file__
            ]
            line = lines[-1] if lines else getattr(error, "lineno", 0)
            self.faults.add(Place(file, line or 0), f"importing it raised {type(error).__name__}: {error}")
            return None
        return module
