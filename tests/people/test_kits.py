"""What `kit import` makes of a pack."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heelwork import FlowError, load_flows
from heelwork.flow.paths import dig
from heelwork.standards.kit import import_pack
from scenario import asked, rejected
from servers import heelwork

PACKS = Path(__file__).with_name("packs")
ROWS = [
    {"name": "Ash", "services": "advice", "languages": ["Polish"], "last_verified": "2026-05-01"},
    {"name": "Box", "services": ["advice"], "languages": "Polish; Urdu", "last_verified": "2026-01-01"},
    {"name": "Cob", "services": "meals"},
]
INPUTS = {"service_needs": {"service_types": ["advice", "haircuts"], "languages": ["polish"]}, "directory": ROWS}


def changed(folder, name="repair-cafe", **changes):
    """Writes a pack with the values at these paths replaced. In a path, __ stands for a dot."""
    pack = json.loads((PACKS / f"{name}.json").read_text("utf-8"))
    for path, value in changes.items():
        *parents, key = path.split("__")
        holder = dig(pack, parents)
        holder[int(key) if isinstance(holder, list) else key] = value
    (file := folder / "pack.json").write_text(json.dumps(pack, indent=1))
    return file


@pytest.fixture
def imported(tmp_path, scenario):
    def make(name="repair-cafe", **changes):
        import_pack(changed(tmp_path, name, **changes), tmp_path / "flow")
        return scenario(tmp_path / "flow")

    return make


def decide(talk, record=None, outcome="done"):
    reply = talk.decide(outcome, talk.reply["role"], record=record)
    if reply["status"] == "error":
        return reply
    return talk.say()


def hold(talk, remark):
    role, pause = talk.reply["role"], talk.reply["pauseId"]
    return talk.run(talk.runtime.decide(talk.id, pause, "held", person="Ada", roles=[role], remark=remark))


def test_the_bundled_flow_takes_no_personal_data_in_a_remark(scenario):
    talk = scenario(Path("victim_support_referrals"))
    talk.start({"needs": ["counseling"]})
    assert "no-personal-data" in hold(talk, "Write to kim@example.org")["error"]


def shortlist(*options, consent="You choose."):
    keys = ("service_name", "last_verified", "verify_first")
    return {"shortlist": {"options": [dict(zip(keys, each, strict=True)) for each in options], "consent_line": consent}}


def to_the_posters(talk):
    assert talk.start()["role"] == "workshop-steward"
    assert asked(decide(talk, {"free": 4, "broken": None})) == ["theme", "sponsors", "day"]
    return talk.say({"theme": {"items": "lamps"}, "day": "3 June 2026"}, skip=["sponsors"])


def test_a_pack_runs_in_the_order_of_its_flow_to_its_end(imported):
    talk = imported()
    assert "look_up_weather" in to_the_posters(talk)["text"]
    assert decide(talk, "Dry")["data"] == {"run_look_up_weather_result": "Dry"}
    assert asked(talk.say()) == ["posters", "slogan"]
    drafts = {"posters": [{"headline": "Lamps!", "made_from": "repair-cafe.v1.2.0.skill.plain"}], "slogan": "Mend it"}
    review = talk.say(drafts)
    assert review["role"] == "reviewer"
    assert [line.partition(":")[0] for line in review["text"].splitlines()[1:]] == [
        "fits-a4",
        "consent-line",
        "friendly",
    ]
    assert decide(talk)["role"] == "host"
    assert "benches" in decide(talk, {"greeting": "Hello"})["error"]
    assert decide(talk, {"greeting": "Hello", "benches": {"free": 2}})["result"] == drafts


def test_params_bounds_and_instructions_carry_over(imported):
    talk = imported()
    to_the_posters(talk)
    assert (talk.state["copies"], talk.state["day"], talk.flow.step["count_benches"].deadline) == (
        10,
        "2026-06-03",
        3600,
    )
    too_much = {"copies": 51, "sponsors": ["a", "b", "c"], "posters": [{"headline": "x"}] * 3, "slogan": "No"}
    assert rejected(talk.say(too_much)) == dict.fromkeys(too_much, "invalid")
    for words in ("Say when and what.", "Use short words.", "Never: Promising a repair", "max_model_calls: 4"):
        assert words in talk.flow.fields["posters"].rules.hint


def test_the_command_names_all_that_it_cannot_enforce_and_writes_only_its_folder(tmp_path):
    done = heelwork("kit", "import", PACKS / "repair-cafe.json", "--out", "cafe", cwd=tmp_path)
    for name in ("look_up_weather", "tool.printer", "fits-a4", "consent-line", "friendly", "max_model_calls", "host"):
        assert name in done.stdout
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["actions.py", "cafe", "flow.yaml"]
    assert heelwork("check", "cafe", "--strict", cwd=tmp_path).returncode == 0
    again = heelwork("kit", "import", PACKS / "signposting.json", "--out", "cafe", cwd=tmp_path)
    assert (again.returncode, "not empty" in again.stderr) == (1, True)
    assert load_flows(tmp_path / "cafe")[0].id == "repair_cafe"


@pytest.mark.parametrize(
    "change",
    [
        {"verbs__0__claimant": "human"},
        {"nouns__0__value__flow__0__claimant": "human"},
        {"nouns__0__value__flow__0__boundary": "human_only"},
        {"verbs__0__acceptance__0__id": "person-submits"},
    ],
)
def test_a_verb_is_a_persons_if_any_part_of_the_pack_says_so(imported, change):
    talk = imported("signposting", **change)
    assert talk.start(INPUTS)["step"] == "shortlist"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"verbs__0__params": {}}, "verify-first-marked"),
        ({"nouns__3__value__schema__properties__options": {"type": "array"}}, "verify-first-marked"),
        ({"nouns__3__value__schema__required": ["options"]}, "consent-line"),
        ({"verbs__0__slots": []}, "needs-only-input"),
        ({"verbs__0__slots": []}, "filter_service_directory"),
        ({"verbs__0__acceptance__4__method": "judgment"}, "no-personal-data"),
        ({"dependencies": ["other"], "verbs__0__pinned": ["other:thing"]}, "other:thing"),
        ({"nouns__2": {"slug": "tool", "role": "code", "value": {"code": {"$code": "signposting"}}}}, "tool tool"),
    ],
)
def test_what_cannot_be_enforced_for_this_shape_of_verb_goes_to_a_person_by_name(imported, change, named):
    texts = [step.text.source for step in imported("signposting", **change).flow.steps if getattr(step, "role", "")]
    assert named in "".join(texts)


def test_the_tool_runs_and_its_sheet_reaches_the_person(imported):
    talk = imported("signposting")
    found = talk.start(INPUTS)["data"]
    assert [option["service_name"] for option in found["options"]] == ["Ash", "Box"]
    assert (found["verify_first"], found["unmatched_needs"]) == (["O-2"], ["haircuts"])
    assert talk.say(shortlist(("Ash", "2026-05-01", False), ("Box", "2026-01-01", True)))["role"] == "librarian"
    assert talk.run(talk.runtime.inbox(["librarian"]))["items"][0]["sheets"] == ["options"]
    assert "that of the decision" in decide(talk, {"outcome": "held"})["error"]
    assert "no-personal-data" in decide(talk, {"outcome": "done", "remark": "Ring 555-0100"})["error"]
    assert "no-personal-data" in hold(talk, "Ring 555-0100")["error"]
    assert hold(talk, "Ring on Monday")["status"] == "waiting"
    assert decide(talk, {"outcome": "done"})["outcome"] == "done"


@pytest.mark.parametrize(
    ("draft", "cause"),
    [
        (shortlist(("Elm", "2026-01-01", False)), "verify-first-marked"),
        (shortlist(("Elm", "", False)), "verify-first-marked"),
        (shortlist(("Box", "2026-05-27", False)), "verify-first-marked"),
        (shortlist(consent="We choose."), "exactly: You choose."),
        (shortlist(("Ask for ada@example.org", "2026-05-27", False)), "no-personal-data"),
        ({"shortlist": {"options": []}}, "consent_line"),
    ],
)
def test_a_draft_that_fails_a_check_is_refused_and_not_stored(imported, draft, cause):
    talk = imported("signposting")
    talk.start(INPUTS)
    reply = talk.say(draft)
    assert (asked(reply), cause in reply["rejected"][0]["message"]) == (["shortlist"], True)
    stored = talk.run(talk.store.load(f"session:{talk.id}")).data
    assert "shortlist" not in json.loads(stored)["facts"]["answers"]
    assert b"ada@" not in stored
    assert "shortlist" not in talk.state


@pytest.mark.parametrize(
    "needs",
    [
        "She lost her flat in March",
        {"service_types": ["advice"], "story": "She lost her flat"},
        {"service_types": ["she lost her flat in March"]},
        {"service_types": ["advice"], "hours": "0170 5550100"},
    ],
)
def test_needs_hold_nothing_but_short_needs(imported, needs):
    talk = imported("signposting")
    assert rejected(talk.start(INPUTS | {"service_needs": needs})) == {"service_needs": "invalid"}
    assert b"flat" not in talk.run(talk.store.load(f"session:{talk.id}")).data


def test_a_bad_row_of_the_directory_is_refused_by_number(imported):
    reply = imported("signposting").start(INPUTS | {"directory": [*ROWS, {"name": "D", "last_verified": "soon"}]})
    assert reply["rejected"][0]["message"].startswith("Row 4: last_verified")


def test_a_draft_is_withdrawn_when_what_it_rests_on_changes(imported):
    talk = imported("signposting")
    talk.start(INPUTS)
    talk.say(shortlist(("Ash", "2026-05-01", False)))
    assert "shortlist" in talk.reset({"verify_after_days": 30})["cleared"]
    assert talk.run(talk.runtime.inbox(["librarian"]))["items"] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nouns__0__value__kit": {"$pin": "kitt"}}, "nouns[0].value.kit: unknown noun 'kitt': did you mean 'kit'?"),
        ({"nouns__1__value__back": {"$pin": "pack"}}, "a cycle"),
        ({"nouns__1__value__x": {"$ref": "#"}}, "nouns[1].value.x.$ref: a directive is"),
        ({"nouns__1__value__x": {"$pin": "pack", "more": 1}}, "a directive is an object with one key"),
        ({"nouns__1__value__x": {"$code": "elsewhere"}}, "neither this pack's nor a dependency's"),
        ({"nouns__1__value__kit_format": "agent-kit.v2"}, "kit_format: Input should be 'agent-kit.v1'"),
        ({"nouns__0__value__flow__0__verb": {"$verb": "repair-cafe.nap"}}, "flow[0].verb: unknown verb"),
        ({"nouns__0__value__flow": []}, "nouns[0].value.flow: List should have at least 1 item"),
        ({"nouns__0__slug": "box"}, "unknown noun 'pack'"),
        ({"nouns__3__slug": "tool.weather"}, "nouns[3].slug: 'tool.weather' is also the slug of nouns[2]"),
        ({"nouns__7__value": {}}, "nouns[7].value.schema: this is missing"),
        ({"nouns__7__value__schema__pattern": "("}, "nouns[7].value.schema.pattern: not valid JSON Schema"),
        ({"verbs__0__claimant": "robot"}, "verbs[0].claimant: Input should be"),
        ({"verbs__0__slug": "../x"}, "verbs[0].slug: String should match"),
        ({"verbs__0__produces__0__template": "town-hall:form"}, "is in another pack"),
        ({"verbs__1__params__copies__default": 51}, "copies.default: the default breaks"),
        ({"verbs__1__bounds__max_elapsed_seconds": "soon"}, "max_elapsed_seconds: give a number"),
        ({"verbs__1__bounds__max_elapsed_seconds": float("nan")}, "a number must be finite"),
        ({"title": "\ud800"}, "not valid Unicode"),
        ({"title": json.loads("[" * 40 + "]" * 40)}, "nested deeper than 32"),
    ],
)
def test_a_broken_pack_is_refused_with_place_and_cause_and_nothing_is_written(tmp_path, change, message):
    with pytest.raises(FlowError) as refusal:
        import_pack(changed(tmp_path, **change), tmp_path / "flow")
    assert message in str(refusal.value)
    assert all(fault.place.line for fault in refusal.value.faults)
    assert not (tmp_path / "flow").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": 1,\n"a": 2}', "pack.json:3: 'a' is already on line 2"),
        ('{\n"a": 1,\n}', "not valid JSON: .*trailing comma"),
        ('{\r"a": 1\r// why\r}', "pack.json:3: not valid JSON: remove the comment"),
        ("```json\n{}\n```", "remove the lines with ```"),
        ("[]", "pack.json:1: a pack is one JSON object"),
        ("", "pack.json:1: not valid JSON: the file is empty"),
        pytest.param(" " * (2**21 + 1), "larger than 2 MiB", id="large"),
    ],
)
def test_a_file_that_is_no_pack_is_refused(tmp_path, text, message):
    (tmp_path / "pack.json").write_text(text)
    with pytest.raises(FlowError, match=message):
        import_pack(tmp_path / "pack.json", tmp_path / "flow")


def test_a_small_pack_cannot_describe_a_huge_flow(tmp_path):
    turns = [{"verb": "repair-cafe.write-posters"}] * 100
    file = changed(tmp_path, nouns__0__value__flow=turns, nouns__4__value__instructions="word " * 50_000)
    with pytest.raises(FlowError, match="would be larger"):
        import_pack(file, tmp_path / "flow")


def test_a_templates_keys_never_become_a_fields_own(imported):
    schema = {"type": "string", "when": "false", "default": "Given", "parse": "exec", "from": "host", "private": True}
    field = imported(nouns__7__value__schema=schema).flow.fields["slogan"]
    assert (field.when, field.rules.default, field.parse, field.origin, field.private) == (
        None,
        None,
        None,
        "answer",
        False,
    )


def test_names_that_clash_or_are_reserved_are_changed(imported):
    slots = [{"name": name} for name in ("today", "not", "a-b", "a.b", "1st", "locale")]
    talk = imported("signposting", verbs__0__slots=slots)
    assert asked(talk.start()) == ["today_2", "not_2", "a_b", "a_b_2", "the_1st", "locale_2"]


PIECES = [
    "{theme}",
    "{sessionId}",
    "${HOME}",
    '"""',
    "'",
    "\\",
    "\n",
    "\r",
    "\x85",
    "\u2028",
    "\x00",
    " ",
    "#",
    "<<",
    "- ",
]
PIECES += [
    ": ",
    "? ",
    ",",
    "[",
    "}",
    "&a",
    "*a",
    "!!x",
    "%",
    "|",
    "1e3",
    "007",
    "null",
    "true",
    "~",
    "=",
    "é",
    "🔧",
    "\u200d",
    "---",
]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join))
def test_a_packs_text_stays_text(text):
    prose = ["title", "verbs__0__title", "verbs__1__title", "verbs__1__slots__1__description", "nouns__2__value__name"]
    prose += ["verbs__1__acceptance__1__check", "nouns__4__value__instructions", "nouns__1__value__step_map__0__actor"]
    schema = {
        "type": "object",
        "properties": {f"{text.lstrip('$')}": {"type": "string", "enum": [text]}},
        "description": text,
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        import_pack(changed(folder, **dict.fromkeys(prose, text), nouns__7__value__schema=schema), folder / "flow")
        import_pack(PACKS / "repair-cafe.json", folder / "plain")
        assert (folder / "flow/actions.py").read_bytes() == (folder / "plain/actions.py").read_bytes()
        (flow,) = load_flows(folder / "flow")
    assert flow.fields["slogan"].rules.schema == schema
    texts = [field.rules.question for field in flow.fields.values()] + [getattr(s, "text", None) for s in flow.steps]
    assert not any(each.slots for each in texts if each)


def test_all_that_a_pack_tells_its_workers_reaches_them(tmp_path):
    pack = json.loads((PACKS / "repair-cafe.json").read_text("utf-8"))
    nouns = {noun["slug"]: noun["value"] for noun in pack["nouns"]}
    verbs = {verb["slug"]: verb for verb in pack["verbs"]}
    person, agent = verbs["count-benches"], next(verb for verb in verbs.values() if verb["claimant"] != "human")
    pack["boundaries"] = ["No mains wiring."]
    pack["nouns"] += [
        {"slug": "file.stock", "role": "file", "value": {"spec": {"columns": ["part", "bin"], "rows": [["fuse", 3]]}}},
        {"slug": "file.spare", "role": "file", "value": {"spec": ["Unused."]}},
        {"slug": "skill.warm", "role": "skill", "value": {"instructions": "Thank the volunteers."}},
    ]
    agent["pinned"].append("file.stock")
    nouns[person["produces"][0]["template"]]["rules"] = ["Count no stools."]
    mapped = {"verb": {"$verb": f"repair-cafe.{person['slug']}"}, "guidance": "Begin at the door."}
    nouns["kit"] |= {"skills": [{"$pin": "skill.warm"}], "files": [{"$pin": "file.spare"}], "step_map": [mapped]}
    (tmp_path / "pack.json").write_text(json.dumps(pack))
    notes = "\n".join(import_pack(tmp_path / "pack.json", tmp_path / "flow"))
    (flow,) = load_flows(tmp_path / "flow")
    hint, text = flow.fields["posters"].rules.hint, flow.step["count_benches"].text.source
    assert '[["fuse", 3]]' in hint and "Thank the volunteers." in hint
    assert "Count no stools." in text and "Begin at the door." in text
    assert "No mains wiring." in flow.spec.description
    assert all(words in notes for words in ("file.spare", "boundaries are stated", "template's rules are stated"))


def test_a_verb_comes_after_those_that_it_follows_and_a_needless_wait_is_named(tmp_path):
    notes = import_pack(changed(tmp_path, verbs__2__follows=["repair-cafe.write-posters"]), tmp_path / "flow")
    text = (tmp_path / "flow" / "flow.yaml").read_text("utf-8")
    assert "# 1. write-posters" in text and "# 2. count-benches" in text
    (wait,) = (note for note in notes if "waits behind" in note)
    assert wait.startswith("open-doors: it waits behind write-posters, count-benches,")


@pytest.mark.parametrize(("name", "fault"), [("repair-cafe.count-benches", "in a cycle"), ("nobody", "unknown verb")])
def test_a_follows_that_cannot_be_met_is_refused(tmp_path, name, fault):
    with pytest.raises(FlowError, match=rf"verbs\[2\].follows.*{fault}"):
        import_pack(changed(tmp_path, verbs__2__follows=[name]), tmp_path / "flow")
