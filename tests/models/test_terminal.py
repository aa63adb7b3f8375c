import ast
import asyncio
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from docs import blocks
from heelwork import Runtime, load_flows
from heelwork.flow import bundled
from heelwork.flow.catalogues import read_catalogue
from heelwork_api.cli import terminal
from heelwork_api.cli.terminal.entry import Menu
from heelwork_api.http.settings import DEFAULT_STORE
from models.samples import PET, RENTAL, VAN
from scenario import write_flow
from servers import COMMAND, environment

DOG = ["Sweden", "dog", "Sixten", "n", "no", "Beagle", "m", "yes", "14 September 2020", "Lund"]
VAN_LINES = [
    *("Roomy", "5", "b", "1, straps", "aft", "120.50", "25", "", "4711", "Ystad", "Kivik", "", "Storgatan 1", ""),
    *("Ann", "1990-01-02", "y", "Bo", "1991-03-04", "n"),
]


@pytest.fixture
def chat(command, tmp_path, monkeypatch):
    """Runs a chat. `state` is what its store then holds."""
    monkeypatch.setattr("secrets.token_urlsafe", lambda _: "-the-session")

    def run(flow, lines, *options, actions=None):
        flow = write_flow(tmp_path / "flow", flow, actions) if "steps:" in str(flow) else flow
        result = command("chat", flow, *options, lines=lines)
        result.state = in_store(flow, lambda runtime: runtime.session("-the-session")).get("state")
        return result

    return run


def in_store(flow, work):
    async def run():
        async with Runtime(load_flows(flow), DEFAULT_STORE) as runtime:
            return await work(runtime)

    return asyncio.run(run())


def one_question(field):
    return f"fields: {{x: {field}, locale: {{enum: [en, de], default: en}}}}\nsteps: [{{ask: x}}, {{end: done}}]"


def test_the_manuals_exchange_is_what_the_chat_prints(chat):
    (page,) = blocks("docs/terminal.md", "text")
    assert chat(PET, re.findall(r"^> (.*)", page, re.MULTILINE)).out.startswith(page)


def test_a_person_corrects_the_summary_and_changes_the_price_options(chat):
    run = chat(PET, [*DOG, "2", "cat", "Ragdoll", "1", "yes", "your share", "15%", "done"])
    assert "Cleared by this change: Breed\n" in run.out
    assert (run.state["breedId"], run.state["copay"], run.state["pricingAction"]) == ("CatBreed-ragdoll", 0.15, "done")
    assert len(set(re.findall(r"Price a month +(.+)", run.out))) == 2 and run.status == 0


def test_no_asks_what_to_change_and_is_not_taken_for_a_line_that_begins_alike(chat):
    run = chat(PET, [*DOG, "n", "name", "Bella", "maybe", "", "99"])
    assert "(Yes/No)" in run.out and run.out.count("Type one of the choices above.") == 3
    assert run.state["petName"] == "Bella" and "confirmed" not in run.state


def test_a_completed_flow_can_be_corrected(chat):
    run = chat(PET, [*DOG, "y", "done", "/change", "town", "Visby", "y", "done", ""])
    assert run.state["municipality"] == "Visby" and run.out.count("is ready") == 2


def test_a_refusal_says_why_and_only_that_question_is_asked_again(chat):
    run = chat(PET, [*DOG[:8], "2999-01-01", "", *DOG[8:]])
    assert "Date of birth: A date of birth cannot be in the future." in run.out and "This needs an answer." in run.out
    assert (run.out.count("When was Sixten born?"), run.out.count("male or female?")) == (2, 1)
    assert run.state["birthDate"] == "2020-09-14"


def test_breaking_off_inside_a_group_loses_nothing_and_the_session_goes_on(chat):
    run = chat(PET, [*DOG[:2], "/change", "country", "Sweden", "Sixten", "/QUIT", "never read"])
    assert run.status == 0 and (run.state["animalType"], run.state["petName"]) == ("dog", "Sixten")
    option = re.search(r"--session=\S+", run.out)[0]
    assert chat(PET, [*DOG[3:], "y"], option).state["confirmed"] is True


def test_every_kind_of_field_can_be_answered(chat):
    run = chat(RENTAL, [*VAN_LINES, "yes"], "--from-host", '{"customer": "C-1"}')
    assert {name: run.state[name] for name in VAN} == VAN
    assert run.state["customer"] == "C-1" and "note" not in run.state and "Finished: rented" in run.out
    assert "Afternoon" in run.out and "1400" not in run.out and "4711" not in run.out


def test_items_are_corrected_added_and_removed(chat):
    add = ["/change", "add: driver", "Cy", "1992-05-06"]
    remove = ["/change", "remove: driver (1)"]
    run = chat(RENTAL, [*VAN_LINES, "name (2)", "Bob", *add])
    assert [each["name"] for each in run.state["drivers"]] == ["Ann", "Bob", "Cy"]
    run = chat(RENTAL, [*remove, *remove], "--session=-the-session")
    assert run.state["drivers"] == [{"name": "Cy", "born": "1992-05-06"}]


def test_a_list_that_breaks_its_rule_asks_what_to_change_and_not_for_every_item_again(chat):
    flow = """
        fields:
          bags:
            type: array
            minItems: 2
            fields: {kilos: {type: integer}, spare: {type: integer, default: 0}}
            check: {that: "sum(bag.kilos + bag.spare for bag in bags) <= 30", message: Too heavy.}
        steps: [{each: bags, steps: [ask: bags.kilos]}, end: done]
    """
    result = chat(flow, ["20", "15", "Bags kilos (2)", "10"])
    menu = result.out.partition("Too heavy.")[2]
    assert "What would you like to change?" in menu and "Bags spare (1)" in menu
    assert [bag["kilos"] for bag in result.state["bags"]] == [20, 10] and "Finished: done" in menu


def test_removing_the_same_position_twice_is_no_retry_at_a_question_either(chat):
    remove = ["/change", "remove: driver (1)"]
    fields = "{drivers: {type: array, label: Driver, fields: {name: {}}}, more: {}, x: {}}"
    steps = "[{each: drivers, another: more, steps: [{ask: drivers.name}]}, {ask: x}, {end: done}]"
    run = chat(f"fields: {fields}\nsteps: {steps}", ["y", "Ann", "y", "Bo", "y", "Cy", "n", *remove, *remove])
    assert run.state["drivers"] == [{"name": "Cy"}]


def test_an_edges_text_is_told_above_the_question(chat):
    steps = "[{ask: day}, {goto: asking, text: We are closed.}, {id: asking, ask: x}, {end: done}]"
    assert "We are closed.\n\nX?" in chat(f"fields: {{day: {{}}, x: {{}}}}\nsteps: {steps}", ["Sun"]).out


def test_a_correction_replaces_an_object_and_can_fill_or_empty_an_optional_answer(chat):
    address = ["address", "Lillgatan 2", "3", "address", "Torget 5", ""]
    run = chat(RENTAL, [*VAN_LINES, *address, "note", "Ring twice"])
    assert (run.state["address"], run.state["note"]) == ({"street": "Torget 5"}, "Ring twice")
    assert "note" not in chat(RENTAL, ["note", ""], "--session=-the-session").state


@pytest.mark.parametrize(
    ("field", "lines", "value"),
    [
        ("{enum: [2, 3, 4]}", ["2"], 2),
        ("{enum: [2, 3, 4]}", ["b"], 3),
        ("{enum: [north, none, south]}", ["no", "nor"], "north"),
        ("{type: array, items: {enum: [a, b, c]}}", ["3 1 3"], ["c", "a"]),
        ("{type: array, items: {enum: [a, b]}, labels: {a: 'Salt, fine'}}", ["salt, fine"], ["a"]),
        ("{type: array, items: {enum: [a, b]}}", [""], []),
        ("{type: integer, currency: EUR}", ["lots", "1.005", "1,200.5 eur"], 120050),
        ("{type: integer, currency: JPY}", ["1200"], 1200),
        ("{type: number, format: percent}", ["0.5"], 0.005),
        ("{type: object}", ['{"a": 1}'], {"a": 1}),
        ("{}", ["/usr/bin"], "/usr/bin"),
    ],
)
def test_what_is_typed_means_what_was_on_the_screen(chat, field, lines, value):
    assert chat(one_question(field), lines).state["x"] == value


def test_keys_never_collide_with_an_options_own_name():
    menu = Menu([{"value": value, "label": str(value)} for value in ["B", *range(1, 30)]])
    assert len(set(menu.keys)) == 30 and menu.find("b")["value"] == "B" and menu.find("7")["value"] == 7


def test_the_chat_speaks_and_reads_the_sessions_language(chat):
    run = chat(
        one_question("{type: integer, currency: EUR}"), ["1.200,50", "/change", "Sprache", "Engl"], "--locale", "de"
    )
    assert run.state == {"x": 120050, "locale": "en"}
    assert "Abgeschlossen: done" in run.out and "Finished: done" in run.out


def test_each_of_the_chats_messages_is_translated():
    source = [ast.parse(file.read_text("utf-8")) for file in Path(terminal.__file__).parent.glob("*.py")]
    nodes = [node for tree in source for node in ast.walk(tree)]
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    calls = [
        node
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("say", "note", "_pause")
    ]
    said = {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}
    for code in ("sv", "fr", "de"):
        own, engines = (
            read_catalogue(bundled.LOCALES / code / "LC_MESSAGES" / name)
            for name in ("heelwork.chat.po", "heelwork.po")
        )
        assert said <= own.keys() | engines.keys() and own.keys() <= texts


def test_a_waiting_flow_goes_on_once_the_person_has_decided(chat, tmp_path):
    flow = "steps: [{person: review, role: clerk}, {end: approved}]"
    assert chat(flow, ["done"]).out.count("A person will look at this.") == 2

    async def approve(runtime):
        (item,) = (await runtime.inbox(["clerk"]))["items"]
        await runtime.decide(item["sessionId"], item["pauseId"], "done", person="Ada", roles=["clerk"])

    in_store(tmp_path / "flow", approve)
    assert "Finished: approved" in chat(flow, [], "--session=-the-session").out


def test_a_failed_step_is_tried_again_on_enter(chat):
    actions = "answers = [{'n': 1}, None]\ndef fetch(): return dict(answers.pop())"
    run = chat("fields: {n: {type: integer}}\nsteps: [{call: fetch, sets: [n]}, {end: done}]", [""], actions=actions)
    assert "Press Enter to try again." in run.out and run.state == {"n": 1}


def test_widgets_that_only_display_or_take_free_text_are_answered(chat):
    steps = "[{widget: intro, text: Welcome.}, {widget: seat_map, field: seat}, {end: done}]"
    run = chat(f"fields: {{seat: {{}}}}\nsteps: {steps}", ["", "12A"])
    assert "Welcome.\nPress Enter to go on." in run.out and run.state == {"seat": "12A"}


def test_a_question_without_choices_leads_to_the_earlier_answers(chat):
    fields = """{day: {}, slot: {choices: "['noon'] if day == 'Mon' else []"}}"""
    run = chat(f"fields: {fields}\nsteps: [{{ask: day}}, {{ask: slot}}, {{end: done}}]", ["Sun", "1", "Mon", "1"])
    assert "nothing to choose from" in run.out and run.state == {"day": "Mon", "slot": "noon"}


def test_nothing_to_choose_and_nothing_to_change_ends_with_the_input(chat):
    assert (
        "There is nothing to change." in chat('fields: {x: {choices: "[]"}}\nsteps: [{ask: x}, {end: done}]', [""]).out
    )


def test_an_answer_is_never_read_as_markup_or_as_an_escape(chat):
    name = "[red]{price}\u202e\x1b[2J\x9b"
    run = chat(PET, [*DOG[:2], name, *DOG[3:]])
    assert run.state["petName"] == name and r"What breed is [red]{price}\x1b[2J\x9b?" in run.out
    assert not re.search("[\x1b\x9b\u202e]", run.out)


def test_a_script_saved_on_windows_gives_the_same_answers(chat):
    assert chat(one_question("{}"), "\ufeffMalmö \r\n".encode()).state["x"] == "Malmö"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([PET, "--session", "made-up"], "session"),
        ([PET, "--store", "postgres://x"], "--store"),
        ([PET, "--store", "sqlite:////dev/null/sessions.db"], "memory://"),
        ([PET, "--from-host", "C-1"], "JSON object"),
        ([RENTAL, "--locale", "sv"], "one language"),
    ],
)
def test_a_faulty_option_is_refused_in_a_line(command, arguments, cause):
    run = command("chat", *arguments)
    assert run.status == 1 and cause in run.out


def test_a_flow_that_needs_the_hosts_values_says_how_to_give_them(chat):
    run = chat("fields: {who: {from: host}}\nsteps: [{end: done}]", [])
    assert run.status == 1 and "'who'" in run.out and "--from-host" in run.out


def test_on_a_real_terminal_a_private_answer_is_not_echoed(tmp_path):
    flow = write_flow(tmp_path, one_question("{private: true}"))
    screen, keyboard = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), keyboard)
    with subprocess.Popen(
        [COMMAND, "chat", flow], cwd=tmp_path, env=environment(), start_new_session=True, **streams
    ) as process:
        seen = b""
        for prompt, typed in ((b"> ", b"sesame\n"), (b"to finish", b"\n")):
            while prompt not in seen:
                seen += os.read(screen, 4096)
            os.write(screen, typed)
    os.close(screen)
    os.close(keyboard)
    assert process.returncode == 0 and b"Finished" in seen and b"sesame" not in seen


LEAVING = """
    exits: {human: {goto: handed_over, label: Talk to us}}
    fields: {ok: {}}
    steps: [{confirm: ok, on: {declined: dropped}}, end: done, end: dropped, end: handed_over]
"""


@pytest.mark.parametrize(
    ("line", "said"),
    [("/human", "Finished: handed_over"), ("/Cancel", "This was cancelled."), ("no", "Finished: dropped")],
)
def test_a_person_leaves_by_an_exit_or_by_a_no(chat, line, said):
    out = chat(LEAVING, [line]).out
    assert "/human: Talk to us.  /cancel: Cancel." in out and said in out
