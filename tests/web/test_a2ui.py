"""A2UI messages, as a2ui-core's own client validates, draws and answers them."""

import json
import random
import re

import httpx
import pytest
from a2ui.core.basic_catalog.v0_9 import BasicCatalog
from a2ui.core.processing.message_processor import MessageProcessor, MessageProcessorOptions
from a2ui.core.resolution.data_context import DataContext
from a2ui.core.schema.v0_9.client_to_server import A2uiClientActionMessage
from a2ui.core.validation import STRICT_VALIDATION
from markdown_it import MarkdownIt

from docs import blocks
from heelwork import Runtime, load_flows
from heelwork.authoring import conversation
from heelwork.authoring.dialogues import load_dialogues
from heelwork.authoring.runner import play
from heelwork.engine.step import standing
from heelwork.flow.bundled import FLOWS
from heelwork.formats import a2ui
from heelwork.formats.view import view
from heelwork.presentation.replies import reply_to
from heelwork.presentation.standing import Standing
from heelwork_api import create_app
from scenario import write_flow
from web.other_site import HERE

CAT = {"country": "SWE", "animalType": "cat", "petName": "Misse", "isMixedBreed": False, "isCurrentlyInsured": "no"}
CAT |= {"breed": "maine coon", "gender": "female", "isNeutered": True, "birthDate": "2021-04-03"}
CAT |= {"indoorOutdoor": "indoor", "municipality": "Lund"}
PET = "pet_insurance_quote"


def strict_processor(on_action=None):
    return MessageProcessor([BasicCatalog()], on_action, MessageProcessorOptions(STRICT_VALIDATION))


def plain(markdown):
    """What a reader sees of it. Anything but plain paragraphs fails."""
    tokens = MarkdownIt().enable(["strikethrough", "table"]).parse(markdown)
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    parts = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in parts} <= {"text", "softbreak"}
    return "".join(part.content or "\n" for part in parts)


def drawn(text):
    """A Text as the official renderers draw it."""
    return plain(text["text"]) if text["variant"] == "body" else text["text"]


class Client:
    """It knows A2UI and one address, and nothing of flows."""

    def __init__(self, http):
        self.http, self.actions = http, []
        self.processor = strict_processor(self.actions.append)

    async def start(self, flow, updates=None):
        self.address = f"/v1/a2ui/{flow}"
        await self.send({"action": "start", "stateUpdates": updates})

    async def send(self, body, **options):
        self.reply = (await self.http.post(self.address, json=body, **options)).json()
        self.processor.process_messages(self.reply["a2ui"])
        (self.surface,) = self.processor.model.surfaces_map.values()
        self.components = {each["id"]: each for each in self.reply["a2ui"][-2]["updateComponents"]["components"]}

    @property
    def texts(self):
        return [drawn(each) for each in self.components.values() if each["component"] == "Text"]

    def input(self, label):
        return {each.get("label"): each for each in self.components.values()}[label]

    def held(self, label):
        return self.surface.data_model.get(self.input(label)["value"]["path"])

    def enter(self, values):
        for label, value in values.items():
            if options := self.input(label).get("options"):
                value = [each["value"] for each in options if each["label"] in value]
            self.surface.data_model.set(self.input(label)["value"]["path"], value)

    def action(self, name):
        def named(button):
            return button.get("accessibility", {}).get("label") or drawn(self.components[button["child"]])

        (button,) = [each for each in self.components.values() if "action" in each and named(each) == name]
        self.surface.dispatch_action(DataContext(self.surface).resolve_action(button["action"]), button["id"])
        message = {"version": "v0.9", "action": self.actions.pop()}
        A2uiClientActionMessage.model_validate(message)
        return message

    async def press(self, *names):
        for name in names:
            await self.send(self.action(name))

    async def state(self):
        return (await self.http.get(f"/v1/sessions/{self.reply['sessionId']}")).json()["state"]


@pytest.fixture(scope="module")
def app():
    return create_app(Runtime([*load_flows(HERE / "flows"), *load_flows(FLOWS / PET)]))


@pytest.fixture
async def client(app):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://heelwork.test") as http:
        yield Client(http)


@pytest.mark.parametrize("name", [file.parent.name for file in sorted(FLOWS.glob("*/flow.yaml"))])
def test_every_pause_of_the_bundled_dialogues_is_a_valid_surface(name, monkeypatch):
    (flow,), views = load_flows(FLOWS / name), {}

    def note(turn):
        result = turn.result
        drawn = view(Standing(standing(flow, result.session)), reply_to(turn))
        views[result.walk.step and result.walk.step.id, drawn["kind"], bool(drawn["refusals"])] = drawn

    def observed(*arguments, **options):
        runtime = Runtime(*arguments, **options)
        runtime.observe(note)
        return runtime

    monkeypatch.setattr(conversation, "Runtime", observed)
    for dialogue in load_dialogues(flow):
        play(dialogue)
    assert len({kind for _, kind, _ in views}) > 2
    processor = strict_processor()
    for number, drawn in enumerate(views.values()):
        processor.process_messages(a2ui.messages(drawn, f"surface{number}"))
    assert len(processor.model.surfaces_map) == len(views)


async def test_the_manuals_action_is_what_a_button_sends(client):
    await client.start(PET)
    written, sent = json.loads(blocks("docs/a2ui.md", "json")[0])["action"], client.action("Sweden")["action"]
    assert written.keys() == sent.keys()
    assert written["context"] | {key: client.reply[key] for key in ("sessionId", "pauseId")} == sent["context"]


async def test_the_validator_refuses_a_surface_that_lacks_a_component(client):
    await client.start("order")
    messages = client.reply["a2ui"]
    del messages[1]["updateComponents"]["components"][1]
    with pytest.raises(Exception, match=r"(?i)reference"):
        strict_processor().process_messages(messages)


async def test_a_quote_is_corrected_priced_and_adjusted_by_actions_alone(client):
    await client.start(PET, CAT)
    await client.press("Change: Animal")
    assert "Confirm" not in client.texts
    client.enter({"Is your pet a dog or a cat?": ["Dog"]})
    await client.press("Save")
    assert "Your change cleared these answers: Breed and Lives." in client.texts
    client.enter({"What breed is Misse?": "beagle"})
    await client.press("Continue", "Confirm")
    before = client.reply["data"]["price"]
    await client.press("15%", "Choose this cover")
    assert client.reply["result"]["copay"] == 0.15 and client.reply["result"]["price"] > before


async def test_times_have_pickers_and_an_amount_has_its_iso_digits(client):
    await client.start("times")
    assert client.input("Start? (Europe/Paris)").items() >= {"enableDate": True, "enableTime": True}.items()
    client.enter({"Opens?": "07:30", "Start? (Europe/Paris)": "2027-03-05T14:30", "Length?": "2 h", "Fee? (HUF)": "15"})
    await client.press("Continue")
    expected = {"opens": "07:30:00", "start": "2027-03-05T14:30:00+01:00", "length": "PT2H", "fee": 1500}
    assert await client.state() == expected


async def test_each_input_gives_a_value_of_its_type_and_shows_it_again(client):
    await client.start("controls", {"locale": "de"})
    typed = {"Weight?": "2,5", "Budget? (EUR)": "1.250,5", "Share? (%)": "12,5", "Day?": "2026-01-02", "Tags?": "a\nb"}
    client.enter(typed | {"Extras?": ["wifi", "breakfast"], "Hour?": ["0"]})
    client.enter({"Address · Street": "Ring 1", "Address · Floor": "3", "Address · Lift": ["Nein"]})
    await client.press("Weiter", "Weiter")
    assert client.input("Pin?")["variant"] == "obscured"
    client.enter({"Pin?": "0042"})
    await client.press("Weiter")
    assert "0042" not in repr(client.reply["a2ui"][-2:]).replace(client.surface.id, "")
    expected = {"locale": "de", "weight": 2.5, "budget": 125050, "share": 0.125, "day": "2026-01-02", "hour": 0}
    expected |= {"extras": ["wifi", "breakfast"], "tags": ["a", "b"]}
    assert await client.state() == expected | {"address": {"street": "Ring 1", "floor": 3, "lift": False}}
    for label, text in (typed | {"Budget? (EUR)": "1250,50"}).items():
        await client.press(f"Ändern: {label.partition('?')[0]}")
        assert client.held(label) == text
    await client.press("Ändern: Address")
    client.enter({"Address · Floor": "high"})
    await client.press("Speichern")
    assert (await client.state())["address"]["floor"] == 3
    client.enter({"Address · Floor": ""})
    await client.press("Speichern")
    assert (await client.state())["address"] == {"street": "Ring 1", "lift": False}


async def test_a_refused_correction_stays_open_with_what_was_typed(client):
    await client.start(PET, CAT)
    await client.press("Change: Date of birth")
    client.enter({"When was Misse born?": "2999-01-01"})
    await client.press("Save")
    assert client.held("When was Misse born?") == "2999-01-01"
    assert "A date of birth cannot be in the future." in client.texts
    await client.press("Cancel")
    assert {"April 3, 2021", "Confirm"} <= set(client.texts)


async def test_a_list_grows_and_shrinks(client):
    await client.start("party", {"guests.0.name": "Ann", "more": False})
    await client.press("Add to Guests")
    await client.press("Continue")
    assert "Please answer this question." in client.texts
    client.enter({"Who is coming?": "Bo"})
    await client.press("Continue", "No", "Remove: Guests 1")
    assert (await client.state())["guests"] == [{"name": "Bo"}]


async def test_a_yes_to_an_old_surface_is_stale_and_a_repeated_press_is_one_call(client):
    await client.start(PET, CAT)
    yes, id = client.action("Confirm"), client.reply["sessionId"]
    await client.http.post(f"/v1/flows/{PET}", json={"action": "reset", "sessionId": id, "petName": "Findus"})
    await client.send(yes)
    assert [each["code"] for each in client.reply["rejected"]] == ["stale"] and "Findus" in client.texts
    yes = client.action("Confirm")
    twice = [await client.http.post(client.address, json=yes, headers={"Idempotency-Key": "k"}) for _ in range(2)]
    assert [each.json()["tool"] for each in twice] == ["show_pricing"] * 2
    standing = (await client.http.get(f"{client.address}/{id}")).json()["a2ui"]
    strict_processor().process_messages(standing)
    assert "Choose this cover" in repr(standing)


@pytest.mark.parametrize("name", ["<img src=x onerror=alert(1)>", "**a** [b](c) `d` \\ &lt;", "# a", "1. a", "---"])
async def test_a_name_is_not_read_as_markdown(client, name):
    await client.start("order", {"flavour": name})
    assert name in client.texts


async def test_no_mix_of_marks_is_read_as_markdown(client):
    rng, marks = random.Random(1), [*"#+=-:|>_*&;[]()!.", "a", "1", "a ", "&lt"]
    for _ in range(100):
        name = "".join(rng.choices(marks, k=5)).strip()
        reply = await client.http.post("/v1/a2ui/order", json={"action": "start", "stateUpdates": {"flavour": name}})
        components = reply.json()["a2ui"][-2]["updateComponents"]["components"]
        assert name in [drawn(each) for each in components if each["component"] == "Text"]


@pytest.mark.parametrize("name", ["Bed & Breakfast", "+46 70 123", "-5", "ann_lee@example.com", "a > b"])
async def test_a_client_without_markdown_shows_usual_text_without_backslashes(client, name):
    await client.start("order", {"flavour": name})
    assert name in [each.get("text") for each in client.components.values()]


async def test_headings_and_captions_are_sent_as_written(tmp_path):
    text = """
        title: Bed & Breakfast *****
        fields: {room: {label: "Room [1]"}, cot: {type: boolean, question: "A cot <1 m?"}}
        steps: [{ask: room}, {ask: cot}, {end: done}]
    """
    app = create_app(Runtime(load_flows(write_flow(tmp_path, text))))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as http:
        client = Client(http)
        await client.start("test", {"room": "7"})
    assert {"Bed & Breakfast *****", "Room [1]", "A cot <1 m?"} <= set(client.texts)


@pytest.mark.parametrize(
    "change",
    [{"name": "erase"}, {"context": {}}, {"surfaceId": None}]
    + [{"context": {"sessionId": "s", key: 5}} for key in ("text:a", "choice:a", "optional", "forget")]
    + [{"context": {"sessionId": "s", "choice:a": [text]}} for text in ("{", "[" * 50_000)],
    ids=lambda change: re.sub(r"\W+", " ", str(change))[:50],
)
async def test_an_action_that_no_surface_sends_is_an_invalid_call(client, change):
    await client.start("order")
    message = {"action": client.action("Continue")["action"] | change}
    assert (await client.http.post(client.address, json=message)).json()["code"] == "invalid_call"


LEAVING = """
    exits: {human: {goto: handed_over, label: Talk to us}}
    fields: {ok: {}}
    steps: [{confirm: ok, on: {declined: dropped}}, end: done, end: dropped, end: handed_over]
"""


@pytest.mark.parametrize(
    ("button", "outcome"), [("Talk to us", "handed_over"), ("Cancel", "cancelled"), ("No", "dropped")]
)
async def test_each_exit_and_a_no_that_leads_somewhere_has_a_button(tmp_path, button, outcome):
    app = create_app(Runtime(load_flows(write_flow(tmp_path, LEAVING))))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://heelwork.test") as http:
        await (client := Client(http)).start("test")
        await client.press(button)
        assert client.reply["outcome"] == outcome
