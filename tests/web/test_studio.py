"""The studio, under a real `heelwork serve --dev`."""

import asyncio
import shutil
import textwrap

import pytest
from playwright.async_api import expect

from heelwork.flow.bundled import FLOWS
from scenario import write_flow
from servers import Serving, heelwork
from web.other_site import HERE
from web.visitor import MARKUP, eventually, swedish_cat

pytestmark = pytest.mark.asyncio(loop_scope="session")

FRIEND = "https://friend.example"
NAME = "The rule that these turns show"
GREETING = """
    flow: greeting
    fields:
      name: {question: Who are you?}
      town: {question: Where from?}
      ok: {type: boolean}
    steps:
      - ask: name
      - ask: town
      - {confirm: ok, show: [name]}
      - end: greeted
"""


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    for folder in (FLOWS / "pet_insurance_quote", FLOWS / "order_refund", HERE / "flows/order"):
        shutil.copytree(folder, project / "flows" / folder.name, ignore=shutil.ignore_patterns("dialogues"))
    write_flow(project / "flows/greeting", GREETING)
    with Serving("flows", "--dev", "--origin", FRIEND, cwd=project) as server:
        server.project = project
        yield server
        assert server.stop() == 0


async def opened(visit, dev, flow, **options):
    return await visit(f"{dev.url}/studio?flow={flow}", viewport={"width": 1440, "height": 900}, **options)


def put(file, text):
    """Saves in one step, as an editor does. A file that is emptied and then written may count as two saves."""
    draft = file.with_suffix(".draft")
    draft.write_text(textwrap.dedent(text).lstrip("\n"))
    draft.replace(file)


async def reloading(author, file, text):
    async with author.page.expect_event("load"):
        put(file, text)


def field(author, path):
    return author.find(".state tr").filter(has=author.page.get_by_role("rowheader", name=path, exact=True))


def saved(dev, flow, name):
    """Saves a conversation of one turn."""
    body = {"sessionId": dev.call(flow, "start")["sessionId"], "name": name}
    return dev.http.post(f"/studio/flows/{flow}/dialogues", json=body).json()


async def test_a_correction_is_explained_and_its_saved_dialogue_passes(visit, dev):
    author = await visit(f"{dev.url}/?flow=pet_insurance_quote", viewport={"width": 1440, "height": 900})
    await author.page.get_by_role("link", name="Studio").click()
    await swedish_cat(author, MARKUP)
    await author.press("Confirm")
    await expect(author.find("[aria-current=step]")).to_have_text("widget show_pricing")
    await expect(author.find("li.taken").filter(has_text="look_up")).to_have_text(["call look_up_breed (passed)"])
    await expect(field(author, "petName")).to_have_text(f'petName"{MARKUP}" answer')
    await expect(field(author, "copay")).to_have_text("copay0.25 default")
    await expect(field(author, "currency")).to_have_text('currency"SEK"price_draft result')
    await expect(author.find(".turns summary")).to_contain_text(["create_draft", "price_draft", "look_up_breed"])

    await author.find("heelwork-chat summary").click()
    await author.press("Cat (Change: Animal)")
    await author.answer(choices={"Is your pet a dog or a cat?": "Dog"}, then="Save")
    await expect(field(author, "breed")).to_contain_text("Turn 8: it resets with animalType")
    await expect(field(author, "indoorOutdoor")).to_contain_text("animalType == 'cat' is false now")
    await expect(field(author, "price")).to_contain_text("animalType changed, and step price_draft used that")
    await author.answer({f"What breed is {MARKUP}?": "no such breed"})
    await author.answer({NAME: "A cat becomes a dog"}, then="Save as dialogue")
    await author.sees("Saved as flows/pet_insurance_quote/dialogues/a_cat_becomes_a_dog.yaml.", ".outcome")
    await expect(author.find("main img")).to_have_count(0)
    await author.finds_it_accessible()

    tested = heelwork("test", "flows/pet_insurance_quote", cwd=dev.project)
    assert (tested.returncode, "1 passed" in tested.stdout) == (0, True), tested.stdout
    text = (dev.project / "flows/pet_insurance_quote/dialogues/a_cat_becomes_a_dog.yaml").read_text()
    assert "- reset: {animalType: dog}\n    cleared: [breed, " in text


async def test_a_save_reloads_the_flow_and_a_fault_is_shown_at_its_line(visit, dev):
    author, folder = await opened(visit, dev, "greeting", color_scheme="dark"), dev.project / "flows/greeting"
    await author.answer({"Who are you?": "Ann"})
    await author.box("Where from?").fill("Lund")

    put(folder / "flow.yaml", GREETING.replace("ask: town", "ask: twon"))
    await author.sees("flows/greeting/flow.yaml:8: ", ".fault")
    await expect(author.find(".fault")).to_contain_text("did you mean 'town'?")
    await expect(author.find(".fault mark")).to_have_text("8 - ask: twon")
    await author.finds_it_accessible()
    assert dev.call("greeting", "start")["question"] == "Who are you?"

    put(folder / "actions.py", "raise SystemExit('gone')")
    put(folder / "flow.yaml", GREETING.replace("ask: town", "call: leave"))
    await author.sees("SystemExit: gone", ".fault")

    await reloading(author, folder / "flow.yaml", GREETING.replace("Where from?", "Which town?"))
    await expect(author.box("Which town?")).to_have_value("Lund")
    await expect(author.find(".fault")).to_have_count(0)
    await author.press("Continue")
    assert await author.rows() == {"Name": "Ann"}

    await reloading(author, folder / "flow.yaml", GREETING.replace("show: [name]", "show: [name, town]"))
    await author.sees("Lund", ".row")
    await author.press("Confirm")
    await expect(author.find("[aria-current=step]")).to_have_text("end greeted")


async def test_host_values_a_decision_and_an_event_are_saved_with_the_turns(visit, dev):
    author = await opened(visit, dev, "order_refund")
    await expect(author.find("heelwork-chat")).to_have_count(0)
    await author.answer({"customerId, from the host": "c-1001"}, then="Start with these")
    await author.find("[data-key='order=A-1077']").click()
    await author.find("[data-key='reason=damaged']").click()
    await author.press("Confirm")
    await author.press("done")
    await author.answer({"The event's data, as JSON": '{"status": "paid"}'}, then="Post the event")
    await author.sees("is on its way back to you")

    await expect(field(author, "settlement")).to_contain_text("event")
    await expect(field(author, "customerId")).to_have_text('customerId"c-1001" hostlocked')
    verbs = ["event refund_settled", "decide done", "continue", "continue", "continue", "start"]
    await expect(author.find(".turns li > p:first-child > b")).to_have_text(verbs)
    await author.answer({NAME: "A large refund"}, then="Save as dialogue")
    await author.sees("Saved as", ".outcome")


PAYING = """
    flow: paying
    fields: {go: {type: boolean}, name: {question: Who pays?}}
    steps:
      - ask: name
      - {call: pay, once: true}
      - {wait: paid, timeout: 2d, on: {timeout: late}}
      - {widget: receipt, field: go}
      - {end: late, text: It came too late.}
"""
PAY = """
    import pathlib

    def pay():
        with pathlib.Path(__file__).with_name("sent.csv").open("a") as sent:
            sent.write("x")
        return {}["missing"]
"""


async def test_a_crash_has_its_line_a_save_sends_nothing_and_the_clock_can_be_moved(visit, dev):
    draft = write_flow(dev.project / "paying", PAYING, PAY)
    (draft / "widgets.js").write_text("const a = 1;\nconst b = ;\n")
    folder = draft.rename(dev.project / "flows/paying")
    await eventually(lambda: asyncio.to_thread(lambda: "paying" in dev.http.get("/studio/report").json()["flows"]))
    author = await opened(visit, dev, "paying")
    await author.sees("widgets.js:2: ", ".fault")
    await author.sees("SyntaxError", ".fault")
    edition = dev.http.get("/studio/report").json()["edition"]
    await author.answer({"Who pays?": "Ann"})
    await author.sees("actions.py:7: step pay raised: KeyError: 'missing'", ".fault")
    await asyncio.sleep(0.3)
    assert dev.http.get("/studio/report").json()["edition"] == edition

    await reloading(author, folder / "widgets.js", "")
    await author.button("Try again").wait_for()
    await reloading(author, folder / "actions.py", PAY.replace('{}["missing"]', "{}"))
    await expect(author.find(".fault")).to_have_count(0)
    await expect(field(author, "name")).to_contain_text("locked")
    assert (folder / "sent.csv").read_text() == "x"
    await author.press("Try again")
    await author.press("Move the clock")
    await author.sees("It came too late.")
    assert ";" in author.faults.pop()


@pytest.mark.parametrize("name", ["../../flow", "/tmp/x.py", "a: b # c", "日本語", "x" * 200])
async def test_any_name_gives_one_new_file_among_the_dialogues(dev, name):
    before = set(dev.project.rglob("*.yaml"))
    file = dev.project / saved(dev, "order", name)["file"]
    assert set(dev.project.rglob("*.yaml")) - before == {file}
    assert file.parent == dev.project / "flows/order/dialogues"


async def test_a_dialogue_is_never_replaced_and_its_name_is_not_used_twice(dev):
    files = [saved(dev, "order", name)["file"] for name in ("The rule", "The rule!")]
    assert [file.rpartition("/")[2] for file in files] == ["the_rule.yaml", "the_rule_2.yaml"]
    assert "'The rule' is also the name at" in saved(dev, "order", "The rule")["error"]
    assert len(list(dev.project.rglob("the_rule*"))) == 2
    for name in (" ", None, "x" * 201):
        assert saved(dev, "order", name)["code"] == "invalid_call"


@pytest.mark.parametrize(
    "headers",
    [{"Origin": FRIEND}, {"Origin": "null"}, {"Host": "other.example"}, {"X-Forwarded-For": "192.0.2.1"}],
    ids=["a site that may call flows", "a sandboxed page", "another name", "through a proxy"],
)
async def test_only_its_own_page_on_this_machine_is_answered(dev, headers):
    body = {"sessionId": dev.call("order", "start")["sessionId"], "name": "From elsewhere"}
    responses = [dev.http.get(f"/studio{path}", headers=headers) for path in ("", "/studio.js", "/report")]
    for path in ("dialogues", "host"):
        responses.append(dev.http.post(f"/studio/flows/order/{path}", json=body, headers=headers))
    assert {each.status_code for each in responses} == {403}
    assert not list(dev.project.rglob("from_elsewhere*"))


async def test_a_keys_session_is_neither_shown_nor_saved(dev):
    id = dev.call("order", "start", {"flavour": "lemon"}, key=dev.keys["agent"])["sessionId"]
    assert "lemon" not in dev.http.get("/studio/report", params={"flow": "order", "session": id}).text
    assert dev.http.post("/studio/flows/order/dialogues", json={"sessionId": id, "name": "x"}).status_code == 404


async def test_there_is_no_studio_without_dev(served):
    paths = ("/studio", "/studio/studio.js", "/studio/report", "/web/studio.js")
    assert {served.http.get(path).status_code for path in paths} == {404}
    assert served.http.post("/studio/flows/pet_insurance_quote/dialogues", json={}).status_code == 404


async def test_it_shows_which_words_of_a_message_gave_which_value(visit, dev):
    author = await opened(visit, dev, "pet_insurance_quote")
    await author.box("Or write in your own words").fill("two cats, in Sweden")
    await author.press("Send")
    await author.sees("“cats” → animalType: Cat", ".reading")
