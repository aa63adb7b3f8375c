"""What `heelwork test` accepts, expects and reports."""

import json
import threading
import unicodedata
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest

from authoring.author import SHOP

WHOLE = """\
dialogue: To Norway
stubs: {send: {order: A1}}
turns:
  - start: {postcode: 0150}
    asks: country
    offers: {country: [NO, SE]}
    says: Where to?
  - continue: {country: NO, customs: 5, price: 1}
    rejected: {price: read_only}
    ran: [quote]
    shows: confirmed
    data: {price: 99}
  - reset: {country: SE}
    cleared: [customs]
    state: {postcode: 0150, customs: null}
  - continue: {confirmed: true}
    inputs: {send: {country: SE}}
    ends: sent
    result: {order: A1}
    never_says: sold
"""
TO_THE_SUMMARY = "turns:\n  - start: {country: SE, postcode: 11122}\n"
YES = "  - continue: {confirmed: true}\n"


@pytest.fixture
def back_end(monkeypatch):
    """The bodies that a real shop, on loopback, has received."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"order": "real"}')

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("SHOP_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "*")
        yield received
        server.shutdown()


def test_a_dialogue_whose_expectations_hold_passes(shop):
    assert shop.test(WHOLE) == (0, "shop: 1 passed\n")


@pytest.mark.parametrize(
    ("right", "wrong", "actual"),
    [
        ("asks: country", "asks: [country, postcode]", 'asks ["country"]'),
        ("asks: country", "ends: sent", 'asks ["country"]'),
        ("asks: country", "waits: send", 'asks ["country"]'),
        ("asks: country", "error: flow_failed", 'asks ["country"]'),
        ("[NO, SE]", "[NO]", '["SE", "NO"]'),
        ("says: Where to?", "says: Whither?", "Where to?"),
        ("{price: read_only}", "{}", '{"price": "read_only"}'),
        ("ran: [quote]", "ran: [quote, quote]", '["quote"]'),
        ("shows: confirmed", "shows: price", 'shows "confirmed"'),
        ("{price: 99}", "{price: 49}", "99"),
        ("cleared: [customs]", "cleared: []", '["customs"]'),
        ("0150, customs: null", "150", '"0150"'),
        ("customs: null", "customs: 5", "unset"),
        ("customs: null", "country: null", '"SE"'),
        ("{send: {country: SE}}", "{send: {country: NO}}", '"SE"'),
        ("{send: {country: SE}}", "{quote: {}}", 'ran ["send"]'),
        ("result: {order: A1}", "result: {order: A2}", '"A1"'),
        ("never_says: sold", "never_says: its way", '{"status": "complete"'),
    ],
)
def test_each_expectation_can_fail_with_its_line_and_the_actual_value(shop, right, wrong, actual):
    status, output = shop.test(WHOLE.replace(right, wrong))
    line = WHOLE[: WHOLE.index(right)].count("\n") + 1
    assert status == 1 and output.startswith(f"flow/dialogues/d.yaml:{line}: ")
    assert f"actual:   {actual}" in output


def test_a_failure_shows_the_transcript_so_far(shop):
    assert shop.test(WHOLE.replace("{price: 99}", "{price: 49}")).output == (
        "flow/dialogues/d.yaml:12: data price\n"
        "    expected: 49\n"
        "    actual:   99\n"
        '  in "To Norway", which went:\n'
        "    - start: {postcode: '0150'}\n"
        "      asks: [country]\n"
        "    - continue: {country: NO, customs: 5, price: 1}\n"
        "      ran: [quote]\n"
        "      rejected: {price: read_only}\n"
        "      shows: confirmed\n\n"
        "shop: 1 failed\n"
    )


def test_a_misspelt_field_fails_unless_its_refusal_is_expected(shop):
    status, output = shop.test("dialogue: d\nturns:\n  - start: {contry: SE}\n")
    assert status == 1 and "only fields that the flow has" in output
    shop.passes("dialogue: d\nturns:\n  - start: {contry: SE}\n    rejected: {contry: unknown_field}\n")


def test_a_failing_action_fails_the_dialogue_and_shows_its_log(author):
    author.flow(SHOP, "def quote(country):\n    return 1 / 0\n")
    status, output = author.test(f"dialogue: d\n{TO_THE_SUMMARY}")
    assert status == 1 and "expected: no error" in output and "ZeroDivisionError" in output


@pytest.mark.parametrize(
    ("stub", "expected"),
    [
        ("{$fails: 409}", "ends: sold_out"),
        ("{$fails: 503}", "error: backend_failed"),
        ("{$fails: timeout}", "error: backend_failed"),
        ("{$fails: unavailable}", "error: backend_failed"),
        ("{$fails: error}", "error: flow_failed"),
        ("{$refuses: {postcode: Not there.}}", "says: Not there."),
        ("{$returns: {order: $1}}", "result: {order: $1}"),
    ],
)
def test_a_stub_can_answer_refuse_or_fail(shop, stub, expected):
    shop.passes(f"dialogue: d\nstubs:\n  send: {stub}\n{TO_THE_SUMMARY}{YES}    ran: [send]\n    {expected}\n")


def test_a_list_of_stubs_is_used_in_turn_and_its_last_stays(shop):
    shop.passes("""
        dialogue: d
        stubs: {quote: [{price: 1}, {price: 2}]}
        turns:
          - {start: {country: SE, postcode: 11122}, data: {price: 1}}
          - {reset: {country: NO, customs: 1}, data: {price: 2}}
          - {reset: {country: SE}, ran: [quote], data: {price: 2}}
          - {reset: {country: NO, customs: 2}, stubs: {quote: $real}, data: {price: 99}}
    """)


def test_a_side_effect_without_a_stub_never_reaches_the_network(shop, back_end):
    status, output = shop.test(f"dialogue: d\n{TO_THE_SUMMARY}{YES}    error: backend_failed\n")
    assert status == 1 and "d.yaml:4: step 'send' has a side effect and has no stub" in output
    assert back_end == []


def test_nor_does_a_pure_http_step(author, back_end):
    author.flow(SHOP.replace("sets: [order]", "sets: [order]\n        pure: true"))
    assert "step 'send' reaches the network" in author.test(f"dialogue: d\n{TO_THE_SUMMARY}{YES}").output
    assert back_end == []


@pytest.mark.parametrize("asked", ["real: true", "stubs: {send: $real}"])
def test_a_step_really_runs_when_the_dialogue_says_so(shop, back_end, asked):
    shop.passes(f"dialogue: d\n{asked}\n{TO_THE_SUMMARY}{YES}    result: {{order: real}}\n")
    assert back_end == [{"country": "SE", "postcode": "11122"}]


def test_a_real_step_names_the_variable_that_it_lacks(shop):
    status, output = shop.test(f"dialogue: d\nreal: true\n{TO_THE_SUMMARY}{YES}")
    assert status == 1 and "step 'send' cannot really run" in output and "SHOP_URL" in output


def test_the_clock_is_fixed_in_the_flows_time_zone(author):
    author.flow("timezone: Pacific/Auckland\nsteps:\n  - {end: done, result: {day: today}}")
    days = {
        "": "06-01",
        "now: 2026-03-04": "03-04",
        "now: 2026-03-04T23:00": "03-04",
        "now: 2026-03-04T23:00Z": "03-05",
    }
    for now, day in days.items():
        author.passes(f"dialogue: d\n{now}\nturns:\n  - {{start: , result: {{day: 2026-{day}}}}}")


def test_hosts_people_events_and_time_can_be_scripted(author):
    author.flow("""
        fields: {customer: {from: host}, receipt: {}}
        steps:
          - {person: review, role: manager, show: [customer]}
          - {call: work}
          - {wait: paid, sets: [receipt], timeout: 1h, on: {timeout: late}}
          - {end: done, result: [receipt]}
          - end: late
    """)
    run = author.test("""
        opening: approved
        host: {customer: c-1}
        stubs: {work: {}}
        turns:
          - {start: , waits: review, inbox: {data: {customer: c-1}}}
          - {decide: done, role: clerk, error: forbidden}
          - {decide: done, ran: [work], waits: paid}
        ---
        dialogue: in time
        after: approved
        turns:
          - {later: 59m, event: paid, with: {receipt: r-1}, result: {receipt: r-1}}
        ---
        dialogue: too late
        after: approved
        turns:
          - {later: 1h, continue: , ends: late}
    """)
    assert run == (0, "test: 2 passed\n")


def test_a_yes_to_the_previous_pause_can_be_scripted(shop):
    shop.passes(f"""dialogue: d\n{TO_THE_SUMMARY}  - reset: {{postcode: 11133}}
  - {{continue: {{confirmed: true}}, pause: previous, rejected: {{confirmed: stale}}}}""")


def test_openings_are_shared_between_files_and_a_path_or_name_selects(shop):
    sold_out = f"stubs: {{send: {{$fails: 409}}}}\nturns:\n{YES}    ends: sold_out"
    shop.write("dialogues/openings.yml", f"opening: summary\nstubs: {{send: {{order: A1}}}}\n{TO_THE_SUMMARY}")
    shop.write("dialogues/more/own.yaml", f"dialogue: Own stub\nafter: summary\n{sold_out}")
    assert shop.test(f"dialogue: Sent\nafter: summary\nturns:\n{YES}    ends: sent").output == "shop: 2 passed\n"
    for selection in (["flow/dialogues/d.yaml"], ["flow/dialogues/more"], ["flow", "-k", "own"]):
        assert shop.run("test", *selection) == (0, "shop: 1 passed\n")
    assert shop.run("test", "flow/dialogues/e.yaml") == (1, "flow/dialogues/e.yaml: there is no such file or folder")


def test_a_run_that_plays_nothing_fails(shop):
    status, output = shop.run("test", "flow")
    assert status == 1 and "--generate" in output
    assert shop.test(WHOLE, "-k", "Denmark").status == 1


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("asks: country", "ask: country", "'asks'"),
        ("asks: country", "asks:", "has no value"),
        ("stubs: {send", "stub: {send", "'stubs'"),
        ("stubs: {send", "stubs: {sent", "did you mean 'send'"),
        ("{order: A1}}", "{$fail: 409}}", "a stub is an answer, or one of"),
        ("{send: {order: A1}}", "{quote: {$fails: 503}}", "a function has no HTTP status"),
        ("{send: {order: A1}}", "{send: []}", "{$returns: []}"),
        ("stubs: {send: {order: A1}}", "after: nothing", "opening 'nothing'"),
        ("stubs: {send: {order: A1}}", "after: To Norway", "cycle"),
        ("stubs: {send: {order: A1}}", "now: 01/06/2026", "write it like 2026-06-01"),
        ("stubs: {send: {order: A1}}", "demonstrates: flying", "capability 'flying'"),
        ("customs: null", "custom: null", "did you mean 'customs'"),
        ("cleared: [customs]", "role: manager", "goes with decide"),
        ("reset: {country: SE}", "says: nothing", "exactly one of"),
        ("dialogue: To Norway", "dialogue:", "`dialogue: NAME`"),
        ("    says: Where", "\tsays: Where", "indent with spaces"),
    ],
)
def test_a_broken_dialogue_is_refused_with_line_and_cause(shop, right, wrong, cause):
    status, output = shop.test(WHOLE.replace(right, wrong, 1))
    line = WHOLE[: WHOLE.index(right)].count("\n") + 1
    assert status == 1 and output.startswith(f"flow/dialogues/d.yaml:{line}: ") and cause in output


def test_a_dialogue_needs_a_start_and_a_name_of_its_own(shop):
    assert "first turn is `start`" in shop.test(f"dialogue: d\nturns:\n{YES}").output
    assert "d.yaml:22: 'To Norway' is also the name at" in shop.test(f"{WHOLE}---\n{WHOLE}").output


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: unicodedata.normalize("NFD", text).encode(),
        lambda text: f"{text}---\n".encode(),
    ],
    ids=["bom", "crlf", "decomposed accents", "an empty document"],
)
def test_a_dialogue_means_the_same_however_it_was_saved(author, saved):
    author.flow(SHOP.replace("Where to?", "Vart på jorden?"))
    dialogue = WHOLE.replace("Where to?", "Vart på jorden?")
    author.passes(saved(dialogue))
    assert "d.yaml:12: data price" in author.test(saved(dialogue.replace("99", "49"))).output


def test_a_file_that_is_not_utf_8_is_named_with_its_line(shop):
    status, output = shop.test(WHOLE.replace("Where to?", "på").encode("cp1252"))
    assert status == 1 and "d.yaml:7: " in output and "UTF-8" in output


def test_junit_has_each_dialogue_with_its_place_and_failure(shop):
    failing = 'dialogue: "<Bell \\a> & co"\nturns:\n  - {start: , ends: sent}\n'
    assert shop.test(f"{WHOLE}---\n{failing}", "--junit", "reports/junit.xml").status == 1
    (suite,) = ElementTree.parse("reports/junit.xml").getroot()
    assert (suite.get("name"), suite.get("tests"), suite.get("failures")) == ("shop", "2", "1")
    assert [(case.get("name"), case.get("line"), len(case)) for case in suite] == [
        ("To Norway", "1", 0),
        ("<Bell \ufffd> & co", "22", 1),
    ]
    assert 'expected: ends "sent"' in suite[1].findtext("failure")
